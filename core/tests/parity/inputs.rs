//! Option strings, model files and geometries as users may bring them, and at random.

#[path = "../../../tests/fuzz/checks.rs"]
mod checks;

use std::fs;
use std::path::Path;

use fastrand::Rng;
use vmaf_twin::Chroma::Yuv420;
use vmaf_twin::{Format, Scorer};
use vmaf_twin_testkit::libtest_mimic::{Failed, Trial};
use vmaf_twin_testkit::{Content, clip, model_file};

use crate::case::Case;
use crate::path::SCALAR;

const SEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fuzz/seeds");

pub fn trials() -> [Trial; 6] {
    [
        Trial::test("inputs::options", || mutated("options", checks::options)),
        Trial::test("inputs::models", || mutated("model", checks::model)),
        Trial::test("inputs::geometries", geometries),
        Trial::test("inputs::saved_models", saved_models),
        Trial::test("inputs::oversized_model", oversized_model),
        Trial::test("inputs::idle_overloads", idle_overloads),
    ]
}

/// Each of a fuzzer's seeds must score. Then each gets a few random edits, many times.
fn mutated(target: &str, check: fn(&[u8]) -> bool) -> Result<(), Failed> {
    const WORDS: [&str; 14] = [
        "", "0", "-", "9", "e9", ".", ":", "|", "=", r"\", "\"", ",", " ", "é",
    ];
    let mut outcomes = [0; 2];
    for file in fs::read_dir(Path::new(SEEDS).join(target))? {
        let (seed, mut rng) = (fs::read(file?.path())?, Rng::with_seed(1));
        assert!(check(&seed), "{}", String::from_utf8_lossy(&seed));
        for _ in 0..300 {
            let mut bytes = seed.clone();
            for _ in 0..rng.u8(1..3) {
                let start = rng.usize(..bytes.len());
                let end = bytes.len().min(start + rng.usize(..3));
                bytes.splice(start..end, WORDS[rng.usize(..WORDS.len())].bytes());
            }
            outcomes[usize::from(check(&bytes))] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
    Ok(())
}

fn geometries() -> Result<(), Failed> {
    let mut rng = Rng::with_seed(1);
    let scores = |_: &_| {
        let bytes: Vec<_> = (0..rng.usize(20..300)).map(|_| rng.u8(..)).collect();
        checks::scorer(&bytes)
    };
    let scored = (0..1000).filter(scores).count();
    assert!((500..950).contains(&scored), "{scored} were scored");
    Ok(())
}

fn with_model(file: &Path) -> Case {
    let case = Case::new(clip((64, 48), Yuv420, 8, Content::Natural));
    case.models(&[&format!("path={}", file.display())])
}

/// As Windows editors and PowerShell save them, and as Python on Windows writes the vectors' lines.
fn saved_models() -> Result<(), Failed> {
    let (folder, original) = (tempfile::tempdir()?, model_file("vmaf_v0.6.1neg"));
    let (expected, _) = with_model(&original).run(&SCALAR)?;
    let text = fs::read_to_string(original)?;
    let marked = format!("\u{feff}{text}");
    for (name, bytes) in [
        ("marked", marked.clone().into_bytes()),
        ("crlf", text.replace('\n', "\r\n").into_bytes()),
        ("crlf_inside", marked.replace(r"\n", r"\r\n").into_bytes()),
        (
            "utf16",
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
    ] {
        assert!(bytes != text.as_bytes(), "{name} changes nothing");
        let file = folder.path().join(name);
        fs::write(&file, bytes)?;
        assert_eq!(with_model(&file).run(&SCALAR)?.0, expected, "{name}");
    }
    Ok(())
}

/// Such as a video in the model's place. A stream has no length, and is refused when it gets there.
fn oversized_model() -> Result<(), Failed> {
    let file = tempfile::NamedTempFile::new()?;
    file.as_file().set_len(1 << 32)?;
    for path in [file.path(), Path::new("/dev/zero")] {
        let message = with_model(path).run(&SCALAR).err().unwrap_or_default();
        assert!(
            message.ends_with("is over the limit of 64 MiB"),
            "{message}"
        );
    }
    Ok(())
}

fn idle_overloads() -> Result<(), Failed> {
    for (model, count) in [
        ("vmaf_float_v0.6.1:float_vif.egl=1", 0),
        ("vmaf_float_v0.6.1:vif.egl=1:vif.debug=true", 1),
        ("vmaf_v0.6.1:vif_cuda.egl=1", 1),
    ] {
        let mut request = SCALAR.request();
        request.models = vec![model.parse()?];
        let scorer = Scorer::new(&request, Format::new(64, 48, Yuv420, 8)?)?;
        let warnings = scorer.warnings().iter().map(ToString::to_string);
        let idle = warnings.filter(|text| text.contains("takes no feature from it"));
        assert_eq!(idle.count(), count, "{model}");
    }
    Ok(())
}
