//! Master playlists, which stand for all of their renditions.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crate::net;
use crate::program::{Monitor, lines};
use crate::show::IN_DECODER;
use crate::video::{GROUP, Video, shots};

const MASTER: &str = "#EXTM3U
#EXT-X-STREAM-INF:BANDWIDTH=50000,RESOLUTION=88x72
small/list.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=200000,RESOLUTION=176x144,CODECS=\"avc1.64000b,mp4a.40.2\"
/large/list.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=210000,RESOLUTION=176x144,CODECS=\"avc1.64000b,ac-3\"
/large/list.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=9000,CODECS=\"mp4a.40.2\"
sound.m3u8
#EXT-X-I-FRAME-STREAM-INF:BANDWIDTH=9000,RESOLUTION=176x144,URI=\"keys.m3u8\"
";
const LIST: &str =
    "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n0.ts\n#EXTINF:2,\n1.ts\n#EXT-X-ENDLIST\n";
const MANIFEST: &str = r#"<?xml version="1.0"?>
<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" profiles="urn:mpeg:dash:profile:mp2t-main:2011" type="static" mediaPresentationDuration="PT4S" minBufferTime="PT1S">
  <Period><AdaptationSet mimeType="video/mp2t">
    <SegmentTemplate media="$RepresentationID$/$Number$.ts" startNumber="0" duration="2"/>
    <Representation id="small" bandwidth="50000" width="88" height="72"/>
    <Representation id="large" bandwidth="200000" width="176" height="144"/>
  </AdaptationSet></Period>
</MPD>"#;

/// The playlist appears only after the monitor has started. Without a reference, each is scored at its own size.
fn watch(name: &'static str, playlist: &'static str) {
    let videos = [
        Video::small(shots(0..2 * GROUP)),
        Video::distorted(shots(0..2 * GROUP)),
    ]
    .map(|video| video.chunks);
    let is_there = Arc::new(AtomicBool::new(false));
    let has_come = is_there.clone();
    let web = net::serve(move |path| match path[1..].split_once('/') {
        None => (&path[1..] == name && has_come.load(Ordering::Relaxed)).then(|| playlist.into()),
        Some((_, "list.m3u8")) => Some(LIST.into()),
        Some((size, segment)) => {
            let mut segments = videos[usize::from(size == "large")].chunks(GROUP);
            Some(
                segments
                    .nth(segment.strip_suffix(".ts")?.parse().ok()?)?
                    .concat(),
            )
        }
    });
    let feed = format!("http://127.0.0.1:{web}/{name}?token=1");
    let mut monitor = Monitor::of(
        &[feed],
        "--no-reference --feature siti --overload block --log log.jsonl",
    );
    monitor.process.wait_for_text("Not Found");
    is_there.store(true, Ordering::Relaxed);
    monitor
        .process
        .wait_until("both renditions, to their ends", || {
            let scored = monitor.values("vmaf_frames_scored_total", &[]);
            scored.len() == 2 && scored.iter().all(|&frames| frames >= 2.0 * GROUP as f64)
        });
    // Playlists that have ended are not played again, so their feeds stall.
    monitor.process.wait_until("the stalls", || {
        monitor.process.output().matches("nothing new").count() == 2
            && monitor.values("vmaf_alarm", &[("alarm", "stalled")]) == [1.0; 2]
    });
    let log = monitor.stop("INT");
    assert_eq!(lines(&log, "type", "frame").count(), 4 * GROUP);
    // A switch between the two would end a measurement early.
    let pooled = lines(&log, "type", "pooled");
    let mut heights = Vec::from_iter(pooled.map(|line| {
        (
            line["rendition"].as_str().unwrap(),
            line["inputs"]["distorted"]["size"]["height"]
                .as_u64()
                .unwrap(),
        )
    }));
    heights.sort();
    assert_eq!(heights, [("144p", 144), ("72p", 72)]);
}

#[test]
fn hls() {
    watch("master.m3u8", MASTER);
}

#[test]
fn dash() {
    watch("manifest.mpd", MANIFEST);
}

#[test]
fn live_dash_whose_timeline_slides_loses_no_segment() {
    const SEGMENTS: usize = 8;
    let (chunks, began) = (
        Video::distorted(shots(0..SEGMENTS * GROUP)).chunks,
        OnceLock::new(),
    );
    let web = net::serve(move |path| match path.strip_prefix("/video/a-") {
        Some(file) => {
            let time: usize = file.strip_suffix(".ts")?.parse().ok()?;
            Some(chunks.chunks(GROUP).nth((time - 1000) / 2)?.concat())
        }
        None => {
            let first = (began.get_or_init(Instant::now).elapsed().as_secs() as usize / 2)
                .min(SEGMENTS - 6);
            let timeline = format!(
                r#"<SegmentTimeline><S t="{}" d="2" r="5"/></SegmentTimeline>"#,
                1000 + 2 * first
            );
            let manifest = format!(
                r#"<MPD type="dynamic"><Period><BaseURL>video/</BaseURL><AdaptationSet mimeType="video/mp2t">
                   <SegmentTemplate media="$RepresentationID$-$Time%06d$.ts">{timeline}</SegmentTemplate>
                   <Representation id="a"/></AdaptationSet></Period></MPD>"#
            );
            Some(manifest.into())
        }
    });
    let feed = format!("http://127.0.0.1:{web}/live.mpd");
    let mut monitor = Monitor::of(
        &[feed],
        "--no-reference --feature siti --overload block --log log.jsonl --timeout 1000",
    );
    // A player starts three segments from the end, and two more follow.
    let wanted = (5 * GROUP - IN_DECODER) as f64;
    monitor.process.wait_until("every segment", || {
        monitor
            .values("vmaf_frames_scored_total", &[])
            .iter()
            .sum::<f64>()
            >= wanted
    });
    monitor.stop("INT");
}
