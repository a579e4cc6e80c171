//! Decides which input's colours are converted, and computes the conversion.

use super::Preparation;
use crate::error::bail;
use crate::meter::mismatches::different_transfers;
use crate::{ColorRange, Frame, Matrix, Result};

/// What the three planes of a picture stand for.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Encoding {
    pub matrix: Option<Matrix>,
    pub is_full: bool,
}

/// Three rows of weights for the three planes and a constant, on the scale of 16 bits.
pub(super) type Affine = [[f64; 4]; 3];

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Conversion {
    pub from: Encoding,
    pub to: Encoding,
    /// All of it in one step.
    pub weights: Affine,
    through_rgb: Option<[Affine; 2]>,
}

impl Encoding {
    fn of(frame: &Frame) -> Self {
        let color = frame.description().color;
        let matrix = color.matrix.filter(|_| frame.format().has_chroma());
        // By convention, RGB that states no range has full range, and YUV has limited range.
        let is_full = color.range.map_or(matrix == Some(Matrix::Rgb), |range| {
            range == ColorRange::Full
        });
        Self { matrix, is_full }
    }

    pub fn is_rgb(self) -> bool {
        self.matrix == Some(Matrix::Rgb)
    }

    /// Each plane's sample for zero, and the distance from there to one, on the scale of 16 bits.
    fn levels(self, depth: u32) -> [(f64, f64); 3] {
        let peak = f64::from(((1u32 << depth) - 1) << (16 - depth));
        let (luma, chroma) = match self.is_full {
            true => ((0.0, peak), (32768.0, peak)),
            false => ((16.0 * 256.0, 219.0 * 256.0), (32768.0, 224.0 * 256.0)),
        };
        if self.is_rgb() {
            [luma; 3]
        } else {
            [luma, chroma, chroma]
        }
    }
}

/// BT.601 has two names.
pub(crate) fn are_the_same(first: Matrix, second: Matrix) -> bool {
    first == second
        || first
            .luma_shares()
            .is_some_and(|shares| Some(shares) == second.luma_shares())
}

/// What FFmpeg converts RGB with when it is told nothing.
pub(crate) const UNSTATED_MATRIX: Matrix = Matrix::Smpte170m;

/// What RGB becomes if the other video says nothing about it.
const USUAL_YUV: Encoding = Encoding {
    matrix: Some(Matrix::Bt709),
    is_full: false,
};

/// The conversion of the reference and that of the distorted video, where one is needed.
pub(crate) fn conversions(
    preparation: &Preparation,
    frames: [&Frame; 2],
) -> Result<[Option<Conversion>; 2]> {
    if let Some(finding) = different_transfers(frames).filter(|_| preparation.convert_color) {
        bail!(
            Picture,
            "{finding}, so their samples cannot be compared. Convert one first, as the encoder did. \
             If only the tags are wrong, use --color ignore, which is color=ignore in a pipeline"
        );
    }
    let own @ [reference, distorted] = frames.map(Encoding::of);
    let as_yuv = |other: Encoding| Encoding {
        matrix: other.matrix.or(Some(UNSTATED_MATRIX)),
        ..other
    };
    let wanted = match own.map(Encoding::is_rgb) {
        [true, true] => [USUAL_YUV; 2],
        [true, false] => [as_yuv(distorted), distorted],
        [false, true] => [reference, as_yuv(reference)],
        _ if !preparation.convert_color => own,
        _ => {
            let is_full = reference.is_full && distorted.is_full;
            // A missing tag is no evidence that the matrices differ.
            let other = distorted.matrix.filter(|&other| {
                reference
                    .matrix
                    .is_some_and(|own| !are_the_same(own, other))
            });
            [
                Encoding {
                    matrix: other.or(reference.matrix),
                    is_full,
                },
                Encoding {
                    is_full,
                    ..distorted
                },
            ]
        }
    };
    let depth = frames[0].format().depth().max(frames[1].format().depth());
    let conversion = |side: usize| {
        let depths = [frames[side].format().depth(), depth];
        (own[side] != wanted[side])
            .then(|| Conversion::new(own[side], wanted[side], depths))
            .transpose()
    };
    Ok([conversion(0)?, conversion(1)?])
}

