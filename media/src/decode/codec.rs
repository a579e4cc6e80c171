//! Feeds a container's packets to its decoder, and notes any damage.

use std::path::Path;
use std::ptr;

use ffmpeg_sys_next as sys;

use super::container::{Container, MAX_PIXELS, text_of};
use super::{Nvdec, Options};
use crate::{Error, OwnedFrame, Result, unreadable};

pub(super) struct Codec {
    pub container: Container,
    context: *mut sys::AVCodecContext,
    /// How many packets have been read, and their size.
    pub packets: usize,
    pub bytes: u64,
    /// Where in the file the latest one ends.
    position: i64,
    /// The number of the next frame.
    pub frames: u64,
    /// A recording, or a seek, may start with packets that refer to earlier ones, which is no damage.
    pub is_under_way: bool,
    /// The first thing that was wrong with the file.
    pub damage: Option<String>,
}

// SAFETY: libav's contexts may move between threads, as long as one uses them at a time.
unsafe impl Send for Codec {}

impl Codec {
    /// It may still decode in software, if NVDEC does not take the stream.
    pub fn open(path: &Path, options: &Options, nvdec: Option<&Nvdec>) -> Result<Self> {
        // SAFETY: it takes nothing.
        let [built, found] = [
            sys::LIBAVCODEC_VERSION_MAJOR as u32,
            unsafe { sys::avcodec_version() } >> 16,
        ];
        if built != found {
            return Err(unreadable(format!(
                "this program was built for libavcodec {built}, but has loaded {found}"
            )));
        }
        let container = Container::open(path, options)?;
        let in_hardware = nvdec.zip(Nvdec::decoder_for(container.parameters()));
        // SAFETY: each pointer is checked before it is used, and `Drop` frees the context.
        unsafe {
            let kind = in_hardware.map_or(
                sys::avcodec_find_decoder(container.parameters().codec_id),
                |(_, kind)| kind,
            );
            if kind.is_null() {
                return Err(unreadable(format!(
                    "there is no decoder for its codec ({}), or it is encrypted",
                    container.codec_name()
                )));
            }
            let context = sys::avcodec_alloc_context3(kind);
            let codec = Self {
                context,
                container,
                packets: 0,
                bytes: 0,
                position: 0,
                frames: 0,
                is_under_way: false,
                damage: None,
            };
            let context = context.as_mut().ok_or(Error::OutOfMemory)?;
            let copied = sys::avcodec_parameters_to_context(context, codec.container.parameters());
            (
                context.thread_count,
                context.max_pixels,
                context.pkt_timebase,
            ) = (0, MAX_PIXELS, codec.container.stream().time_base);
            // Without this, a margin at the left or the top is cut off only as far as alignment allows.
            context.flags |= sys::AV_CODEC_FLAG_UNALIGNED as i32;
            if options.without_film_grain {
                context.export_side_data |= sys::AV_CODEC_EXPORT_DATA_FILM_GRAIN;
            }
            if let Some((nvdec, _)) = in_hardware {
                nvdec.attach(context);
            }
            match copied.min(sys::avcodec_open2(context, kind, ptr::null_mut())) {
                0.. => Ok(codec),
                code => Err(unreadable(format!(
                    "its {} decoder cannot start: {}",
                    codec.container.codec_name(),
                    text_of(code)
                ))),
            }
        }
    }

    /// FFmpeg 9 no longer tells.
    pub fn has_film_grain(&self) -> bool {
        #[cfg(not(ffmpeg_9_0))]
        // SAFETY: the context is open.
        return unsafe { (*self.context).properties } & sys::FF_CODEC_PROPERTY_FILM_GRAIN as u32
            != 0;
        #[cfg(ffmpeg_9_0)]
        false
    }

    fn note_decoding_error(&mut self, cause: &str) {
        if self.is_under_way {
            self.note_damage(cause);
        }
    }

    pub fn note_damage(&mut self, cause: &str) {
        self.damage
            .get_or_insert_with(|| format!("it is damaged near frame {}: {cause}", self.frames));
    }

    /// The next frame, or `None` at the end. Decoding goes on after damage as far as it can.
    pub fn decode(&mut self) -> Result<Option<OwnedFrame>> {
        let mut frame = OwnedFrame::empty()?;
        loop {
            // SAFETY: the context is open, and the frame is ours.
            match unsafe { sys::avcodec_receive_frame(self.context, frame.as_mut_ptr()) } {
                0.. => break,
                sys::AVERROR_EOF => return Ok(None),
                code if code == sys::AVERROR(sys::EAGAIN) => self.feed()?,
                code if code == sys::AVERROR(sys::ENOMEM) => return Err(Error::OutOfMemory),
                code => self.note_decoding_error(&text_of(code)),
            }
        }
        if frame.decode_error_flags != 0 {
            self.note_damage("the decoder had to hide errors");
        }
        (self.frames, self.is_under_way) = (self.frames + 1, true);
        Ok(Some(frame))
    }

    /// Passes over packets without decoding them, so that the one with this position comes next.
    pub fn jump_to(&mut self, position: usize) {
        while self.packets < position && !self.next_packet().is_null() {}
        // SAFETY: the context is open.
        unsafe { sys::avcodec_flush_buffers(self.context) };
        self.is_under_way = false;
    }

    /// Null at the end. It is valid until the next is read.
    fn next_packet(&mut self) -> *const sys::AVPacket {
        let packet = match self.container.read() {
            Ok(packet) => packet,
            Err(sys::AVERROR_EOF) => {
                if self.container.has_a_partial_frame_after(self.position) {
                    self.note_damage("it ends within a frame");
                }
                return ptr::null();
            }
            Err(code) => {
                self.note_damage(&format!(
                    "it is cut short or unreadable ({})",
                    text_of(code)
                ));
                return ptr::null();
            }
        };
        self.position = packet.pos.saturating_add(packet.size.into());
        (self.packets, self.bytes) = (
            self.packets + 1,
            self.bytes + u64::from(packet.size.unsigned_abs()),
        );
        let (is_corrupt, packet) = (
            packet.flags & sys::AV_PKT_FLAG_CORRUPT != 0,
            ptr::from_ref(packet),
        );
        if is_corrupt {
            self.note_damage("a packet is cut short or has errors");
        }
        packet
    }

    /// Gives the decoder a packet, or tells it that there are no more.
    fn feed(&mut self) -> Result<()> {
        let (packet, key) = (
            self.next_packet(),
            sys::AVPacketSideDataType::AV_PKT_DATA_ENCRYPTION_INFO,
        );
        // SAFETY: the packet is valid or null, and the context is open.
        unsafe {
            if !packet.is_null()
                && !sys::av_packet_get_side_data(packet, key, ptr::null_mut()).is_null()
            {
                return Err(unreadable("it is encrypted"));
            }
            match sys::avcodec_send_packet(self.context, packet) {
                0.. => {}
                code if code == sys::AVERROR(sys::ENOMEM) => return Err(Error::OutOfMemory),
                code => self.note_decoding_error(&text_of(code)),
            }
        }
        Ok(())
    }
}

impl Drop for Codec {
    fn drop(&mut self) {
        // SAFETY: the context is ours, or null.
        unsafe { sys::avcodec_free_context(&mut self.context) }
    }
}
