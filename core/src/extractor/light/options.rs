//! The options that overrule the pictures' colour tags, and the encoding that comes of both.

use crate::extractor::Options;
use crate::{Color, ColorRange, Matrix, OptionInfo, Primaries, Transfer};

pub const RANGE: OptionInfo = OptionInfo::choice("range", &["auto", "limited", "full"]).about(
    "The range of both pictures. With auto, each has the one that it states.",
    "range=full",
);
pub const MATRIX: OptionInfo =
    OptionInfo::choice("matrix", &["auto", "bt709", "bt601", "bt2020", "rgb"])
        .about("The same for their matrix.", "matrix=rgb");
pub const TRANSFER: OptionInfo = OptionInfo::choice(
    "transfer",
    &["auto", "bt1886", "srgb", "pq", "hlg", "linear"],
)
.about("The same for their transfer curve.", "transfer=pq");
pub const PRIMARIES: OptionInfo =
    OptionInfo::choice("primaries", &["auto", "bt709", "bt2020", "p3"]).about(
        "The same for their primaries.",
        "primaries=bt2020:matrix=rgb",
    );

/// How one picture's samples stand for light.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Encoding {
    pub range: ColorRange,
    pub matrix: Matrix,
    /// `None` is the SDR curve of video, which each metric shows in its own way.
    pub transfer: Option<Transfer>,
    pub primaries: Primaries,
}

fn given<T: Copy>(options: &Options, option: &OptionInfo, values: &[T]) -> Option<T> {
    Some(values[(options.number(option) as usize).checked_sub(1)?])
}

/// One picture's tags, after the options have overruled them.
fn stated(options: &Options, side: usize) -> Color {
    let own = options.stream().colors[side];
    let matrices = [
        Matrix::Bt709,
        Matrix::Smpte170m,
        Matrix::Bt2020,
        Matrix::Rgb,
    ];
    let transfers = [
        Transfer::Bt709,
        Transfer::Srgb,
        Transfer::Pq,
        Transfer::Hlg,
        Transfer::Linear,
    ];
    let primaries = [Primaries::Bt709, Primaries::Bt2020, Primaries::DisplayP3];
    Color {
        range: given(options, &RANGE, &[ColorRange::Limited, ColorRange::Full]).or(own.range),
        matrix: given(options, &MATRIX, &matrices).or(own.matrix),
        transfer: given(options, &TRANSFER, &transfers).or(own.transfer),
        primaries: given(options, &PRIMARIES, &primaries).or(own.primaries),
        ..own
    }
}

impl Encoding {
    /// An encoder often drops tags, so a missing one is that of the other picture. Without that too, it is
    /// that of BT.2100 for HDR, and otherwise that of BT.709.
    pub fn of(options: &Options, side: usize) -> Self {
        Self::of_tags(stated(options, side), stated(options, 1 - side))
    }

    pub(super) fn of_tags(own: Color, other: Color) -> Self {
        use Transfer::*;
        let transfer = own.transfer.or(other.transfer).filter(|transfer| {
            ![
                Bt709,
                Smpte170m,
                Smpte240m,
                XvYcc,
                Bt1361,
                Bt2020TenBit,
                Bt2020TwelveBit,
            ]
            .contains(transfer)
        });
        let usual = match transfer {
            Some(Pq | Hlg) => (Matrix::Bt2020, Primaries::Bt2020),
            _ => (Matrix::Bt709, Primaries::Bt709),
        };
        let matrix = own
            .matrix
            .or(other.matrix.filter(|&matrix| matrix != Matrix::Rgb));
        Self {
            range: own.range.unwrap_or(if matrix == Some(Matrix::Rgb) {
                ColorRange::Full
            } else {
                ColorRange::Limited
            }),
            matrix: matrix.unwrap_or(usual.0),
            transfer,
            primaries: own.primaries.or(other.primaries).unwrap_or(usual.1),
        }
    }

    pub fn is_hdr(self) -> bool {
        matches!(self.transfer, Some(Transfer::Pq | Transfer::Hlg))
    }
}

/// For an extractor that reads only the distorted picture's luma. Preparation converts RGB for it.
pub fn lack_of_luma(extractor: &str, options: &Options) -> Option<String> {
    (Encoding::of(options, 1).matrix == Matrix::Rgb).then(|| {
        format!("the video is RGB, so {extractor} takes green for luma; convert it to YUV first")
    })
}

/// For an extractor that has these options: what it takes for each picture's missing tags, in words.
pub fn assumptions(options: &Options) -> Option<[Option<String>; 2]> {
    let of_side = |side| {
        let (own, taken) = (stated(options, side), Encoding::of(options, side));
        let parts = [
            own.range
                .is_none()
                .then(|| format!("{} range", taken.range)),
            own.matrix
                .is_none()
                .then(|| format!("the {} matrix", taken.matrix)),
            own.transfer
                .is_none()
                .then(|| format!("the {} transfer", taken.transfer.unwrap_or(Transfer::Bt709))),
            own.primaries
                .is_none()
                .then(|| format!("{} primaries", taken.primaries)),
        ];
        let parts = Vec::from_iter(parts.into_iter().flatten());
        (!parts.is_empty()).then(|| {
            format!(
                "taken to have {}, for want of tags",
                crate::error::listed_with("and", &parts)
            )
        })
    };
    options.has(&TRANSFER).then(|| [0, 1].map(of_side))
}
