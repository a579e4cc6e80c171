//! Watches what a child process asks of Vulkan and CUDA, from outside our own code, and makes
//! chosen calls fail.

mod trace;
mod validation;

use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, mem};

use tempfile::TempDir;
pub use trace::{Call, CallKind, Trace};
use validation::Validation;
pub use validation::missing_validation;

const FOLDER_VARIABLE: &str = "VMAF_TEST_WATCH";
const LAYER: &str = "VK_LAYER_VMAFTWIN_spy";

/// What goes wrong. A number is that of the call which fails, counted from 1.
#[derive(Debug, Clone, Copy)]
pub enum Fault {
    /// An allocation of device or page-locked memory. Later ones work.
    Allocation(u32),
    /// A queue submission or a kernel launch. The device is lost from then on.
    Submit(u32),
    /// A wait for, or a poll of, a fence, an event or a stream. The device is lost from then on.
    Wait(u32),
    /// No work ever seems to finish.
    Hang,
    /// Every sum comes out wrong, with no error.
    Corrupt,
    /// Kernels do nothing, with no error.
    Idle,
}

/// A folder with the spies and their trace. Give [`Watch::apply`] the commands to be watched.
pub struct Watch {
    folder: PathBuf,
    validation: Option<Validation>,
    _temporary: Option<TempDir>,
}

impl Watch {
    /// Watches Vulkan, and CUDA if this machine has its driver.
    pub fn new() -> Self {
        Self::with_cuda_driver(cuda_driver().as_deref())
    }

    /// Watches Vulkan, and this CUDA driver.
    pub fn with_cuda_driver(driver: Option<&Path>) -> Self {
        let temporary = TempDir::new().expect("a temporary folder");
        let folder = temporary.path().to_owned();
        let write = |name, bytes: &[u8]| fs::write(folder.join(name), bytes).expect("a new file");
        let manifest = serde_json::json!({"file_format_version": "1.1.0", "layer": {
            "name": LAYER, "type": "GLOBAL", "library_path": "./libVkLayer_spy.so",
            "api_version": "1.4.0", "implementation_version": "1", "description": "Traces copies",
        }});
        write("trace", b"");
        write("layer.json", manifest.to_string().as_bytes());
        let layer = include_bytes!(concat!(env!("OUT_DIR"), "/libVkLayer_spy.so"));
        write("libVkLayer_spy.so", layer);
        if let Some(driver) = driver {
            let spy = include_bytes!(concat!(env!("OUT_DIR"), "/libcuda.so.1"));
            write("libcuda.so.1", spy);
            symlink("libcuda.so.1", folder.join("libcuda.so")).expect("a new link");
            symlink(driver, folder.join("libcuda-real.so")).expect("a new link");
        }
        Self {
            folder,
            validation: None,
            _temporary: Some(temporary),
        }
    }

    /// The watch that this process is under, to read its trace and set faults as it goes.
    pub fn inherited() -> Option<Self> {
        Some(Self {
            folder: env::var_os(FOLDER_VARIABLE)?.into(),
            validation: None,
            _temporary: None,
        })
    }

    /// Adds Khronos's validation layer, with its synchronisation checks.
    pub fn validated(mut self) -> Self {
        self.validation = Some(Validation::new(&self.folder));
        self
    }

    /// Puts a command under watch. Call it after setting the command's own `LD_LIBRARY_PATH`.
    ///
    /// It switches the first-use check off, whose calls would come and go with the state of the cache.
    pub fn apply<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env(FOLDER_VARIABLE, &self.folder)
            .env("VMAF_DEVICE_CHECK", "off");
        if let Some(validation) = &self.validation {
            command.env("VK_LAYER_SETTINGS_PATH", &validation.settings);
            prepend(command, "VK_INSTANCE_LAYERS", validation::LAYER);
        }
        prepend(command, "VK_INSTANCE_LAYERS", LAYER);
        prepend(command, "VK_ADD_LAYER_PATH", &self.folder);
        prepend(command, "LD_LIBRARY_PATH", &self.folder);
        command
    }

    /// Sets a fault, counting from now the calls of libraries or programs whose file name holds
    /// `library`. An empty name counts all.
    pub fn fail(&self, fault: Fault, library: &str) {
        let (kind, nth) = match fault {
            Fault::Allocation(nth) => ("allocation", nth),
            Fault::Submit(nth) => ("submit", nth),
            Fault::Wait(nth) => ("wait", nth),
            Fault::Hang => return self.set_fault("hang"),
            Fault::Corrupt => return self.set_fault("corrupt"),
            Fault::Idle => return self.set_fault("idle"),
        };
        self.set_fault(&format!("{kind} {nth} {library}"));
    }

    /// Lets every call work again.
    pub fn heal(&self) {
        self.set_fault("");
    }

    fn set_fault(&self, text: &str) {
        fs::write(self.folder.join("fault"), text).expect("the folder is writable");
    }

    /// The calls since the last time. Panics if there were none, since then the spies were not
    /// loaded and an absence of copies would prove nothing.
    pub fn take_trace(&self) -> Trace {
        let text = fs::read_to_string(self.folder.join("trace")).expect("the trace is readable");
        assert!(!text.is_empty(), "the trace saw no Vulkan or CUDA call");
        self.clear_trace();
        Trace::parse(&text)
    }

    /// Forgets the calls so far.
    pub fn clear_trace(&self) {
        fs::write(self.folder.join("trace"), "").expect("the folder is writable");
    }

    /// The validation layer's errors and warnings since the last time. Panics unless the layer
    /// has started since then, with its synchronisation checks on.
    pub fn take_findings(&self) -> Vec<String> {
        let validation = self.validation.as_ref();
        validation.expect("the watch is validated").take_findings()
    }
}

impl Default for Watch {
    fn default() -> Self {
        Self::new()
    }
}

fn prepend(command: &mut Command, name: &str, entry: impl Into<OsString>) {
    let rest = match command.get_envs().find(|(key, _)| *key == name) {
        Some((_, value)) => value.map(OsStr::to_owned),
        None => env::var_os(name),
    };
    let mut list = entry.into();
    if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
        list.extend([OsStr::new(":"), &rest]);
    }
    command.env(name, list);
}

/// Where the dynamic linker finds NVIDIA's driver.
fn cuda_driver() -> Option<PathBuf> {
    // SAFETY: loading the driver runs only its own set-up. It stays loaded, and so does its name.
    unsafe {
        let library = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY);
        let mut found: libc::Dl_info = mem::zeroed();
        if library.is_null()
            || libc::dladdr(libc::dlsym(library, c"cuInit".as_ptr()), &mut found) == 0
        {
            return None;
        }
        fs::canonicalize(OsStr::from_bytes(
            CStr::from_ptr(found.dli_fname).to_bytes(),
        ))
        .ok()
    }
}
