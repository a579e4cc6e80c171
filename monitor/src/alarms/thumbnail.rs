//! A frame at one small size and in sRGB, whatever its own size and format are.

pub const WIDTH: usize = 256;
pub const HEIGHT: usize = 144;

/// The pixels, row after row.
pub struct Thumbnail {
    pub colors: Vec<[u8; 3]>,
    /// From 0 for black to 255 for white, which is the scale of all the levels in this module.
    pub luma: Vec<f32>,
}

impl Thumbnail {
    pub fn new(srgb: &[u8]) -> Self {
        let colors = srgb.as_chunks().0.to_vec();
        let luma = colors.iter().map(|color: &[u8; 3]| {
            let [r, g, b] = color.map(f32::from);
            0.2126 * r + 0.7152 * g + 0.0722 * b
        });
        Self {
            luma: luma.collect(),
            colors,
        }
    }
}
