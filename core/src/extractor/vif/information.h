// One pixel's share of VIF's sums, with the bits of scalar.rs but no doubles.
//
// It needs `p.limits` as `limit_words` makes them, `p.log_table` and `p.epsilon`.

#include "soft_double.h"

// The logarithm of the first 16 bits of a number of at least 2^16.
FN int fixed_log(uint number) {
    // With the bit after those 16 clear, the conversion cannot round into them.
    uint bits = floatBitsToUint(float(number & ~(number >> 16)));
    float mantissa = uintBitsToFloat((bits & 0x7fff00u) | 0x3f800000u);
    // Between 2 and 4 a float has 22 fraction bits: our 11, and 11 that say how close the rounding
    // is. The card's logarithm is good to two of those last units, so the table settles what is
    // within eight. 1026 is a half, and the two by which libvmaf's own rounding moves the boundary.
    uint estimate = floatBitsToUint(log2(mantissa) + (2.0f + (1026.0f + 8.0f) / 4194304.0f));
    uint fraction = estimate >> 11 & 0xfffu;
    if ((estimate & 0x7f0u) == 0u) fraction = arena[p.log_table + (bits >> 9 & 0x3fffu)] >> (bits >> 4 & 16u) & 0xffffu;
    return (int(bits >> 23) - 127) * LOG_UNIT + int(fraction);
}

// The variance of the added noise, and that of the reference as it comes through with each limit.
struct Channel {
    uint noise;
    uint signal[2];
};

// The definition, step by step.
FN Channel exact_channel(uint reference, uint distorted, uint both) {
    int spare = 62 - findMSB(reference);
    Soft divisor = soft_rounded((u64(reference) << spare) + u64(p.epsilon >> (45 - spare)), -spare, true, 53);
    Soft gain = soft_quotient(soft_whole(both), divisor);

    Soft explained = soft_product(gain, soft_whole(both));
    u64 whole = soft_floor(explained);
    Channel channel;
    channel.noise = 0u;
    if (whole < u64(distorted)) {
        // Taking off the fraction gives one less, unless it is at most half the result's last digit.
        channel.noise = distorted - uint(whole);
        u64 fraction = explained.digits - (whole << min(-explained.power, 63));
        int vanishing = (channel.noise == 1u ? -1 : findMSB(channel.noise - 1u)) - 53 - explained.power;
        if (fraction > (vanishing < 0 ? u64(0) : u64(1) << min(vanishing, 63))) channel.noise -= 1u;
    }
    UNROLL for (int variant = 0; variant < 2; variant++) {
        Soft limited = soft_from_bits(p.limits[3 * variant + 1], p.limits[3 * variant + 2]);
        if (soft_less(gain, limited)) limited = gain;
        channel.signal[variant] = uint(soft_floor(soft_product(soft_product(limited, limited), soft_whole(reference))));
    }
    return channel;
}

// Both results are q = both^2 / reference, less a drift of gain^2 * epsilon or twice that, cut to a
// whole number. The drift is far larger than the doubles' rounding. So the integer quotient and
// remainder decide them, unless q's fraction is as small as the drift: then this returns false.
FN bool quick_channel(uint reference, uint distorted, uint both, INOUT(Channel) channel) {
    float inverse_reference = reciprocal(float(reference));
    float gain = float(both) * inverse_reference;
    u64 square = u64(both) * u64(both);
    uint quotient = uint(gain * float(both));
    int error = int(i64(square - u64(quotient) * u64(reference)) >> 12);
    quotient += uint(int(floor(float(error) * (4096.0f * inverse_reference) + 0.5f)));
    int remainder = int(uint(square) - quotient * reference);
    if (remainder < 0) {
        quotient -= 1u;
        remainder += int(reference);
    }
    float drift = gain * gain * 6.6e-6f;
    bool is_sure = remainder == 0 ? drift < 0.3f : float(remainder) * inverse_reference > 3.0f * drift + 1e-6f;

    channel.noise = uint(max(int(distorted - quotient) - int(remainder != 0), 0));
    UNROLL for (int variant = 0; variant < 2; variant++) {
        uint whole = p.limits[3 * variant];
        // A limit's first 21 bits, less a margin.
        float limit = uintBitsToFloat((p.limits[3 * variant + 2] - 0x38000000u) << 3) * 0.99999f;
        is_sure = is_sure && (whole != 0u || gain < limit);
        bool is_limited = whole != 0u && u64(both) > u64(whole) * u64(reference);
        channel.signal[variant] = is_limited ? whole * whole * reference : quotient - uint(remainder == 0);
    }
    return is_sure;
}
