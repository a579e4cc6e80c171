//! Khronos's validation layer, and its findings.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(super) const LAYER: &str = "VK_LAYER_KHRONOS_validation";
const SYNCHRONISATION: &str = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION";

/// Why the validation layer cannot run on this machine, if it cannot.
pub fn missing_validation() -> Option<String> {
    let manifest = "/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json";
    (!Path::new(manifest).exists()).then(|| format!("{LAYER} is not installed"))
}

pub(super) struct Validation {
    pub settings: PathBuf,
    /// A pipe, because each new instance would empty a file.
    log: File,
}

impl Validation {
    pub fn new(folder: &Path) -> Self {
        let (settings, pipe) = (
            folder.join("vk_layer_settings.txt"),
            folder.join("findings"),
        );
        let lines = [
            "debug_action = VK_DBG_LAYER_ACTION_LOG_MSG",
            "report_flags = error,warn,info",
            "duplicate_message_limit = 3",
            &format!("log_filename = {}", pipe.display()),
            &format!("enables = {SYNCHRONISATION}_EXT"),
        ];
        let text = lines.map(|line| format!("khronos_validation.{line}\n"));
        fs::write(&settings, text.concat()).expect("a new file");
        let made = Command::new("mkfifo").arg(&pipe).status();
        assert!(made.expect("mkfifo starts").success());
        let log = (File::options().read(true).write(true))
            .custom_flags(libc::O_NONBLOCK)
            .open(pipe)
            .expect("the pipe opens");
        // SAFETY: the file is open. The pipe must hold all that a child writes before it ends.
        unsafe { libc::fcntl(log.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
        Self { settings, log }
    }

    pub fn take_findings(&self) -> Vec<String> {
        let mut bytes = Vec::new();
        // It ends with an error once the pipe is empty.
        let _ = (&self.log).read_to_end(&mut bytes);
        let text = String::from_utf8_lossy(&bytes);
        assert!(
            text.contains(SYNCHRONISATION),
            "the validation layer did not start with its synchronisation checks: {text}"
        );
        let mut starts: Vec<_> = ["Error", "Warning", "Information"]
            .iter()
            .flat_map(|level| {
                let heading = format!("Validation {level}: [");
                text.match_indices(&heading)
                    .map(|(at, _)| at)
                    .collect::<Vec<_>>()
            })
            .chain([text.len()])
            .collect();
        starts.sort_unstable();
        (starts.windows(2).map(|ends| &text[ends[0]..ends[1]]))
            .filter(|message| !message.starts_with("Validation Information"))
            .map(|message| message.trim().to_owned())
            .collect()
    }
}
