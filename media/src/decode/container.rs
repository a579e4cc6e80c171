//! Opens a file, and reads the packets of one of its video streams.

use std::ffi::{CStr, CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, ptr, slice};

use ffmpeg_sys_next as sys;
use vmaf_twin::{Chroma, Format, Layout, Orientation};

use super::Options;
use crate::description::orientation;
use crate::{Error, Result, unreadable};

/// Decoders allocate by a size that the file states, so they are given the core's limit. They count
/// their own padding too.
pub(crate) const MAX_PIXELS: i64 = (16384 + 128) * (16384 + 128);

pub(crate) fn text_of(code: c_int) -> String {
    let mut text = [0u8; 128];
    // SAFETY: it writes no more than this many bytes, and ends them with a zero.
    unsafe { sys::av_strerror(code, text.as_mut_ptr().cast(), text.len()) };
    CStr::from_bytes_until_nul(&text)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// An option's name and value.
type Entry = (&'static CStr, String);

/// Options for libav.
#[repr(transparent)]
struct Dictionary(*mut sys::AVDictionary);

impl Dictionary {
    fn of(entries: &[Entry]) -> Self {
        let mut dictionary = Self(ptr::null_mut());
        for (key, value) in entries {
            let value = CString::new(value.as_str()).unwrap_or_default();
            // SAFETY: both strings end with a zero, and are copied.
            unsafe { sys::av_dict_set(&mut dictionary.0, key.as_ptr(), value.as_ptr(), 0) };
        }
        dictionary
    }
}

impl Drop for Dictionary {
    fn drop(&mut self) {
        // SAFETY: it is ours, or null.
        unsafe { sys::av_dict_free(&mut self.0) }
    }
}

fn raw_pixel_format((format, layout): (Format, Layout)) -> String {
    let family = match format.chroma() {
        Chroma::Yuv400 => "gray",
        Chroma::Yuv422 => "yuv422p",
        Chroma::Yuv444 => "yuv444p",
        _ => "yuv420p",
    };
    match (layout, format.depth()) {
        (Layout::SemiPlanar, 8) => "nv12".to_owned(),
        (Layout::SemiPlanar, depth) => format!("p0{depth}le"),
        (_, 8) => family.to_owned(),
        (_, depth) => format!("{family}{depth}le"),
    }
}

/// What libav is to open, and its options. Only a URL may use the network: a playlist in a file can
/// name other files, and nothing else.
fn locate(path: &Path) -> Result<(Vec<u8>, Vec<Entry>)> {
    let name = path.as_os_str().as_bytes();
    let is_url = name.windows(3).any(|bytes| bytes == b"://");
    let (prefix, protocols): (&[u8], _) = match fs::metadata(path) {
        _ if name == b"-" => {
            return Ok((
                b"pipe:0".into(),
                vec![(c"protocol_whitelist", "pipe".into())],
            ));
        }
        Err(_) if is_url => return Ok((name.into(), Vec::new())),
        Err(cause) => return Err(unreadable(cause.to_string())),
        Ok(file) if file.is_dir() => return Err(unreadable("it is a folder")),
        Ok(file) if file.is_file() && file.len() == 0 => return Err(unreadable("it is empty")),
        Ok(_) => (b"file:", "file"),
    };
    // A per cent sign in a picture's name would otherwise stand for a series of files.
    Ok((
        [prefix, name].concat(),
        vec![
            (c"protocol_whitelist", protocols.into()),
            (c"pattern_type", "none".into()),
        ],
    ))
}

pub(crate) struct Container {
    context: *mut sys::AVFormatContext,
    stream: *mut sys::AVStream,
    packet: *mut sys::AVPacket,
}

// SAFETY: libav's contexts may move between threads, as long as one uses them at a time.
unsafe impl Send for Container {}

impl Container {
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        options
            .stock
            .take()
            .map_or_else(|| Self::probe(path, options), Ok)
    }

    /// Opens it anew, and lets libav decode what it needs to learn all about the streams.
    pub fn probe(path: &Path, options: &Options) -> Result<Self> {
        let mut container = Self::read_header(path, options)?;
        let mut limits = Vec::from_iter(
            container
                .streams()
                .map(|_| Dictionary::of(&[(c"max_pixels", MAX_PIXELS.to_string())])),
        );
        let limits = if limits.is_empty() {
            ptr::null_mut()
        } else {
            limits.as_mut_ptr().cast()
        };
        // SAFETY: the context is open, and there is one dictionary for each of its streams.
        // If this fails, decoding says why.
        unsafe { sys::avformat_find_stream_info(container.context, limits) };
        container.choose_stream(options.stream)?;
        Ok(container)
    }

    /// It knows only what the header states.
    pub fn peek(path: &Path, options: &Options) -> Result<Self> {
        let mut container = Self::read_header(path, options)?;
        container.choose_stream(options.stream)?;
        Ok(container)
    }

    fn read_header(path: &Path, options: &Options) -> Result<Self> {
        let (name, mut entries) = locate(path)?;
        let name = CString::new(name).map_err(|cause| unreadable(cause.to_string()))?;
        if let Some(raw @ (format, _)) = options.raw {
            entries.push((
                c"video_size",
                format!("{}x{}", format.width(), format.height()),
            ));
            entries.push((c"pixel_format", raw_pixel_format(raw)));
        }
        // SAFETY: it takes nothing, and `Drop` frees the result.
        let packet = unsafe { sys::av_packet_alloc().as_mut() }.ok_or(Error::OutOfMemory)?;
        let mut container = Self {
            context: ptr::null_mut(),
            stream: ptr::null_mut(),
            packet,
        };
        // SAFETY: the context is ours once it is open.
        unsafe {
            // What matters to the user comes back as an error, or as damage.
            sys::av_log_set_level(sys::AV_LOG_QUIET);
            let demuxer = options.raw.map_or(ptr::null(), |_| {
                sys::av_find_input_format(c"rawvideo".as_ptr())
            });
            match sys::avformat_open_input(
                &mut container.context,
                name.as_ptr(),
                demuxer,
                &mut Dictionary::of(&entries).0,
            ) {
                0.. => {}
                sys::AVERROR_INVALIDDATA | sys::AVERROR_EOF => {
                    return Err(unreadable(
                        "it is not a video or a picture of a known kind, or it is cut short or damaged",
                    ));
                }
                code => return Err(unreadable(text_of(code))),
            }
        }
        container.streams().try_for_each(check_size)?;
        Ok(container)
    }

    fn streams(&self) -> impl Iterator<Item = *mut sys::AVStream> + use<'_> {
        // SAFETY: the context is open, and has this many streams.
        (0..unsafe { (*self.context).nb_streams } as usize)
            .map(|index| unsafe { *(*self.context).streams.add(index) })
    }

    fn choose_stream(&mut self, wanted: usize) -> Result<()> {
        let is_video = |&stream: &*mut sys::AVStream| {
            // SAFETY: a stream and its parameters live as long as the context.
            let (kind, disposition) =
                unsafe { ((*(*stream).codecpar).codec_type, (*stream).disposition) };
            kind == sys::AVMediaType::AVMEDIA_TYPE_VIDEO
                && disposition & sys::AV_DISPOSITION_ATTACHED_PIC == 0
        };
        let videos = Vec::from_iter(self.streams().filter(is_video));
        self.stream = *videos.get(wanted).ok_or_else(|| match videos.len() {
            0 => unreadable("it has no video stream"),
            count => unreadable(format!(
                "it has no video stream {wanted}, only 0 to {}",
                count - 1
            )),
        })?;
        for other in self.streams().filter(|&stream| stream != self.stream) {
            // SAFETY: as above.
            unsafe { (*other).discard = sys::AVDiscard::AVDISCARD_ALL };
        }
        check_size(self.stream)
    }

    pub fn stream(&self) -> &sys::AVStream {
        // SAFETY: it lives as long as the context.
        unsafe { &*self.stream }
    }

    pub fn parameters(&self) -> &sys::AVCodecParameters {
        // SAFETY: as above.
        unsafe { &*self.stream().codecpar }
    }

    pub fn rate(&self) -> sys::AVRational {
        // SAFETY: the stream is one of the context's.
        unsafe { sys::av_guess_frame_rate(self.context, self.stream, ptr::null_mut()) }
    }

    /// The container's value wins over the codec's, as in a player.
    pub fn pixel_aspect(&self, frame: *mut sys::AVFrame) -> sys::AVRational {
        // SAFETY: the stream is one of the context's, and the frame is only read.
        unsafe { sys::av_guess_sample_aspect_ratio(self.context, self.stream, frame) }
    }

    /// How long the file says that the video is, in seconds.
    pub fn duration(&self) -> Option<f64> {
        // SAFETY: the context is open.
        let whole = unsafe { (*self.context).duration };
        (whole > 0).then(|| whole as f64 / f64::from(sys::AV_TIME_BASE))
    }

    /// The same, but only if it is stated for this very stream, as Matroska does in a tag.
    pub fn tagged_duration(&self) -> Option<f64> {
        // SAFETY: the entry and its strings live as long as the stream.
        let text = unsafe {
            CStr::from_ptr(
                sys::av_dict_get(self.stream().metadata, c"DURATION".as_ptr(), ptr::null(), 0)
                    .as_ref()?
                    .value,
            )
        };
        text.to_str()
            .ok()?
            .split(':')
            .try_fold(0.0, |seconds, part| {
                Some(60.0 * seconds + part.parse::<f64>().ok()?)
            })
    }

    #[cfg(ffmpeg_6_1)]
    pub fn orientation(&self) -> Option<Orientation> {
        let (parameters, kind) = (
            self.parameters(),
            sys::AVPacketSideDataType::AV_PKT_DATA_DISPLAYMATRIX,
        );
        // SAFETY: the list has that many entries, and an entry that many bytes.
        unsafe {
            let entry = sys::av_packet_side_data_get(
                parameters.coded_side_data,
                parameters.nb_coded_side_data,
                kind,
            )
            .as_ref()?;
            orientation(slice::from_raw_parts(entry.data, entry.size))
        }
    }

    #[cfg(not(ffmpeg_6_1))]
    pub fn orientation(&self) -> Option<Orientation> {
        let mut size = 0;
        // SAFETY: the result is null, or has that many bytes.
        unsafe {
            let matrix = sys::av_stream_get_side_data(
                self.stream,
                sys::AVPacketSideDataType::AV_PKT_DATA_DISPLAYMATRIX,
                &mut size,
            );
            (!matrix.is_null()).then(|| orientation(slice::from_raw_parts(matrix, size)))?
        }
    }

    /// The stream's next packet. The error is libav's code, also at the end.
    pub fn read(&mut self) -> std::result::Result<&sys::AVPacket, c_int> {
        loop {
            // SAFETY: the packet is ours, and the context is open.
            unsafe {
                sys::av_packet_unref(self.packet);
                match sys::av_read_frame(self.context, self.packet) {
                    code @ ..0 => return Err(code),
                    _ if (*self.packet).stream_index == self.stream().index => {
                        return Ok(&*self.packet);
                    }
                    _ => {}
                }
            }
        }
    }

    /// Whether it is Y4M with a part of a frame after this position, which libav passes over in silence.
    pub fn has_a_partial_frame_after(&self, position: i64) -> bool {
        // SAFETY: the context is open, and its demuxer's name is a static string.
        unsafe {
            CStr::from_ptr((*(*self.context).iformat).name) == c"yuv4mpegpipe"
                && sys::avio_size((*self.context).pb) > position
        }
    }

    pub fn is_a_picture(&self) -> bool {
        // SAFETY: the context is open, and its demuxer's name is a static string.
        let name = unsafe { CStr::from_ptr((*(*self.context).iformat).name) };
        name == c"image2" || name.to_bytes().ends_with(b"_pipe")
    }

    pub fn codec_name(&self) -> String {
        // SAFETY: the result is a static string.
        unsafe { CStr::from_ptr(sys::avcodec_get_name(self.parameters().codec_id)) }
            .to_string_lossy()
            .into_owned()
    }
}

/// Refuses a size that the header states and that is past the limit, before any decoder allocates.
fn check_size(stream: *mut sys::AVStream) -> Result<()> {
    // SAFETY: the callers' streams are alive, and so are their parameters.
    let parameters = unsafe { &*(*stream).codecpar };
    let [width, height] =
        [parameters.width, parameters.height].map(|side| side.max(1).unsigned_abs());
    Ok(Format::new(width, height, Chroma::Yuv400, 8).map(drop)?)
}

impl Drop for Container {
    fn drop(&mut self) {
        // SAFETY: both are ours, or null.
        unsafe {
            sys::av_packet_free(&mut self.packet);
            sys::avformat_close_input(&mut self.context);
        }
    }
}
