//! The rules of the picture alarms, on pictures that are made in memory.

use std::ops::RangeInclusive;

use vmaf_twin::meter::Alarm::{self, Banding, Black, Blocky, Frozen};
use vmaf_twin::{Chroma, Format, Frame, Layout, Request};

use crate::alarms::{Alarms, DEFAULT_AFTER, DEFAULT_LONGEST_SLIDE, Examiner, Finding, History};

const WIDTH: usize = 192;
const HEIGHT: usize = 108;
/// At this rate every frame is looked at.
const RATE: f64 = 4.0;
const AFTER: f64 = 1.0;
const LONGEST_SLIDE: f64 = 4.0;

/// The luma of a pixel, at so many seconds into the feed.
type Picture = fn(usize, usize, f64) -> f64;
/// Pictures, each with the seconds that it lasts.
type Programme<'a> = &'a [(Picture, f64)];
/// An alarm, whether it was raised or ended, and when.
type Change = (Alarm, bool, f64);

/// From 0 to 1.
fn random(x: usize, y: usize, seed: usize) -> f64 {
    let mixed =
        (x as u32).wrapping_mul(0x9e37_79b1) ^ ((y + 1000 * seed) as u32).wrapping_mul(0x85eb_ca6b);
    f64::from((mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35) >> 24) / 255.0
}

/// Hills and valleys with some grain, like a camera's picture.
fn landscape(x: usize, y: usize, seed: usize) -> f64 {
    let (u, v, phase) = (x as f64, y as f64, seed as f64);
    let waves = (u / (9.0 + 4.0 * phase) + 2.0 * (v / 17.0).sin()).sin()
        + (v / (7.0 + 3.0 * phase) + u / 31.0).sin();
    110.0 + 35.0 * waves + 20.0 * random(x, y, seed)
}

fn pan(x: usize, y: usize, seconds: f64) -> f64 {
    landscape(x + (8.0 * seconds) as usize, y, 0)
}

/// The pan as it was two seconds in.
fn stopped(x: usize, y: usize, _: f64) -> f64 {
    pan(x, y, 2.0)
}

fn photograph(x: usize, y: usize, _: f64) -> f64 {
    landscape(x, y, 1)
}

fn black(_: usize, _: usize, _: f64) -> f64 {
    16.0
}

fn pixelated(x: usize, y: usize, seconds: f64) -> f64 {
    pan(x / 8 * 8, y / 8 * 8, seconds)
}

fn gradient(x: usize, y: usize, seconds: f64) -> f64 {
    40.0 + 0.6 * x as f64 + 0.2 * y as f64 + 8.0 * seconds
}

fn posterised(x: usize, y: usize, seconds: f64) -> f64 {
    (gradient(x, y, seconds) / 12.0).floor() * 12.0
}

/// `share` of the way from one level to another.
fn mix(from: f64, to: f64, share: f64) -> f64 {
    from + (to - from) * share.clamp(0.0, 1.0)
}

fn frame(format: Format, layout: Layout, luma: impl Fn(usize, usize) -> f64) -> Frame {
    let (width, height) = (format.width() as usize, format.height() as usize);
    let luma = (0..width * height).map(|at| luma(at % width, at / width).round() as u8);
    let samples = luma.chain(std::iter::repeat(128));
    let size = format.packed_size(layout);
    let bytes: Vec<u8> = match format.depth() {
        8 => samples.take(size).collect(),
        // P010 has its samples in the high bits.
        _ => samples.flat_map(|sample| [0, sample]).take(size).collect(),
    };
    Frame::packed(format, layout, bytes).unwrap()
}

fn format(width: usize, height: usize, depth: u32) -> Format {
    Format::new(width as u32, height as u32, Chroma::Yuv420, depth).unwrap()
}

fn examiner() -> Examiner {
    Examiner::new(&Request::default()).unwrap()
}

