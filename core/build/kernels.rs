//! Compiles each `.kernel` file of the extractors, and of the preparation, for every device back end.
//!
//! A line `// entry NAME: A=1 B=2` asks for one build with those definitions. With `PICTURES`
//! among them it is built twice, for 8-bit and for wider samples. With `MATRICES` it is built only
//! for the back ends that have matrix units. The result for `adm/total.kernel`
//! is `adm_total.rs`, with `Params` and a static `NAME` for each entry.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::targets::{self, TARGETS};
use crate::translate;

const SHARED_HEADERS: &str = "src/backend/gpu/headers";

fn children(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn watch(path: impl AsRef<Path>) {
    println!("cargo::rerun-if-changed={}", path.as_ref().display());
}

pub fn compile_all(out_dir: &Path) {
    // The list of extractors is in mod.rs, and that of an extractor's kernels in its gpu.rs.
    [SHARED_HEADERS, "src/extractor/mod.rs"]
        .iter()
        .for_each(watch);
    targets::announce();
    std::thread::scope(|scope| {
        let folders = children("src/extractor").chain(["src/meter/prepare".into()]);
        for file in folders.flat_map(children) {
            let extension = file.extension().unwrap_or_default();
            if extension == "kernel"
                || extension == "h"
                || file.ends_with("gpu.rs")
                || file.ends_with("params.rs")
            {
                watch(&file);
            }
            if extension == "kernel" {
                scope.spawn(move || compile_file(&file, out_dir));
            }
        }
    });
}

fn compile_file(file: &Path, out_dir: &Path) {
    let folder = file.parent().expect("a kernel is in a folder");
    let name_of = |path: &Path| path.file_stem().expect("a name").display().to_string();
    let module = format!("{}_{}", name_of(folder), name_of(file));
    let source = fs::read_to_string(file).expect("a kernel is text");

    // The preludes include these files by name.
    let build_dir = out_dir.join(&module);
    fs::create_dir_all(&build_dir).expect("OUT_DIR can be written");
    let constants =
        translate::constants(&fs::read_to_string(folder.join("params.rs")).unwrap_or_default());
    let for_cuda = translate::without_double_suffixes(&source);
    for (name, text) in [
        ("constants.h", &constants),
        ("kernel.cuh", &for_cuda),
        ("kernel.glsl", &source),
    ] {
        fs::write(build_dir.join(name), text).expect("OUT_DIR can be written");
    }

    // Cargo runs this again when any kernel changes, and most of them have not.
    let (output, stamp) = (
        out_dir.join(format!("{module}.rs")),
        build_dir.join("stamp"),
    );
    let digest = digest(&constants, file);
    if output.exists() && fs::read(&stamp).is_ok_and(|known| known == digest) {
        return;
    }

    // Kernels that have the same parameters declare them in a header beside them.
    let included = source
        .lines()
        .filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"'));
    let headers = included.filter_map(|name| fs::read_to_string(folder.join(name)).ok());
    let mut rust =
        translate::parameters(&headers.fold(source.clone(), |all, header| all + &header));
    for entry in source
        .lines()
        .filter_map(|line| line.strip_prefix("// entry "))
    {
        let (name, definitions) = entry
            .split_once(':')
            .expect("a colon follows an entry's name");
        let mut flags: Vec<_> = definitions
            .split_whitespace()
            .map(|word| format!("-D{word}"))
            .collect();
        flags.extend(
            [&build_dir, folder, Path::new(SHARED_HEADERS)]
                .map(|dir| format!("-I{}", dir.display())),
        );
        let widths = if definitions.contains("PICTURES") {
            0..=1
        } else {
            1..=1
        };
        let builds = widths.map(|wide| {
            let symbol = format!("{module}_{}_{wide}", name.to_lowercase());
            compile(
                &symbol,
                &[&flags[..], &[format!("-DWIDE={wide}")]].concat(),
                &build_dir,
            )
        });
        let (kind, builds) = ("crate::backend::gpu::Entry", builds.collect::<String>());
        rust += &format!("pub static {name}: {kind}<Params> = {kind}::new(&[\n{builds}]);\n");
    }
    fs::write(output, rust).expect("OUT_DIR can be written");
    fs::write(stamp, digest).expect("OUT_DIR can be written");
}

/// Of all that a kernel's builds depend on.
fn digest(constants: &str, file: &Path) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    let beside = children(file.parent().expect("a kernel is in a folder"));
    let headers = beside
        .chain(children(SHARED_HEADERS))
        .filter(|path| path.extension().is_some_and(|ending| ending == "h"));
    let preludes = TARGETS.iter().map(|target| target.prelude_path().into());
    for path in headers.chain(preludes).chain([file.into()]) {
        fs::read(path).ok().hash(&mut hasher);
    }
    for target in TARGETS {
        (target, target.is_built(), target.program()).hash(&mut hasher);
    }
    let script = [
        include_str!("kernels.rs"),
        include_str!("targets.rs"),
        include_str!("translate.rs"),
    ];
    (constants, script).hash(&mut hasher);
    hasher.finish().to_le_bytes()
}

/// Returns the Rust expression that embeds each back end's build.
fn compile(symbol: &str, flags: &[String], build_dir: &Path) -> String {
    let flags = [flags, &[format!("-DSYMBOL={symbol}")]].concat();
    let mut digest = DefaultHasher::new();
    let builds = TARGETS.iter().map(|target| {
        let needs_matrices = flags.iter().any(|flag| flag == "-DMATRICES");
        let added = if needs_matrices {
            target.matrix_flags
        } else {
            Some("")
        };
        let Some(added) = added.filter(|_| target.is_built()) else {
            return "&[],".to_owned();
        };
        let flags = Vec::from_iter(
            added
                .split_whitespace()
                .map(str::to_owned)
                .chain(flags.clone()),
        );
        let output = build_dir.join(format!("{symbol}.{}", target.name));
        target.compile(&flags, &output);
        fs::read(&output).ok().hash(&mut digest);
        format!("include_bytes!({output:?}),")
    });
    let (builds, digest) = (String::from_iter(builds), digest.finish());
    format!(
        "crate::backend::gpu::Code {{ symbol: c\"{symbol}\", digest: {digest}, builds: [{builds}] }},\n"
    )
}
