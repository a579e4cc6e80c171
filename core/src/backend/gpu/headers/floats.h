// What the kernels of the float extractors share. extractor/float has the host's side.

// A sample on the scale of 8 bits, moved by an offset. It is exact.
FN float float_sample(uint value, float unit, float offset) { return float(value) * unit + offset; }

FN float load_float(uint word) { return uintBitsToFloat(arena[word]); }
FN void store_float(uint word, float value) { arena[word] = floatBitsToUint(value); }

// A value of a `DevicePair`, whose fields the kernel's parameters must have. `side` is REFERENCE or
// DISTORTED, and a constant.
#ifdef PICTURES
#define pair_value(side, x, y) float_sample(pixel(side, COMPONENT, x, y), p.unit, p.offset)
#else
#define pair_value(side, x, y) load_float(p.planes + uint(((side) * p.height + (y)) * p.width + (x)))
#endif

// The position inside 0..size that stands for one beyond an edge. A `Border` has a bit for each
// edge, which says that the mirror image starts with the edge sample.
FN int inside(int position, int size, uint border) {
    if (position < 0) position = -position - int(border & 1u);
    if (position >= size) position = 2 * size - 2 - position + int(border >> 1);
    return max(position, 0);
}

// Two roundings, as in libvmaf, whatever the driver would like to fuse.
FN float add_product(float sum, float a, float b) {
    precise float result = sum + a * b;
    return result;
}

// a / b rounded to nearest, which Vulkan does not promise. b is a normal number, and the result does
// not overflow. What is too small for a normal number counts as zero.
FN float quotient(float a, float b) {
    uint a_bits = floatBitsToUint(a), b_bits = floatBitsToUint(b);
    uint above = (a_bits & 0x7fffffu) | 0x800000u, below = (b_bits & 0x7fffffu) | 0x800000u;
    int a_exponent = int(a_bits >> 23 & 0xffu);
    int exponent = a_exponent - int(b_bits >> 23 & 0xffu) + (above < below ? 125 : 126);
    if (above < below) above *= 2u;
    float inverse = reciprocal(float(below));
    uint digits = uint(float(above) * inverse * 8388608.0f);
    // The remainders are small, so their low 32 bits are all of them.
    digits += uint(int(floor(float(int((above << 23) - digits * below)) * inverse)));
    if (2 * int((above << 23) - digits * below) > int(below)) digits++;
    uint bits = ((a_bits ^ b_bits) & 0x80000000u) | ((uint(exponent) << 23) + digits);
    return a_exponent == 0 || exponent < 0 ? 0.0f : uintBitsToFloat(bits);
}

// The entries of a table from `Rescaler::tables`.
FN int tap_position(uint table, int entry) { return int(arena[table + 2u * uint(entry)]); }
FN float tap_weight(uint table, int entry) { return load_float(table + 2u * uint(entry) + 1u); }

// A term of a fixed-point sum, which `from_fixed` reads.
FN i64 to_fixed(float value) { return i64(value * 16777216.0f); }

// Adds every thread's value, which is not negative, to a `WideSum`. All threads must call it.
FN void add_wide_sum(uint word, float value) {
    add_group_sum(word, i64(floor(value)));
    add_group_sum(word + 2u, i64((value - floor(value)) * 4294967296.0f));
}
