//! What the reports hold, and where they can go.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use vmaf_twin_testkit::{Clip, Content, Oracle};

use crate::common::{Folder, PAIR, series};

/// Drops what must differ (the version, the speed and the receipt), and the lines that JSON adds.
fn comparable(report: &str) -> Vec<&str> {
    let is_receipt = |line: &str| line.contains("backend_used");
    let added = [
        "time",
        "reference_frame",
        "distorted_frame",
        "p1",
        "p5",
        "p25",
        "median",
    ];
    let is_added = |line: &str| {
        added
            .iter()
            .any(|name| line.contains(&format!("  \"{name}\": ")))
    };
    let lines = report.lines().take_while(|line| !is_receipt(line));
    let mut lines: Vec<_> = lines
        .filter(|l| !l.contains("version") && !l.contains("fps") && !is_added(l))
        .collect();
    while matches!(lines.last(), Some(&("}" | "  }" | "  }," | "</VMAF>"))) {
        lines.pop();
    }
    lines
}

#[test]
fn every_format_is_libvmafs_line_for_line() {
    let folder = Folder::new();
    for (feature, subsample) in [("psnr", 1), ("psnr=enable_apsnr=true", 3)] {
        let oracle = Oracle {
            subsample,
            ..Oracle::new(&["version=vmaf_v0.6.1"], &[feature])
        };
        let libvmaf = oracle.run(folder.clip.pairs()).unwrap();
        for format in ["xml", "json", "csv", "sub"] {
            libvmaf
                .write_report(&folder.path("theirs"), format)
                .unwrap();
            let flags = format!("--feature {feature} --subsample {subsample} --{format}");
            folder.vmaf(&format!("{PAIR} {flags} -o ours")).succeeds();
            let (ours, theirs) = (folder.text("ours"), folder.text("theirs"));
            assert!(comparable(&theirs).len() >= 2);
            assert_eq!(comparable(&ours), comparable(&theirs));
        }
    }
}

#[test]
fn xml_is_the_default_and_has_the_receipt() {
    let folder = Folder::new();
    for flags in ["", "--json --xml"] {
        folder
            .vmaf(&format!("{PAIR} -n --feature psnr {flags} -o out"))
            .succeeds();
        let text = folder.text("out");
        let document = roxmltree::Document::parse(&text).unwrap();
        let receipt = document.root_element().last_element_child().unwrap();
        assert_eq!(receipt.attribute("backend_used"), Some("cpu"));
        assert_eq!(
            receipt
                .first_element_child()
                .unwrap()
                .attribute("extractor"),
            Some("psnr")
        );
    }
}

#[test]
fn precision_sets_the_decimals() {
    let folder = Folder::new();
    let exact = series(&folder.report(PAIR), "vmaf")[0];
    folder
        .vmaf(&format!("{PAIR} --precision 2 --csv -o out"))
        .succeeds();
    assert!(
        folder
            .text("out")
            .lines()
            .nth(1)
            .unwrap()
            .ends_with(&format!(",{exact:.2},"))
    );
}

