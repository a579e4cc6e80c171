// A filter's sum that is rounded only once, as the CPU's is by doubles. `high` starts at a power of
// two above every partial sum, and `low` gathers what adding to it rounds off.
//
// Callers write their steps out, because glslc forgets `precise` in a loop that it unrolls.

CONSTANT float ABOVE_VALUES = 2048.0f, ABOVE_SQUARES = 1048576.0f;

FN void add_exactly(INOUT(float) high, INOUT(float) low, float tap, float value) {
    precise float term = tap * value;
    precise float total = high + term;
    precise float lost = low + (term - (total - high));
    high = total;
    low = lost;
}

FN float exact_sum(float high, float low, float start) {
    precise float sum = (high - start) + low;
    return sum;
}
