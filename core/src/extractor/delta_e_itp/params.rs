/// From the cones' PQ signals to I, T and P, in just noticeable differences. T is half of BT.2100's Ct.
pub const TO_ITP: [f32; 9] = [
    360.0,
    360.0,
    0.0,
    580.957_03,
    -1_196.455_1,
    615.498_05,
    3_152.285_2,
    -3_056.836,
    -95.449_22,
];

/// The pixels that a group of device threads takes.
pub const TILE_WIDTH: u32 = 128;
pub const TILE_HEIGHT: u32 = 8;
