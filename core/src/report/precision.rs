//! How scores are turned into text.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::{Error, ErrorKind, Result};

const MAX_DECIMALS: u8 = 17;

/// How many digits a score is written with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// As libvmaf: 6 decimals, or 16 if the fraction is not zero but below a millionth.
    #[default]
    Legacy,
    /// The fewest digits that read back as the same double.
    Max,
    /// This many decimals.
    Decimals(u8),
}

impl Precision {
    /// The value as text, the same in every locale. What is not finite is `inf`, `-inf` or `nan`.
    pub fn display(self, value: f64) -> impl Display {
        Number(self, value)
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text, text.parse()) {
            ("legacy", _) => Ok(Self::Legacy),
            ("max", _) => Ok(Self::Max),
            (_, Ok(decimals @ ..=MAX_DECIMALS)) => Ok(Self::Decimals(decimals)),
            _ => Err(Error::new(
                ErrorKind::Request,
                format!("precision '{text}' is not legacy, max or 0 to {MAX_DECIMALS} decimals"),
            )),
        }
    }
}

struct Number(Precision, f64);

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self(precision, value) = *self;
        match precision {
            _ if value.is_nan() => f.write_str("nan"),
            Precision::Legacy if has_tiny_fraction(value) => write!(f, "{value:.16}"),
            Precision::Legacy => write!(f, "{value:.6}"),
            Precision::Max => write!(f, "{value:?}"),
            Precision::Decimals(decimals) => write!(f, "{value:.*}", decimals.into()),
        }
    }
}

/// Scales by ten at a time, so that values next to a millionth round as they do in libvmaf.
fn has_tiny_fraction(value: f64) -> bool {
    let millionths = (0..6).fold(value.fract().abs(), |scaled, _| scaled * 10.0);
    millionths > 0.0 && millionths < 1.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn legacy_widens_only_fractions_below_a_millionth() {
        for (value, text) in [
            (0.0, "0.000000"),
            (76.2644314, "76.264431"),
            (0.000002, "0.000002"),
            (0.0000005, "0.0000005000000000"),
            (-1.0 - 2f64.powi(-23), "-1.0000001192092896"),
            (0.9999999, "1.000000"),
            (f64::NEG_INFINITY, "-inf"),
            (f64::NAN, "nan"),
        ] {
            assert_eq!(Precision::Legacy.display(value).to_string(), text);
        }
    }

    #[test]
    fn max_reads_back_exactly() {
        for value in [0.1 + 0.2, 100.0, 1e-300, f64::MAX] {
            assert_eq!(Precision::Max.display(value).to_string().parse(), Ok(value));
        }
    }
}
