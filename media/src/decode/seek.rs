//! Exact seeking. Containers seek by time and only roughly, so the packets are counted instead. That
//! reads the file, but decodes only from the key frame before the wanted frame.

use ffmpeg_sys_next::{self as sys, AVCodecID};

use super::codec::Codec;
use super::container::Container;
use crate::{OwnedFrame, Result};

/// No codec shows a frame this many packets after its place.
const MOST_REORDERED: usize = 64;

/// Where decoding starts, to get to one frame.
pub(super) struct Route {
    /// The key frame's position among the packets, and its number among the frames.
    packet: usize,
    frame: u64,
    /// The timestamps of the frames from the key frame to the wanted one.
    timestamps: Vec<i64>,
}

/// Whether each packet holds one frame that is shown.
pub(super) fn has_a_frame_in_each_packet(container: &Container) -> bool {
    use AVCodecID::*;
    let stream = container.parameters();
    // SAFETY: the result is null, or points into a constant table.
    let descriptor = unsafe { sys::avcodec_descriptor_get(stream.codec_id).as_ref() };
    let is_progressive = matches!(
        stream.field_order,
        sys::AVFieldOrder::AV_FIELD_PROGRESSIVE | sys::AVFieldOrder::AV_FIELD_UNKNOWN
    );
    descriptor.is_some_and(|descriptor| descriptor.props & sys::AV_CODEC_PROP_INTRA_ONLY != 0)
        || matches!(
            stream.codec_id,
            AV_CODEC_ID_VP9 | AV_CODEC_ID_AV1 | AV_CODEC_ID_MPEG2VIDEO
        )
        || (is_progressive && matches!(stream.codec_id, AV_CODEC_ID_H264 | AV_CODEC_ID_HEVC))
}

impl Route {
    /// `None` if the packets do not tell, or if the key frame is among the `packets_read`. `first` is
    /// the timestamp of the first frame that could be decoded.
    pub fn find(
        mut container: Container,
        first: i64,
        packets_read: usize,
        wanted: u64,
    ) -> Option<Self> {
        has_a_frame_in_each_packet(&container).then_some(())?;
        let (mut shown, mut keys, wanted) = (Vec::new(), Vec::new(), usize::try_from(wanted).ok()?);
        for position in 0.. {
            let Some(packet) = container
                .read()
                .ok()
                .filter(|_| shown.len() <= wanted.saturating_add(MOST_REORDERED))
            else {
                break;
            };
            (packet.pts != sys::AV_NOPTS_VALUE && packet.flags & sys::AV_PKT_FLAG_CORRUPT == 0)
                .then_some(())?;
            if packet.pts >= first && packet.flags & sys::AV_PKT_FLAG_DISCARD == 0 {
                shown.push(packet.pts);
                keys.extend(
                    (packet.flags & sys::AV_PKT_FLAG_KEY != 0).then_some((position, packet.pts)),
                );
            } else if position > packets_read {
                return None;
            }
        }
        // Timestamps that jump back, as in joined recordings, do not give the order of the frames.
        shown
            .iter()
            .zip(shown.iter().skip(MOST_REORDERED))
            .all(|(earlier, later)| earlier < later)
            .then_some(())?;
        keys.is_sorted_by_key(|&(_, timestamp)| timestamp)
            .then_some(())?;
        shown.sort_unstable();
        shown.windows(2).all(|two| two[0] < two[1]).then_some(())?;
        let target = *shown.get(wanted)?;
        let &(packet, start) = keys
            .iter()
            .rfind(|&&(_, timestamp)| timestamp <= target)
            .filter(|(packet, _)| *packet >= packets_read)?;
        let frame = shown.binary_search(&start).ok()?;
        Some(Self {
            packet,
            frame: frame as u64,
            timestamps: shown[frame..=wanted].to_vec(),
        })
    }

    /// Decodes up to the wanted frame. `None` if the frames are not those that the packets promised.
    pub fn follow(self, codec: &mut Codec) -> Result<Option<OwnedFrame>> {
        codec.jump_to(self.packet);
        let mut frame = codec.decode()?;
        // In an open GOP, frames that are shown before the key frame follow it, and refer to earlier ones.
        while frame
            .as_ref()
            .is_some_and(|frame| frame.pts < self.timestamps[0])
        {
            codec.is_under_way = false;
            frame = codec.decode()?;
        }
        codec.frames = self.frame + 1;
        for (position, &timestamp) in self.timestamps.iter().enumerate() {
            if position > 0 {
                frame = codec.decode()?;
            }
            if frame.as_ref().is_none_or(|frame| frame.pts != timestamp) {
                return Ok(None);
            }
        }
        Ok(frame.filter(|_| codec.damage.is_none()))
    }
}
