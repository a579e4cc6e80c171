// A p-norm that takes one value at a time. It sums the powers of ratios to the largest value, which
// stay in the range of a float where the values' own powers would not.
struct Norm {
    float largest;
    float sum;
};

FN Norm empty_norm(float largest) {
    Norm norm;
    norm.largest = largest;
    norm.sum = 0.0f;
    return norm;
}

FN Norm with_value(Norm norm, float value) {
    float low = min(norm.largest, value), high = max(norm.largest, value);
    float share = low > 1e-20f ? exp2(p.exponent * log2(low * reciprocal(high))) : 0.0f;
    norm.sum = value > norm.largest ? norm.sum * share + 1.0f : norm.sum + share;
    norm.largest = high;
    return norm;
}

FN float result_of(Norm norm) {
    return norm.sum > 1e-37f ? norm.largest * exp2(log2(norm.sum) * reciprocal(p.exponent)) : 0.0f;
}
