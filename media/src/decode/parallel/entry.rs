//! Finds the packets at which a fresh decoder gives exactly the frames of one that has read all before.
//!
//! A container's key frame flag is not enough: H.264 sets it on frames that later ones look past, and
//! an MP4 file without an index of key frames sets it on all.

use std::ffi::c_int;
use std::{iter, slice};

use ffmpeg_sys_next::{self as sys, AVCodecID};

use crate::decode::container::Container;
use crate::decode::seek::has_a_frame_in_each_packet;

pub(super) struct EntryPoints {
    codec: AVCodecID,
    /// How many bytes give each NAL unit's length. Without them, start codes separate the units.
    length_bytes: Option<usize>,
    /// Whether a packet has brought parameter sets, so that the container's may be out of date.
    has_sets_in_band: bool,
}

/// # Safety
/// There must be this many bytes, for as long as the result is used.
unsafe fn bytes<'a>(start: *const u8, size: c_int) -> &'a [u8] {
    match usize::try_from(size) {
        // SAFETY: the caller's promise.
        Ok(size @ 1..) => unsafe { slice::from_raw_parts(start, size) },
        _ => &[],
    }
}

impl EntryPoints {
    /// `None` for a stream that cannot be cut.
    pub fn of(container: &Container) -> Option<Self> {
        let stream = container.parameters();
        // SAFETY: the stream keeps them.
        let header = unsafe { bytes(stream.extradata, stream.extradata_size) };
        let length_at = |place: usize| {
            let byte = header.get(place).filter(|_| header[0] == 1)?;
            Some(usize::from(byte & 3) + 1)
        };
        let length_bytes = match stream.codec_id {
            AVCodecID::AV_CODEC_ID_H264 => length_at(4),
            AVCodecID::AV_CODEC_ID_HEVC => length_at(21),
            AVCodecID::AV_CODEC_ID_VP9 | AVCodecID::AV_CODEC_ID_AV1 => None,
            _ => return None,
        };
        has_a_frame_in_each_packet(container).then_some(Self {
            codec: stream.codec_id,
            length_bytes,
            has_sets_in_band: false,
        })
    }

    /// It must see every packet, in order.
    pub fn is_one(&mut self, packet: &sys::AVPacket) -> bool {
        let is_key = packet.flags & (sys::AV_PKT_FLAG_KEY | sys::AV_PKT_FLAG_DISCARD)
            == sys::AV_PKT_FLAG_KEY;
        // The kinds of NAL units: slices, those of IDR and IRAP pictures, and the two parameter sets.
        let (slices, entries, sets) = match self.codec {
            AVCodecID::AV_CODEC_ID_H264 => (1..=5, 5..=5, [7, 8]),
            AVCodecID::AV_CODEC_ID_HEVC => (0..=31, 16..=21, [33, 34]),
            // Their key frames replace every reference, and a decoder refuses to start at another.
            _ => return is_key,
        };
        let (mut has_sets, mut is_entry) = ([false; 2], false);
        // SAFETY: the packet keeps them.
        for first_byte in self.first_bytes(unsafe { bytes(packet.data, packet.size) }) {
            let kind = if self.codec == AVCodecID::AV_CODEC_ID_H264 {
                first_byte & 31
            } else {
                first_byte >> 1 & 63
            };
            has_sets = [0, 1].map(|which| has_sets[which] || kind == sets[which]);
            if slices.contains(&kind) {
                is_entry = entries.contains(&kind);
                break;
            }
        }
        self.has_sets_in_band |= has_sets.contains(&true);
        is_key && is_entry && (has_sets == [true; 2] || !self.has_sets_in_band)
    }

    /// Of each NAL unit.
    fn first_bytes<'a>(&self, mut rest: &'a [u8]) -> impl Iterator<Item = u8> + use<'a> {
        let length_bytes = self.length_bytes;
        iter::from_fn(move || {
            let (start, length) = match length_bytes {
                Some(count) => (
                    count,
                    rest.get(..count)?
                        .iter()
                        .fold(0, |length, &byte| length << 8 | usize::from(byte)),
                ),
                None => (rest.windows(3).position(|three| three == [0, 0, 1])? + 3, 0),
            };
            let first = *rest.get(start)?;
            rest = rest.get(start + length..).unwrap_or_default();
            Some(first)
        })
    }

    /// H.264's end of a sequence, which makes libav give a frame that it has held back. The usual way
    /// to those frames ends in a flush, after which libav would set NVDEC up anew.
    pub fn end_of_sequence(&self) -> Option<Vec<u8>> {
        const UNIT: u8 = 10;
        let zeros = self.length_bytes.unwrap_or(4) - 1;
        (self.codec == AVCodecID::AV_CODEC_ID_H264)
            .then(|| Vec::from_iter(iter::repeat_n(0, zeros).chain([1, UNIT])))
    }
}
