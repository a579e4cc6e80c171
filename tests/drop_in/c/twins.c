/* Prints what the two functions that libvmaf lacks say. */

#include "check.h"

static void list(VmafContext *vmaf)
{
    const char *name;
    enum VmafBackend backend;
    int code;
    for (unsigned i = 0; !(code = vmaf_registered_feature_extractor(vmaf, i, &name, &backend)); i++)
        printf("%s:%d ", name, backend);
    EXPECT(-ENOENT, code);
    puts("end");
}

int main(void)
{
    VmafContext *vmaf;
    OK(vmaf_init(&vmaf, (VmafConfiguration){0}));
    list(vmaf);
    const char *features[] = {"psnr", "float_ansnr"}, *twins[2], *reasons[2];
    VmafFeatureDictionary *options[] = {option("enable_mse", "true"), NULL};
    VmafPictureConfiguration format = {{64, 64, 8, VMAF_PIX_FMT_YUV420P}, 0};
    INVALID(vmaf_feature_backend_twin(vmaf, "no_such_feature", NULL, NULL, twins, NULL));
    INVALID(vmaf_feature_backend_twin(vmaf, "float_ansnr", options[0], NULL, twins, NULL));
    int codes[2];
    for (int i = 0; i < 2; i++) {
        codes[i] = vmaf_feature_backend_twin(vmaf, features[i], options[i], i ? NULL : &format, &twins[i], &reasons[i]);
        OK(vmaf_use_feature(vmaf, features[i], options[i]));
    }
    for (int i = 0; i < 2; i++) {
        TRUE(!twins[i] != !reasons[i]);
        printf("%d %s\n", codes[i], twins[i] ? twins[i] : reasons[i]);
    }
    list(vmaf);
    VmafPicture picture;
    OK(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_YUV420P, 8, 64, 64));
    OK(vmaf_read_pictures(vmaf, &picture, &picture, 0));
    list(vmaf);
    OK(vmaf_close(vmaf));
}
