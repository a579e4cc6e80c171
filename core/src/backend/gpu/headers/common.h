// What every kernel can use. docs/architecture.md describes the kernel language.

// The pictures that `pixel` reads.
#define REFERENCE 0
#define DISTORTED 1
#define ONE_BACK 2
#define TWO_BACK 3
#define DISTORTED_ONE_BACK 4

// `pixel` of the reference, for a component that is not a constant.
#define any_pixel(component, x, y) \
    ((component) == 0 ? pixel(REFERENCE, 0, x, y) : (component) == 1 ? pixel(REFERENCE, 1, x, y) : pixel(REFERENCE, 2, x, y))

// The position inside 0..size that stands for one beyond an edge: the mirror image, without the
// edge sample again. Positions further out than that are never used, and are clamped.
FN int reflected(int position, int size) {
    return max(size - 1 - abs(size - 1 - abs(position)), 0);
}

FN uint half_unit(uint bits) { return 1u << bits >> 1; }

FN i64 round_off(i64 value, uint bits) { return (value + i64(u64(1) << bits >> 1)) >> bits; }

SHARED i64 partial_sums[GROUP_SIZE];

// Adds every thread's value to the 64-bit sum at a word of the arena. All threads must call it.
FN void add_group_sum(uint word, i64 value) {
    partial_sums[THREAD] = value;
    barrier();
    if (THREAD < 16) {
        UNROLL for (int other = 16; other < GROUP_SIZE; other += 16) value += partial_sums[THREAD + other];
        partial_sums[THREAD] = value;
    }
    barrier();
    if (THREAD == 0) {
        UNROLL for (int other = 1; other < 16; other++) value += partial_sums[other];
        if (value != 0) add_to_arena(word, value);
    }
    barrier();
}
