//! Scores that exist only for a whole stream. They are kept as sums, so that ranges merge exactly.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Aggregate {
    /// The PSNR of all the frames' samples together.
    Psnr {
        peak_squared: f64,
        samples_in_a_frame: f64,
        frames: u64,
        /// As text, since it can exceed what readers of JSON hold in a number.
        #[serde(with = "as_text")]
        squared_error: u128,
    },
}

impl Aggregate {
    pub fn value(self) -> f64 {
        let Self::Psnr {
            peak_squared,
            samples_in_a_frame,
            frames,
            squared_error,
        } = self;
        let samples = samples_in_a_frame * frames as f64;
        let value =
            10.0 * (peak_squared.log10() + samples.log10() - (squared_error as f64).log10());
        value.min((10.0 * (peak_squared * samples * 2.0).log10()).ceil())
    }

    /// Adds the frames of another range of the same stream.
    pub fn add(&mut self, other: Self) {
        let Self::Psnr {
            frames,
            squared_error,
            ..
        } = self;
        let Self::Psnr {
            frames: more_frames,
            squared_error: more_error,
            ..
        } = other;
        *frames = frames.saturating_add(more_frames);
        *squared_error = squared_error.saturating_add(more_error);
    }
}

mod as_text {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(sum: &u128, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(sum)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<u128, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}
