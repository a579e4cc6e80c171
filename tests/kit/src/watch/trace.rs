//! The calls that the spies saw.

/// What a call did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    /// A copy from system memory, or from a Vulkan buffer to an image.
    Upload,
    /// A copy to system memory, or from a Vulkan image to a buffer.
    Download,
    /// Any other copy or blit.
    Copy,
    Allocation,
    Free,
    /// A queue submission or a kernel launch.
    Submit,
    /// A call that the test made fail.
    Fault,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub kind: CallKind,
    pub function: String,
    /// Bytes or, where a Vulkan image is copied, texels.
    pub size: u64,
    /// The file name of the library or program that made the call.
    pub library: String,
}

#[derive(Debug, Clone)]
pub struct Trace {
    pub calls: Vec<Call>,
}

impl Trace {
    pub(super) fn parse(text: &str) -> Self {
        let call = |line: &str| {
            let fields: Vec<_> = line.splitn(4, ' ').collect();
            Call {
                kind: match fields[0] {
                    "upload" => CallKind::Upload,
                    "download" => CallKind::Download,
                    "copy" => CallKind::Copy,
                    "allocation" => CallKind::Allocation,
                    "free" => CallKind::Free,
                    "submit" => CallKind::Submit,
                    "fault" => CallKind::Fault,
                    _ => panic!("no spy writes '{line}'"),
                },
                function: fields[1].into(),
                size: fields[2].parse().expect("a size"),
                library: fields[3].into(),
            }
        };
        Self {
            calls: text.lines().map(call).collect(),
        }
    }

    /// The uploads, downloads and other copies of at least this size.
    pub fn copies(&self, least_size: u64) -> Vec<&Call> {
        use CallKind::{Copy, Download, Upload};
        let is_wanted =
            |call: &&Call| matches!(call.kind, Upload | Download | Copy) && call.size >= least_size;
        self.calls.iter().filter(is_wanted).collect()
    }

    pub fn count(&self, kind: CallKind) -> usize {
        self.calls.iter().filter(|call| call.kind == kind).count()
    }

    /// Allocations less frees.
    pub fn live_allocations(&self) -> isize {
        self.count(CallKind::Allocation) as isize - self.count(CallKind::Free) as isize
    }
}