fn examine(programme: Programme) -> Vec<Finding> {
    let mut examiner = examiner();
    let each = |&(picture, seconds): &(Picture, f64)| vec![picture; (seconds * RATE) as usize];
    let pictures = programme.iter().flat_map(each).enumerate();
    Vec::from_iter(pictures.map(|(number, picture)| {
        let seconds = number as f64 / RATE;
        let frame = frame(format(WIDTH, HEIGHT, 8), Layout::Planar, |x, y| {
            picture(x, y, seconds)
        });
        examiner.examine(&frame, seconds).unwrap().unwrap()
    }))
}

/// The changes in a feed, beside the findings of a source that come at the same pace.
fn judge(
    mut alarms: Alarms,
    findings: &[Finding],
    source: &[Finding],
    delays: RangeInclusive<f64>,
) -> Vec<Change> {
    let (mut history, mut changes) = (History::default(), Vec::new());
    for (number, &finding) in findings.iter().enumerate() {
        source
            .get(number)
            .into_iter()
            .for_each(|&finding| history.add(finding));
        let source = (!source.is_empty()).then(|| (&history, delays.clone()));
        for (alarm, is_raised) in alarms.update(finding, source) {
            changes.push((alarm, is_raised, number as f64 / RATE));
        }
    }
    changes
}

fn beside(source: Programme, delays: RangeInclusive<f64>, programme: Programme) -> Vec<Change> {
    judge(
        Alarms::new(AFTER, LONGEST_SLIDE),
        &examine(programme),
        &examine(source),
        delays,
    )
}

fn alone(programme: Programme) -> Vec<Change> {
    beside(&[], 0.0..=0.0, programme)
}

/// Each change must come at its time, or at most two looks later.
#[track_caller]
fn assert_changes(changes: Vec<Change>, expected: &[Change]) {
    let is_on_time = |(got, wanted): (&Change, &Change)| {
        (got.0, got.1) == (wanted.0, wanted.1) && (0.0..=2.0 / RATE).contains(&(got.2 - wanted.2))
    };
    assert!(
        changes.len() == expected.len() && changes.iter().zip(expected).all(is_on_time),
        "{changes:?}, and not {expected:?}"
    );
}

#[test]
fn each_fault_raises_only_its_own_alarm_and_ends_it() {
    let faults: [(Alarm, Picture); 4] = [
        (Black, black),
        (Frozen, stopped),
        (Blocky, pixelated),
        (Banding, posterised),
    ];
    for (alarm, fault) in faults {
        let changes = alone(&[(pan, 2.0), (fault, 3.0), (pan, 1.0)]);
        assert_changes(changes, &[(alarm, true, 3.0), (alarm, false, 5.0)]);
        assert_changes(alone(&[(pan, 2.0), (fault, 0.75), (pan, 1.0)]), &[]);
    }
}

#[test]
fn the_defaults_raise_an_alarm_within_five_seconds() {
    let findings = examine(&[(pan, 2.0), (stopped, 5.0), (black, 5.0)]);
    let changes = judge(
        Alarms::new(DEFAULT_AFTER, DEFAULT_LONGEST_SLIDE),
        &findings,
        &[],
        0.0..=0.0,
    );
    assert_changes(
        changes,
        &[
            (Frozen, true, 6.0),
            (Frozen, false, 7.0),
            (Black, true, 11.0),
        ],
    );
}

#[test]
fn black_may_have_noise_and_a_logo_but_no_title_or_scene() {
    let logo: Picture = |x, y, seconds| match (x, y) {
        (160..184, 6..18) => 200.0,
        _ => 15.0 + 3.0 * random(x, y, (seconds * RATE) as usize),
    };
    assert_changes(alone(&[(logo, 6.0)]), &[(Black, true, 1.0)]);
    let title: Picture = |x, y, _| match (x, y) {
        (84..108, 52..56) => 200.0,
        _ => 16.0,
    };
    let night: Picture = |x, y, seconds| mix(16.0, pan(x, y, seconds), 0.08);
    assert_changes(alone(&[(title, 2.0), (night, 6.0)]), &[]);
}

