//! How samples stand for colours. Numbers are those of ITU-T H.273, and names are FFmpeg's.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Declares an enum of tags, with each one's number and name.
macro_rules! tags {
    ($(#[$doc:meta])* $type:ident { $($variant:ident = $code:literal, $name:literal;)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`, number ", $code, ".")] #[serde(rename = $name)] $variant,)*
        }

        impl $type {
            /// The tag of this number in ITU-T H.273. `None` for one that is unspecified or reserved.
            pub fn from_h273(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $name,)*
                })
            }
        }
    };
}

tags! {
    /// Whether black and white are 16 and 235 (at 8 bits), or the lowest and the highest sample.
    ColorRange {
        Limited = 0, "limited";
        Full = 1, "full";
    }
}

tags! {
    /// The matrix that turned R, G and B into Y, U and V.
    Matrix {
        Rgb = 0, "gbr";
        Bt709 = 1, "bt709";
        Fcc = 4, "fcc";
        Bt470bg = 5, "bt470bg";
        Smpte170m = 6, "smpte170m";
        Smpte240m = 7, "smpte240m";
        YCgCo = 8, "ycgco";
        Bt2020 = 9, "bt2020nc";
        Bt2020ConstantLuminance = 10, "bt2020c";
        Smpte2085 = 11, "smpte2085";
        ChromaDerived = 12, "chroma-derived-nc";
        ChromaDerivedConstantLuminance = 13, "chroma-derived-c";
        ICtCp = 14, "ictcp";
    }
}

tags! {
    /// The curve between samples and light.
    Transfer {
        Bt709 = 1, "bt709";
        Gamma22 = 4, "bt470m";
        Gamma28 = 5, "bt470bg";
        Smpte170m = 6, "smpte170m";
        Smpte240m = 7, "smpte240m";
        Linear = 8, "linear";
        Log100 = 9, "log100";
        Log316 = 10, "log316";
        XvYcc = 11, "iec61966-2-4";
        Bt1361 = 12, "bt1361e";
        Srgb = 13, "iec61966-2-1";
        Bt2020TenBit = 14, "bt2020-10";
        Bt2020TwelveBit = 15, "bt2020-12";
        Pq = 16, "smpte2084";
        Smpte428 = 17, "smpte428";
        Hlg = 18, "arib-std-b67";
    }
}

tags! {
    /// Which red, green, blue and white are meant.
    Primaries {
        Bt709 = 1, "bt709";
        Bt470m = 4, "bt470m";
        Bt470bg = 5, "bt470bg";
        Smpte170m = 6, "smpte170m";
        Smpte240m = 7, "smpte240m";
        Film = 8, "film";
        Bt2020 = 9, "bt2020";
        Xyz = 10, "smpte428";
        DciP3 = 11, "smpte431";
        DisplayP3 = 12, "smpte432";
        Ebu3213 = 22, "ebu3213";
    }
}

tags! {
    /// Where a chroma sample lies among the luma samples that it covers.
    ChromaSiting {
        Left = 0, "left";
        Center = 1, "center";
        TopLeft = 2, "topleft";
        Top = 3, "top";
        BottomLeft = 4, "bottomleft";
        Bottom = 5, "bottom";
    }
}

impl Matrix {
    /// The shares of red and of blue in luma. `None` for a matrix that is not of that form.
    pub(crate) fn luma_shares(self) -> Option<(f64, f64)> {
        match self {
            Self::Bt709 => Some((0.2126, 0.0722)),
            Self::Fcc => Some((0.30, 0.11)),
            Self::Bt470bg | Self::Smpte170m => Some((0.299, 0.114)),
            Self::Smpte240m => Some((0.212, 0.087)),
            Self::Bt2020 => Some((0.2627, 0.0593)),
            _ => None,
        }
    }
}

/// A picture's colour tags. One that its source does not state is `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Color {
    pub range: Option<ColorRange>,
    pub matrix: Option<Matrix>,
    pub transfer: Option<Transfer>,
    pub primaries: Option<Primaries>,
    pub chroma_siting: Option<ChromaSiting>,
}
