// The table of the pyramid's levels, which gpu.rs writes, and what several kernels do with a level.
//
// A plane has a `Four` for each pixel, with its channels. Planes come in pairs, one after the other.

struct Level {
    // The word at which its row of the table starts.
    uint entry;
    int width;
    int height;
    // The reference's and the distorted picture's planes.
    uint pictures;
    // The planes of the masks and of the differences.
    uint contrasts;
    // A float for each pixel, or zero if no map is wanted.
    uint damage;
};

FN Level level_at(uint table, int index) {
    Level level;
    level.entry = table + uint(index * LEVEL_WORDS);
    level.width = int(arena[level.entry]);
    level.height = int(arena[level.entry + 1u]);
    level.pictures = arena[level.entry + 2u];
    level.contrasts = arena[level.entry + 3u];
    level.damage = arena[level.entry + 4u];
    return level;
}

// For speed one launch does all bands, each below the one before. Gives the band of this group, and
// turns `top` into a row of that band.
FN int band_of_group(uint table, int rows, INOUT(int) top) {
    top = GROUP_Y * rows;
    for (int band = 0;; band++) {
        int height = int(arena[table + uint(band * LEVEL_WORDS) + 1u]);
        if (top < height) return band;
        top -= (height + rows - 1) / rows * rows;
    }
}

FN uint word_of(Level level, uint planes, int plane, int x, int y) { return planes + 4u * uint((plane * level.height + y) * level.width + x); }

FN float blur_tap(Level level, int offset) { return load_float(level.entry + 5u + uint(offset)); }

FN Four zeros() {
    Four four;
    UNROLL for (int c = 0; c < CHANNELS; c++) four.at[c] = 0.0f;
    return four;
}

FN void add_weighted(INOUT(Four) sum, float weight, Four term) {
    UNROLL for (int c = 0; c < CHANNELS; c++) sum.at[c] = fma(weight, term.at[c], sum.at[c]);
}

FN Four sensitivity_at(Level level, float luminance, float factor, float term) {
    float place = clamp(fma(log2(luminance), factor, term), 0.0f, float(LUMINANCES - 1));
    int knot = min(int(place), LUMINANCES - 2);
    Four low = load_four(level.entry + uint(20 + 4 * knot)), high = load_four(level.entry + uint(24 + 4 * knot));
    UNROLL for (int c = 0; c < CHANNELS; c++) low.at[c] = exp2(fma(place - float(knot), high.at[c] - low.at[c], low.at[c]));
    return low;
}

// Pools a pixel's channels for the map.
FN void store_damage(Level level, int x, int y, Four differences) {
    Four weights = load_four(level.entry + 12u);
    float total = EPSILON;
    UNROLL for (int c = 0; c < CHANNELS; c++) {
        float weighted = weights.at[c] * differences.at[c];
        total += weighted * weighted * (weighted * weighted);
    }
    store_float(level.damage + uint(y * level.width + x), (sqrt(sqrt(total)) - sqrt(sqrt(EPSILON))) / load_float(level.entry + 16u));
}
