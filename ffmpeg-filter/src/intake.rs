//! Turns the frames of the links into the core's, with their times.

use ffmpeg_sys_next::AVRational;
use vmaf_twin::meter::{Side, Timing};
use vmaf_twin::{BorrowedDevice, Format, Frame};

use crate::av::{OwnedFrame, nanoseconds};
use crate::failure::{Failure, Result};
use crate::hardware::Hardware;
use crate::import::Importer;
use crate::names::Names;
use crate::pad::Pad;
use crate::timeline::Rules;
use vmaf_twin_media::Storage;

/// `VmafTwinLink`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Link {
    input: Storage,
    pub time_base: AVRational,
    frame_rate: AVRational,
    /// Only for a rendition.
    pub rules: Rules,
}

pub struct Intake {
    links: Vec<Link>,
    hardware: Hardware,
    /// Whether the meter prepares the pictures, so that they may have any size and format.
    is_prepared: bool,
    /// For an input on a device, from its first frame on: only frames tell how they are cropped.
    importers: Vec<Option<Importer>>,
}

impl Intake {
    pub fn new(links: &[Link], hardware: Hardware, is_prepared: bool) -> Result<Self> {
        let in_software =
            |link: &Link| (!link.input.is_on_device()).then(|| Importer::for_software(link.input));
        let importers = links.iter().map(|link| in_software(link).transpose());
        Ok(Self {
            links: links.to_vec(),
            hardware,
            is_prepared,
            importers: importers.collect::<Result<_>>()?,
        })
    }

    pub fn link(&self, pad: Pad) -> Link {
        self.links[pad.0]
    }

    pub fn timing(&self, pad: Pad, frame: &OwnedFrame, number: u64) -> Timing {
        let Link {
            time_base,
            frame_rate: AVRational { num, den },
            ..
        } = self.link(pad);
        let nominal = nanoseconds(1, AVRational { num: den, den: num });
        let length = nominal.or(nanoseconds(frame.length(), time_base));
        let mut timing = Timing::new(
            nanoseconds(frame.pts, time_base),
            length.filter(|&length| length > 0),
        );
        timing.number = Some(number);
        timing
    }

    pub fn import(&mut self, pad: Pad, frame: OwnedFrame) -> Result<Frame> {
        let description = vmaf_twin_media::describe(&frame, self.link(pad).frame_rate);
        let importer = match &mut self.importers[pad.0] {
            Some(importer) if !self.is_prepared || importer.suits(&frame) => importer,
            stale if frame.storage().is_on_device() => {
                stale.insert(Importer::for_device_of(&frame, self.hardware)?)
            }
            stale => stale.insert(Importer::for_software(frame.storage())?),
        };
        Ok(importer.import(frame)?.with_description(description))
    }

    /// The pictures' format and the devices that they lie on, the reference's first, once all inputs
    /// are known. Where the meter prepares them, only it can tell the format.
    pub fn format_and_devices(
        &self,
        names: &Names,
    ) -> Result<Option<(Format, Vec<BorrowedDevice>)>> {
        let (Some(reference), false) = (&self.importers[Pad::REFERENCE.0], self.is_prepared) else {
            return Ok(None);
        };
        let mut known = vec![reference];
        for position in 0..names.count() {
            let Some(distorted) = &self.importers[Pad::of(position, Side::Distorted).0] else {
                continue;
            };
            if distorted.shape.format != reference.shape.format {
                let first = if position == 0 { " (first)" } else { "" };
                let text = format!(
                    "the inputs must have the same size and format, but the distorted{first} one is \
                     {} and the reference (second) is {}; set prepare=1 to have them brought to one",
                    distorted.shape.input, reference.shape.input
                );
                return Err(Failure::invalid(names.introduce(position, text)));
            }
            known.push(distorted);
        }
        let devices = known.iter().copied().flat_map(Importer::device);
        Ok((known.len() == self.links.len())
            .then(|| (reference.shape.format, devices.cloned().collect())))
    }
}
