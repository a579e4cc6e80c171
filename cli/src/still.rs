//! One moment as pictures: the reference, the distorted frame, and where the damage is.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{GrayImage, Pixel, Rgb, RgbImage, imageops};
use vmaf_twin::DamageMap;

pub struct Still {
    pub reference: Option<RgbImage>,
    pub distorted: RgbImage,
    pub map: Option<DamageMap>,
}

impl Still {
    /// The map in colours that brighten with the damage, over the dimmed picture. `full_scale` is the value
    /// of the brightest. The first map that shows damage sets it.
    pub fn damage(&self, full_scale: &mut Option<f32>) -> Option<RgbImage> {
        let map = self.map.as_ref()?;
        if full_scale.is_none() {
            // A few cells at the top would leave all others dark.
            let mut damaged =
                Vec::from_iter(map.values.iter().copied().filter(|&value| value > 0.0));
            damaged.sort_by(f32::total_cmp);
            *full_scale = damaged.get(damaged.len() * 99 / 100).copied();
        }
        let levels = map
            .values
            .iter()
            .map(|value| (255.0 * value / full_scale.unwrap_or(1.0)) as u8);
        let cells = GrayImage::from_vec(
            map.columns,
            map.values.len() as u32 / map.columns,
            levels.collect(),
        )?;
        let levels = imageops::resize(
            &cells,
            cells.width() * map.cell_size,
            cells.height() * map.cell_size,
            imageops::Triangle,
        );
        let backdrop = self.reference.as_ref().unwrap_or(&self.distorted);
        let colours = Vec::from_iter(
            (0..256).map(|level| colorous::INFERNO.eval_rational(level, 256).into_array()),
        );
        Some(RgbImage::from_fn(
            backdrop.width(),
            backdrop.height(),
            |x, y| {
                let (level, grey) = (levels[(x, y)][0], f32::from(backdrop[(x, y)].to_luma()[0]));
                let cover = 0.72 + 0.22 * f32::from(level) / 255.0;
                Rgb(colours[usize::from(level)]
                    .map(|heat| (cover * f32::from(heat) + (1.0 - cover) * grey) as u8))
            },
        ))
    }

    /// The middle of the worst region, as shares of the width and the height.
    pub fn worst_spot(&self) -> [f32; 2] {
        const REGIONS: usize = 12;
        let Some(map) = &self.map else {
            return [0.5; 2];
        };
        let (columns, mut sums) = (map.columns as usize, [0.0; REGIONS * REGIONS]);
        for (cell, value) in map.values.iter().enumerate() {
            sums[cell / columns * REGIONS / (map.values.len() / columns) * REGIONS
                + cell % columns * REGIONS / columns] += value;
        }
        let worst = (0..sums.len())
            .max_by(|&a, &b| sums[a].total_cmp(&sums[b]))
            .unwrap_or(0);
        [worst % REGIONS, worst / REGIONS].map(|region| (region as f32 + 0.5) / REGIONS as f32)
    }
}

pub fn png(picture: &RgbImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder =
        PngEncoder::new_with_quality(&mut bytes, CompressionType::Level(3), FilterType::Adaptive);
    picture
        .write_with_encoder(encoder)
        .expect("any picture fits a PNG in memory");
    bytes
}
