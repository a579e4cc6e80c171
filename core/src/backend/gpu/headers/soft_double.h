// Positive doubles in integer arithmetic, with the same rounding. Many cards run real doubles
// slowly or not at all. Kernels come here only for the rare values that a quick way cannot decide.

// digits * 2^power, with the first of 53 digits set.
struct Soft {
    u64 digits;
    int power;
};

FN int top_bit(u64 x) {
    uint high = uint(x >> 32);
    return high != 0u ? 32 + findMSB(high) : findMSB(uint(x));
}

// Rounds a non-zero value * 2^power to nearest even. `inexact` says that it was a little more.
FN Soft soft_rounded(u64 value, int power, bool inexact, int precision_bits) {
    int excess = top_bit(value) + 1 - precision_bits;
    if (excess > 0) {
        u64 halfway = u64(1) << (excess - 1);
        u64 lost = value & (halfway + halfway - u64(1));
        value >>= excess;
        power += excess;
        if (lost > halfway || (lost == halfway && (inexact || (uint(value) & 1u) != 0u))) value += u64(1);
    }
    int spare = 52 - top_bit(value);
    Soft result;
    result.digits = spare < 0 ? value >> 1 : value << spare;
    result.power = power - spare;
    return result;
}

FN Soft soft_whole(uint value) { return soft_rounded(u64(value), 0, false, 53); }

FN Soft soft_from_bits(uint low, uint high) {
    Soft result;
    result.digits = u64((high & 0xfffffu) | 0x100000u) << 32 | u64(low);
    result.power = int(high >> 20) - 1075;
    return result;
}

FN Soft soft_product(Soft a, Soft b) {
    u64 low_half = u64(0xffffffffu);
    u64 a0 = a.digits & low_half, a1 = a.digits >> 32, b0 = b.digits & low_half, b1 = b.digits >> 32;
    u64 low = a0 * b0;
    u64 middle = a0 * b1 + a1 * b0 + (low >> 32);
    // The top 62 of 106 bits.
    u64 top = (a1 * b1 << 20) + (middle >> 12);
    return soft_rounded(top, a.power + b.power + 44, (uint(low) | (uint(middle) & 0xfffu)) != 0u, 53);
}

FN Soft soft_quotient(Soft a, Soft b) {
    u64 quotient = u64(0), rest = a.digits;
    NO_UNROLL for (int bit = 0; bit < 56; bit++) {
        quotient <<= 1;
        if (rest >= b.digits) {
            rest -= b.digits;
            quotient += u64(1);
        }
        rest <<= 1;
    }
    return soft_rounded(quotient, a.power - b.power - 55, rest != u64(0), 53);
}

FN bool soft_less(Soft a, Soft b) {
    return a.power < b.power || (a.power == b.power && a.digits < b.digits);
}

// For values below 2^52.
FN u64 soft_floor(Soft a) { return a.digits >> min(-a.power, 63); }
