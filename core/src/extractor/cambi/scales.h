// Where the scales lie. They follow one another in a plane of contrasts, a word for each pixel,
// and in a plane of levels, half a word for each.

FN void next_scale(INOUT(int) width, INOUT(int) height, INOUT(uint) start) {
    start += uint(width * height + 1) & ~1u;
    width = (width + 1) >> 1;
    height = (height + 1) >> 1;
}

FN uint half_word(uint first_word, uint index) {
    return arena[first_word + (index >> 1)] >> (16u * (index & 1u)) & 0xffffu;
}
