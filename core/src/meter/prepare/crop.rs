//! Finds which part of one picture the other shows. Bars and shapes only suggest where to look: an
//! encoder may have cut off a little more or less, so the place is that at which the pictures match.

use std::collections::BTreeSet;

use super::{Area, Bars, Cut, Plane};
use crate::{Frame, Ratio, Result};

/// The picture is cut into this many bands along the axis that is searched.
const BANDS: usize = 8;
/// How many pixels to each side of a suggested edge are tried.
const RADIUS: isize = 10;
/// A crop must leave no more than this share of the mismatch that there is without one.
const MOST_LEFT: f64 = 0.7;
/// Where neither shapes nor bars suggest a crop, there must be this much mismatch, and less may be left.
const UNPROMPTED: (f64, f64) = (0.002, 0.25);

/// One axis of a picture: its length, and the start and length of what lies within its bars.
#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    content: (usize, usize),
}

fn axes(content: Cut) -> [Axis; 2] {
    let Area {
        width,
        height,
        x,
        y,
    } = content.area;
    [
        Axis {
            length: content.of.0,
            content: (x, width),
        },
        Axis {
            length: content.of.1,
            content: (y, height),
        },
    ]
}

/// Whether both have one shape and the same bars, to a pixel of the smaller.
pub(crate) fn are_alike([reference, distorted]: [Cut; 2]) -> bool {
    let ([across, down], [other_across, other_down]) = (axes(reference), axes(distorted));
    let has_same_bars = |a: Axis, b: Axis| {
        let edges = |axis: Axis| {
            [axis.content.0, axis.content.0 + axis.content.1]
                .map(|edge| edge as f64 / axis.length as f64)
        };
        (0..2).all(|edge| {
            (edges(a)[edge] - edges(b)[edge]).abs() * a.length.min(b.length) as f64 <= 1.0
        })
    };
    across.length * other_down.length == down.length * other_across.length
        && has_same_bars(across, other_across)
        && has_same_bars(down, other_down)
}

/// The running totals of each band's means along an axis, for every sample picture.
struct Profiles(Vec<Vec<f64>>);

impl Profiles {
    /// `axis` is 0 for across and 1 for down. The bands lie within the bars of the other axis.
    fn new<'a>(pictures: impl Iterator<Item = &'a Plane>, axes: [Axis; 2], axis: usize) -> Self {
        let (start, extent) = axes[1 - axis].content;
        let profile = |picture: &Plane, band: usize| {
            let first = start + band * extent / BANDS;
            let lines = first..(start + (band + 1) * extent / BANDS).max(first + 1);
            let sample = |along: usize, line: usize| {
                f64::from(if axis == 0 {
                    picture.row(line)[along]
                } else {
                    picture.row(along)[line]
                })
            };
            let means = (0..axes[axis].length).map(|along| {
                lines.clone().map(|line| sample(along, line)).sum::<f64>() / lines.len() as f64
            });
            let mut total = 0.0;
            let totals = [0.0].into_iter().chain(means).map(|mean| {
                total += mean;
                total
            });
            totals.collect()
        };
        Self(
            pictures
                .flat_map(|picture| (0..BANDS).map(move |band| profile(picture, band)))
                .collect(),
        )
    }

    /// Each profile between two edges, as the means of equal bins, less their own mean.
    fn binned(&self, (first, end): (usize, usize), bins: usize) -> impl Iterator<Item = f64> {
        let width = (end - first) as f64 / bins as f64;
        self.0.iter().flat_map(move |totals| {
            let total_at = move |bin: usize| {
                let position = first as f64 + bin as f64 * width;
                let below = (position as usize).min(totals.len() - 2);
                totals[below] + (position - below as f64) * (totals[below + 1] - totals[below])
            };
            let mean = (totals[end] - totals[first]) / (end - first) as f64;
            (0..bins).map(move |bin| (total_at(bin + 1) - total_at(bin)) / width - mean)
        })
    }
}

