//! Where a report goes. A file is replaced in one step wherever that is possible.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use super::failure;
use crate::Result;

/// A file for one whole text, such as a chart, with the promises of a [`Report`](crate::Report):
/// a bad path fails at once, and an earlier file stays whole until the new one is.
pub struct OutputFile {
    path: PathBuf,
    destination: Destination,
}

impl OutputFile {
    /// Changes nothing at the path yet.
    pub fn open(path: &Path) -> Result<Self> {
        let destination = spare_videos(path)
            .and_then(|()| Destination::open(path))
            .map_err(|error| failure(path, &error))?;
        let path = path.to_owned();
        Ok(Self { path, destination })
    }

    /// Puts the contents at the path.
    pub fn write(self, contents: &[u8]) -> Result<()> {
        let written = self.destination.write(|out| out.write_all(contents));
        written.map_err(|error| failure(&self.path, &error))
    }
}

pub enum Destination {
    /// A pipe, a device, or the process's own output: written where it stands.
    Stream(File),
    /// A file that has other names, or whose folder is read-only: emptied, then written.
    Overwrite(File),
    /// Written under another name in the same folder, then renamed.
    Replace(PathBuf),
}

impl Destination {
    /// Changes nothing at the path.
    pub fn open(path: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(path) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == ErrorKind::NotFound && !names_a_folder(path) => {
                return Self::replace(path);
            }
            Err(error) => return Err(error),
        };
        if let Some(output) = own_output(&existing) {
            return Ok(Self::Stream(output));
        }
        let file = File::options().write(true).open(path)?;
        if !existing.is_file() {
            return Ok(Self::Stream(file));
        }
        match Self::replace(path) {
            Ok(replace) if existing.nlink() == 1 => Ok(replace),
            Err(error) if error.kind() == ErrorKind::StorageFull => Err(error),
            _ => Ok(Self::Overwrite(file)),
        }
    }

    fn replace(path: &Path) -> io::Result<Self> {
        // A link stays a link, even one whose target does not exist yet. `open` has ruled out loops.
        let mut path = path::absolute(path)?;
        while let Ok(target) = fs::read_link(&path) {
            path = folder(&path).join(target);
        }
        // This shows at once whether the folder can be written.
        tempfile::tempfile_in(folder(&path).canonicalize()?)?;
        Ok(Self::Replace(path))
    }

    /// Where to spool to: the report's own disk if possible, because the temporary folder may be in memory.
    pub fn spool_folder(&self) -> PathBuf {
        match self {
            Self::Replace(path) => folder(path).to_owned(),
            _ => std::env::temp_dir(),
        }
    }

    pub fn write(
        self,
        mut contents: impl FnMut(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut fill = |file: &File| {
            let mut out = BufWriter::new(file);
            contents(&mut out)?;
            out.flush()
        };
        match self {
            Self::Stream(file) => fill(&file),
            Self::Overwrite(file) => file.set_len(0).and_then(|()| fill(&file)),
            Self::Replace(path) => {
                let staged = tempfile::Builder::new()
                    .permissions(Permissions::from_mode(0o666))
                    .tempfile_in(folder(&path))?;
                if let Ok(earlier) = fs::metadata(&path) {
                    // Some file systems have no permissions to keep.
                    let _ = staged.as_file().set_permissions(earlier.permissions());
                }
                fill(staged.as_file())?;
                staged.as_file().sync_data()?;
                match staged.persist(&path).map_err(|failed| failed.error) {
                    // A file mounted into a container, or another user's in a shared folder, can
                    // be written but not replaced.
                    Err(error) if is_pinned(&error) => fill(&File::create(&path)?),
                    renamed => renamed.map(drop),
                }
            }
        }
    }
}

fn is_pinned(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::ResourceBusy | ErrorKind::PermissionDenied
    )
}

fn names_a_folder(path: &Path) -> bool {
    path.as_os_str().as_bytes().ends_with(b"/")
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Refuses a file that is not text, which is far more likely an input than an earlier report.
pub fn spare_videos(path: &Path) -> io::Result<()> {
    let mut start = Vec::new();
    if path
        .metadata()
        .is_ok_and(|file| file.is_file() && own_output(&file).is_none())
    {
        // One that cannot be read may still be written.
        let _ = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    }
    let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    match start.starts_with(b"YUV4MPEG2") || start.iter().any(is_binary) {
        true => Err(io::Error::other(
            "that file is not an earlier report, and may be a video; name another, or delete it",
        )),
        false => Ok(()),
    }
}

/// The standard output or error, if that is this file. Opening it anew would lose its position.
pub fn own_output(file: &Metadata) -> Option<File> {
    let same = |other: Metadata| (other.dev(), other.ino()) == (file.dev(), file.ino());
    [io::stdout().as_fd(), io::stderr().as_fd()]
        .into_iter()
        .filter_map(|descriptor| descriptor.try_clone_to_owned().ok().map(File::from))
        .find(|output| output.metadata().is_ok_and(same))
}
