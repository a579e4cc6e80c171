//! Decides whether the next frames of the two inputs belong together. Knows no host.

/// One of the two inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Reference,
    Distorted,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Reference, Side::Distorted];

    pub fn other(self) -> Side {
        match self {
            Side::Reference => Side::Distorted,
            Side::Distorted => Side::Reference,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Side::Reference => "reference",
            Side::Distorted => "distorted",
        }
    }
}

/// When a frame is shown, in nanoseconds on a clock that both inputs share.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub start: i128,
    pub duration: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Pair,
    /// This side's frame is the earlier one, so no frame still to come can be its partner.
    Unmatched(Side),
}

/// Allowed when no frame's length is known: Matroska and FLV round to milliseconds.
const CONTAINER_ROUNDING: u64 = 1_000_000;

/// Pairs frames that start less than half a frame apart. The shorter frame sets the measure, so
/// that no other frame of either input can be nearer. Frames without a time pair in order.
pub fn by_timestamp(reference: Option<Slot>, distorted: Option<Slot>) -> Decision {
    let (Some(reference), Some(distorted)) = (reference, distorted) else {
        return Decision::Pair;
    };
    let durations = [reference.duration, distorted.duration];
    let shorter = durations.into_iter().flatten().filter(|&d| d > 0).min();
    let tolerance = shorter.map_or(CONTAINER_ROUNDING, |d| d.div_ceil(2));
    if reference.start.abs_diff(distorted.start) < u128::from(tolerance) {
        Decision::Pair
    } else if reference.start < distorted.start {
        Decision::Unmatched(Side::Reference)
    } else {
        Decision::Unmatched(Side::Distorted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: i128 = 1_000_000;

    fn slot(start: i128, duration: Option<u64>) -> Option<Slot> {
        Some(Slot { start, duration })
    }

    fn frames(fps: u64, numbers: impl IntoIterator<Item = u64>) -> Vec<Option<Slot>> {
        let frame = |n: u64| slot((n * 1_000_000_000 / fps).into(), Some(1_000_000_000 / fps));
        numbers.into_iter().map(frame).collect()
    }

    fn pairs(reference: &[Option<Slot>], distorted: &[Option<Slot>]) -> Vec<(usize, usize)> {
        let (mut r, mut d, mut found) = (0, 0, Vec::new());
        while r < reference.len() && d < distorted.len() {
            match by_timestamp(reference[r], distorted[d]) {
                Decision::Pair => {
                    found.push((r, d));
                    (r, d) = (r + 1, d + 1);
                }
                Decision::Unmatched(Side::Reference) => r += 1,
                Decision::Unmatched(Side::Distorted) => d += 1,
            }
        }
        found
    }

    #[test]
    fn a_containers_rounding_is_the_same_time() {
        for duration in [Some(33_000_000), Some(0), None] {
            let rounded = [0, 33, 67].map(|ms| slot(ms * MS, duration));
            let exact = [0, 33_333_333, 66_666_666].map(|ns| slot(ns, duration));
            assert_eq!(pairs(&exact, &rounded), [(0, 0), (1, 1), (2, 2)]);
        }
    }

    #[test]
    fn a_dropped_frame_costs_only_its_partner() {
        let found = pairs(&frames(30, [0, 1, 2, 4]), &frames(30, [0, 2, 3, 4]));
        assert_eq!(found, [(0, 0), (2, 1), (3, 3)]);
    }

    #[test]
    fn unequal_rates_pair_the_frames_that_coincide() {
        let (fast, slow) = (frames(60, 0..6), frames(30, 0..3));
        assert_eq!(pairs(&fast, &slow), [(0, 0), (2, 1), (4, 2)]);
        assert_eq!(pairs(&slow, &fast), [(0, 0), (1, 2), (2, 4)]);
    }

    #[test]
    fn half_a_frame_apart_is_ambiguous_and_left_unpaired() {
        let at = |start| slot(start, Some(40_000_000));
        assert_eq!(by_timestamp(at(0), at(20 * MS - 1)), Decision::Pair);
        let earlier = Decision::Unmatched(Side::Distorted);
        assert_eq!(by_timestamp(at(0), at(-20 * MS)), earlier);
    }

    #[test]
    fn frames_without_a_time_pair_in_order() {
        assert_eq!(by_timestamp(None, slot(500 * MS, None)), Decision::Pair);
    }
}
