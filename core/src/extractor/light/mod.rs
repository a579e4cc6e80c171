//! From samples to light, for every metric that needs it. light.h has the same for kernels, to the bit.
//!
//! The steps are: chroma to every pixel, the matrix to R'G'B', the transfer curve to cd/m², the
//! display's limits, and a matrix to the metric's own three components.

mod curve;
pub(crate) mod options;
mod samples;
pub(super) mod standards;
mod viewing;

pub(super) use curve::Curve;
pub(crate) use options::{Encoding, assumptions};
use standards::{PQ_PEAK, Square, inverse, light_of, product, to_xyz};

use super::Options;
use crate::backend::gpu::Passes;
use crate::error::bail;
use crate::frame::HostFrame;
use crate::{ColorRange, Format, Matrix, Primaries, Result, Transfer};

/// How many pixels of a row are converted together.
pub(super) const RUN: usize = 64;
pub(super) type Run = [[f32; RUN]; 3];

/// What the pictures are shown on. All light is in cd/m².
#[derive(Clone, Copy)]
pub(super) struct Display {
    /// For SDR video, whose tags name a camera's curve. `None` is BT.1886.
    pub sdr_curve: Option<Transfer>,
    /// The white of SDR.
    pub white: f64,
    /// The peak and the system gamma at which HLG is shown.
    pub hlg: (f64, f64),
    /// Each of R, G and B is kept within these, and then gets `offset` added.
    pub limits: (f32, f32),
    pub offset: f32,
    /// From XYZ to the metric's own components.
    pub from_xyz: Square,
    /// Whether chroma is interpolated between the centres of its samples. Otherwise it is repeated.
    pub interpolates: bool,
    /// Whether samples beyond the limited range are cut off at once. Otherwise only R', G' and B' are.
    pub clips_samples: bool,
}

impl Display {
    /// The reference displays of BT.1886 and BT.2100. It gives XYZ.
    pub const REFERENCE: Self = Self {
        sdr_curve: None,
        white: 100.0,
        hlg: (1000.0, 1.2),
        limits: (0.0, f32::MAX),
        offset: 0.0,
        from_xyz: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        interpolates: true,
        clips_samples: false,
    };

    /// The same, but it gives linear RGB of these primaries, in multiples of `unit`.
    pub fn in_rgb(self, primaries: Primaries, unit: f64) -> Self {
        let from_xyz = inverse(to_xyz(primaries)).map(|row| row.map(|weight| weight / unit));
        Self { from_xyz, ..self }
    }
}

/// One picture's way from samples to light.
#[derive(Clone)]
pub(super) struct Light {
    format: Format,
    display: Display,
    /// The samples that stand for zero.
    zeros: [f32; 3],
    /// If samples are cut off: one step of 8 bits in their own. Otherwise zero.
    clipping_step: u16,
    to_signal: [[f32; 3]; 3],
    curve: Curve,
    /// For HLG: the shares of R, G and B in luminance, and the gain that this gives all three.
    system_gamma: Option<([f32; 3], Curve)>,
    to_output: [[f32; 3]; 3],
}

impl Light {
    /// The reference's, and the distorted picture's.
    pub fn pair(options: &Options, format: Format, display: Display) -> Result<[Self; 2]> {
        let of = |side| Self::new(Encoding::of(options, side), format, display);
        Ok([of(0)?, of(1)?])
    }

