// From samples to light, with the bits of extractor/light, whose `table` functions lay out the arena.

struct Colour {
    float r;
    float g;
    float b;
};

// A `Curve` that starts at a word of the arena.
FN float curve_at(uint table, float number) {
    Four head = load_four(table);
    int bits = clamp(int(floatBitsToUint(number)), 0, int(floatBitsToUint(head.at[1])));
    Four piece = load_four(table + 4u + 4u * uint(max((bits >> 17) - int(head.at[0]), 0)));
    float part = float(bits & 0x1ffff);
    precise float value = piece.at[0] + part * (piece.at[1] + part * piece.at[2]);
    return value;
}

FN float mixed(Four weights, Colour colour) {
    precise float sum = weights.at[0] * colour.r + weights.at[1] * colour.g + weights.at[2] * colour.b;
    return sum;
}

#ifdef PICTURES
CONSTANT uint LIGHT_CHROMA = 28u, LIGHT_GAINS = 34u, LIGHT_CLIPPING = 35u, LIGHT_CURVE = 36u;

// `pixel` for a side that is not a constant, within the limits of `samples_at`.
#define side_pixel(side, component, x, y) \
    clamp((side) == REFERENCE ? pixel(REFERENCE, component, x, y) : pixel(DISTORTED, component, x, y), least, (component) == 0 ? most_luma : most_chroma)

FN Colour samples_at(uint light, int side, int x, int y) {
    uint unit = arena[light + LIGHT_CLIPPING], least = 16u * unit;
    uint most_luma = unit == 0u ? 65535u : 235u * unit, most_chroma = unit == 0u ? 65535u : 240u * unit;
    Colour samples = {float(side_pixel(side, 0, x, y)), 0.0f, 0.0f};
    uint chroma = light + LIGHT_CHROMA;
    if (arena[chroma] == 0u) return samples;
    int across = int(arena[chroma + 1u]), down = int(arena[chroma + 2u]), near_x = x >> across, near_y = y >> down;
    if (across == 0 || arena[chroma + 3u] == 0u) {
        samples.g = float(side_pixel(side, 1, near_x, near_y));
        samples.b = float(side_pixel(side, 2, near_x, near_y));
        return samples;
    }
    int far_x = clamp(near_x + 2 * (x & 1) - 1, 0, int(arena[chroma + 4u]) - 1);
    int far_y = clamp(near_y + down * (2 * (y & 1) - 1), 0, int(arena[chroma + 5u]) - 1);
#define sixteenths(component) \
    (9u * side_pixel(side, component, near_x, near_y) + side_pixel(side, component, far_x, far_y) + \
     3u * (side_pixel(side, component, far_x, near_y) + side_pixel(side, component, near_x, far_y)))
    samples.g = float(sixteenths(1)) * 0.0625f;
    samples.b = float(sixteenths(2)) * 0.0625f;
    return samples;
}

// The pixel of REFERENCE or DISTORTED, by the `Light` that starts at a word of the arena.
FN Colour light_at(uint light, int side, int x, int y) {
    Colour samples = samples_at(light, side, x, y);
    Four red = load_four(light), green = load_four(light + 4u), blue = load_four(light + 8u);
    precise Colour levels = {samples.r - red.at[3], samples.g - green.at[3], samples.b - blue.at[3]};
    uint curve = light + LIGHT_CURVE, gains = arena[light + LIGHT_GAINS];
    Colour own = {curve_at(curve, mixed(red, levels)), curve_at(curve, mixed(green, levels)), curve_at(curve, mixed(blue, levels))};
    float gain = gains != 0u ? curve_at(gains, mixed(load_four(light + 24u), own)) : 1.0f;
    Four first = load_four(light + 12u), second = load_four(light + 16u), third = load_four(light + 20u);
    float least = first.at[3], most = second.at[3], offset = third.at[3];
    precise Colour shown = {clamp(own.r * gain, least, most) + offset, clamp(own.g * gain, least, most) + offset,
                            clamp(own.b * gain, least, most) + offset};
    Colour result = {mixed(first, shown), mixed(second, shown), mixed(third, shown)};
    return result;
}
#endif
