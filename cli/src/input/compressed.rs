//! Any bytes would pass for raw video, so compressed files are recognised by their first bytes.

const PACKETS: usize = 5;
/// Enough of a file's start to tell its kind.
pub const START_SIZE: usize = PACKETS * 192;

/// `could_be_raw` is false if the length or the flags rule that out. Weak signs count only then.
pub fn refuse(start: &[u8], could_be_raw: bool) -> Result<(), String> {
    if let Some(tool) = compressor(start) {
        return Err(format!(
            "it looks like a file of {tool}; pipe it through {tool} -dc"
        ));
    }
    kind(start, could_be_raw).map_or(Ok(()), |kind| {
        Err(format!("it looks like {kind}, not Y4M or raw video; to have a pipe decoded, leave out -r and -d: vmaf REFERENCE DISTORTED"))
    })
}

/// The kind of video file that starts so, if it needs a decoder.
pub fn kind(start: &[u8], could_be_raw: bool) -> Option<&'static str> {
    container(start).or_else(|| stream(start, could_be_raw))
}

fn compressor(start: &[u8]) -> Option<&'static str> {
    match start {
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some("xz"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Some("zstd"),
        [0x1f, 0x8b, 8, 0 | 8, ..] => Some("gzip"),
        _ => None,
    }
}

fn container(start: &[u8]) -> Option<&'static str> {
    const MP4: &str = "MP4 or QuickTime";
    let signs: [(usize, &[u8], _); _] = [
        (4, b"ftyp", MP4),
        (4, b"styp", MP4),
        (4, b"moov", MP4),
        (4, b"moof", MP4),
        (3, b"\x08wide", MP4),
        (0, b"\x1a\x45\xdf\xa3", "Matroska or WebM"),
        (8, b"AVI LIST", "AVI"),
        (0, b"DKIF\0\0", "IVF"),
        (0, b"FLV\x01", "FLV"),
        (0, b"OggS\0", "Ogg"),
        (0, b"\x06\x0e\x2b\x34\x02\x05", "MXF"),
        (0, b"\x30\x26\xb2\x75\x8e\x66", "ASF or WMV"),
        (0, b"nut/multimedia", "NUT"),
        (0, b"\x89PNG\r\n", "PNG"),
        (6, b"JFIF\0", "JPEG"),
        (0, b"GIF89a", "GIF"),
        (0, b"#EXTM3U", "an HLS playlist"),
    ];
    let has = |at: usize, sign| start.get(at..).is_some_and(|rest| rest.starts_with(sign));
    (signs.into_iter()).find_map(|(at, sign, kind)| has(at, sign).then_some(kind))
}

fn stream(start: &[u8], could_be_raw: bool) -> Option<&'static str> {
    const ELEMENTARY: &str = "an MPEG, H.264 or HEVC stream";
    // Blu-ray puts four bytes before each packet, and a capture may start within one.
    let has_packets_of = |size: usize| {
        (0..size.min(start.len())).any(|at| has_packets(&start[at..], size, could_be_raw))
    };
    if has_packets_of(188) || has_packets_of(192) {
        return Some("an MPEG transport stream");
    }
    match start {
        // H.264's sequence header and its delimiter, those of HEVC, and MPEG's pack and sequence.
        [
            0,
            0,
            0,
            1,
            0x27 | 0x67,
            66 | 77 | 88 | 100 | 110 | 122 | 244,
            ..,
        ]
        | [0, 0, 0, 1, 9, 0x10 | 0xf0, 0, 0, ..]
        | [0, 0, 0, 1, 0x40 | 0x46, 1, 0x0c | 0x10 | 0x50, ..]
        | [0, 0, 1, 0xba, 0x21 | 0x44, 0, ..] => Some(ELEMENTARY),
        // Real pictures can start as the rest do.
        _ if could_be_raw => None,
        [0, 0, 1, 6..=255, ..] | [0, 0, 0, 1, 6..=255, ..] => Some(ELEMENTARY),
        [0x12, 0, 0x0a, ..] => Some("an AV1 stream"),
        _ => None,
    }
}

fn has_packets(start: &[u8], size: usize, could_be_raw: bool) -> bool {
    const SYNC: u8 = 0x47;
    let headers = Vec::from_iter(start.chunks(size).filter_map(|packet| packet.get(..4)));
    // A table's packet, as streams start with; a picture with this grey has no such jumps.
    let is_table = |header: &&[u8]| matches!(header, [_, 0x40, ..0x20, 0x10..0x20 | 0x30..0x40]);
    let is_varied = start
        .iter()
        .filter(|&&byte| byte.abs_diff(SYNC) < 16)
        .count()
        < start.len() / 4;
    // Packets of one stream, counted one by one.
    let follows =
        |pair: &[&[u8]]| pair[0][2] == pair[1][2] && (pair[0][3] % 16 + 1) % 16 == pair[1][3] % 16;
    let is_counted = headers.windows(2).filter(|pair| follows(pair)).count() >= 3;
    headers.len() >= 2
        && headers.iter().all(|header| header[0] == SYNC)
        && (headers.iter().any(is_table) || (is_varied && (is_counted || !could_be_raw)))
}
