//! The debug category `vmaf`, which also takes the meter's log.

use std::sync::LazyLock;

use gst::DebugLevel;

pub static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    gst::DebugCategory::new(
        "vmaf",
        gst::DebugColorFlags::empty(),
        Some("VMAF pairing, scheduling and scoring"),
    )
});

struct ToCategory;

fn debug_level(level: log::Level) -> DebugLevel {
    match level {
        log::Level::Error => DebugLevel::Error,
        log::Level::Warn => DebugLevel::Warning,
        log::Level::Info => DebugLevel::Info,
        log::Level::Debug => DebugLevel::Debug,
        // GStreamer's level for what happens with each buffer.
        log::Level::Trace => DebugLevel::Log,
    }
}

impl log::Log for ToCategory {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        debug_level(metadata.level()) <= CAT.threshold()
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let file = gst::glib::GString::from(record.file().unwrap_or_default());
            let (level, line) = (debug_level(record.level()), record.line().unwrap_or(0));
            CAT.log(
                None::<&gst::Object>,
                level,
                file.as_gstr(),
                record.target(),
                line,
                *record.args(),
            );
        }
    }

    fn flush(&self) {}
}

pub fn start() {
    LazyLock::force(&CAT);
    // A Rust program that links the element may have a logger of its own, which then stays.
    if log::set_logger(&ToCategory).is_ok() {
        log::set_max_level(log::LevelFilter::Trace);
    }
}