/// One less the correlation, which a change of range does not move.
fn mismatch(profiles: &[Profiles; 2], spans: [(usize, usize); 2]) -> f64 {
    let bins = spans
        .map(|(first, end)| end - first)
        .into_iter()
        .min()
        .unwrap_or(1);
    let pairs = profiles[0]
        .binned(spans[0], bins)
        .zip(profiles[1].binned(spans[1], bins));
    let [both, first, second] = pairs.fold([0.0; 3], |[ab, aa, bb], (a, b)| {
        [ab + a * b, aa + a * a, bb + b * b]
    });
    1.0 - both / (first * second).sqrt().max(1e-9)
}

/// The spans of `own` that may show all of `other`. `scale` is own pixels for one of the other's, going by the other axis.
fn candidates(own: Axis, other: Axis, scale: f64, step: usize) -> BTreeSet<(usize, usize)> {
    let by_content = own.content.1 as f64 / other.content.1 as f64;
    let first = own.content.0 as f64 - other.content.0 as f64 * by_content;
    let by_bars = (first, first + other.length as f64 * by_content);
    let kept = other.length as f64 * scale;
    let centred = (
        (own.length as f64 - kept) / 2.0,
        (own.length as f64 + kept) / 2.0,
    );
    let near = |edge: f64| {
        (-RADIUS..=RADIUS).filter_map(move |by| usize::try_from(edge.round() as isize + by).ok())
    };
    let suggested = [by_bars, centred].into_iter().flat_map(|(first, end)| {
        near(first).flat_map(move |first| near(end).map(move |end| (first, end)))
    });
    // A crop that keeps the shape of the pixels can be anywhere.
    let kept = (kept / step as f64).round() as usize * step;
    let anywhere = (0..own.length).map(|first| (first, first + kept));
    let is_possible = |&(first, end): &(usize, usize)| {
        first % step == 0 && end <= own.length && first + own.length / 4 < end
    };
    suggested.chain(anywhere).filter(is_possible).collect()
}

/// Where both have bars, but not the same: the reference's picture, and the places near the other's.
fn within_both_bars(
    [reference, distorted]: [Axis; 2],
    steps: [usize; 2],
) -> Vec<[(usize, usize); 2]> {
    if [reference, distorted]
        .iter()
        .any(|axis| axis.content.1 == axis.length || axis.content.1 < axis.length / 4)
    {
        return Vec::new();
    }
    let [own, other] =
        [reference, distorted].map(|axis| (axis.content.0, axis.content.0 + axis.content.1));
    let own = (own.0.next_multiple_of(steps[0]).min(own.1 - 1), own.1);
    let near = |edge: usize| edge.saturating_sub(3)..=distorted.length.min(edge + 3);
    let spans = near(other.0)
        .filter(|first| first % steps[1] == 0)
        .flat_map(|first| near(other.1).map(move |end| (first, end)));
    spans
        .filter(|(first, end)| first < end)
        .map(|span| [own, span])
        .collect()
}

