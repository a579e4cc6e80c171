//! The variants of an HLS master playlist, each of which has a playlist of its own.

use anyhow::{Result, anyhow, ensure};
use m3u8_rs::VariantStream;

use super::{Variant, download::Document, resolve};
use crate::source::Source;

const SOUND_CODECS: [&str; 6] = ["mp4a", "ac-3", "ec-3", "ac-4", "opus", "flac"];

pub fn variants(source: &Source, document: &Document) -> Result<Vec<Variant>> {
    if !m3u8_rs::is_master_playlist(document.text.as_bytes()) {
        return Ok(Vec::new());
    }
    let master = m3u8_rs::parse_master_playlist_res(document.text.as_bytes())
        .map_err(|_| anyhow!("it is no valid HLS playlist"))?;
    let mut variants = Vec::<Variant>::new();
    for stream in master.variants.iter().filter(|stream| has_video(stream)) {
        let uri = resolve(&document.uri, &stream.uri);
        ensure!(
            source.is_file() || uri.starts_with("http://") || uri.starts_with("https://"),
            "it lists a rendition that is not served by HTTP"
        );
        // One video is often listed once for each kind of sound.
        if variants.iter().all(|other| other.source.given_uri != uri) {
            variants.push(Variant {
                name: String::new(),
                source: Source::new(&uri)?,
                height: stream.resolution.map(|size| size.height),
                bits_a_second: stream.bandwidth,
            });
        }
    }
    ensure!(!variants.is_empty(), "it lists no video");
    Ok(variants)
}

fn has_video(stream: &VariantStream) -> bool {
    let is_sound = |codec: &str| {
        SOUND_CODECS
            .iter()
            .any(|name| codec.trim().to_lowercase().starts_with(name))
    };
    !stream.is_i_frame
        && !stream
            .codecs
            .as_ref()
            .is_some_and(|codecs| codecs.split(',').all(is_sound))
}
