// What the stages do to one pixel, as in model.rs.

FN float square(float value) { return value * value; }

// For values of the two pictures. A driver would otherwise fuse a multiplication into one side, and equal
// pictures would differ by its rounding.
FN float difference(float a, float b) {
    precise float result = a - b;
    return result;
}

FN float within(float value, float limit) { return clamp(value, -limit, limit); }

FN float bent(float value, float knee) {
    float straight = within(value, knee);
    return straight + (value - straight) * SLOPE_BEYOND_KNEE;
}

FN float unkept(float reference, float distorted, float least, float most) {
    float one = least * reference, other = most * reference;
    return difference(clamp(distorted, min(one, other), max(one, other)), distorted);
}

FN float line_difference(float halving_contrast, float reference, float distorted) {
    float excess = WEIGHT_OF_UNKEPT * unkept(reference, distorted, KEPT_IN_LINES[0], KEPT_IN_LINES[1]);
    float contrast = (abs(reference) + abs(distorted)) * (0.5f / halving_contrast);
    return (difference(reference, distorted) + excess) * reciprocal(1.0f + contrast);
}
