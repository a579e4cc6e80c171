/// Blocks of 8x8 samples start this far apart, so they overlap by one.
pub const STRIDE: i32 = 7;

/// A block's error is summed as its whole part, and its fraction in multiples of one over this.
pub const UNIT: f32 = 16777216.0;

/// Turns the quadrants' share of a block's squared deviations into their share of its variance, and
/// holds the square of the mask's scale of 1/32.
pub const MASK_GAIN: f32 = (16.0 / 15.0) / (64.0 / 63.0) / 1024.0;

/// The shears of the transform's rotations, named by their part of a turn, with 15 fraction bits.
pub const EIGHTH_TURN: [i32; 3] = [13573, 23170, 13573];
pub const THREE_16THS: [i32; 3] = [21895, 30274, 21895];
pub const ONE_32ND: [i32; 3] = [3227, 6393, 3227];
pub const THREE_32NDS: [i32; 3] = [9940, 18205, 9940];
/// An eighth of a turn that also evens out the scales of its inputs.
pub const ODD_MIX: [i32; 3] = [19195, 23170, 29956];

/// The blocks that one group of device threads sums.
pub const BLOCKS_ACROSS: i32 = 16;
pub const BLOCKS_DOWN: i32 = 4;

/// The eye's sensitivity to each frequency in Y, Cb and Cr, as Daala measures it. The matrices are
/// symmetric, so these are their lower triangles.
#[rustfmt::skip]
const SENSITIVITIES: [[f32; 36]; 3] = [
    [
        1.6193873,
        2.2901595, 1.9432181,
        2.0850976, 2.0479307, 1.3432902,
        1.4836609, 1.687311, 1.0920564, 0.7728198,
        1.0022751, 1.2305667, 0.8757488, 0.60563636, 0.44899625,
        0.678297, 0.8689203, 0.67088294, 0.48309407, 0.35288927, 0.27032074,
        0.4662249, 0.6128099, 0.50173193, 0.38042945, 0.283007, 0.21501774, 0.16886954,
        0.32650915, 0.4364058, 0.37250426, 0.29577404, 0.22695135, 0.17408067, 0.13615394, 0.109083846,
    ],
    [
        1.911131,
        2.460742, 1.585293,
        1.1828419, 1.2136325, 0.97871244,
        1.1498257, 1.3819003, 1.0262451, 0.8613175,
        1.0501708, 1.3310019, 1.0314515, 0.8018211, 0.67655545,
        0.89801884, 1.1742855, 0.96006036, 0.7514376, 0.6055032, 0.5146744,
        0.7472539, 0.99640435, 0.8498234, 0.6853985, 0.55002016, 0.45435348, 0.3892349,
        0.61510557, 0.8308904, 0.73122126, 0.60869473, 0.49580455, 0.4070503, 0.342354, 0.29553062,
    ],
    [
        2.03872,
        2.6250234, 1.6911286,
        1.2618095, 1.1718057, 0.94498193,
        1.1101979, 1.3342743, 0.9908764, 0.8316329,
        1.0139775, 1.28513, 0.9959034, 0.7741871, 0.65323853,
        0.86706936, 1.1338147, 0.92697275, 0.7255399, 0.584635, 0.49693665,
        0.72150046, 0.96206415, 0.820535, 0.66177684, 0.53106415, 0.43869457, 0.37582025,
        0.5939065, 0.8022545, 0.7060203, 0.58771664, 0.47871706, 0.39302167, 0.33055505, 0.2853454,
    ],
];

/// Scales a sensitivity to the root of the paper's masking table.
const MASKING_SCALE: f64 = 0.3885746225901003;

/// For each coefficient of a block: its sensitivity, how much it masks, and how much it is masked.
/// The mean does neither.
pub(super) type Weights = [[f32; 3]; 64];

pub(super) fn weights(component: usize) -> Weights {
    std::array::from_fn(|index| {
        let (row, column) = ((index / 8).max(index % 8), (index / 8).min(index % 8));
        let sensitivity = SENSITIVITIES[component][row * (row + 1) / 2 + column];
        let masking = (f64::from(sensitivity) * MASKING_SCALE).powi(2);
        match index {
            0 => [sensitivity, 0.0, 0.0],
            _ => [sensitivity, masking as f32, masking.recip() as f32],
        }
    })
}

/// How many whole blocks fit across and down.
pub(super) fn blocks((width, height): (usize, usize)) -> (usize, usize) {
    (
        (width - 1) / STRIDE as usize,
        (height - 1) / STRIDE as usize,
    )
}
