//! The HTML page, in a real browser.

use std::fmt::Write;
use std::fs;

use serde_json::json;

use crate::studio::Studio;
use vmaf_twin_testkit::Browser;

pub fn the_zoom_and_the_slider_work() {
    let studio = Studio::new(50);
    studio.make("x264 40 ref.mp4 small.mp4 -vf scale=128:72");
    let report = studio.report("ref.mp4 dis.mp4 small.mp4 --feature psnr -o page.html");
    let browser = Browser::open(&studio.path("page.html"));
    let text = |selector: &str| {
        browser
            .value(&format!("$('{selector}').textContent"))
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        browser.value("$$('section').map(section => section.id)"),
        json!(["verdict", "encodes", "rates", "timeline", "moments"])
    );
    assert!(text("#verdict").contains("small.mp4: the distorted video was scaled from 128x72"));
    assert_eq!(
        browser.value("[$$('canvas').length, $$('.mark').length, $('.hull').points.length]"),
        json!([4, 2, 2])
    );

    let (whole, drawn) = (text("output"), browser.value("$('canvas').toDataURL()"));
    assert_eq!(whole, "0:00:00.000 to 0:00:01.960");
    browser.point("canvas", &[0.5, 0.75]);
    assert!(
        text("output").starts_with("0:00:00.9") && text("output").contains("to 0:00:01.4"),
        "{}",
        text("output")
    );
    assert_ne!(browser.value("$('canvas').toDataURL()"), drawn);
    browser.point("canvas", &[0.4]);
    let frame: usize = text(".tip p")
        .split("frame ")
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    let shown = browser.value("$$('.tip span + strong').map(value => +value.textContent)");
    for encode in 0..2 {
        let score = report["renditions"][encode]["frames"][frame]["metrics"]["vmaf"]
            .as_f64()
            .unwrap();
        assert!(
            (shown[encode].as_f64().unwrap() - score).abs() < 0.006,
            "{shown} for {score}"
        );
    }
    browser.click("[data-zoom=all]");
    assert_eq!(text("output"), whole);

    assert_eq!(
        browser.value("$$('.moment img').filter(picture => picture.naturalWidth == 256).length"),
        30
    );
    browser.point(".compare input", &[0.5, 0.2]);
    let border = browser
        .value("$('.border').offsetLeft / $('.compare').offsetWidth")
        .as_f64()
        .unwrap();
    assert!((0.18..0.22).contains(&border), "{border}");
    let hidden =
        browser.value("+getComputedStyle($('.reference')).clipPath.match(/([\\d.]+)%/)[1]");
    assert!(
        (hidden.as_f64().unwrap() / 100.0 + border - 1.0).abs() < 0.01,
        "{hidden}"
    );
    browser.be_a_phone();
    assert_eq!(browser.value("document.documentElement.scrollWidth"), 375);
    browser.assert_quiet();
}

pub fn names_stay_text_everywhere() {
    const NAMES: [&str; 2] = [
        "=<img src=x onerror=alert(1)>\"a\",'b'&.mp4",
        "<!--<script>.mp4",
    ];
    const MODEL: &str = "=</script><b>\"m\"";
    let studio = Studio::new(6);
    for name in NAMES {
        fs::copy(studio.path("dis.mp4"), studio.path(name)).unwrap();
    }
    studio.shell("vmaf ref.mp4 =*.mp4 \\<*.mp4 -m 'name==</script><b>\"m\"' --group '@<i>==<img' -o page.html -o table.csv --plot plot.svg").succeeds();
    let browser = Browser::open(&studio.path("page.html"));
    browser.point("canvas", &[0.5]);
    assert_eq!(
        browser.value("$$('.name .chip + span').map(name => name.firstChild.data)"),
        json!(NAMES)
    );
    assert_eq!(
        browser.value("$$('.tip .chip + span').map(name => name.textContent)"),
        json!(NAMES)
    );
    assert_eq!(browser.value("[$('.panel h3').firstChild.data, $$('b, i, img:not([alt])').length, document.scripts.length]"), json!([MODEL, 0, 2]));
    browser.assert_quiet();

    let mut table = csv::Reader::from_path(studio.path("table.csv")).unwrap();
    assert_eq!(table.headers().unwrap()[10], format!("'{MODEL}"));
    let first = table.records().next().unwrap().unwrap();
    assert_eq!([&first[0], &first[1]], [&format!("'{}", NAMES[0]), "'@<i>"]);
    let plot = studio.read("plot.svg");
    let plot = roxmltree::Document::parse(&plot).unwrap();
    for name in NAMES.into_iter().chain([MODEL]) {
        assert!(
            plot.descendants()
                .any(|node| node.is_text() && node.text().unwrap().contains(name)),
            "{name}"
        );
    }
}

pub fn nine_long_films_fit_a_small_page() {
    const DIP: usize = 123_457;
    let (studio, mut rng) = (Studio::new(1), fastrand::Rng::with_seed(1));
    let mut table = String::from("Frame,vmaf,psnr_y,cambi,\n");
    for frame in 0..200_000 {
        let vmaf = if frame == DIP {
            12.5
        } else {
            80.0 + 10.0 * rng.f64()
        };
        writeln!(
            table,
            "{frame},{vmaf:.3},{:.3},{:.3},",
            40.0 + rng.f64(),
            rng.f64()
        )
        .unwrap();
    }
    fs::write(studio.path("1.csv"), table).unwrap();
    studio
        .shell("for n in {2..9}; do ln 1.csv $n.csv; done; vmaf report ?.csv -o page.html")
        .succeeds();
    // With pictures, a page is filled up to 14 MB at most.
    assert!(studio.read("page.html").len() < 10_000_000);
    let browser = Browser::open(&studio.path("page.html"));
    assert_eq!(
        browser.value("[$('output').value, $('figcaption').textContent]"),
        json!(["frames 0 to 199999", format!("frame {DIP}vmaf 12.5")])
    );
    browser.assert_quiet();
}
