//! Follows whether the picture moves, and how it came to stand still.

use std::collections::VecDeque;

use super::finding::Level;
use super::grid::Grid;

/// A cell that has changed by more than this has moved.
const MOTION: f32 = 5.0;
/// The same, for a picture that is nearly still.
const CLEAR_MOTION: f32 = 2.0 * MOTION;
/// A key frame changes no cell of a frozen picture by more than this, even at a low rate.
const REFRESH: f32 = 20.0;
/// It changes at least this share of them by more than one level, which a small motion does not.
const REFRESHED_SHARE: f32 = 0.2;
/// How many pictures are kept to find a dissolve in: about four seconds.
const KEPT: usize = 16;
/// A picture that stops has frozen only if it moved in this many looks in a row.
const LEAST_MOVES: usize = 3;
/// A picture with this share of flat cells is a graphic, and those stop by design.
const GRAPHIC: f32 = 0.5;
/// Pictures that are less alike than this are of different scenes.
const SAME_SCENE: f32 = 0.5;
/// A change that is more like the new picture than this has blended it in. Motion within a scene stays below.
const ADDS_PICTURE: f32 = 0.5;
/// Changes that are more alike than this are parts of one fade or dissolve.
const STRAIGHT: f32 = 0.9;

#[derive(Default)]
pub struct Stillness {
    /// The pictures at the last motion and the last clear motion. Slow motion adds up against them.
    anchors: [Option<Grid>; 2],
    /// The latest pictures, the newest first.
    recent: VecDeque<Grid>,
    /// In how many looks in a row the picture has moved.
    moves: usize,
    is_slide: bool,
    /// Whether the latest picture was still, and no refresh.
    is_settled: bool,
}

impl Stillness {
    /// The share of the cells that have moved since the latest picture.
    pub fn moving_share(&self, grid: &Grid) -> f32 {
        let latest = self.recent.front();
        latest.map_or(0.0, |latest| grid.changed_share(latest, MOTION))
    }

    /// Takes the next picture, and says how still it is.
    pub fn add(&mut self, grid: Grid) -> Level {
        let is_refresh = self.is_settled && self.is_refresh(&grid);
        if is_refresh {
            self.anchors.fill(Some(grid.clone()));
        }
        let [strict, loose] = &mut self.anchors;
        let [has_moved, has_clearly_moved] =
            [(strict, MOTION), (loose, CLEAR_MOTION)].map(|(anchor, limit)| {
                let is_near = |anchor: &Grid| grid.changed_share(anchor, limit) == 0.0;
                let has_moved = !anchor.as_ref().is_some_and(is_near);
                if has_moved {
                    *anchor = Some(grid.clone());
                }
                has_moved
            });
        self.is_settled = !has_moved && !is_refresh;
        self.moves = if has_moved {
            self.moves.saturating_add(1)
        } else {
            0
        };
        // An encoder at a constant rate goes on refining a frozen picture, which does not make it a slide.
        if has_moved && (has_clearly_moved || self.moves > 1) {
            self.is_slide = self.moves < LEAST_MOVES
                || grid.flatness >= GRAPHIC
                || (self.has_brought_in(&grid) && !self.was_fast());
        }
        self.recent.truncate(KEPT - 1);
        self.recent.push_front(grid);
        match (has_moved, has_clearly_moved) {
            (false, _) => Level::Present,
            (true, false) => Level::Borderline,
            (true, true) => Level::Absent,
        }
    }

    /// Whether the latest picture, if it stays, seems to be a slide and not a freeze.
    pub fn is_slide(&self) -> bool {
        self.is_slide
    }

    /// Whether the change is like that of a key frame: sudden, slight and all over the picture.
    fn is_refresh(&self, grid: &Grid) -> bool {
        let share = |limit| grid.changed_share(&self.recent[0], limit);
        share(MOTION / 2.0) > 0.0 && share(REFRESH) == 0.0 && share(1.0) >= REFRESHED_SHARE
    }

    /// Whether the last change was a cut to this picture, or the end of a fade or a dissolve. Unlike
    /// motion, that adds more of the picture itself, or goes on in a straight line from another scene.
    fn has_brought_in(&self, grid: &Grid) -> bool {
        let latest = &self.recent[0];
        let new_detail = grid
            .detail()
            .zip(latest.detail())
            .map(|(now, before)| now - before);
        let adds_picture = cosine(new_detail, grid.detail()) > ADDS_PICTURE;
        self.recent.iter().any(|earlier| {
            // Dividing by the stronger of the two makes a faded picture another scene too.
            let [product, own, other] = products(grid.detail(), earlier.detail());
            let is_straight = || cosine(grid.changes(latest), grid.changes(earlier)) > STRAIGHT;
            product <= SAME_SCENE * own.max(other) && (adds_picture || is_straight())
        })
    }

    /// Whether the motion before was so fast that every look seemed to follow a cut.
    fn was_fast(&self) -> bool {
        let pairs = self.recent.iter().zip(self.recent.iter().skip(1));
        let unlike = pairs
            .take_while(|(later, earlier)| cosine(later.detail(), earlier.detail()) < SAME_SCENE);
        unlike.take(LEAST_MOVES).count() == LEAST_MOVES
    }
}

/// How alike two patterns are, from -1 to 1. It is NaN if one is blank, so that every comparison fails.
fn cosine(a: impl Iterator<Item = f32>, b: impl Iterator<Item = f32>) -> f32 {
    let [ab, aa, bb] = products(a, b);
    ab / (aa * bb).sqrt()
}

/// The sums of `a * b`, `a * a` and `b * b`.
fn products(a: impl Iterator<Item = f32>, b: impl Iterator<Item = f32>) -> [f32; 3] {
    a.zip(b).fold([0.0; 3], |[ab, aa, bb], (a, b)| {
        [ab + a * b, aa + a * a, bb + b * b]
    })
}