/// What to keep of each input. `samples` are pairs of upright luma, `contents` what lies within each
/// one's bars, and `frames` a frame of each.
pub(crate) fn find(
    samples: &[[Plane; 2]],
    contents: [Cut; 2],
    frames: [&Frame; 2],
) -> [Option<Cut>; 2] {
    // No crop starts within a chroma sample.
    let steps = frames.map(|frame| {
        let (across, down) = frame
            .orientation()
            .upright(frame.format().chroma().shifts());
        [1 << across, 1 << down]
    });
    let mut axes = contents.map(axes);
    let uncut_spans = axes.map(|axes| axes.map(|axis| (0, axis.length)));
    let mut spans = uncut_spans;
    // A crop along one axis moves the bands of the other, so the first is searched again after one.
    for (turn, axis) in [0, 1, 0].into_iter().enumerate() {
        if turn == 2 && (0..2).all(|side| spans[side][1] == uncut_spans[side][1]) {
            break;
        }
        let profiles = [0, 1]
            .map(|side| Profiles::new(samples.iter().map(|pair| &pair[side]), axes[side], axis));
        let whole = uncut_spans.map(|spans| spans[axis]);
        let (least, most_left) = if are_alike(contents) && spans == uncut_spans {
            UNPROMPTED
        } else {
            (0.0, MOST_LEFT)
        };
        let uncut = mismatch(&profiles, whole);
        if uncut <= least {
            continue;
        }
        let one_cut = |side: usize| {
            let (own, other) = (axes[side], axes[1 - side]);
            let scale = own[1 - axis].content.1 as f64 / other[1 - axis].content.1 as f64;
            let spans = candidates(own[axis], other[axis], scale, steps[side][axis]).into_iter();
            spans.map(move |span| {
                if side == 0 {
                    [span, whole[1]]
                } else {
                    [whole[0], span]
                }
            })
        };
        let both_cut =
            within_both_bars(axes.map(|axes| axes[axis]), steps.map(|steps| steps[axis]));
        let mut best = (most_left * uncut, whole);
        for tried in one_cut(0).chain(one_cut(1)).chain(both_cut) {
            let mismatch = mismatch(&profiles, tried);
            if mismatch < best.0 {
                best = (mismatch, tried);
            }
        }
        for (side, (first, end)) in best.1.into_iter().enumerate().filter(|_| best.1 != whole) {
            (spans[side][axis], axes[side][axis].content) = ((first, end), (first, end - first));
        }
    }
    [0, 1].map(|side| {
        let ([(x, right), (y, bottom)], of) = (spans[side], contents[side].of);
        let area = Area {
            width: right - x,
            height: bottom - y,
            x,
            y,
        };
        (area != Area::whole(of)).then_some(Cut { area, of })
    })
}

/// The width over the height of the upright picture as it is shown.
pub(crate) fn shape(frame: &Frame) -> f64 {
    let (format, pixel) = (frame.format(), frame.description().pixel_aspect);
    let (width, height) = frame.orientation().upright((
        f64::from(format.width()) * pixel.map_or(1.0, Ratio::value),
        format.height().into(),
    ));
    width / height
}

/// In a stream, bars are looked for only then, because that takes a picture in system memory.
pub(crate) fn have_other_shapes([reference, distorted]: [&Frame; 2]) -> bool {
    let [(width, height), (other_width, other_height)] =
        [reference, distorted].map(Frame::upright_size);
    width * other_height != height * other_width
        && (shape(reference) / shape(distorted) - 1.0).abs() > 1e-3
}

/// For frames that need not be partners: cuts one to the other's shape, if only black is lost.
pub(crate) fn guess(frames: [&Frame; 2]) -> Result<[Option<Cut>; 2]> {
    let mut cuts = [None; 2];
    for side in 0..2 {
        let Cut { area: content, of } = Bars::content_of(frames[side])?;
        let ratio = shape(frames[1 - side]) / shape(frames[side]);
        let kept =
            |length: usize, share: f64| ((length as f64 * share).round() as usize).clamp(1, length);
        let (width, height) = (kept(of.0, ratio), kept(of.1, 1.0 / ratio));
        // A dark scene may not fill its picture, which then is most likely in the middle.
        let around =
            |start: usize, length: usize, kept: usize, whole: usize| match length + 2 >= kept {
                true => (start + length / 2)
                    .saturating_sub(kept / 2)
                    .min(whole - kept),
                false => (whole - kept) / 2,
            };
        let area = Area {
            width,
            height,
            x: around(content.x, content.width, width, of.0),
            y: around(content.y, content.height, height, of.1),
        };
        // An encoder smears the picture into its bars.
        let fits = |content: usize, kept: usize, whole: usize| content <= kept + (whole - kept) / 2;
        if fits(content.width, width, of.0) && fits(content.height, height, of.1) {
            cuts[side] = Some(Cut { area, of });
            break;
        }
    }
    Ok(cuts)
}
