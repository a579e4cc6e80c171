//! All that is done to one input's pictures, in this order: turn, crop, convert, scale, set the depth.

use super::area::Area;
use super::bicubic::{Grid, Taps};
use super::color::Conversion;
use super::steps::{Part, Steps, fixed};
use crate::{
    ChromaSiting, ColorRange, Description, Format, Frame, Layout, Orientation, Ratio, Result,
};

const NEUTRAL_CHROMA: f64 = 32768.0;

type Grids = [Grid; 2];
type Scaling = [Option<Taps>; 2];

#[derive(PartialEq)]
pub(super) struct Recipe {
    pub source: Format,
    pub target: Format,
    orientation: Orientation,
    area: Area,
    conversion: Option<Conversion>,
    /// For a conversion that needs chroma at every pixel. As FFmpeg does for that, it repeats samples,
    /// but interpolates between the rows of deep video.
    chroma_to_full_size: Scaling,
    /// Of luma, and of chroma.
    scalings: [Scaling; 2],
    /// Whether U and V are made. Otherwise they are left as zeros, which saves time.
    with_chroma: bool,
    /// That of the prepared frames.
    pub description: Description,
    /// What it does, in words. With none, frames stay as they are.
    pub steps: Vec<String>,
}

/// The grids of a plane of this size, in a picture whose chroma has these shifts and this siting.
fn grids(
    (width, height): (usize, usize),
    shifts: (u32, u32),
    siting: Option<ChromaSiting>,
) -> Grids {
    use ChromaSiting::*;
    let (across, down) = match siting.unwrap_or(Center) {
        Left => (0.25, 0.5),
        Center => (0.5, 0.5),
        TopLeft => (0.25, 0.25),
        Top => (0.5, 0.25),
        BottomLeft => (0.25, 0.75),
        Bottom => (0.5, 0.75),
    };
    let grid = |length, shift, phase| Grid {
        length,
        phase: if shift == 0 { 0.5 } else { phase },
    };
    [grid(width, shifts.0, across), grid(height, shifts.1, down)]
}

fn scaling(from: Grids, to: Grids) -> Scaling {
    [0, 1].map(|axis| Taps::new(from[axis], to[axis]))
}

impl Recipe {
    /// For frames like this one. `siting` is that of the target's chroma.
    pub fn new(
        frame: &Frame,
        area: Area,
        conversion: Option<Conversion>,
        target: Format,
        siting: Option<ChromaSiting>,
        with_chroma: bool,
    ) -> Self {
        let (format, orientation) = (frame.format(), frame.orientation());
        let mut description = frame.description();
        let luma = grids(area.size(), (0, 0), None);
        let chroma = grids(
            part(format, orientation, area, 1).area.size(),
            orientation.upright(format.chroma().shifts()),
            description
                .color
                .chroma_siting
                .filter(|_| orientation == Orientation::default()),
        );
        let mixes_planes = conversion.as_ref().is_some_and(Conversion::mixes_planes);
        let targets = [
            grids(target.component_size(0), (0, 0), None),
            grids(target.component_size(1), target.chroma().shifts(), siting),
        ];

        // The pixels change shape so that the picture keeps its own.
        description.pixel_aspect = description.pixel_aspect.and_then(|aspect| {
            let (wide, high) = orientation.upright(aspect.parts());
            let stretched = |part: u32, length: usize, other: u32| {
                u64::from(part) * length as u64 * u64::from(other)
            };
            Ratio::new(
                stretched(wide, area.width, target.height()),
                stretched(high, area.height, target.width()),
            )
        });
        description.orientation = None;
        if let Some(Conversion { to, .. }) = &conversion {
            description.color.matrix = to.matrix;
            description.color.range = Some(if to.is_full {
                ColorRange::Full
            } else {
                ColorRange::Limited
            });
        }
        Self {
            steps: steps(frame, area, conversion.as_ref(), target),
            source: format,
            with_chroma,
            orientation,
            area,
            conversion,
            chroma_to_full_size: [
                Taps::nearest(chroma[0], luma[0]),
                if target.depth() == 8 {
                    Taps::nearest
                } else {
                    Taps::new
                }(chroma[1], luma[1]),
            ],
            scalings: [
                scaling(luma, targets[0]),
                scaling(if mixes_planes { luma } else { chroma }, targets[1]),
            ],
            target,
            description,
        }
    }

    fn mixes_planes(&self) -> bool {
        self.conversion
            .as_ref()
            .is_some_and(Conversion::mixes_planes)
    }

