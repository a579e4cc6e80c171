//! Curves of bit rate and quality.

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub encode: usize,
    pub rate: f64,
    /// Higher is better.
    pub quality: f64,
}

/// The points that beat all those of a lower rate, from the lowest rate up.
pub(super) fn front(mut points: Vec<Point>) -> Vec<Point> {
    points.sort_by(|a, b| {
        a.rate
            .total_cmp(&b.rate)
            .then(b.quality.total_cmp(&a.quality))
    });
    points.dedup_by(|later, kept| later.quality <= kept.quality);
    points
}

/// The points of a front that do not lie under the straight line between two others.
pub(super) fn convex_hull(front: &[Point]) -> Vec<Point> {
    let slope = |from: &Point, to: &Point| (to.quality - from.quality) / (to.rate - from.rate);
    let mut hull: Vec<Point> = Vec::new();
    for next in front {
        while matches!(&hull[..], [.., before, last] if slope(before, last) < slope(before, next)) {
            hull.pop();
        }
        hull.push(*next);
    }
    hull
}
