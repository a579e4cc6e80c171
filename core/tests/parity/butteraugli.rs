//! butteraugli's oracles: the crate of that name on the common cases, and the recorded figures of libjxl's
//! tool on every kind of colour.

use ::butteraugli::{ButteraugliParams, Img, ImgVec, RGB, butteraugli_linear};
use vmaf_twin::Chroma;
use vmaf_twin_testkit::libtest_mimic::Trial;
use vmaf_twin_testkit::{Content, Picture, Scores, banded, clip};

use crate::case::{Case, Memo};
use crate::recorded::{self, Sample};
use crate::ssimulacra2::pooled;

const KEYS: [&str; 2] = ["butteraugli_3norm", "butteraugli_max"];

pub fn trials() -> Vec<Trial> {
    let mut samples = Sample::of_every_colour((131, 77), 2);
    samples.push(Sample {
        options: "intensity_target=203",
        ..samples[0].clone()
    });
    recorded::trials("butteraugli", samples)
}

/// Either side of the edges of a CPU tile, at full and at half size; either side of the least size that
/// has a half size; two bands of a small device; and smooth gradients.
pub fn more_cases() -> Vec<Case> {
    let sizes = [
        (319, 20),
        (320, 21),
        (321, 22),
        (359, 17),
        (361, 18),
        (641, 19),
        (14, 40),
        (15, 15),
        (8200, 70),
    ];
    let clips = sizes.map(|size| clip(size, Chroma::Yuv420, 8, Content::Natural));
    let clips = clips.into_iter().chain([banded((400, 270), 8, 3)]);
    clips
        .map(|clip| Case::new(clip).feature("butteraugli"))
        .collect()
}

/// None for the colour options, which the recorded figures cover.
pub fn oracle(case: &Case) -> Option<Result<Scores, String>> {
    static RUNS: Memo<Result<Scores, String>> = Memo::new();
    let white = match case.features[0].as_str() {
        "butteraugli" => 80.0,
        other => other
            .strip_prefix("butteraugli=intensity_target=")?
            .parse()
            .ok()?,
    };
    Some(RUNS.get(case.to_string(), || scores(case, white)))
}

fn scores(case: &Case, white: f32) -> Result<Scores, String> {
    let params = ButteraugliParams::new().with_intensity_target(white);
    let (mut scores, mut all) = (Scores::default(), [Vec::new(), Vec::new()]);
    for index in (0..case.clip.frames).step_by(case.subsample as usize) {
        let (reference, distorted) = &case.pairs()[index];
        let result = butteraugli_linear(
            linear(reference).as_ref(),
            linear(distorted).as_ref(),
            &params,
        )
        .map_err(|error| error.to_string())?;
        let values = [result.pnorm_3, result.score];
        let named = KEYS.map(str::to_owned).into_iter().zip(values);
        scores.frames.push((index as u64, named.collect()));
        all.iter_mut()
            .zip(values)
            .for_each(|(all, value)| all.push(value));
    }
    let pools = KEYS
        .map(str::to_owned)
        .into_iter()
        .zip(all.map(|values| pooled(&values)));
    scores.pooled.extend(pools);
    Ok(scores)
}

/// Limited-range BT.709 with the curve of sRGB. Chroma is interpolated between the centres of its samples.
fn linear(picture: &Picture) -> ImgVec<RGB<f32>> {
    let format = picture.format();
    let (width, height) = (format.width() as usize, format.height() as usize);
    let step = f64::from(1 << (format.depth() - 8));
    let neighbours = |at: usize, size: usize, samples: usize| {
        let far = if at % 2 == 1 {
            (at / 2 + 1).min(samples - 1)
        } else {
            (at / 2).saturating_sub(1)
        };
        if samples == size {
            [(at, 1.0), (at, 0.0)]
        } else {
            [(at / 2, 0.75), (far, 0.25)]
        }
    };
    let planes = Vec::from_iter(
        picture
            .planes
            .iter()
            .map(|plane| Vec::from_iter(plane.rows())),
    );
    let level = |plane: usize, x, y| {
        let Some(rows) = planes.get(plane) else {
            return 128.0;
        };
        let across = neighbours(x, width, rows[0].len());
        let of_row = |(y, share): (usize, f64)| {
            across.map(|(x, weight)| share * weight * f64::from(rows[y][x]))
        };
        neighbours(y, height, rows.len())
            .into_iter()
            .flat_map(of_row)
            .sum::<f64>()
            / step
    };
    let pixel = |at: usize| {
        let [y, u, v] = [0, 1, 2].map(|plane| level(plane, at % width, at / width));
        let y = (y - 16.0) / 219.0;
        let (r, b) = (
            y + 1.5748 * (v - 128.0) / 224.0,
            y + 1.8556 * (u - 128.0) / 224.0,
        );
        let light = |value: f64| match value.clamp(0.0, 1.0) {
            dark @ ..=0.04045 => (dark / 12.92) as f32,
            bright => ((bright + 0.055) / 1.055).powf(2.4) as f32,
        };
        RGB::new(
            light(r),
            light((y - 0.2126 * r - 0.0722 * b) / 0.7152),
            light(b),
        )
    };
    Img::new((0..width * height).map(pixel).collect(), width, height)
}
