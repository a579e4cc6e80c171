// One pixel's share of VIF's sums, with the bits of scalar.rs but no doubles.
//
// It needs the parameters of `information_params` in gpu.rs.

#include "soft_double.h"

SHARED uint log_lines[LOG_LINES];

// A barrier must come between this and `fixed_log`.
FN void load_log_lines() {
    UNROLL for (int first = 0; first < int(LOG_LINES); first += GROUP_SIZE) {
        log_lines[first + THREAD] = arena[p.log_lines + uint(first + THREAD)];
    }
}

// The logarithm, less the noise's, of the first 16 bits of a number of at least 2^16.
FN int fixed_log(uint number) {
    // With the bit after those 16 clear, the conversion cannot round into them.
    uint bits = floatBitsToUint(float(number & ~(number >> 16)));
    uint line = log_lines[bits >> 15 & 0xffu];
    uint fraction = (line + (line & 0x1ffu) * (bits & 0x7f00u)) >> 20;
    return (int(bits >> 23) - 127 - findMSB(NOISE)) * LOG_UNIT + int(fraction);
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
        Soft limited = soft_from_bits(p.limits[2 * variant], p.limits[2 * variant + 1]);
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
    quotient += uint(remainder >> 31);
    remainder += (remainder >> 31) & int(reference);

    channel.noise = uint(max(int(distorted - quotient) - min(remainder, 1), 0));
    uint signal = uint(max(int(quotient) - 1 + min(remainder, 1), 0));
    UNROLL for (int variant = 0; variant < 2; variant++) {
        channel.signal[variant] = min(signal, p.squared_limits[variant] * min(reference, p.largest_references[variant]));
    }
    bool is_clear = float(remainder) * inverse_reference > gain * gain * 2e-5f + 1e-6f;
    return gain < p.quick_gain && (remainder == 0 || is_clear);
}

// `Sums` in params.rs.
struct Sums {
    int textured;
    i64 flat_variance;
    int information;
    int kept[2];
};

FN Sums no_sums() {
    Sums sums;
    sums.textured = sums.information = sums.kept[0] = sums.kept[1] = 0;
    sums.flat_variance = 0;
    return sums;
}

FN void add_kept(INOUT(Sums) sums, Channel channel, bool counts) {
    uint noise = channel.noise + NOISE;
    int noise_log = fixed_log(noise);
    sums.kept[0] += fixed_log((counts ? channel.signal[0] : 0u) + noise) - noise_log;
    if (p.variants > 1) sums.kept[1] += fixed_log((counts ? channel.signal[1] : 0u) + noise) - noise_log;
}

// Adds a pixel, with no branch on its values, so that its long waits overlap. If it returns
// false, `add_kept` must follow with `exact_channel`.
FN bool add_pixel(INOUT(Sums) sums, int reference, int distorted, int both) {
    bool is_textured = reference >= int(NOISE);
    distorted = max(distorted, 0);
    sums.textured += int(is_textured);
    sums.flat_variance += i64(uint(is_textured ? 0 : distorted));
    sums.information += fixed_log(uint(is_textured ? reference : 0) + NOISE);
    // With no covariance the gain is zero, and so is what the pixel keeps.
    both = is_textured && distorted > 0 ? max(both, 0) : 0;
    Channel channel;
    bool is_sure = quick_channel(uint(max(reference, int(NOISE))), uint(distorted), uint(both), channel);
    add_kept(sums, channel, is_sure);
    return is_sure;
}
