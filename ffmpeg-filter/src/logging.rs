//! Sends the meter's log to FFmpeg's.

use ffmpeg_sys_next as sys;
use log::{Level, LevelFilter};

use crate::av::Log;

struct ToFfmpeg;

fn ffmpeg_level(level: Level) -> i32 {
    match level {
        Level::Error => sys::AV_LOG_ERROR,
        Level::Warn => sys::AV_LOG_WARNING,
        Level::Info => sys::AV_LOG_VERBOSE,
        Level::Debug => sys::AV_LOG_DEBUG,
        Level::Trace => sys::AV_LOG_TRACE,
    }
}

impl log::Log for ToFfmpeg {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        // SAFETY: it only reads a number.
        ffmpeg_level(metadata.level()) <= unsafe { sys::av_log_get_level() }
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            Log::GLOBAL.write(
                ffmpeg_level(record.level()),
                &format!("vmaf: {}", record.args()),
            );
        }
    }

    fn flush(&self) {}
}

/// Later calls do nothing.
pub fn start() {
    if log::set_logger(&ToFfmpeg).is_ok() {
        log::set_max_level(LevelFilter::Trace);
    }
}
