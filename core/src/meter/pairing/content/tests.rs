//! Seeded streams through the aligner.

use std::time::Duration;

use fastrand::Rng;

use super::aligner::{Aligner, Output};
use super::fingerprint::Fingerprint;
use crate::meter::time::SECOND;
use crate::meter::{Event, Side, Timing};

const FRAME: i64 = SECOND / 30;

/// When a frame arrives, its timestamp, and the picture that it shows; all in frames.
type Sent = (i64, i64, i64);

/// A pan across waves, which never repeats.
fn cells(picture: i64) -> impl Iterator<Item = f32> {
    (0..1024).map(move |cell| {
        let (x, y) = (
            (cell % 32) as f32 + 0.3 * picture as f32,
            (cell / 32) as f32,
        );
        128.0 + 50.0 * (0.37 * x + y).sin() + 40.0 * (0.011 * x * (y + 3.0)).cos()
    })
}

/// The pictures of each pair, and the events.
#[derive(Default)]
struct Aligned {
    pairs: Vec<[i64; 2]>,
    damaged: Vec<[i64; 2]>,
    events: Vec<Event>,
}

/// Every frame must be accounted for.
fn align(feeds: [Vec<Sent>; 2], rng: &mut Rng, cells: impl Fn(i64) -> Vec<f32>) -> Aligned {
    align_within(2, feeds, rng, cells)
}

fn align_within(
    seconds: u64,
    feeds: [Vec<Sent>; 2],
    rng: &mut Rng,
    cells: impl Fn(i64) -> Vec<f32>,
) -> Aligned {
    let mut aligner = Aligner::new(Duration::from_secs(seconds));
    let mut arrivals: Vec<_> = (0..2)
        .flat_map(|side| feeds[side].iter().map(move |&sent| (side, sent)))
        .collect();
    arrivals.sort_by_key(|&(_, (arrives, ..))| arrives);
    let mut previous = [None, None];
    for (side, (_, time, picture)) in arrivals {
        let noisy = cells(picture)
            .into_iter()
            .map(|cell| cell + side as f32 * 4.0 * (rng.f32() - 0.5));
        let fingerprint = Fingerprint::new(noisy, previous[side].as_ref());
        previous[side] = Some(fingerprint.clone());
        let timing = Timing::new(Some(time * FRAME), Some(FRAME));
        aligner.push(Side::BOTH[side], fingerprint, timing);
        assert!(aligner.distances_kept() < 400_000);
    }
    Side::BOTH.into_iter().for_each(|side| aligner.end(side));

    let mut pictures = feeds.map(|feed| feed.into_iter().map(|(.., picture)| picture));
    let mut aligned = Aligned::default();
    for output in aligner.outputs {
        let mut next_pair = || pictures.each_mut().map(|feed| feed.next().unwrap());
        match output {
            Output::Pair => aligned.pairs.push(next_pair()),
            Output::Damaged => aligned.damaged.push(next_pair()),
            Output::Unmatched(side) => _ = pictures[side as usize].next().unwrap(),
            Output::Event(event) => aligned.events.push(event),
        }
    }
    assert_eq!(pictures.map(Iterator::count), [0, 0]);
    aligned
}

/// 200 pictures, some dropped or repeated, with timestamps that hide that, show it, or jump.
fn troubled(rng: &mut Rng) -> Vec<Sent> {
    let (delay, mut time) = (rng.i64(0..40), rng.i64(-9999..9999));
    let (mut feed, mut picture) = (Vec::new(), rng.i64(0..15));
    while picture < 200 {
        feed.push((picture + delay, time, picture));
        let lost = rng.i64(1..12);
        let (pictures, ticks) = match rng.u8(..120) {
            0 => (1 + lost, 1),
            1 => (1 + lost, 1 + lost),
            2 => (0, 1),
            3 => (1, rng.i64(-99_999..99_999)),
            _ => (1, 1),
        };
        (picture, time) = (picture + pictures, time + ticks);
    }
    feed
}

#[test]
fn troubled_feeds_are_never_mispaired_and_lose_few_pairs() {
    let (mut possible, mut found, mut ruined) = (0, 0, 0);
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let feeds = [troubled(rng), troubled(rng)];
        let is_in_both = |picture: &i64| {
            feeds
                .iter()
                .all(|feed| feed.iter().any(|sent| sent.2 == *picture))
        };
        possible += (0..200).filter(is_in_both).count();
        let Aligned { pairs, damaged, .. } =
            align(feeds.clone(), rng, |picture| cells(picture).collect());
        let wrong = Vec::from_iter(pairs.iter().filter(|[ours, theirs]| ours != theirs));
        assert!(wrong.is_empty(), "seed {seed}: {wrong:?}");
        // If both lose frames at once, or at an end, a picture can stand where a lost one belongs. That
        // cannot be told from a ruined frame, so it is scored.
        assert!(
            !damaged.iter().any(|pair| pair.iter().all(is_in_both)),
            "seed {seed}: {damaged:?}"
        );
        (found, ruined) = (found + pairs.len(), ruined + damaged.len());
    }
    assert!(
        found * 100 >= possible * 98 && ruined * 200 <= possible,
        "{found} and {ruined} of {possible}"
    );
}

fn steady(delay: i64, pictures: impl IntoIterator<Item = i64>) -> Vec<Sent> {
    (0..)
        .zip(pictures)
        .map(|(time, picture)| (time + delay, time, picture))
        .collect()
}

#[test]
fn a_near_repeat_that_arrives_first_is_not_taken_for_the_partner() {
    // All but a corner repeats after 60 frames, and the true partners come 50 frames late.
    let looping = |picture: i64| {
        let corner = cells(picture).take(40).map(|cell| 2.0 * cell - 128.0);
        corner.chain(cells(picture % 60).skip(40)).collect()
    };
    let feeds = [steady(0, 50..250), steady(0, 0..200)];
    let Aligned { pairs, .. } = align(feeds, &mut Rng::with_seed(1), looping);
    assert_eq!(pairs, Vec::from_iter((50..200).map(|picture| [picture; 2])));
}

#[test]
fn pictures_that_both_feeds_show_twice_are_paired() {
    let on_twos = || (0..120).map(|frame| frame / 2 * 2);
    let feeds = [steady(0, on_twos()), steady(20, on_twos())];
    let Aligned { pairs, events, .. } = align(feeds, &mut Rng::with_seed(1), |picture| {
        cells(picture).collect()
    });
    assert_eq!(pairs, Vec::from_iter(on_twos().map(|picture| [picture; 2])));
    assert_eq!(events, []);
}

/// A table of all the distances would have millions.
#[test]
fn a_long_offset_is_found_in_little_memory() {
    // Scenes of noise, each of which fades into the next.
    let fading = |picture: i64| {
        let mut scenes = [0, 1].map(|next| Rng::with_seed((picture / 8 + next) as u64));
        let share = (picture % 8) as f32 / 8.0;
        let cell = |_| 28.0 + 200.0 * (scenes[0].f32() * (1.0 - share) + scenes[1].f32() * share);
        (0..1024).map(cell).collect()
    };
    for ahead in 0..2 {
        let mut feeds = [steady(0, 0..1700), steady(0, 0..1700)];
        feeds[ahead] = steady(0, 1500..3200);
        let Aligned { pairs, .. } = align_within(60, feeds, &mut Rng::with_seed(1), fading);
        assert_eq!(
            pairs,
            Vec::from_iter((1500..1700).map(|picture| [picture; 2]))
        );
    }
}
