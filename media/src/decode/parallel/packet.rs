//! A packet that can be passed to another thread.

use std::ffi::c_int;
use std::ops::Deref;
use std::ptr::NonNull;

use ffmpeg_sys_next as sys;

pub(super) struct Packet(NonNull<sys::AVPacket>);

// SAFETY: a packet's buffer is counted atomically, and is only read.
unsafe impl Send for Packet {}

impl Packet {
    pub fn share(packet: &sys::AVPacket) -> Option<Self> {
        // SAFETY: the packet is valid, and its clone is ours.
        NonNull::new(unsafe { sys::av_packet_clone(packet) }).map(Self)
    }

    pub fn of(bytes: &[u8]) -> Option<Self> {
        // SAFETY: the new packet is ours, and has room for the bytes.
        unsafe {
            let packet = Self(NonNull::new(sys::av_packet_alloc())?);
            (sys::av_new_packet(packet.0.as_ptr(), bytes.len() as c_int) >= 0).then_some(())?;
            packet
                .data
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Some(packet)
        }
    }
}

impl Deref for Packet {
    type Target = sys::AVPacket;

    fn deref(&self) -> &sys::AVPacket {
        // SAFETY: it is valid until we drop it.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Packet {
    fn drop(&mut self) {
        // SAFETY: it is ours, and is not used again.
        unsafe { sys::av_packet_free(&mut self.0.as_ptr()) }
    }
}
