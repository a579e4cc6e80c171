//! GStreamer's files on this machine, and the C that the tests compile against them.

use std::{
    collections::BTreeSet,
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use tempfile::{NamedTempFile, TempDir};

/// Every file that this process has mapped.
pub fn mapped_files() -> Vec<PathBuf> {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let file = |line: &str| Some(line[line.find('/')?..].into());
    maps.lines().filter_map(file).collect()
}

pub fn library_folder() -> PathBuf {
    let is_gstreamer = |file: &PathBuf| file.to_string_lossy().contains("/libgstreamer-1.0.so");
    let library = mapped_files().into_iter().find(is_gstreamer).unwrap();
    library.parent().unwrap().to_owned()
}

pub fn plugin_file(name: &str) -> PathBuf {
    library_folder().join(format!("gstreamer-1.0/libgst{name}.so"))
}

pub fn beside_program(name: &str) -> PathBuf {
    env::current_exe().unwrap().with_file_name(name)
}

/// A file that is made once and kept beside this program. It goes along with the program to a
/// machine that could not make it.
pub fn kept(name: &str, recipe: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    recipe.hash(&mut hasher);
    let path = beside_program(&format!("hardware.{:x}.{name}", hasher.finish()));
    if !path.exists() {
        let partial = NamedTempFile::new_in(path.parent().unwrap()).unwrap();
        make(partial.path());
        partial.persist(&path).unwrap();
    }
    path
}

pub fn compile(source: &str, arguments: &[&str]) {
    let glib = library_folder().join("glib-2.0/include");
    let mut compiler = Command::new("cc")
        .args([
            "-I/usr/include/gstreamer-1.0",
            "-I/usr/include/glib-2.0",
            "-I",
        ])
        .arg(glib)
        .args(["-DGST_USE_UNSTABLE_API", "-xc", "-"])
        .args(arguments)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = compiler.stdin.take().unwrap();
    input.write_all(source.as_bytes()).unwrap();
    drop(input);
    assert!(compiler.wait().unwrap().success(), "the C is refused");
}

pub fn compile_library(source: &str, output: &Path, links: &[&str]) {
    let output = ["-shared", "-fPIC", "-o", output.to_str().unwrap()];
    compile(source, &[&output, links].concat());
}

/// A folder with a pretend CUDA driver, and a decoder library that can decode nothing.
pub fn pretend_cuda() -> TempDir {
    let mut source = include_str!("pretend_cuda.c").to_owned();
    // GStreamer gives up unless it finds every function that it names.
    let users = [
        library_folder().join("libgstcuda-1.0.so.0"),
        plugin_file("nvcodec"),
    ];
    let bytes = users.map(|file| fs::read(file).unwrap()).concat();
    let is_function = |name: &&str| {
        let rest = name.strip_prefix("cuvid").or(name.strip_prefix("cu"));
        rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !source.contains(&format!(" {name}("))
    };
    let texts = bytes.split(|&byte| byte == 0).flat_map(str::from_utf8);
    for name in BTreeSet::from_iter(texts.filter(is_function)) {
        source += &format!("int {name}(void) {{ return 801; }}\n");
    }
    let folder = TempDir::new().unwrap();
    compile_library(&source, &folder.path().join("libcuda.so.1"), &[]);
    for name in ["libcuda.so", "libnvcuvid.so.1"] {
        std::os::unix::fs::symlink("libcuda.so.1", folder.path().join(name)).unwrap();
    }
    folder
}
