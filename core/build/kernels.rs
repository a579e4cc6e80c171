//! Compiles each `.kernel` file of the extractors, and of the preparation, for every device back end
//! whose kernels are embedded.
//!
//! A line `// entry NAME: A=1 B=2` asks for one build with those definitions. With `PICTURES`
//! among them it is built twice, for 8-bit and for wider samples. With `MATRICES` it is built only
//! for the back ends that have matrix units. The result for `adm/total.kernel`
//! is `adm_total.rs`, with `Params` and a static `NAME` for each entry.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::targets::{self, TARGETS};
use crate::translate;

const SHARED_HEADERS: &str = "src/backend/gpu/headers";

/// In the order of their names, so that digests are the same in every checkout.
pub fn children(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    BTreeSet::from_iter(entries.map(|entry| entry.path())).into_iter()
}

pub fn watch(path: impl AsRef<Path>) {
    println!("cargo::rerun-if-changed={}", path.as_ref().display());
}

pub fn compile_all(out_dir: &Path) -> Vec<KernelFile> {
    // The list of extractors is in mod.rs, and that of an extractor's kernels in its gpu.rs.
    [SHARED_HEADERS, "src/extractor/mod.rs"]
        .iter()
        .for_each(watch);
    targets::announce();
    let mut kernels = Vec::new();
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
            kernels.push(KernelFile::read(&file, out_dir));
        }
    }
    std::thread::scope(|scope| {
        for kernel in &kernels {
            scope.spawn(|| kernel.compile());
        }
    });
    kernels
}

pub struct KernelFile {
    build_dir: PathBuf,
    /// Its `Params` in Rust.
    parameters: String,
    /// Each with its name, and its builds.
    entries: Vec<(String, Vec<Build>)>,
    /// Of its text, with its constants and the headers that it may include.
    pub source_digest: u64,
}

pub struct Build {
    symbol: String,
    /// Its definitions, and the folders of what it includes.
    pub flags: Vec<String>,
}

impl KernelFile {
    /// Also writes the files that the preludes include by name.
    fn read(file: &Path, out_dir: &Path) -> Self {
        let folder = file.parent().expect("a kernel is in a folder");
        let name_of = |path: &Path| path.file_stem().expect("a name").display().to_string();
        let module = format!("{}_{}", name_of(folder), name_of(file));
        let source = fs::read_to_string(file).expect("a kernel is text");

        let build_dir = out_dir.join(&module);
        fs::create_dir_all(&build_dir).expect("OUT_DIR can be written");
        let constants =
            translate::constants(&fs::read_to_string(folder.join("params.rs")).unwrap_or_default());
        let as_cpp = translate::without_double_suffixes(&source);
        for (name, text) in [
            ("constants.h", &constants),
            ("kernel.hpp", &as_cpp),
            ("kernel.glsl", &source),
        ] {
            fs::write(build_dir.join(name), text).expect("OUT_DIR can be written");
        }

        let mut hasher = DefaultHasher::new();
        (&module, &as_cpp, constants).hash(&mut hasher);
        for path in children(folder).chain(children(SHARED_HEADERS)) {
            if path.extension().is_some_and(|ending| ending == "h") {
                fs::read(path).ok().hash(&mut hasher);
            }
        }

        // Kernels that have the same parameters declare them in a header beside them.
        let included = source
            .lines()
            .filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"'));
        let headers = included.filter_map(|name| fs::read_to_string(folder.join(name)).ok());
        let with_headers = headers.fold(source.clone(), |all, header| all + &header);

        let includes = [&build_dir, folder, Path::new(SHARED_HEADERS)];
        let lines = source
            .lines()
            .filter_map(|line| line.strip_prefix("// entry "));
        Self {
            entries: lines.map(|line| entry(line, &module, &includes)).collect(),
            parameters: translate::parameters(&with_headers),
            source_digest: hasher.finish(),
            build_dir,
        }
    }

    pub fn builds(&self) -> impl Iterator<Item = &Build> {
        self.entries.iter().flat_map(|(_, builds)| builds)
    }

    fn compile(&self) {
        // Cargo runs this again when any kernel changes, and most of them have not.
        let (output, stamp) = (
            self.build_dir.with_extension("rs"),
            self.build_dir.join("stamp"),
        );
        let digest = self.digest();
        if output.exists() && fs::read(&stamp).is_ok_and(|known| known == digest) {
            return;
        }
        let (kind, mut rust) = ("crate::backend::gpu::Entry", self.parameters.clone());
        for (name, builds) in &self.entries {
            let builds =
                String::from_iter(builds.iter().map(|build| build.compile(&self.build_dir)));
            rust += &format!("pub static {name}: {kind}<Params> = {kind}::new(&[\n{builds}]);\n");
        }
        fs::write(output, rust).expect("OUT_DIR can be written");
        fs::write(stamp, digest).expect("OUT_DIR can be written");
    }

    /// Of all that its builds depend on.
    fn digest(&self) -> [u8; 8] {
        let mut hasher = DefaultHasher::new();
        for target in TARGETS {
            let prelude = fs::read(target.prelude_path()).ok();
            (target, prelude, target.is_built(), target.program()).hash(&mut hasher);
        }
        let script = [
            include_str!("kernels.rs"),
            include_str!("targets.rs"),
            include_str!("translate.rs"),
        ];
        (self.source_digest, script).hash(&mut hasher);
        hasher.finish().to_le_bytes()
    }
}

/// The name and the builds that an entry's line asks for.
fn entry(line: &str, module: &str, includes: &[&Path]) -> (String, Vec<Build>) {
    let (name, definitions) = line
        .split_once(':')
        .expect("a colon follows an entry's name");
    let narrowest = if definitions.contains("PICTURES") {
        0
    } else {
        1
    };
    let builds = (narrowest..=1).map(|wide| {
        let symbol = format!("{module}_{}_{wide}", name.to_lowercase());
        let words = format!("{definitions} WIDE={wide} SYMBOL={symbol}");
        let defined = words.split_whitespace().map(|word| format!("-D{word}"));
        let included = includes.iter().map(|dir| format!("-I{}", dir.display()));
        Build {
            flags: defined.chain(included).collect(),
            symbol,
        }
    });
    (name.to_owned(), builds.collect())
}

impl Build {
    pub fn needs_matrices(&self) -> bool {
        self.flags.iter().any(|flag| flag == "-DMATRICES")
    }

    /// Returns the Rust expression that embeds each back end's build.
    fn compile(&self, build_dir: &Path) -> String {
        let (symbol, mut digest) = (&self.symbol, DefaultHasher::new());
        symbol.hash(&mut digest);
        let builds = TARGETS
            .iter()
            .filter(|target| target.is_built())
            .filter_map(|target| {
                let added = match self.needs_matrices() {
                    true => target.matrix_flags?,
                    false => "",
                };
                let added = added.split_whitespace().map(str::to_owned);
                let output = build_dir.join(format!("{symbol}.{}", target.name));
                target.compile(&Vec::from_iter(added.chain(self.flags.clone())), &output);
                fs::read(&output).ok().hash(&mut digest);
                Some(format!("({:?}, include_bytes!({output:?})),", target.name))
            });
        let (builds, digest) = (String::from_iter(builds), digest.finish());
        format!(
            "crate::backend::gpu::Code {{ symbol: c\"{symbol}\", digest: {digest}, builds: &[{builds}] }},\n"
        )
    }
}
