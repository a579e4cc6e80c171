/* What the C tests share: checks of return codes, and pictures. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libvmaf/libvmaf.h>
#include <libvmaf/libvmaf_cuda.h>

#define EXPECT(wanted, call) expect(wanted, call, #call, __LINE__)
#define OK(call) EXPECT(0, call)
#define INVALID(call) EXPECT(-EINVAL, call)
#define TRUE(condition) EXPECT(1, !!(condition))

static inline void expect(int wanted, int got, const char *call, int line)
{
    if (got == wanted)
        return;
    fprintf(stderr, "line %d: %s gave %d, not %d\n", line, call, got, wanted);
    exit(1);
}

static inline VmafFeatureDictionary *option(const char *key, const char *value)
{
    VmafFeatureDictionary *options = NULL;
    OK(vmaf_feature_dictionary_set(&options, key, value));
    return options;
}

/* A moving texture, fainter and with noise if it is the distorted one. */
static inline void paint(VmafPicture *picture, unsigned index, int distorted)
{
    unsigned noise = index + 1;
    for (unsigned plane = 0; plane < 3; plane++)
        for (unsigned y = 0; y < picture->h[plane]; y++)
            for (unsigned x = 0; x < picture->w[plane]; x++) {
                unsigned char *row = (unsigned char *)picture->data[plane] + y * picture->stride[plane];
                unsigned u = x + index * index / 4 + plane;
                noise = noise * 1664525 + 1013904223;
                unsigned value = 30 + (u / 5 ^ y / 3) % 7 * (distorted ? 15 : 20) + (u + 2 * y) % 50 + distorted * (noise >> 27);
                if (picture->bpc > 8)
                    ((uint16_t *)row)[x] = value << (picture->bpc - 8);
                else
                    row[x] = value;
            }
}
