//! The curves and the primaries of ITU-T H.273 and ITU-R BT.2100.

use crate::{Primaries, Transfer};

pub type Square = [[f64; 3]; 3];

/// In cd/m².
pub const PQ_PEAK: f64 = 10_000.0;
const PQ_POWERS: [f64; 2] = [2610.0 / 16384.0, 2523.0 / 32.0];
const PQ_TERMS: [f64; 3] = [3424.0 / 4096.0, 2413.0 / 128.0, 2392.0 / 128.0];

/// From a share of the peak to the signal.
pub fn pq_signal(light: f64) -> f64 {
    let ([first, second], [c1, c2, c3]) = (PQ_POWERS, PQ_TERMS);
    let root = light.powf(first);
    ((c1 + c2 * root) / (1.0 + c3 * root)).powf(second)
}

/// From a signal to a share of the peak. For HLG that is the scene's light, and `None` is BT.1886.
pub fn light_of(transfer: Option<Transfer>, signal: f64) -> f64 {
    const HLG: [f64; 3] = [0.178_832_77, 0.284_668_92, 0.559_910_73];
    let ([first, second], [c1, c2, c3]) = (PQ_POWERS, PQ_TERMS);
    match transfer {
        Some(Transfer::Pq) => {
            let root = signal.powf(1.0 / second);
            ((root - c1).max(0.0) / (c2 - c3 * root)).powf(1.0 / first)
        }
        Some(Transfer::Hlg) if signal <= 0.5 => signal * signal / 3.0,
        Some(Transfer::Hlg) => (((signal - HLG[2]) / HLG[0]).exp() + HLG[1]) / 12.0,
        Some(Transfer::Srgb) if signal <= 0.04045 => signal / 12.92,
        Some(Transfer::Srgb) => ((signal + 0.055) / 1.055).powf(2.4),
        Some(Transfer::Linear) => signal,
        Some(Transfer::Gamma22) => signal.powf(2.2),
        Some(Transfer::Gamma28) => signal.powf(2.8),
        Some(Transfer::Smpte428) => signal.powf(2.6) * 52.37 / 48.0,
        Some(Transfer::Log100) => 10f64.powf(2.0 * (signal - 1.0)),
        Some(Transfer::Log316) => 10f64.powf(2.5 * (signal - 1.0)),
        _ => signal.powf(2.4),
    }
}

/// From linear RGB to CIE XYZ. No white is adapted to another.
pub fn to_xyz(primaries: Primaries) -> Square {
    const D65: [f64; 2] = [0.3127, 0.3290];
    const C: [f64; 2] = [0.310, 0.316];
    const P3: [[f64; 2]; 3] = [[0.680, 0.320], [0.265, 0.690], [0.150, 0.060]];
    let (corners, [x, y]) = match primaries {
        Primaries::Bt709 => ([[0.640, 0.330], [0.300, 0.600], [0.150, 0.060]], D65),
        Primaries::Bt470m => ([[0.67, 0.33], [0.21, 0.71], [0.14, 0.08]], C),
        Primaries::Bt470bg => ([[0.64, 0.33], [0.29, 0.60], [0.15, 0.06]], D65),
        Primaries::Smpte170m | Primaries::Smpte240m => {
            ([[0.630, 0.340], [0.310, 0.595], [0.155, 0.070]], D65)
        }
        Primaries::Film => ([[0.681, 0.319], [0.243, 0.692], [0.145, 0.049]], C),
        Primaries::Bt2020 => ([[0.708, 0.292], [0.170, 0.797], [0.131, 0.046]], D65),
        Primaries::Xyz => ([[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]], [1.0 / 3.0; 2]),
        Primaries::DciP3 => (P3, [0.314, 0.351]),
        Primaries::DisplayP3 => (P3, D65),
        Primaries::Ebu3213 => ([[0.630, 0.340], [0.295, 0.605], [0.155, 0.077]], D65),
    };
    let directions = [0, 1, 2].map(|row| corners.map(|[x, y]| [x, y, 1.0 - x - y][row]));
    let lengths = inverse(directions).map(|[a, b, c]| (a * x + b * y + c * (1.0 - x - y)) / y);
    directions.map(|row| [0, 1, 2].map(|column| row[column] * lengths[column]))
}

/// From linear BT.2020 to the cones of ICtCp.
pub const TO_CONES: Square = in_4096ths([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]);
/// From the cones' PQ signals to I, Ct and Cp.
pub const TO_ICTCP: Square =
    in_4096ths([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]);

const fn in_4096ths(whole: [[i32; 3]; 3]) -> Square {
    let (mut square, mut at) = ([[0.0; 3]; 3], 0);
    while at < 9 {
        square[at / 3][at % 3] = whole[at / 3][at % 3] as f64 / 4096.0;
        at += 1;
    }
    square
}

/// `second` is applied first.
pub fn product(first: Square, second: Square) -> Square {
    first.map(|row| [0, 1, 2].map(|column| (0..3).map(|k| row[k] * second[k][column]).sum()))
}

pub fn inverse(square: Square) -> Square {
    let at = |row: usize, column: usize| square[row % 3][column % 3];
    let minor = |r: usize, c: usize| {
        at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1)
    };
    let determinant: f64 = (0..3).map(|column| at(0, column) * minor(0, column)).sum();
    [0, 1, 2].map(|row| [0, 1, 2].map(|column| minor(column, row) / determinant))
}