    pub fn reads_chroma(&self) -> bool {
        self.with_chroma || self.mixes_planes()
    }

    pub fn follow<S: Steps>(&self, steps: &mut S) -> Result<()> {
        let (size, conversions) = (
            self.area.size(),
            self.conversion.as_ref().map_or(&[][..], Conversion::steps),
        );
        let mix = |steps: &mut S, planes: &[S::Plane], weights: [f64; 4]| {
            steps.mix(
                size,
                &Vec::from_iter(planes.iter().zip(weights.map(fixed))),
                fixed(weights[3] + 0.5),
            )
        };
        let mut all = Vec::new();
        for component in 0..3 * usize::from(self.mixes_planes()) {
            let plane = self.load(steps, component)?;
            all.push(if component == 0 {
                plane
            } else {
                scale(steps, plane, &self.chroma_to_full_size)?
            });
        }
        if let [to_rgb, _] = conversions {
            all = to_rgb
                .iter()
                .map(|&weights| mix(steps, &all, weights))
                .collect::<Result<_>>()?;
        }
        let components = if self.with_chroma {
            self.target.planes(Layout::Planar).count()
        } else {
            1
        };
        for component in 0..components {
            let plane = match conversions.last().map(|last| last[component]) {
                Some(weights) if self.mixes_planes() => mix(steps, &all, weights)?,
                Some(weights) => {
                    let own = self.load(steps, component)?;
                    steps.mix(
                        self.part(component).area.size(),
                        &[(&own, fixed(weights[component]))],
                        fixed(weights[3] + 0.5),
                    )?
                }
                None => self.load(steps, component)?,
            };
            let scaled = scale(steps, plane, &self.scalings[component.min(1)])?;
            steps.store(&scaled, component);
        }
        Ok(())
    }

    fn part(&self, component: usize) -> Part {
        part(self.source, self.orientation, self.area, component)
    }

    fn load<S: Steps>(&self, steps: &mut S, component: usize) -> Result<S::Plane> {
        let part = self.part(component);
        match component > 0 && !self.source.has_chroma() {
            true => steps.mix(part.area.size(), &[], fixed(NEUTRAL_CHROMA)),
            false => steps.load(part),
        }
    }
}

/// `area` is in the upright picture's luma pixels.
fn part(format: Format, orientation: Orientation, area: Area, component: usize) -> Part {
    let [luma, whole] =
        [0, component].map(|component| orientation.upright(format.component_size(component)));
    Part {
        component,
        orientation,
        whole,
        area: area.rescaled(luma, whole),
    }
}

fn scale<S: Steps>(
    steps: &mut S,
    mut plane: S::Plane,
    [across, down]: &Scaling,
) -> Result<S::Plane> {
    if let Some(taps) = across {
        plane = steps.scale_across(&plane, taps)?;
    }
    if let Some(taps) = down {
        plane = steps.scale_down(&plane, taps)?;
    }
    Ok(plane)
}

fn steps(
    frame: &Frame,
    area: Area,
    conversion: Option<&Conversion>,
    target: Format,
) -> Vec<String> {
    let (format, mut steps) = (frame.format(), Vec::new());
    if frame.orientation() != Orientation::default() {
        steps.push(frame.orientation().to_string());
    }
    if area != Area::whole(frame.upright_size()) {
        steps.push(format!("cropped to {area}"));
    }
    if let Some(Conversion { from, to, .. }) = conversion {
        match from.matrix.zip(to.matrix).filter(|(from, to)| from != to) {
            Some((_, to)) if from.is_rgb() => {
                steps.push(format!("converted from RGB to the matrix {to}"))
            }
            Some((from, to)) => steps.push(format!("converted from the matrix {from} to {to}")),
            None => {}
        }
        if from.is_full != to.is_full {
            steps.push(format!(
                "brought to {} range",
                if to.is_full { "full" } else { "limited" }
            ));
        }
    }
    if area.size() != target.component_size(0) {
        steps.push(format!(
            "scaled from {}x{} to {}x{}",
            area.width,
            area.height,
            target.width(),
            target.height()
        ));
    }
    if format.chroma() != target.chroma() {
        steps.push(format!(
            "resampled from {} to {}",
            format.chroma(),
            target.chroma()
        ));
    }
    if format.depth() != target.depth() {
        steps.push(format!(
            "brought from {} to {} bits",
            format.depth(),
            target.depth()
        ));
    }
    steps
}
