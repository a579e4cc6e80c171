// A band of rows in the arena, and a group's tile of it. The kernel's parameters must have `width`,
// `height`, `top` and `bottom` (the rows to make), `planes`, `plane_words` and `first_row`.

// Where each stage's planes start. It writes over those that no later stage reads.
CONSTANT int RESPONSES = 0, ABOVE_LOW = 6, ABOVE_MIDDLE = 0, LINE_DIFFERENCES = 4, ACTIVITIES = 10, MASKS = 0;
CONSTANT int LOW_ERRORS = 12, DETAIL_ERRORS = PLANES - 1;

#define TILE_LEFT (GROUP_X * TILE)
#define TILE_TOP (p.top + GROUP_Y * TILE)
// The first of a thread's four pixels, within the tile.
#define COLUMN (THREAD % TILE)
#define ROW (THREAD / TILE * 4)

FN uint word_at(int plane, int x, int y) {
    return p.planes + uint(plane * p.plane_words + (y - p.first_row) * p.width + x);
}

FN bool is_made(int pixel_index) { return TILE_LEFT + COLUMN < p.width && TILE_TOP + ROW + pixel_index < p.bottom; }
FN uint own_word(int plane, int pixel_index) { return word_at(plane, TILE_LEFT + COLUMN, TILE_TOP + ROW + pixel_index); }

FN void put(int plane, int i, float value) {
    if (is_made(i)) store_float(own_word(plane, i), value);
}

#ifdef RADIUS
#define SIDE (TILE + 2 * RADIUS)
// Odd, so that a column lies in different banks.
#define PITCH (SIDE + 1)
SHARED float patch_values[SIDE * PITCH];

// Loads the tile and RADIUS pixels around it, with `beyond` for those outside the picture.
FN void load_patch(int plane, float beyond) {
    barrier();
    int end = min(p.height, p.bottom + RADIUS);
    UNROLL for (int first = 0; first < SIDE * SIDE; first += GROUP_SIZE) {
        int column = (first + THREAD) % SIDE, row = (first + THREAD) / SIDE;
        int x = TILE_LEFT - RADIUS + column, y = TILE_TOP - RADIUS + row;
        float value = beyond;
        if (uint(x) < uint(p.width) && uint(y) < uint(end)) value = load_float(word_at(plane, x, y));
        if (row < SIDE) patch_values[row * PITCH + column] = value;
    }
    barrier();
}

// A value of the patch, counted from the thread's first pixel.
FN float near(int x, int y) { return patch_values[(ROW + RADIUS + y) * PITCH + COLUMN + RADIUS + x]; }
#endif
