//! Turns the frames of the two links into the core's, with their times.

use ffmpeg_sys_next::{AV_NOPTS_VALUE, AVRational};
use vmaf_twin::meter::{Side, Timing};
use vmaf_twin::{BorrowedDevice, Format, Frame};

use crate::av::OwnedFrame;
use crate::failure::{Failure, Result};
use crate::hardware::Hardware;
use crate::import::Importer;
use vmaf_twin_media::Storage;

/// `VmafTwinLink`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Link {
    input: Storage,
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
    /// Whether the meter prepares the pictures, so that they may have any size and format.
    is_prepared: bool,
    /// For an input on a device, from its first frame on: only frames tell how they are cropped.
    importers: [Option<Importer>; 2],
}

impl Intake {
    pub fn new(links: [Link; 2], hardware: Hardware, is_prepared: bool) -> Result<Self> {
        let in_software =
            |link: Link| (!link.input.is_on_device()).then(|| Importer::for_software(link.input));
        Ok(Self {
            links,
            hardware,
            is_prepared,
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
                .or(time(frame.length()))
                .filter(|&length| length > 0),
        );
        timing.number = number;
        timing
    }

    pub fn import(&mut self, side: Side, frame: OwnedFrame) -> Result<Frame> {
        let description = vmaf_twin_media::describe(&frame, self.links[side as usize].frame_rate);
        let importer = match &mut self.importers[side as usize] {
            Some(importer) if !self.is_prepared || importer.suits(&frame) => importer,
            stale if frame.storage().is_on_device() => {
                stale.insert(Importer::for_device_of(&frame, self.hardware)?)
            }
            stale => stale.insert(Importer::for_software(frame.storage())?),
        };
        Ok(importer.import(frame)?.with_description(description))
    }

    /// The pictures' format and the devices that they lie on, once both inputs are known. Where
    /// the meter prepares them, only it can tell the format.
    pub fn format_and_devices(&self) -> Result<Option<(Format, Vec<BorrowedDevice>)>> {
        let ([Some(reference), Some(distorted)], false) = (&self.importers, self.is_prepared)
        else {
            return Ok(None);
        };
        if distorted.shape.format != reference.shape.format {
            return Err(Failure::invalid(format!(
                "the inputs must have the same size and format, but the distorted (first) one is \
                 {} and the reference (second) is {}; set prepare=1 to have them brought to one",
                distorted.shape.input, reference.shape.input
            )));
        }
        let devices = [reference, distorted]
            .into_iter()
            .flat_map(Importer::device);
        Ok(Some((distorted.shape.format, devices.cloned().collect())))
    }
}
