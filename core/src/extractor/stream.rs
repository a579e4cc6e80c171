//! What extractors know of the stream, beyond its format.

use crate::{Color, Description, Ratio};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Stream {
    /// The tags of the first reference, and of the first distorted picture.
    pub colors: [Color; 2],
    /// Frames a second.
    pub rate: Option<Ratio>,
    /// Whether maps of the damage are asked for.
    pub wants_map: bool,
    /// Whether one of libvmaf's extractors may take an option from the tags, and so depart from libvmaf.
    pub adapts: bool,
}

impl Stream {
    /// No extractor that remembers a length of time takes more frames a second.
    pub const MAX_RATE: u32 = 1000;

    /// Pairs come at the lower of the two rates.
    pub fn described(self, descriptions: [Description; 2]) -> Self {
        let rates = descriptions
            .iter()
            .filter_map(|description| description.rate);
        Self {
            colors: descriptions.map(|description| description.color),
            rate: rates.min_by(|a, b| a.value().total_cmp(&b.value())),
            ..self
        }
    }
}
