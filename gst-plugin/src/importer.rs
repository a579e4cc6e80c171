//! The element's way from buffers to frames, for a program that gives them to a meter by itself.

use vmaf_twin::Frame;
use vmaf_twin::meter::Timing;

use crate::hardware::{self, Memory};
use crate::{input::VideoCaps, picture, reporter::Halt};

/// Makes frames of buffers with these caps, without copying their pixels.
pub struct Importer(VideoCaps);

impl Importer {
    /// The caps that it takes, in CUDA's memory or in the system's.
    pub fn caps(on_cuda: bool) -> gst::Caps {
        let memory = if on_cuda {
            Memory::Cuda
        } else {
            Memory::System
        };
        let wanted = gst::Caps::builder("video/x-raw").features([memory.feature()]);
        picture::supported_caps(true).intersect(&wanted.build())
    }

    pub fn new(caps: gst::Caps) -> Option<Self> {
        VideoCaps::new(caps).map(Self)
    }

    /// A buffer in CUDA's memory must be from a pool that can grow.
    pub fn frame(&self, buffer: gst::Buffer) -> Result<Frame, String> {
        let Self(video) = self;
        let description = video.describe(&buffer);
        let is_from_fixed_pool = hardware::is_from_fixed_pool(&buffer, Memory::System);
        let frame = match video.memory {
            Memory::Cuda => hardware::lasting_cuda_frame(&buffer, &video.info),
            _ => picture::frame(buffer, &video.info),
        };
        match frame {
            Ok(frame) => Ok(frame
                .with_description(description)
                .with_fixed_pool(is_from_fixed_pool)),
            Err(Halt::Failure(error)) => Err(error.to_string()),
            Err(Halt::Flow(flow)) => Err(flow.to_string()),
        }
    }

    /// A frame without a duration of its own gets that of the caps' rate.
    pub fn timing(
        &self,
        start: Option<gst::ClockTime>,
        duration: Option<gst::ClockTime>,
    ) -> Timing {
        let [start, duration] = [start, duration.or(self.0.frame_duration())]
            .map(|time| time?.nseconds().try_into().ok());
        Timing::new(start, duration)
    }
}
