//! A worst moment on the page, with its pictures in as many bytes as the page can spare.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::{RgbImage, imageops};
use maud::{Markup, html};

use crate::measured::Measured;
use crate::series::Moment;
use crate::still::{self, Still};
use crate::words;

/// The most bytes of a page, apart from its text, and the most of those for pictures, so that it can be mailed.
const PAGE_BYTES: usize = 14_000_000;
const PICTURE_BYTES: usize = 9_000_000;
/// Each quality of JPEG that is tried at a size, before a smaller size is.
const QUALITIES: [u8; 3] = [95, 90, 85];

pub struct Exhibit {
    pub encode: usize,
    moment: Moment,
    bytes: usize,
    pictures: Option<Pictures>,
}

/// As `data:` URIs.
struct Pictures {
    reference: Option<String>,
    distorted: String,
    damage: Option<String>,
    size: (u32, u32),
    worst_spot: [f32; 2],
    /// What was done to make them fit.
    loss: Option<String>,
}

/// For each encode.
pub fn moments_shown(all: &[Measured]) -> usize {
    (18 / all.len()).clamp(1, 5)
}

impl Exhibit {
    /// Those of every encode, which share the room that the charts' data leave.
    pub fn plan(all: &[Measured], data: &str) -> Vec<Self> {
        let each = all.iter().enumerate();
        let moments = Vec::from_iter(each.flat_map(|(encode, one)| {
            one.moments(moments_shown(all))
                .into_iter()
                .map(move |moment| (encode, moment))
        }));
        let bytes = PAGE_BYTES.saturating_sub(data.len()).min(PICTURE_BYTES) / moments.len().max(1);
        moments
            .into_iter()
            .map(|(encode, moment)| Self {
                encode,
                moment,
                bytes,
                pictures: None,
            })
            .collect()
    }

    pub fn illustrate(&mut self, still: &Still, damage: Option<&RgbImage>) {
        let damage = damage.map(|map| fitted(&[map], self.bytes / 6, false).0.remove(0));
        let pair = Vec::from_iter(still.reference.iter().chain([&still.distorted]));
        let (mut uris, loss) = fitted(
            &pair,
            self.bytes - damage.as_ref().map_or(0, String::len).min(self.bytes),
            true,
        );
        self.pictures = uris.pop().map(|distorted| Pictures {
            reference: uris.pop(),
            distorted,
            damage,
            size: still.distorted.dimensions(),
            worst_spot: still.worst_spot(),
            loss,
        });
    }

    pub fn has_map(&self) -> bool {
        self.pictures
            .as_ref()
            .is_some_and(|pictures| pictures.damage.is_some())
    }

    pub fn html(&self, key: &str) -> Markup {
        let Moment { place, value } = self.moment;
        html! {
            figure.moment {
                figcaption {
                    strong { (words::when(place)) }
                    @if place.time.is_some() { span.quiet { "frame " (place.frame()) } }
                    span { (key) " " strong { (words::short(value)) } }
                    @if let Some(pictures) = &self.pictures {
                        span.quiet.loss { (pictures.loss.as_deref().unwrap_or_default()) }
                        button.magnify type="button" aria-pressed="false" { "Magnify" }
                    }
                }
                @if let Some(pictures) = &self.pictures { (pictures.html()) }
            }
        }
    }
}

impl Pictures {
    fn html(&self) -> Markup {
        let ((width, height), [x, y]) = (
            self.size,
            self.worst_spot.map(|share| (100.0 * share).round()),
        );
        let picture = |uri: &str, text: &str| html! { img src=(uri) alt=(text) width=(width) height=(height) decoding="async"; };
        html! {
            .pictures style={ "--spot:" (x) "% " (y) "%;--shape:" (f64::from(width) / f64::from(height)) } {
                .compare {
                    (picture(&self.distorted, "The encoded frame"))
                    @if let Some(reference) = &self.reference {
                        .reference { (picture(reference, "The reference frame")) }
                        span.tag.left { "Reference" }
                        span.tag.right { "Encode" }
                        input type="range" min="0" max="100" step="0.5" value="50" aria-label="The border between the reference and the encode";
                        span.border {}
                    }
                }
                @if let Some(damage) = &self.damage {
                    .damage { (picture(damage, "A map that is brighter where the damage is worse")) span.tag.left { "Damage" } }
                }
            }
        }
    }
}

/// The pictures in one form, the best that fits, and what that has lost.
fn fitted(pictures: &[&RgbImage], bytes: usize, tries_png: bool) -> (Vec<String>, Option<String>) {
    let uri = |kind: &str, file: &[u8]| {
        format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(file))
    };
    let fit = |uris: &[String]| uris.iter().map(String::len).sum::<usize>() <= bytes;
    let (mut width, mut height) = pictures[0].dimensions();
    let exact = tries_png.then(|| {
        Vec::from_iter(
            pictures
                .iter()
                .map(|picture| uri("png", &still::png(picture))),
        )
    });
    if let Some(uris) = exact.filter(|uris| fit(uris)) {
        return (uris, None);
    }
    loop {
        let resized = Vec::from_iter(
            pictures
                .iter()
                .map(|&picture| imageops::resize(picture, width, height, imageops::CatmullRom)),
        );
        for quality in QUALITIES {
            let jpeg = |picture| {
                let mut file = Vec::new();
                JpegEncoder::new_with_quality(&mut file, quality)
                    .encode_image(picture)
                    .expect("no picture is too large for JPEG");
                uri("jpeg", &file)
            };
            let uris = Vec::from_iter(resized.iter().map(jpeg));
            if fit(&uris) || width.max(height) < 64 {
                let size = if width < pictures[0].width() {
                    format!(" of {width}x{height}")
                } else {
                    String::new()
                };
                return (uris, Some(format!("shown as JPEG{size}")));
            }
        }
        (width, height) = ((2 * width).div_ceil(3), (2 * height).div_ceil(3));
    }
}
