//! Turns the frames of the two links into the core's, with their times.

use ffmpeg_sys_next::{AV_NOPTS_VALUE, AVColorRange, AVRational};
use vmaf_twin::live::{Inspector, Moment, Side};
use vmaf_twin::{BackendChoice, BorrowedDevice, Format, Frame};

use crate::av::{Log, OwnedFrame};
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
    log: Log,
    links: [Link; 2],
    hardware: Hardware,
    /// For an input on a device, from its first frame on: only frames tell how they are cropped.
    importers: [Option<Importer>; 2],
    /// `None` if an input does not say.
    has_full_range: [Option<bool>; 2],
    inspector: Inspector,
}

impl Intake {
    pub fn new(log: Log, links: [Link; 2], hardware: Hardware, by_content: bool) -> Result<Self> {
        let in_software =
            |link: Link| (!link.input.is_on_device()).then(|| Importer::for_software(link.input));
        Ok(Self {
            log,
            links,
            hardware,
            importers: [
                in_software(links[0]).transpose()?,
                in_software(links[1]).transpose()?,
            ],
            has_full_range: [None; 2],
            inspector: Inspector::new((!by_content).then_some("use pairing=content")),
        })
    }

    pub fn moment(&self, side: Side, frame: &OwnedFrame) -> Moment {
        let Link {
            time_base,
            frame_rate,
            ..
        } = self.links[side as usize];
        let time = |ticks| nanoseconds(ticks, time_base.num, time_base.den);
        let nominal = nanoseconds(1, frame_rate.den, frame_rate.num);
        Moment {
            start: Some(frame.pts)
                .filter(|&pts| pts != AV_NOPTS_VALUE)
                .and_then(time),
            duration: nominal
                .or(time(frame.duration))
                .filter(|&length| length > 0),
        }
    }

    pub fn import(&mut self, side: Side, frame: OwnedFrame) -> Result<Frame> {
        let is_stated = frame.color_range != AVColorRange::AVCOL_RANGE_UNSPECIFIED;
        let is_full = frame.color_range == AVColorRange::AVCOL_RANGE_JPEG;
        self.has_full_range[side as usize] = is_stated.then_some(is_full);
        let importer = match &mut self.importers[side as usize] {
            Some(importer) => importer,
            unknown => unknown.insert(Importer::for_device_of(&frame, self.hardware)?),
        };
        importer.import(frame)
    }

    pub fn inspect(&mut self, pair: [&Frame; 2]) {
        for warning in self.inspector.inspect(self.has_full_range, pair) {
            self.log.warning(&warning.to_string());
        }
    }

    /// The pictures' format and the device to score them on, once both inputs are known. Of two
    /// devices it is that of the back end that is named, or else the distorted input's.
    pub fn place(
        &self,
        backend: BackendChoice,
    ) -> Result<Option<(Format, Option<&BorrowedDevice>)>> {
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
        let devices = [distorted.device(), reference.device()]
            .into_iter()
            .flatten();
        let is_not_named =
            |device: &&BorrowedDevice| backend != BackendChoice::Named(device.backend());
        Ok(Some((
            distorted.shape.format,
            devices.min_by_key(is_not_named),
        )))
    }
}
