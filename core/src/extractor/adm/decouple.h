// The split of one distorted coefficient, with the bits of scalar.rs but no doubles.

#include "soft_double.h"

FN Soft single_dot(int a, int b, int c, int d) {
    return soft_rounded(u64(i64(a) * i64(c) + i64(b) * i64(d)), 0, false, 24);
}

// The definition of `aligned`, for edges that are known to be near one degree apart.
FN bool exactly_aligned(int a, int b, int c, int d) {
    Soft both = single_dot(a, b, c, d);
    // From its bits, since glslc folds arithmetic on constants in double precision.
    Soft bound = soft_whole((floatBitsToUint(ALIGNED) & 0x7fffffu) | 0x800000u);
    bound.power -= 24;
    bound = soft_product(soft_product(bound, single_dot(a, b, a, b)), single_dot(c, d, c, d));
    return !soft_less(soft_product(both, both), bound);
}

// Whether the edges (a, b) and (c, d) are within one degree, unless that is in doubt.
FN bool seems_aligned(int a, int b, int c, int d, INOUT(bool) in_doubt) {
    float fa = float(a), fb = float(b), fc = float(c), fd = float(d);
    float both = fa * fc + fb * fd;
    float bound = ALIGNED * (fa * fa + fb * fb) * (fc * fc + fd * fd);
    float margin = both * abs(both) - bound;
    in_doubt = abs(margin) < ALIGNMENT_DOUBT * bound;
    return margin >= 0.0f;
}

FN int restored(int reference, int distorted) {
    uint magnitude = uint(max(abs(reference), 1));
    uint along = uint(max(reference < 0 ? -distorted : distorted, 0));
#ifdef PICTURES
    // Past the reference's size the share is whole anyway, so the product can be kept to 32 bits.
    uint share = (0x40000000u / magnitude * min(along, magnitude + 1u) + 16384u) >> 15;
    return (int(min(share, 32768u)) * reference + 16384) >> 15;
#else
    uint dropped = uint(max(findMSB(magnitude) - 14, 0));
    uint divisor = (magnitude + half_unit(dropped)) >> dropped;
    u64 share = (u64(0x40000000u / divisor) * u64(along) + u64(16384u << dropped)) >> (15u + dropped);
    return int((wide_product(int(min(share, u64(32768))), reference) + 16384) >> 15);
#endif
}

FN int capped(u64 gained, int kept, int distorted) {
    int result = int(min(gained, u64(uint(abs(distorted)))));
    return kept < 0 ? -result : result;
}

// A restored coefficient with its gain, for a limit that is a whole number.
FN int gained_by_whole(int kept, int distorted, uint limit) {
#ifdef PICTURES
    // These coefficients have 16 bits and the limit is at most 100.
    return clamp(kept * int(limit), -abs(distorted), abs(distorted));
#else
    return capped(u64(uint(abs(kept))) * u64(limit), kept, distorted);
#endif
}

// The same for any limit, given as the halves of a double.
FN int gained_by_fraction(int kept, int distorted, uint low_bits, uint high_bits) {
    if (kept == 0) return 0;
    return capped(soft_floor(soft_product(soft_whole(uint(abs(kept))), soft_from_bits(low_bits, high_bits))), kept, distorted);
}
