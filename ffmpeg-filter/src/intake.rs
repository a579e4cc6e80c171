//! Turns the frames of the two links into the core's, with their times.

use ffmpeg_sys_next::{AV_NOPTS_VALUE, AVRational};
use vmaf_twin::meter::{Side, Timing};
use vmaf_twin::{BorrowedDevice, Format, Frame};

use crate::av::OwnedFrame;
use crate::description;
use crate::failure::{Failure, Result};
use crate::hardware::Hardware;
use crate::import::Importer;
use crate::picture::Input;

/// `VmafTwinLink`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Link {
    input: Input,
    time_base: AVRational,
    frame_rate: AVRational,
}

fn nanoseconds(count: i64, numerator: i32, denominator: i32) -> Option<i64> {
    let product = i128::from(count) * i128::from(numerator) * 1_000_000_000;
    product.checked_div(denominator.into())?.try_into().ok()
}

pub struct Intake {
    links: [Link; 2],
    hardware: Hardware,
    /// For an input on a device, from its first frame on: only frames tell how they are cropped.
    importers: [Option<Importer>; 2],
}

impl Intake {
    pub fn new(links: [Link; 2], hardware: Hardware) -> Result<Self> {
        let in_software =
            |link: Link| (!link.input.is_on_device()).then(|| Importer::for_software(link.input));
        Ok(Self {
            links,
            hardware,
            importers: [
                in_software(links[0]).transpose()?,
                in_software(links[1]).transpose()?,
            ],
        })
    }

    pub fn timing(&self, side: Side, frame: &OwnedFrame, number: Option<u64>) -> Timing {
        let Link {
            time_base,
            frame_rate,
            ..
        } = self.links[side as usize];
        let time = |ticks| nanoseconds(ticks, time_base.num, time_base.den);
        let nominal = nanoseconds(1, frame_rate.den, frame_rate.num);
        let start = Some(frame.pts)
            .filter(|&pts| pts != AV_NOPTS_VALUE)
            .and_then(time);
        let mut timing = Timing::new(
            start,
            nominal
                .or(time(frame.duration))
                .filter(|&length| length > 0),
        );
        timing.number = number;
        timing
    }

    pub fn import(&mut self, side: Side, frame: OwnedFrame) -> Result<Frame> {
        let description = description::of(&frame, self.links[side as usize].frame_rate);
        let importer = match &mut self.importers[side as usize] {
            Some(importer) => importer,
            unknown => unknown.insert(Importer::for_device_of(&frame, self.hardware)?),
        };
        Ok(importer.import(frame)?.with_description(description))
    }

    /// The pictures' format and the devices that they lie on, once both inputs are known.
    pub fn format_and_devices(&self) -> Result<Option<(Format, Vec<BorrowedDevice>)>> {
        let [Some(reference), Some(distorted)] = &self.importers else {
            return Ok(None);
        };
        if distorted.shape.format != reference.shape.format {
            return Err(Failure::invalid(format!(
                "the inputs must have the same size and format, but the distorted (first) one is \
                 {} and the reference (second) is {}; scale one to match the other",
                distorted.shape.input, reference.shape.input
            )));
        }
        let devices = [reference, distorted]
            .into_iter()
            .flat_map(Importer::device);
        Ok(Some((distorted.shape.format, devices.cloned().collect())))
    }
}