    pub fn new(encoding: Encoding, format: Format, display: Display) -> Result<Self> {
        let (transfer, mut to_xyz) = (
            encoding.transfer.or(display.sdr_curve),
            to_xyz(encoding.primaries),
        );
        let [red, green, blue] = to_xyz[1];
        let of_shares = |(red, blue): (f64, f64)| {
            let (u, v, green) = (2.0 * (1.0 - blue), 2.0 * (1.0 - red), 1.0 - red - blue);
            [
                [1.0, 0.0, v],
                [1.0, -u * blue / green, -v * red / green],
                [1.0, u, 0.0],
            ]
        };
        let matrix = match (encoding.matrix, encoding.matrix.luma_shares()) {
            _ if !format.has_chroma() => [[1.0, 0.0, 0.0]; 3],
            (_, Some(shares)) => of_shares(shares),
            (Matrix::ChromaDerived, _) => of_shares((red, blue)),
            // The planes are G, B and R.
            (Matrix::Rgb, _) => [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
            (Matrix::YCgCo, _) => [[1.0, -1.0, 1.0], [1.0, 1.0, 0.0], [1.0, -1.0, -1.0]],
            (Matrix::ICtCp, _) if transfer == Some(Transfer::Pq) => {
                to_xyz = product(to_xyz, inverse(standards::TO_CONES));
                inverse(standards::TO_ICTCP)
            }
            (other, _) => bail!(
                Picture,
                "pictures with the matrix {other} cannot be turned into light; convert them first or, if the tag is wrong, set the option matrix"
            ),
        };
        let step = f64::from(1 << (format.depth() - 8));
        let peak = f64::from(format.max_sample());
        let (luma, chroma) = match encoding.range {
            ColorRange::Full => ((0.0, peak), (128.0 * step, peak)),
            ColorRange::Limited => ((16.0 * step, 219.0 * step), (128.0 * step, 224.0 * step)),
        };
        let levels = if encoding.matrix == Matrix::Rgb {
            [luma; 3]
        } else {
            [luma, chroma, chroma]
        };
        let brightest = match transfer {
            Some(Transfer::Pq) => PQ_PEAK,
            Some(Transfer::Hlg) => 1.0,
            _ => display.white,
        };
        let system_gamma = (transfer == Some(Transfer::Hlg)).then(|| {
            let gain =
                |luminance: f64| display.hlg.0 * luminance.max(1e-12).powf(display.hlg.1 - 1.0);
            (
                [red, green, blue].map(|share| share as f32),
                Curve::new(-36, 1.0, gain),
            )
        });
        Ok(Self {
            format,
            display,
            clipping_step: u16::from(
                display.clips_samples && encoding.range == ColorRange::Limited,
            ) << (format.depth() - 8),
            zeros: levels.map(|(zero, _)| zero as f32),
            to_signal: matrix
                .map(|row| [0, 1, 2].map(|plane| (row[plane] / levels[plane].1) as f32)),
            curve: Curve::new(-18, 1.0, |signal| brightest * light_of(transfer, signal)),
            system_gamma,
            to_output: product(display.from_xyz, to_xyz).map(|row| row.map(|weight| weight as f32)),
        })
    }

    /// The pixels of row `y` from an even column on. Those past the edge have no meaning.
    #[inline(always)]
    pub fn read(&self, frame: &HostFrame, x: usize, y: usize) -> Run {
        let mut samples = samples::read(frame, x, y, self.display.interpolates, self.clipping_step);
        for (plane, zero) in samples.iter_mut().zip(self.zeros) {
            plane.iter_mut().for_each(|sample| *sample -= zero);
        }
        let mut light = mixed(self.to_signal, &samples);
        for plane in &mut light {
            self.curve.apply(plane);
        }
        if let Some((shares, curve)) = &self.system_gamma {
            let [mut gains] = mixed([*shares], &light);
            curve.apply(&mut gains);
            for plane in &mut light {
                plane
                    .iter_mut()
                    .zip(gains)
                    .for_each(|(value, gain)| *value *= gain);
            }
        }
        let Display {
            limits: (least, most),
            offset,
            ..
        } = self.display;
        for value in light.as_flattened_mut() {
            let raised = if *value > least { *value } else { least };
            *value = if raised < most { raised } else { most } + offset;
        }
        mixed(self.to_output, &light)
    }

    /// Puts what light.h needs into the arena, and returns its first word.
    pub fn table(&self, passes: &mut Passes) -> u32 {
        let (across, down) = self.format.chroma().shifts();
        let (width, height) = self
            .format
            .component_size(usize::from(self.format.has_chroma()));
        let (shares, gains) = self
            .system_gamma
            .as_ref()
            .map_or(([0.0; 3], 0), |(shares, curve)| {
                (*shares, passes.table(curve.table()))
            });
        let Display {
            limits,
            offset,
            interpolates,
            ..
        } = self.display;
        let whole = [
            self.format.has_chroma().into(),
            across,
            down,
            interpolates.into(),
            width as u32,
            height as u32,
            gains,
            self.clipping_step.into(),
        ];
        let rows = (0..3).map(|row| (self.to_signal[row], self.zeros[row]));
        let rows = rows
            .chain(self.to_output.into_iter().zip([limits.0, limits.1, offset]))
            .chain([(shares, 0.0)]);
        let floats = rows.flat_map(|([a, b, c], d)| [a, b, c, d].map(f32::to_bits));
        passes.table(floats.chain(whole).chain(self.curve.table()).collect())
    }
}

#[inline(always)]
pub(super) fn mixed<const N: usize>(weights: [[f32; 3]; N], [a, b, c]: &Run) -> [[f32; RUN]; N] {
    let mut planes = [[0.0; RUN]; N];
    for (plane, weights) in planes.iter_mut().zip(weights) {
        for i in 0..RUN {
            plane[i] = weights[0] * a[i] + weights[1] * b[i] + weights[2] * c[i];
        }
    }
    planes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Chroma, Frame, Layout};

    #[test]
    fn every_curve_is_close_to_its_formula() {
        for transfer in (0..19).map(Transfer::from_h273) {
            let curve = Curve::new(-18, 1.0, |signal| light_of(transfer, signal));
            for signal in (0..=4095).map(|step| step as f32 / 4095.0) {
                let (mut found, exact) = ([signal], light_of(transfer, signal.into()));
                curve.apply(&mut found);
                assert!(
                    (f64::from(found[0]) - exact).abs() <= 3e-6 * exact + 3e-8,
                    "{transfer:?} {signal}"
                );
            }
        }
    }

    /// The example of ITU-R BT.2124, annex 4.
    #[test]
    fn a_pq_blue_has_its_published_itp() {
        let format = Format::new(1, 1, Chroma::Yuv444, 10).unwrap();
        let bytes = [201u16, 582, 296].map(u16::to_le_bytes).concat();
        let frame = Frame::packed(format, Layout::Planar, bytes)
            .unwrap()
            .to_host()
            .unwrap();
        let encoding = Encoding {
            range: ColorRange::Full,
            matrix: Matrix::Rgb,
            transfer: Some(Transfer::Pq),
            primaries: Primaries::Bt2020,
        };
        let mut display = Display::REFERENCE.in_rgb(Primaries::Bt2020, PQ_PEAK);
        display.from_xyz = product(standards::TO_CONES, display.from_xyz);
        let cones = Light::new(encoding, format, display)
            .unwrap()
            .read(&frame, 0, 0);
        let signals = cones.map(|plane| [standards::pq_signal(plane[0].into()); 3]);
        let [i, ct, cp] = product(standards::TO_ICTCP, signals).map(|row| row[0]);
        for (found, published) in [(i, 0.355721), (ct / 2.0, 0.134647), (cp, -0.161395)] {
            assert!((found - published).abs() < 1e-6, "{found}");
        }
    }
}
