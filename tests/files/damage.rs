//! Damage pulls scores, windows and gates down.

use crate::studio::{FrontEnd, Studio, assert_near, assert_says};

pub fn gates_fail_what_is_short_black_or_frozen() {
    let studio = Studio::new(36);
    studio.make(
        "master good.mp4; master short.mp4 -frames:v 30; master half.mp4 -vf framestep=2
         master black.mp4 -vf \"drawbox=c=black:t=fill:enable='between(n,25,35)'\"
         master frozen.mp4 -vf 'split[a][b];[a][b]freezeframes=first=12:last=24:replace=12'
         master stalled.mp4 -vf loop=20:1:10,setpts=N/25/TB",
    );
    let gate = |arguments: &str| {
        studio.shell(&format!(
            "vmaf ref.mp4 {arguments} --fail-under 90 -o out.json"
        ))
    };
    for passing in [
        "good.mp4 --fail_under p1=80",
        "half.mp4",
        "short.mp4 --allow_missing 6",
    ] {
        gate(passing).succeeds();
    }
    for (failing, causes) in [
        (
            "short.mp4 --allow_missing 5",
            &["missing reference frames <= 5 fails, with 6"][..],
        ),
        ("stalled.mp4", &["inserted frames <= 0 fails, with 20"]),
        ("black.mp4", &["11 distorted frames, from frame 25 on"]),
        ("black.mp4", &["vmaf.mean >= 90 fails", "at 0:00:01."]),
        ("frozen.mp4", &["vmaf.mean >= 90 fails", "at 0:00:00."]),
        (
            "good.mp4 --feature psnr --fail_over psnr_y.max=30",
            &["psnr_y.max <= 30 fails"],
        ),
    ] {
        assert_says(&gate(failing), 103, causes);
        let gates = studio.json("out.json")["gates"].take();
        assert!(
            gates
                .as_array()
                .unwrap()
                .iter()
                .any(|gate| gate["passed"] == false),
            "{gates}"
        );
    }
    assert_says(
        &gate("good.mp4 --fail_under psnr_y.min=30"),
        1,
        &["a gate names 'psnr_y'"],
    );
}

/// Each is longer than frames wait for their partners in a stream.
pub fn long_stretches_pull_every_front_end_down() {
    let studio = Studio::of_size(128, 96, 250);
    for (filters, event) in [
        ("drawbox=c=black:t=fill:enable='between(n,50,174)'", "lost"),
        ("drawbox=c=black:t=fill:enable='lt(n,125)'", ""),
        (
            "split[a][b];[a][b]freezeframes=first=50:last=174:replace=50",
            "frozen",
        ),
        ("vflip=enable='between(n,50,174)'", "lost"),
    ] {
        studio.make(&format!("master b.mp4 -vf \"{filters}\""));
        let expected = studio.by_hand(["ref.mp4", "b.mp4"], ["", ""]);
        assert!(expected < 60.0, "{expected}");
        for front_end in FrontEnd::ALL {
            let (run, score) = studio.score(front_end, ["ref.mp4", "b.mp4"]);
            assert_near(
                score.unwrap_or(f64::NAN),
                expected,
                (front_end, filters, run.log),
            );
        }
        for line in [
            "vmaf-monitor ref.mp4 b.mp4 --window 1 --threshold 70 --log log",
            "ffmpeg -nostdin -i b.mp4 -i ref.mp4 -lavfi libvmaf=pairing=content:threshold=70:log_fmt=jsonl:log_path=log -f null -",
        ] {
            studio.shell(&format!("rm -f log; {line}")).succeeds();
            let events = Vec::from_iter(
                studio
                    .lines("log", "event")
                    .into_iter()
                    .map(|mut line| line["event"].take()),
            );
            for name in [event, "below-threshold", "recovered", "locked"]
                .into_iter()
                .filter(|name| !name.is_empty())
            {
                assert!(
                    events.contains(&name.into()),
                    "{name} is not in {events:?}: {filters}, {line}"
                );
            }
            assert!(
                studio
                    .lines("log", "window")
                    .iter()
                    .all(|window| window["frames_scored"] == 25),
                "{filters}, {line}"
            );
        }
    }
}

pub fn slides_pair_in_every_front_end() {
    let studio = Studio::of_size(128, 96, 60);
    studio.make("master slides.mp4 -vf framestep=10,setpts=N*2/TB,fps=25; encode slides.mp4 b.mp4");
    let expected = studio.by_hand(["slides.mp4", "b.mp4"], ["", ""]);
    for front_end in FrontEnd::ALL {
        let (run, score) = studio.score(front_end, ["slides.mp4", "b.mp4"]);
        assert_near(score.unwrap_or(f64::NAN), expected, (front_end, &run.log));
        assert!(
            !run.log.contains("partner") && !run.log.contains("lacks"),
            "{}",
            run.log
        );
    }
    // A stream has to be paired before the first change shows its delay.
    studio.make("encode slides.mp4 early.mp4 -vf trim=start_frame=10,setpts=PTS-STARTPTS");
    let expected = studio.by_hand(["slides.mp4", "early.mp4"], ["trim=start_frame=10", ""]);
    for front_end in FrontEnd::ALL {
        let (run, score) = studio.score(front_end, ["slides.mp4", "early.mp4"]);
        assert!(
            (score.unwrap() - expected).abs() < 1.0 && !run.log.contains("frozen or"),
            "{score:?} for {expected}: {}",
            run.log
        );
    }
}