#[test]
fn infinite_scores_keep_reports_valid() {
    let folder = Folder::with(Clip {
        content: Content::Identical,
        ..Folder::new().clip
    });
    let report = folder.report(&format!("{PAIR} --feature ciede"));
    assert_eq!(
        report["frames"][0]["metrics"].get("ciede2000"),
        Some(&serde_json::Value::Null)
    );
    folder
        .vmaf(&format!("{PAIR} --feature ciede -o out.xml"))
        .succeeds();
    assert!(folder.text("out.xml").contains(r#"ciede2000="inf""#));
}

#[test]
fn any_model_name_stays_text() {
    let folder = Folder::new();
    for (name, attribute, cell) in [
        ("qualité", "qualité", "qualité"),
        (
            "4k <a&b>",
            "_x0034_k_x0020__x003C_a_x0026_b_x003E_",
            "4k <a&b>",
        ),
        (
            "+a,\"b\"",
            "_x002B_a_x002C__x0022_b_x0022_",
            "\"'+a,\"\"b\"\"\"",
        ),
        ("frameNum", "_x0066_rameNum", "frameNum"),
    ] {
        let arguments = format!("{PAIR} -m 'version=vmaf_v0.6.1:name={name}'");
        assert_eq!(series(&folder.report(&arguments), name).len(), 5);

        folder.vmaf(&format!("{arguments} -o out")).succeeds();
        let text = folder.text("out");
        let document = roxmltree::Document::parse(&text).unwrap();
        let nodes = || document.descendants();
        assert_eq!(
            nodes().filter(|node| node.has_attribute(attribute)).count(),
            5
        );
        assert!(nodes().any(|node| node.attribute("name") == Some(name)));

        folder.vmaf(&format!("{arguments} --csv -o out")).succeeds();
        assert!(folder.text("out").contains(&format!(",{cell},\n")));
    }
}

#[test]
fn writes_to_any_kind_of_path() {
    let folder = Folder::new();
    let run = format!("vmaf {PAIR} -q --csv -o");
    folder.shell(&format!("{run} plain.csv")).succeeds();
    let csv = folder.text("plain.csv");
    for script in [
        format!("{run} /dev/stdout"),
        format!("{run} /dev/null && cat plain.csv"),
        format!("{run} 'a:b é好.csv' && cat 'a:b é好.csv'"),
        format!("mkfifo pipe; cat pipe & {run} pipe; wait; test -p pipe"),
        format!("{run} >(cat)"),
        format!("mkdir d; ln -s new d/link; {run} d/link && test -L d/link && cat d/new"),
        format!("echo old > d/new; {run} d/link && test -L d/link && cat d/new"),
        format!("seq 9999 > one; ln one two; {run} one && cat two"),
    ] {
        assert_eq!(folder.shell(&script).succeeds().stdout, csv, "{script}");
    }
    folder
        .shell(&format!(
            "(echo before; {run} /dev/stdout; echo after) > log"
        ))
        .succeeds();
    assert_eq!(folder.text("log"), format!("before\n{csv}after\n"));
}

#[test]
fn replacing_a_report_keeps_its_permissions_and_leaves_nothing_else() {
    let folder = Folder::new();
    folder
        .shell(&format!(
            "echo old > out; chmod 640 out; vmaf {PAIR} -o out"
        ))
        .succeeds();
    assert!(folder.text("out").starts_with("<VMAF"));
    assert_eq!(
        fs::metadata(folder.path("out"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    assert_eq!(folder.shell("ls -A").stdout, "dis.y4m\nout\nref.y4m\n");
}

#[test]
fn an_unwritable_path_fails_before_scoring() {
    let folder = Folder::new();
    let endless = "-r /dev/zero -d /dev/zero -w 64 -h 48 -p 420 -b 8";
    for path in ["missing/out.json", "missing/", ".", "ref.y4m/out"] {
        for flag in ["-o", "--plot"] {
            folder
                .vmaf(&format!("{endless} {flag} {path}"))
                .exits(1, &["cannot write the report", path]);
        }
    }
}

#[test]
fn a_full_disk_is_an_error_and_spares_the_earlier_report() {
    let folder = Folder::new();
    folder
        .vmaf(&format!("{PAIR} -o /dev/full"))
        .exits(1, &["No space left"]);
    folder
        .vmaf(&format!("{PAIR} > /dev/full"))
        .exits(1, &["No space left"]);
    folder
        .vmaf(&format!("{PAIR} --plot /dev/full -o out"))
        .exits(1, &["No space left"]);
    assert!(folder.text("out").ends_with("</VMAF>\n"));
    folder.write("out", "earlier");
    // Three blocks of 1 KiB hold the spooled frames but not the report; one holds neither.
    for blocks in [1, 3] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; vmaf {PAIR} -o out");
        folder.shell(&script).exits(1, &["cannot write the report"]);
        assert_eq!(folder.text("out"), "earlier");
        assert_eq!(folder.shell("ls -A").stdout, "dis.y4m\nout\nref.y4m\n");
    }
}

#[test]
fn a_full_disk_leaves_a_log_of_whole_lines() {
    let folder = Folder::new();
    let script = format!("trap '' XFSZ; ulimit -f 2; vmaf {PAIR} --jsonl -o log");
    folder.shell(&script).exits(1, &["cannot write the report"]);
    assert!(!folder.json_lines("log").is_empty() && folder.text("log").ends_with('\n'));
}

#[test]
fn a_second_run_on_a_log_warns_and_spares_the_first() {
    let folder = Folder::new();
    let script = format!(
        "mkfifo pipe; vmaf -r ref.y4m -d pipe --jsonl -o log -q & exec 3> pipe; cat dis.y4m >&3; \
         until test -s log; do sleep 0.02; done; vmaf {PAIR} --jsonl -o log -q; exec 3>&-; wait"
    );
    let outcome = folder
        .shell(&script)
        .exits(0, &["another run is writing to the log"]);
    assert_eq!(
        (
            outcome.stderr.lines().count(),
            folder.json_lines("log").len()
        ),
        (1, 12)
    );
}

#[test]
fn flags_that_do_not_do_what_they_seem_to_get_a_warning() {
    let folder = Folder::new();
    for (flags, warning) in [
        ("-o out.JSON", "is XML, as with libvmaf's tool; add --json"),
        ("-o out.xml --plot out.jpg", "is SVG"),
        (
            "-o out.xml -d ref.y4m",
            "only the last -d counts, 'ref.y4m'",
        ),
        ("-o out.xml -r dis.y4m", "only the last -r counts"),
        ("-o first.xml -o out.xml", "only the last -o counts"),
    ] {
        let outcome = folder
            .vmaf(&format!("{PAIR} -q {flags}"))
            .exits(0, &[warning]);
        assert_eq!(outcome.stderr.lines().count(), 1);
    }
    assert!(folder.text("out.JSON").starts_with("<VMAF"));
}