#[test]
fn a_flash_does_not_end_black() {
    let changes = alone(&[(black, 2.0), (pan, 0.25), (black, 2.0)]);
    assert_changes(changes, &[(Black, true, 1.0)]);
}

#[test]
fn key_frames_do_not_end_a_freeze() {
    let refreshed: Picture = |x, y, seconds| {
        stopped(x, y, seconds) + 8.0 * (random(x / 5, y / 5, (seconds / 1.5) as usize) - 0.5)
    };
    assert_changes(
        alone(&[(pan, 2.0), (refreshed, 5.0)]),
        &[(Frozen, true, 3.0)],
    );
}

#[test]
fn a_freeze_in_fast_motion_is_not_taken_for_a_cut() {
    let race: Picture = |x, y, seconds| landscape(x, y + (64.0 * seconds.min(2.0)) as usize, 0);
    assert_changes(alone(&[(race, 4.0)]), &[(Frozen, true, 3.0)]);
}

#[test]
fn small_or_slow_motion_is_no_freeze() {
    let cursor: Picture = |x, y, seconds| match (x.wrapping_sub((8.0 * seconds) as usize), y) {
        (20..22, 50..52) => 235.0,
        _ => stopped(x, y, seconds),
    };
    let sunrise: Picture = |x, y, seconds| stopped(x, y, seconds) + 5.0 * (seconds - 2.0);
    for picture in [cursor, sunrise] {
        assert_changes(alone(&[(pan, 2.0), (picture, 6.0)]), &[]);
    }
}

#[test]
fn a_slide_may_stay_longer_than_a_freeze() {
    let fade: Picture = |x, y, seconds| mix(16.0, photograph(x, y, seconds), seconds / 2.0);
    let dissolve: Picture =
        |x, y, seconds| mix(pan(x, y, seconds), photograph(x, y, seconds), seconds - 1.0);
    let flying_box: Picture = |x, y, seconds| match (x.wrapping_sub((20.0 * seconds) as usize), y) {
        (10..70, 30..60) => 60.0,
        _ => 220.0,
    };
    let landed_box: Picture = |x, y, _| match (x, y) {
        (50..110, 30..60) => 60.0,
        _ => 220.0,
    };
    let ways_in: [(Picture, Picture); 4] = [
        (pan, photograph),
        (fade, photograph),
        (dissolve, photograph),
        (flying_box, landed_box),
    ];
    for (before, slide) in ways_in {
        let changes = alone(&[(before, 2.0), (slide, 5.0)]);
        assert_changes(changes, &[(Frozen, true, 2.0 + LONGEST_SLIDE)]);
    }
    assert_changes(
        alone(&[(photograph, 5.0)]),
        &[(Frozen, true, LONGEST_SLIDE)],
    );
}

#[test]
fn graphics_and_smooth_gradients_are_neither_blocky_nor_banded() {
    let board: Picture = |x, y, _| [60.0, 200.0][(x / 16 + y / 16) % 2];
    let bars: Picture = |x, _, _| [180.0, 162.0, 131.0, 112.0, 84.0, 65.0, 35.0, 16.0][x / 24];
    let steep: Picture = |x, _, seconds| 16.0 + (x as f64 + 8.0 * seconds).min(219.0);
    let gentle: Picture = |x, y, seconds| 30.0 + gradient(x, y, seconds) / 8.0;
    let programme: Programme = &[
        (steep, 2.0),
        (board, 2.0),
        (bars, 2.0),
        (gradient, 2.0),
        (gentle, 2.0),
    ];
    assert_changes(alone(programme), &[]);
}

#[test]
fn the_changes_of_a_slide_with_a_cursor_do_not_add_up_to_blocky() {
    let lecture: Picture = |x, y, seconds| match (x.wrapping_sub((8.0 * seconds) as usize), y) {
        (20..22, 50..52) => 130.0,
        _ => [60.0, 200.0][(x / 16 + y / 16 + seconds as usize) % 2],
    };
    assert_changes(alone(&[(lecture, 8.0)]), &[]);
}

