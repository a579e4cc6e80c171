// A band's planes lie in a ring of rows, which also keeps the end of the band before it. There are
// X, Y and B of each picture, then each channel's moments, blurred along the rows and stored AHEAD
// columns late. Eight columns of all rows lie together, which suits walks in both directions.

#define MOMENT_PLANE(channel, moment) (6 + (channel) * MOMENTS + (moment))

FN uint ring_word(int plane, int x, int slot) {
    return p.ring + uint(plane * p.plane_words + ((x >> 3) * p.ring_rows + slot) * 8 + (x & 7));
}

struct Blur {
    float last[3];
    float older[3];
};

// As `blur` in blur.rs.
FN float blur_step(INOUT(Blur) blur, float leaving, float entering) {
    precise float both = leaving + entering;
    precise float first = ((INPUT_GAINS[0] * both - blur.older[0]) + 2.0f * blur.last[0]) - FIRST_LEAK * blur.last[0];
    precise float second = (INPUT_GAINS[1] * both - blur.older[1]) + SECOND_FEEDBACK * blur.last[1];
    precise float third = INPUT_GAINS[2] * both - blur.older[2];
    precise float total = (first + second) + third;
    UNROLL for (int k = 0; k < 3; k++) blur.older[k] = blur.last[k];
    blur.last[0] = first;
    blur.last[1] = second;
    blur.last[2] = third;
    return total;
}
