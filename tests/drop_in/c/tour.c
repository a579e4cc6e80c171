/* Calls each of libvmaf's functions but CUDA's, and prints what it gets. Both libraries must print the same.
 *
 *   tour WIDTH HEIGHT PIX_FMT DEPTH THREADS SUBSAMPLE MODEL_FILE COLLECTION_FILE */

#include "check.h"

#define FRAMES 5
#define SHOW(call) (score = -1, code = call, printf("%s: %d %.9f\n", #call, code, score))
#define SHOW_INTERVAL(call)                                                                                  \
    (OK(call), printf("%s: %d %.9f %.9f %.9f %.9f\n", #call, interval.type, interval.bootstrap.bagging_score, \
                      interval.bootstrap.stddev, interval.bootstrap.ci.p95.lo, interval.bootstrap.ci.p95.hi))

static const char *const inputs[] = {
    "VMAF_integer_feature_adm2_score",       "VMAF_integer_feature_motion2_score",
    "VMAF_integer_feature_vif_scale0_score", "VMAF_integer_feature_vif_scale1_score",
    "VMAF_integer_feature_vif_scale2_score", "VMAF_integer_feature_vif_scale3_score",
};
static double score;
static int code;

static void predict_from_imported_values(VmafContext *source, VmafModel *model)
{
    VmafContext *vmaf;
    OK(vmaf_init(&vmaf, (VmafConfiguration){0}));
    for (unsigned i = 0; i < 6; i++) {
        SHOW(vmaf_score_at_index(vmaf, model, &score, 7));
        OK(vmaf_feature_score_at_index(source, inputs[i], &score, 0));
        OK(vmaf_import_feature_score(vmaf, inputs[i], score, 7));
    }
    SHOW(vmaf_score_at_index(vmaf, model, &score, 7));
    SHOW(vmaf_import_feature_score(vmaf, inputs[0], 1, 7));
    OK(vmaf_import_feature_score(vmaf, "vmaf", 12.5, 2));
    SHOW(vmaf_score_at_index(vmaf, model, &score, 2));
    OK(vmaf_close(vmaf));
}

static void refuse_models(char *model_file, char *collection_file)
{
    VmafModel *model;
    VmafModelCollection *collection;
    VmafModelConfig plain = {0};
    SHOW(vmaf_model_load(&model, &plain, "vmaf_v9"));
    SHOW(vmaf_model_load(&model, &plain, "vmaf_b_v0.6.3"));
    SHOW(vmaf_model_load_from_path(&model, &plain, "missing.json"));
    SHOW(vmaf_model_load_from_path(&model, &plain, collection_file));
    SHOW(vmaf_model_collection_load(&model, &collection, &plain, "vmaf_v0.6.1"));
    SHOW(vmaf_model_collection_load_from_path(&model, &collection, &plain, model_file));
}

