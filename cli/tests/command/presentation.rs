//! What is made for people: the summary, the plot, the progress bar and the manual.

use roxmltree::Document;
use vmaf_twin::Chroma;
use vmaf_twin_testkit::{Clip, Content};

use crate::common::{Folder, PAIR, clip, series};

/// The frames' numbers and scores, lowest first.
fn ranked(folder: &Folder, key: &str, flags: &str) -> Vec<(usize, f64)> {
    let scores = series(&folder.report(&format!("{PAIR} {flags}")), key);
    let mut ranked = Vec::from_iter(scores.into_iter().enumerate());
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    ranked
}

fn long_clip(frames: usize) -> Folder {
    let clip = clip(32, 32, Chroma::Yuv400, 8);
    Folder::with(Clip { frames, ..clip })
}

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let nodes = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    nodes
        .map(|node| node.text().unwrap().trim().to_owned())
        .collect()
}

#[test]
fn the_summary_has_low_percentiles_and_the_worst_frames() {
    let folder = long_clip(230);
    let ranked = ranked(&folder, "vmaf", "");
    let printed = folder.vmaf(PAIR).succeeds().stdout;
    let rounded = |rank: usize| (ranked[rank - 1].1 * 100.0).round() / 100.0;
    let [first, fifth, median] = [3, 12, 115].map(rounded);
    let worst = ranked[..5]
        .iter()
        .map(|(index, score)| format!("{index} ({score:.6})"));
    for line in [
        format!(
            "\n  range {:.6} to {:.6}, harmonic mean",
            ranked[0].1, ranked[229].1
        ),
        format!("\n  percentiles: 1st {first}, 5th {fifth}, 50th {median}\n"),
        format!("\n  worst frames: {}\n", Vec::from_iter(worst).join(", ")),
    ] {
        assert!(printed.contains(&line), "no {line} in {printed}");
    }
}

#[test]
fn the_plot_of_a_long_run_is_small_and_marks_the_worst_moments() {
    let folder = long_clip(2500);
    let ranked = ranked(&folder, "psnr_y", "-n --feature psnr --plot out.svg");
    let svg = folder.text("out.svg");
    let labels = texts(&svg);
    for start in ["worst: 0:0", "psnr_y (higher is better)", "time", "0:01:00"] {
        assert!(
            labels.iter().any(|text| text.starts_with(start)),
            "no {start} in {labels:?}"
        );
    }
    assert!(
        labels[2].contains(&format!("({})", (ranked[0].1 * 100.0).round() / 100.0)),
        "{labels:?}"
    );

    let document = Document::parse(&svg).unwrap();
    let all = |name| {
        document
            .descendants()
            .filter(move |node| node.has_tag_name(name))
    };
    let points =
        |node: roxmltree::Node| node.attribute("points").unwrap().split_whitespace().count();
    assert_eq!(all("polyline").map(points).max(), Some(2500 / 4));
    let mut places = Vec::from_iter(
        all("circle").map(|node| node.attribute("cx").unwrap().parse::<u32>().unwrap()),
    );
    places.sort();
    assert!(
        places.len() == 5 && places.windows(2).all(|pair| pair[1] - pair[0] > 50),
        "{places:?}"
    );
}

#[test]
fn names_stay_text_in_the_plot() {
    let folder = Folder::new();
    folder.write("<a href=\"&\">\u{1}é.y4m", folder.bytes("dis.y4m"));
    folder
        .vmaf("-r ref.y4m -d ./\\<a* -m 'name=</text><script>&' --plot out.svg")
        .succeeds();
    let texts = texts(&folder.text("out.svg"));
    assert_eq!(texts[0], "<a href=\"&\">\u{fffd}é.y4m against ref.y4m");
    assert!(texts[1].starts_with("</text><script>&: mean"));
}

#[test]
fn flat_single_and_infinite_scores_can_be_plotted() {
    let content = Content::Identical;
    let folder = Folder::with(Clip {
        content,
        ..Folder::new().clip
    });
    for (flags, legend) in [
        ("-n --feature psnr", "psnr_y: mean 60, 1st percentile 60"),
        (
            "-n --feature psnr --frame_cnt 1",
            "psnr_y: mean 60, 1st percentile 60",
        ),
        ("-n --feature ciede", "ciede2000: no finite score"),
    ] {
        folder
            .vmaf(&format!("{PAIR} {flags} --plot out.svg"))
            .succeeds();
        assert_eq!(texts(&folder.text("out.svg"))[1], legend);
    }
}

#[test]
fn a_terminal_shows_the_rate_and_the_time_left() {
    let folder = Folder::new();
    let seen = |command: &str| {
        let script = format!("TERM=xterm script -qec '{command}' /dev/null");
        folder.shell(&script).succeeds().stdout
    };
    let of_files = seen(&format!("\"$VMAF\" {PAIR} --frame_skip_ref 1"));
    assert!(
        of_files.contains("/4 frames, ") && of_files.contains(" left"),
        "{of_files}"
    );
    let of_pipes = seen("cat dis.y4m | \"$VMAF\" -r ref.y4m -d - -q");
    assert!(!of_pipes.contains("frames, "), "{of_pipes}");
}

#[test]
fn the_manual_and_the_completions_have_every_flag() {
    let folder = Folder::new();
    let help = folder.vmaf("--help").succeeds().stdout;
    let words = help.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    let flags = Vec::from_iter(words.filter_map(|word| word.strip_prefix("--")));
    assert!(flags.len() > 30);
    let generated = ["man", "bash", "zsh", "fish"]
        .map(|what| folder.vmaf(&format!("--generate {what}")).succeeds().stdout);
    for text in generated
        .iter()
        .map(String::as_str)
        .chain([include_str!("../../../docs/cli.md")])
    {
        flags
            .iter()
            .for_each(|flag| assert!(text.contains(flag), "no {flag} in {text:.80}"));
    }
    let completed = folder.shell(
        "source <(vmaf --generate bash); COMP_WORDS=(vmaf --aom_ctc v7); COMP_CWORD=2
         _vmaf vmaf v7 --aom_ctc; echo ${COMPREPLY[@]}",
    );
    assert_eq!(completed.stdout, "v7.0\n");
}