impl Conversion {
    /// A rough one for a frame whose partner is not known yet, if it is RGB.
    pub fn of_rgb(frame: &Frame) -> Option<Self> {
        let own = Some(Encoding::of(frame)).filter(|own| own.is_rgb())?;
        Self::new(own, USUAL_YUV, [frame.format().depth(); 2]).ok()
    }

    fn new(from: Encoding, to: Encoding, depths: [u32; 2]) -> Result<Self> {
        let through_rgb = (from.matrix != to.matrix && !from.is_rgb())
            .then(|| through_rgb(from, to, depths))
            .transpose()?;
        Ok(Self {
            from,
            to,
            weights: affine(from, to, depths)?,
            through_rgb,
        })
    }

    pub(super) fn steps(&self) -> &[Affine] {
        self.through_rgb
            .as_ref()
            .map_or(std::slice::from_ref(&self.weights), |both| both)
    }

    /// Whether each plane needs the others.
    pub fn mixes_planes(&self) -> bool {
        self.from.matrix != self.to.matrix
    }
}

/// From one matrix to another, FFmpeg goes through RGB, and so clips what lies outside it. At 8 bits it
/// also rounds down on the way. An encoder saw the result, so we do the same: on saturated colours an
/// exact conversion scores more than a point lower.
fn through_rgb(from: Encoding, to: Encoding, depths: [u32; 2]) -> Result<[Affine; 2]> {
    /// What G, B and R lose on average, and then luma, in steps of 8 bits.
    const LOSSES: ([f64; 3], f64) = ([1.5, 1.0, 1.0], 0.5);
    let rgb = Encoding {
        matrix: Some(Matrix::Rgb),
        is_full: true,
    };
    let (mut there, mut back) = (
        affine(from, rgb, [depths[0], 16])?,
        affine(rgb, to, [16, depths[1]])?,
    );
    if depths == [8; 2] {
        there
            .iter_mut()
            .zip(LOSSES.0)
            .for_each(|(row, loss)| row[3] -= 257.0 * loss);
        back[0][3] -= 256.0 * LOSSES.1;
    }
    Ok([there, back])
}

fn affine(from: Encoding, to: Encoding, depths: [u32; 2]) -> Result<Affine> {
    let shares = |matrix: Option<Matrix>| match matrix.and_then(Matrix::luma_shares) {
        Some(shares) => Ok(shares),
        None => bail!(
            Picture,
            "cannot convert from or to the matrix {}",
            matrix.unwrap_or(Matrix::Rgb)
        ),
    };
    let of_yuv = |encoding: Encoding| {
        (from.matrix != to.matrix && !encoding.is_rgb())
            .then(|| shares(encoding.matrix))
            .transpose()
    };
    let (from_shares, to_shares) = (of_yuv(from)?, of_yuv(to)?);
    let convert = |samples: [f64; 3]| {
        let (given, made) = (from.levels(depths[0]), to.levels(depths[1]));
        let mut values: [f64; 3] =
            std::array::from_fn(|plane| (samples[plane] - given[plane].0) / given[plane].1);
        values = from_shares.map_or(values, |shares| to_gbr(values, shares));
        values = to_shares.map_or(values, |shares| to_yuv(values, shares));
        std::array::from_fn::<_, 3, _>(|plane| values[plane] * made[plane].1 + made[plane].0)
    };
    // The whole conversion is affine, so four points give its weights.
    let origin = convert([0.0; 3]);
    let units = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(convert);
    let row = |plane: usize| {
        let [first, second, third] = units.map(|unit| unit[plane] - origin[plane]);
        [first, second, third, origin[plane]]
    };
    Ok([0, 1, 2].map(row))
}

/// Planar RGB is stored as G, B and R.
fn to_gbr([y, u, v]: [f64; 3], (of_red, of_blue): (f64, f64)) -> [f64; 3] {
    let (blue, red) = (y + 2.0 * (1.0 - of_blue) * u, y + 2.0 * (1.0 - of_red) * v);
    [
        (y - of_red * red - of_blue * blue) / (1.0 - of_red - of_blue),
        blue,
        red,
    ]
}

fn to_yuv([green, blue, red]: [f64; 3], (of_red, of_blue): (f64, f64)) -> [f64; 3] {
    let y = of_red * red + (1.0 - of_red - of_blue) * green + of_blue * blue;
    [
        y,
        (blue - y) / (2.0 * (1.0 - of_blue)),
        (red - y) / (2.0 * (1.0 - of_red)),
    ]
}
