//! Scores that exist only for a whole stream. They are kept as sums, so that ranges merge exactly.
//!
//! One that has the key of a frame's value is that metric's own pooling, and takes the place of its mean.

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
    /// The PSNR of the frames' mean root of the squared error.
    SquareMeanRoot {
        /// The squared error of a frame at 0 dB.
        peak_error: f64,
        roots: Mean,
    },
    /// A mean that leaves some frames out.
    Mean(Mean),
    /// ColorVideoVDP's score for the root of the frames' mean squared distortion.
    Jod {
        /// The factor and the exponent that take a distortion to JOD.
        curve: [f64; 2],
        squares: Mean,
    },
}

impl Aggregate {
    pub fn value(self) -> f64 {
        match self {
            Self::Psnr {
                peak_squared,
                samples_in_a_frame,
                frames,
                squared_error,
            } => {
                let samples = samples_in_a_frame * frames as f64;
                let value = 10.0
                    * (peak_squared.log10() + samples.log10() - (squared_error as f64).log10());
                value.min((10.0 * (peak_squared * samples * 2.0).log10()).ceil())
            }
            Self::SquareMeanRoot { peak_error, roots } => match roots.value() {
                // As in FFmpeg, a mean error of less than one step in a whole frame counts as none.
                ..1.0 => f64::INFINITY,
                root => 10.0 * (peak_error / (root * root)).log10(),
            },
            Self::Mean(mean) => mean.value(),
            Self::Jod { curve, squares } => {
                super::cvvdp::jod_of_mean_square(curve, squares.value())
            }
        }
    }

    /// Adds the frames of another range of the same stream.
    pub fn add(&mut self, other: Self) {
        match (self, other) {
            (
                Self::Psnr {
                    frames,
                    squared_error,
                    ..
                },
                Self::Psnr {
                    frames: more_frames,
                    squared_error: more_error,
                    ..
                },
            ) => {
                *frames = frames.saturating_add(more_frames);
                *squared_error = squared_error.saturating_add(more_error);
            }
            (Self::SquareMeanRoot { roots, .. }, Self::SquareMeanRoot { roots: more, .. }) => {
                roots.merge(more);
            }
            (Self::Mean(mean), Self::Mean(more)) => mean.merge(more),
            (Self::Jod { squares, .. }, Self::Jod { squares: more, .. }) => squares.merge(more),
            // A key has one kind of sums, unless a report was edited.
            _ => {}
        }
    }
}

/// The mean of values that are not negative. Its sum is in fixed point, so their order does not matter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mean {
    pub frames: u64,
    #[serde(with = "as_text")]
    sum: u128,
}

impl Mean {
    const UNIT: f64 = (1_u64 << 52) as f64;

    pub fn add(&mut self, value: f64) {
        let sum = (value * Self::UNIT).round() as u128;
        self.merge(Self { frames: 1, sum });
    }

    fn merge(&mut self, other: Self) {
        self.frames = self.frames.saturating_add(other.frames);
        self.sum = self.sum.saturating_add(other.sum);
    }

    /// Zero with no frame.
    fn value(self) -> f64 {
        self.sum as f64 / Self::UNIT / self.frames.max(1) as f64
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
