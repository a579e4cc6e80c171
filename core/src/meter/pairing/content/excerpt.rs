//! Narrows a search when very many frames of both inputs wait. A table of all their distances would
//! grow with the square of the largest offset.

use std::collections::VecDeque;
use std::ops::Range;

use super::search::{Cell, Row, Table, WaitingFrame};

/// With more frames of each input than the second number, searches use excerpts, until there are fewer
/// than the first.
const MANY_FRAMES: Range<usize> = 160..320;
/// A search with excerpts runs once for this many new frames, and looks for one of twice as many.
pub(super) const FRAMES_BETWEEN_SEARCHES: usize = 16;
/// How many frames of each input an excerpt has before its middle, and after it.
const REACH: usize = 40;

pub(super) fn is_needed(frames: &[VecDeque<WaitingFrame>; 2], was_needed: bool) -> bool {
    let limit = if was_needed {
        MANY_FRAMES.start
    } else {
        MANY_FRAMES.end
    };
    frames.iter().all(|waiting| waiting.len() > limit)
}

/// The frames around one likely pair, with their distances.
pub(super) struct Excerpt {
    frames: [VecDeque<WaitingFrame>; 2],
    rows: VecDeque<Row>,
    /// Where its first frames are among those that wait.
    start: Cell,
}

impl Excerpt {
    /// Around the recent frame of this input that moved most, and the other input's that is most like
    /// it. Of the two frames of a pair, the later to arrive is thus looked for among all that wait.
    pub fn around_a_recent_frame(all: &[VecDeque<WaitingFrame>; 2], side: usize) -> Option<Self> {
        let recent = all[side]
            .iter()
            .enumerate()
            .rev()
            .take(2 * FRAMES_BETWEEN_SEARCHES);
        let (own, probe) =
            recent.max_by(|a, b| a.1.fingerprint.step.total_cmp(&b.1.fingerprint.step))?;
        let distances = all[1 - side]
            .iter()
            .map(|frame| probe.fingerprint.distance(&frame.fingerprint));
        let alike = distances
            .enumerate()
            .filter(|(_, distance)| distance.resembles);
        let (other, _) = alike.min_by(|a, b| a.1.level.total_cmp(&b.1.level))?;
        let middle = if side == 0 {
            [own, other]
        } else {
            [other, own]
        };
        let start = middle.map(|position| position.saturating_sub(REACH));
        let frames = [0, 1].map(|side| {
            VecDeque::from_iter(all[side].range(start[side]..).take(2 * REACH).cloned())
        });
        let rows = frames[1].iter().map(|distorted| {
            let mut row = Row::default();
            row.extend(distorted, &frames[0]);
            row.rank(None, None);
            row
        });
        Some(Self {
            rows: rows.collect(),
            frames,
            start,
        })
    }

    pub fn table<'a>(&'a self, whole: &Table) -> Table<'a> {
        Table {
            frames: &self.frames,
            rows: &self.rows,
            anchor: whole.anchor,
            is_complete: whole.is_complete
                && self.start[0] + self.frames[0].len() == whole.frames[0].len(),
        }
    }

    /// A path through the excerpt as one through all the waiting frames. It goes back at its first
    /// offset for as long as the pictures agree.
    pub fn place(&self, path: Vec<Cell>, whole: &Table) -> Vec<Cell> {
        let mut path = VecDeque::from_iter(
            path.into_iter()
                .map(|cell| [0, 1].map(|side| cell[side] + self.start[side])),
        );
        let agrees = |cell: &Cell| {
            let [reference, distorted] =
                [0, 1].map(|side| &whole.frames[side][cell[side]].fingerprint);
            distorted.is_the_same(distorted.distance(reference))
        };
        while let Some(earlier) = path
            .front()
            .and_then(|&first| whole.predecessor(first))
            .filter(agrees)
        {
            path.push_front(earlier);
        }
        path.into()
    }
}
