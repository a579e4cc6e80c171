//! Holds a log against the scores that the same videos get offline.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use vmaf_twin::{Chroma, Format, Frame, Layout, Request, Scorer, meter::Side};

use crate::program::lines;
use crate::video::{HEIGHT, Video, WIDTH};

/// They depend on the pair alone, and their last bits tell it from every other.
const SIGNATURE: [&str; 3] = ["integer_adm2", "integer_vif_scale0", "integer_vif_scale3"];

struct Pair {
    picture: usize,
    score: f64,
    /// Whether its neighbours were the pictures before and after it, as motion needs.
    is_inside: bool,
}

/// Every distorted frame with its true partner.
pub struct Audit {
    pairs: HashMap<[u64; 3], Pair>,
}

fn is_inside(pictures: &[usize], index: usize) -> bool {
    let around = index
        .checked_sub(1)
        .and_then(|before| pictures.get(before..index + 2));
    around.is_some_and(|around| around[0] + 1 == around[1] && around[1] + 1 == around[2])
}

impl Audit {
    /// The reference shows every picture from the first on.
    pub fn new(reference: &Video, distorted: &[&Video]) -> Audit {
        let format = Format::new(WIDTH as _, HEIGHT as _, Chroma::Yuv420, 8).unwrap();
        let frame = |bytes| Frame::packed(format, Layout::Planar, bytes).unwrap();
        let (references, mut pairs) = (reference.decode(), HashMap::new());
        for video in distorted {
            // A frozen frame belongs to the reference at its place, and not to the one that it shows.
            let pictures: Vec<_> = video
                .shots
                .iter()
                .map(|shot| video.shots[0].picture + shot.slot - video.shots[0].slot)
                .collect();
            let mut scorer = Scorer::new(&Request::default(), format).unwrap();
            for (&picture, decoded) in pictures.iter().zip(video.decode()) {
                scorer
                    .push(frame(references[picture].clone()), frame(decoded))
                    .unwrap();
            }
            scorer.finish().unwrap();
            for (index, &picture) in pictures.iter().enumerate() {
                let scores = scorer.pull().unwrap().unwrap();
                let (score, is_inside) = (scores.score().unwrap(), is_inside(&pictures, index));
                let signature = SIGNATURE.map(|key| scores.get(key).unwrap().to_bits());
                pairs.insert(
                    signature,
                    Pair {
                        picture,
                        score,
                        is_inside,
                    },
                );
            }
        }
        Audit { pairs }
    }

    fn pair(&self, line: &Value) -> &Pair {
        let signature = SIGNATURE.map(|key| line["metrics"][key].as_f64().unwrap().to_bits());
        let pair = self.pairs.get(&signature);
        pair.unwrap_or_else(|| panic!("these are not the scores of any true pair: {line}"))
    }

    /// Those that were scored, in order.
    pub fn pictures(&self, log: &[Value]) -> Vec<usize> {
        lines(log, "type", "frame")
            .map(|line| self.pair(line).picture)
            .collect()
    }

    /// At least 95% of the pictures that both feeds had are scored, each once and as offline.
    pub fn check(&self, log: &[Value]) {
        let pictures = self.pictures(log);
        assert!(pictures.is_sorted_by(|a, b| a < b), "{pictures:?}");
        let possible: BTreeSet<_> = self.pairs.values().map(|pair| pair.picture).collect();
        let missed: Vec<_> = possible
            .iter()
            .filter(|picture| !pictures.contains(picture))
            .collect();
        println!(
            "{} of {} scored; missed {missed:?}",
            pictures.len(),
            possible.len()
        );
        assert!(missed.len() * 20 <= possible.len());

        let others = lines(log, "type", "frame")
            .enumerate()
            .filter(|(index, line)| {
                let pair = self.pair(line);
                pair.is_inside && is_inside(&pictures, *index) && line["score"] != pair.score
            });
        // A busy machine can stall a feed anywhere, and for motion a stall is a gap.
        let others: Vec<_> = others.map(|(index, _)| pictures[index]).collect();
        assert!(
            others.len() <= 2 * lines(log, "event", "stalled").count(),
            "{others:?}"
        );
    }
}

/// The summary and the windows each account for every frame, of which there were at least these.
pub fn check_counts(log: &[Value], received: [usize; 2], sent: [usize; 2]) {
    let sum = |kind, field: &str| -> usize {
        lines(log, "type", kind)
            .map(|line| line[field].as_u64().unwrap() as usize)
            .sum()
    };
    for kind in ["pooled", "window"] {
        assert_eq!(
            sum(kind, "frames_scored"),
            lines(log, "type", "frame").count()
        );
        for (index, side) in Side::BOTH.into_iter().enumerate() {
            let counted = sum(kind, "frames_scored") + sum(kind, &format!("{side}_unmatched"));
            let possible = received[index]..=sent[index];
            assert!(
                possible.contains(&counted),
                "{kind}: {counted} {side} frames, not {possible:?}"
            );
        }
    }
}
