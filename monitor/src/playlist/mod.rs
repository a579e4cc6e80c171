//! HLS and DASH playlists that list several renditions. GStreamer would switch between those by itself.

mod dash;
mod download;
mod hls;
mod timeline;

use std::cmp::Reverse;

use anyhow::{Result, ensure};
pub use dash::Excerpt;
use oxiri::{Iri, IriRef};

use crate::source::Source;

/// More would be a mistake, and each costs a decoder.
const MOST_VARIANTS: usize = 64;

pub struct Variant {
    pub name: String,
    pub source: Source,
    height: Option<u64>,
    bits_a_second: u64,
}

enum Kind {
    Hls,
    Dash,
}

fn kind(source: &Source) -> Option<Kind> {
    match source.name.rsplit('.').next()?.to_lowercase().as_str() {
        "m3u8" | "m3u" => Some(Kind::Hls),
        "mpd" => Some(Kind::Dash),
        _ => None,
    }
}

/// What one rendition's playlist lists now, and so what a new connection would play. `None` for other feeds,
/// and for a manifest that is played by the clock. An excerpt is brought up to date.
pub fn listing(source: &Source, must_stop: &dyn Fn() -> bool) -> Result<Option<Vec<u8>>> {
    match (kind(source), &source.excerpt) {
        (_, Some(excerpt)) => excerpt.write(&download::of(source, must_stop)?),
        (Some(Kind::Hls), _) => Ok(Some(download::of(source, must_stop)?.text.into())),
        _ => Ok(None),
    }
}

/// The renditions that a playlist lists, the best first. There are none if the source is any other feed.
pub fn variants(source: &Source, must_stop: &dyn Fn() -> bool) -> Result<Vec<Variant>> {
    let list = match kind(source).filter(|_| source.excerpt.is_none()) {
        Some(Kind::Hls) => hls::variants,
        Some(Kind::Dash) => dash::variants,
        None => return Ok(Vec::new()),
    };
    let mut variants = list(source, &download::of(source, must_stop)?)?;
    ensure!(
        variants.len() <= MOST_VARIANTS,
        "it lists more than {MOST_VARIANTS} renditions"
    );
    variants.sort_by_key(|variant| Reverse((variant.height, variant.bits_a_second)));
    let heights = Vec::from_iter(variants.iter().map(|variant| variant.height));
    for variant in &mut variants {
        let rate = format!("{}k", variant.bits_a_second / 1000);
        variant.name = match variant.height {
            Some(height)
                if heights
                    .iter()
                    .filter(|&&other| other == Some(height))
                    .count()
                    > 1 =>
            {
                format!("{height}p-{rate}")
            }
            Some(height) => format!("{height}p"),
            None => rate,
        };
    }
    Ok(variants)
}

fn resolve(base: &str, reference: &str) -> String {
    Iri::parse_unchecked(base)
        .resolve_unchecked(&IriRef::parse_unchecked(reference.trim()))
        .into_inner()
}
