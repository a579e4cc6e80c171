// The output that this thread makes.
FN int column() { return GROUP_X * int(TILE_WIDTH) + THREAD % int(TILE_WIDTH); }
FN int row() { return GROUP_Y * int(TILE_HEIGHT) + THREAD / int(TILE_WIDTH); }