int main(int argc, char **argv)
{
    TRUE(argc == 9);
    VmafPictureConfiguration pool = {{atoi(argv[1]), atoi(argv[2]), atoi(argv[4]), atoi(argv[3])}, 8};
    VmafConfiguration configuration = {VMAF_LOG_LEVEL_NONE, atoi(argv[5]), atoi(argv[6]), 0, 0};
    VmafContext *vmaf;
    OK(vmaf_init(&vmaf, configuration));
    TRUE(*vmaf_version());
    refuse_models(argv[7], argv[8]);

    VmafModel *models[5];
    VmafModelCollection *collections[2];
    VmafModelCollectionScore interval;
    const uint64_t flags = VMAF_MODEL_FLAG_ENABLE_TRANSFORM | VMAF_MODEL_FLAG_DISABLE_CLIP;
    OK(vmaf_model_load(&models[0], &(VmafModelConfig){0}, "vmaf_v0.6.1"));
    OK(vmaf_model_load(&models[1], &(VmafModelConfig){"phone", flags}, "vmaf_v0.6.1"));
    OK(vmaf_model_load_from_path(&models[2], &(VmafModelConfig){"file", VMAF_MODEL_FLAG_DISABLE_TRANSFORM}, argv[7]));
    OK(vmaf_model_feature_overload(models[2], "vif", option("vif_enhn_gain_limit", "1.0")));
    OK(vmaf_model_feature_overload(models[2], "psnr", option("enable_mse", "true")));
    OK(vmaf_model_collection_load(&models[3], &collections[0], &(VmafModelConfig){"b", 0}, "vmaf_b_v0.6.3"));
    OK(vmaf_model_collection_load_from_path(&models[4], &collections[1], &(VmafModelConfig){"c", 0}, argv[8]));
    OK(vmaf_model_collection_feature_overload(models[4], &collections[1], "adm", option("adm_enhn_gain_limit", "1")));
    for (unsigned i = 0; i < 3; i++)
        OK(vmaf_use_features_from_model(vmaf, models[i]));
    for (unsigned i = 0; i < 2; i++)
        OK(vmaf_use_features_from_model_collection(vmaf, collections[i]));

    VmafFeatureDictionary *options = option("enable_mse", "false");
    OK(vmaf_feature_dictionary_set(&options, "enable_mse", "true"));
    SHOW(vmaf_use_feature(vmaf, "no_such_feature", options));
    OK(vmaf_use_feature(vmaf, "psnr", options));
    options = option("unused", "1");
    OK(vmaf_feature_dictionary_free(&options));
    TRUE(!options);

    VmafPicture reference, distorted;
    SHOW(vmaf_fetch_preallocated_picture(vmaf, &reference));
    OK(vmaf_preallocate_pictures(vmaf, pool));
    for (unsigned i = 0; i < FRAMES; i++) {
        OK(vmaf_fetch_preallocated_picture(vmaf, &reference));
        OK(vmaf_picture_alloc(&distorted, pool.pic_params.pix_fmt, pool.pic_params.bpc, pool.pic_params.w, pool.pic_params.h));
        for (unsigned plane = 0; plane < 3; plane++)
            printf("%ux%u, %td bytes a row, %d\n", distorted.w[plane], distorted.h[plane], distorted.stride[plane],
                   distorted.data[plane] ? (int)((uintptr_t)distorted.data[plane] % 32) : -1);
        paint(&reference, i, 0);
        paint(&distorted, i, 1);
        SHOW(vmaf_read_pictures(vmaf, &reference, NULL, i));
        OK(vmaf_read_pictures(vmaf, &reference, &distorted, i));
        SHOW(vmaf_picture_unref(&distorted));
        if (!configuration.n_threads && configuration.n_subsample < 2)
            SHOW(vmaf_feature_score_at_index(vmaf, "psnr_y", &score, i));
    }
    OK(vmaf_read_pictures(vmaf, NULL, NULL, 0));
    SHOW(vmaf_read_pictures(vmaf, NULL, NULL, 0));

    for (unsigned i = 0; i < FRAMES; i++)
        OK(vmaf_import_feature_score(vmaf, "bitrate", 100.25 * i, i));
    for (unsigned i = 0; i < 5; i++)
        SHOW(vmaf_score_pooled(vmaf, models[i], VMAF_POOL_METHOD_MEAN, &score, 0, FRAMES - 1));
    for (unsigned i = 0; i <= FRAMES; i++) {
        SHOW(vmaf_score_at_index(vmaf, models[0], &score, i));
        SHOW(vmaf_feature_score_at_index(vmaf, "vmaf", &score, i));
        SHOW(vmaf_feature_score_at_index(vmaf, inputs[0], &score, i));
        SHOW(vmaf_feature_score_at_index(vmaf, "integer_vif_scale0_egl_1", &score, i));
    }
    for (unsigned method = VMAF_POOL_METHOD_UNKNOWN; method <= VMAF_POOL_METHOD_NB; method++) {
        SHOW(vmaf_score_pooled(vmaf, models[0], method, &score, 0, 3));
        SHOW(vmaf_feature_score_pooled(vmaf, "mse_y", method, &score, 0, FRAMES - 1));
    }
    SHOW(vmaf_score_pooled(vmaf, models[0], VMAF_POOL_METHOD_MEAN, &score, 2, 1));
    SHOW(vmaf_score_pooled(vmaf, models[0], VMAF_POOL_METHOD_MEAN, &score, 0, FRAMES + 3));
    SHOW_INTERVAL(vmaf_score_pooled_model_collection(vmaf, collections[0], VMAF_POOL_METHOD_MIN, &interval, 0, FRAMES - 1));
    for (unsigned i = 0; i < FRAMES; i += configuration.n_subsample ? configuration.n_subsample : 1)
        SHOW_INTERVAL(vmaf_score_at_index_model_collection(vmaf, collections[1], &interval, i));
    predict_from_imported_values(vmaf, models[0]);

    SHOW(vmaf_write_output(vmaf, "missing/out.json", VMAF_OUTPUT_FORMAT_JSON));
    SHOW(vmaf_write_output(vmaf, "/dev/null", VMAF_OUTPUT_FORMAT_NONE));
    OK(vmaf_write_output(vmaf, "out.xml", VMAF_OUTPUT_FORMAT_XML));
    OK(vmaf_write_output(vmaf, "out.json", VMAF_OUTPUT_FORMAT_JSON));
    OK(vmaf_write_output(vmaf, "out.csv", VMAF_OUTPUT_FORMAT_CSV));
    OK(vmaf_write_output(vmaf, "out.sub", VMAF_OUTPUT_FORMAT_SUB));

    for (unsigned i = 0; i < 5; i++)
        vmaf_model_destroy(models[i]);
    for (unsigned i = 0; i < 2; i++)
        vmaf_model_collection_destroy(collections[i]);
    OK(vmaf_close(vmaf));
}