#[test]
fn a_still_gradient_can_be_banded() {
    let still: Picture = |x, y, _| posterised(x, y, 0.0);
    assert_changes(alone(&[(still, 2.0)]), &[(Banding, true, 1.0)]);
}

#[test]
fn a_state_that_the_source_shares_is_no_fault() {
    for fault in [black, photograph, pixelated, posterised] {
        let early = examine(&[(pan, 1.0), (fault, 5.0), (pan, 2.5)]);
        let late = examine(&[(pan, 3.0), (fault, 5.0), (pan, 0.5)]);
        let cases = [
            (&late, &early, 2.0..=2.0),
            (&late, &early, -5.0..=5.0),
            (&early, &late, -2.0..=-2.0),
        ];
        for (rendition, source, delays) in cases {
            assert_changes(
                judge(Alarms::new(AFTER, LONGEST_SLIDE), rendition, source, delays),
                &[],
            );
        }
    }
}

#[test]
fn beside_a_source_that_moves_no_picture_is_a_slide() {
    let (source, rendition) = (
        examine(&[(pan, 6.0)]),
        examine(&[(pan, 2.0), (photograph, 4.0)]),
    );
    // Where the source is later, the alarm waits for it.
    for (delays, seconds) in [(0.5..=0.5, 3.0), (-5.0..=5.0, 3.0), (-2.0..=-2.0, 5.0)] {
        let changes = judge(
            Alarms::new(AFTER, LONGEST_SLIDE),
            &rendition,
            &source,
            delays,
        );
        assert_changes(changes, &[(Frozen, true, seconds)]);
    }
}

#[test]
fn a_rendition_that_stays_black_after_its_source_is_at_fault() {
    let changes = beside(&[(black, 3.0), (pan, 2.0)], 0.0..=0.0, &[(black, 5.0)]);
    assert_changes(changes, &[(Black, true, 3.5)]);
}

#[test]
fn while_the_source_is_away_a_feed_is_judged_alone() {
    let changes = beside(
        &[(pan, 1.0)],
        -5.0..=5.0,
        &[(pan, 2.0), (photograph, 5.0), (black, 2.0)],
    );
    assert_changes(
        changes,
        &[
            (Frozen, true, 6.0),
            (Frozen, false, 7.0),
            (Black, true, 8.0),
        ],
    );
}

#[test]
fn about_four_frames_a_second_are_looked_at() {
    let (mut examiner, frame) = (
        examiner(),
        frame(format(16, 16, 8), Layout::Planar, |_, _| 16.0),
    );
    for rate in [25, 60] {
        let is_looked_at = |&number: &i32| {
            examiner
                .examine(&frame, f64::from(number) / f64::from(rate))
                .unwrap()
                .is_some()
        };
        assert_eq!((0..2 * rate).filter(is_looked_at).count(), 9);
    }
}

#[test]
fn a_state_outlives_changes_of_format_and_a_gap_counts_for_little() {
    let (mut examiner, mut alarms) = (examiner(), Alarms::new(2.0, 2.0));
    let frames = [
        (format(WIDTH, HEIGHT, 8), Layout::Planar, 100.0, false),
        (format(1, 1, 8), Layout::Planar, 900.0, false),
        (format(65, 67, 8), Layout::SemiPlanar, 0.0, false),
        (format(640, 360, 10), Layout::SemiPlanar, 0.5, false),
        (format(400, 2, 8), Layout::Planar, 1.0, true),
    ];
    for (format, layout, seconds, is_raised) in frames {
        let finding = examiner.examine(&frame(format, layout, |_, _| 16.0), seconds);
        let changes = alarms.update(finding.unwrap().unwrap(), None);
        assert_eq!(
            changes,
            Vec::from_iter(is_raised.then_some((Black, true))),
            "{format}"
        );
    }
}
