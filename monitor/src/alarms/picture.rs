//! A small picture in sRGB, whatever the format of its frame is.

/// The pixels, row after row.
pub struct Picture {
    pub width: usize,
    pub colors: Vec<[u8; 3]>,
    /// From 0 for black to 255 for white, which is the scale of all the levels in the alarms.
    pub luma: Vec<f32>,
}

impl Picture {
    pub fn new(width: usize, srgb: &[u8]) -> Self {
        let colors = srgb.as_chunks().0.to_vec();
        let luma = colors.iter().map(|color: &[u8; 3]| {
            let [r, g, b] = color.map(f32::from);
            0.2126 * r + 0.7152 * g + 0.0722 * b
        });
        Self {
            width,
            luma: luma.collect(),
            colors,
        }
    }
}
