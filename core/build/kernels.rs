//! Compiles each `.kernel` file in an extractor's folder to PTX and to SPIR-V.
//!
//! A line `// entry NAME: A=1 B=2` asks for one build with those definitions. With `PICTURES`
//! among them it is built twice, for 8-bit and for wider samples. The result for `adm/total.kernel`
//! is `adm_total.rs`, with `Params` and a static `NAME` for each entry.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::translate;

const SHARED_HEADERS: &str = "src/backend/gpu/headers";
const CUDA_PRELUDE: &str = "src/backend/cuda/prelude.cu";
const VULKAN_PRELUDE: &str = "src/backend/vulkan/prelude.comp";
const COMPILER_VARIABLES: [&str; 3] = ["CLANG", "GLSLC", "VMAF_WITHOUT_BACKENDS"];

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
    [
        SHARED_HEADERS,
        CUDA_PRELUDE,
        VULKAN_PRELUDE,
        "src/extractor/mod.rs",
    ]
    .iter()
    .for_each(watch);
    for variable in COMPILER_VARIABLES {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    std::thread::scope(|scope| {
        for file in children("src/extractor").flat_map(children) {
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

    let mut rust = translate::parameters(&source);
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
    for path in headers.chain([file.into(), CUDA_PRELUDE.into(), VULKAN_PRELUDE.into()]) {
        fs::read(path).ok().hash(&mut hasher);
    }
    let script = (include_str!("kernels.rs"), include_str!("translate.rs"));
    (constants, script, COMPILER_VARIABLES.map(env::var_os)).hash(&mut hasher);
    hasher.finish().to_le_bytes()
}

/// Returns the Rust expression that embeds both results.
fn compile(symbol: &str, flags: &[String], build_dir: &Path) -> String {
    let [ptx, spirv] = ["ptx", "spv"].map(|ending| build_dir.join(format!("{symbol}.{ending}")));
    // Maxwell and later. Only additions and multiplications that are written as fused are fused.
    let for_cuda = "-x cuda --cuda-device-only --cuda-gpu-arch=sm_52 -nocudainc -nocudalib -S -O3 \
                    -std=c++17 -ffp-contract=off -fwrapv -Wall -Werror -Wno-unknown-cuda-version";
    let for_vulkan = "--target-env=vulkan1.1 -O -Werror";
    let for_cuda = &format!("{for_cuda} -DSYMBOL={symbol}");
    let left_out = env::var("VMAF_WITHOUT_BACKENDS").unwrap_or_default();
    for (backend, tool, options, prelude, output) in [
        ("cuda", "clang", for_cuda.as_str(), CUDA_PRELUDE, &ptx),
        ("vulkan", "glslc", for_vulkan, VULKAN_PRELUDE, &spirv),
    ] {
        if left_out.contains(backend) {
            fs::write(output, "").expect("OUT_DIR can be written");
        } else {
            run(tool, options, |command| {
                command.args(flags).args([prelude, "-o"]).arg(output)
            });
        }
    }
    format!(
        "crate::backend::gpu::Code {{ symbol: c\"{symbol}\", ptx: concat!(include_str!({ptx:?}), \"\\0\"), \
         spirv: include_bytes!({spirv:?}) }},\n"
    )
}

/// Runs a compiler. The variable of its name in capitals can name another.
fn run(tool: &str, options: &str, add_arguments: impl FnOnce(&mut Command) -> &mut Command) {
    let variable = tool.to_uppercase();
    let mut command = Command::new(env::var_os(&variable).unwrap_or(tool.into()));
    let status = add_arguments(command.args(options.split_whitespace())).status().unwrap_or_else(|cause| {
        panic!("cannot run {tool}, which compiles the GPU kernels ({cause}): install it, or set {variable}")
    });
    assert!(status.success(), "{command:?} failed");
}
