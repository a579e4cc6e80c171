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

FN float blur_step(INOUT(Blur) blur, float leaving, float entering) {
    precise float total = 0.0f;
    UNROLL_PRECISE for (int k = 0; k < 3; k++) {
        precise float next = INPUT_GAINS[k] * (leaving + entering) + FEEDBACK_GAINS[k] * blur.last[k] - blur.older[k];
        blur.older[k] = blur.last[k];
        blur.last[k] = next;
        total += next;
    }
    return total;
}
