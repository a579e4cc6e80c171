// What the two kernels of a scale have in common: their parameters, their input and their sums.

struct Params {
    int width;
    int height;
    int steps;
    uint depth;
    uint product_shift;
    // How many gain limits there are. With none, only the next scale is made.
    int variants;
    // For each, the halves of its double, and what gpu.rs derives from it.
    uint limits[4];
    uint squared_limits[2];
    uint largest_references[2];
    float quick_gain;
    // In units of 2^-45.
    uint epsilon;
    uint log_lines;
    uint source;
    uint shrunk;
    uint sums;
    // The first map's sums, how many cells it has in a row and in all, and the scale's number.
    uint cells;
    int cell_counts[2];
    int scale;
};
PARAMS

#include "information.h"

// A pixel of a later scale is a word, with the reference's sample in its low half.
FN void load(int x, int y, INOUT(uint) reference, INOUT(uint) distorted) {
    y = reflected(y, p.height);
#ifdef PICTURES
    reference = pixel(REFERENCE, 0, x, y);
    distorted = pixel(DISTORTED, 0, x, y);
#else
    uint word = arena[p.source + uint(y * p.width + x)];
    reference = word & 0xffffu;
    distorted = word >> 16;
#endif
}

FN uint packed_means(uint reference, uint distorted, uint shift) {
    return (reference + half_unit(shift)) >> shift | (distorted + half_unit(shift)) >> shift << 16;
}

// All threads must call it.
FN void add_sums(Sums sums) {
    add_group_sum(p.sums, i64(sums.textured));
    add_group_sum(p.sums + 2u, sums.flat_variance);
    add_group_sum(p.sums + 4u, i64(sums.information));
    add_group_sum(p.sums + 6u, i64(sums.kept[0]));
    if (p.variants > 1) add_group_sum(p.sums + 8u, i64(sums.kept[1]));
}
