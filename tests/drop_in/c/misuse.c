/* Null pointers, bad values and calls in the wrong order get an error, and do no harm.
 *
 *   misuse MODEL_FILE   it deletes that file */

#include "check.h"

#define MEAN VMAF_POOL_METHOD_MEAN
#define YUV420 VMAF_PIX_FMT_YUV420P

static VmafModelConfig plain;
static double score;

static VmafContext *open_context(unsigned threads, unsigned subsample)
{
    VmafContext *vmaf;
    OK(vmaf_init(&vmaf, (VmafConfiguration){VMAF_LOG_LEVEL_NONE, threads, subsample, 0, 0}));
    return vmaf;
}

/* Gives a pair of this size. What is refused must still be ours to free. */
static int give(VmafContext *vmaf, unsigned index, unsigned size)
{
    VmafPicture pair[2];
    for (int i = 0; i < 2; i++) {
        OK(vmaf_picture_alloc(&pair[i], YUV420, 8, size, size));
        paint(&pair[i], index, i);
    }
    int code = vmaf_read_pictures(vmaf, &pair[0], &pair[1], index);
    for (int i = 0; i < 2; i++)
        EXPECT(code ? 0 : -EINVAL, vmaf_picture_unref(&pair[i]));
    return code;
}

static void null_pointers(VmafModel *model)
{
    VmafContext *vmaf = open_context(0, 0);
    VmafModel *first, *unused;
    VmafModelCollection *collection, *no_collection = NULL;
    VmafModelCollectionScore interval;
    VmafFeatureDictionary *options = option("debug", "true");
    VmafPictureConfiguration pool = {{48, 48, 8, YUV420}, 1};
    VmafPicture picture = {0};
    const char *name;
    enum VmafBackend backend;
    OK(vmaf_model_collection_load(&first, &collection, &(VmafModelConfig){"b", 0}, "vmaf_b_v0.6.3"));
    OK(vmaf_use_features_from_model(vmaf, model));
    OK(vmaf_preallocate_pictures(vmaf, pool));
    OK(give(vmaf, 0, 48));
    OK(give(vmaf, 1, 48));

    /* In turn n, the n-th pointer of each call is null. */
#define P(position, pointer) (n == position ? NULL : pointer)
    for (int n = 0; n < 4; n++) {
        INVALID(vmaf_model_collection_load(P(0, &unused), P(1, &no_collection), P(2, &plain), P(3, "vmaf_b_v0.6.3")));
        INVALID(vmaf_model_collection_feature_overload(P(0, first), P(1, &collection), P(2, "vif"), P(3, options)));
    }
    for (int n = 0; n < 3; n++) {
        INVALID(vmaf_feature_dictionary_set(P(0, &options), P(1, "a"), P(2, "b")));
        INVALID(vmaf_model_load(P(0, &unused), P(1, &plain), P(2, "vmaf_v0.6.1")));
        INVALID(vmaf_model_feature_overload(P(0, model), P(1, "vif"), P(2, options)));
        INVALID(vmaf_score_at_index(P(0, vmaf), P(1, model), P(2, &score), 0));
        INVALID(vmaf_score_at_index_model_collection(P(0, vmaf), P(1, collection), P(2, &interval), 0));
        INVALID(vmaf_feature_score_at_index(P(0, vmaf), P(1, "integer_adm2"), P(2, &score), 0));
        INVALID(vmaf_score_pooled(P(0, vmaf), P(1, model), MEAN, P(2, &score), 0, 0));
        INVALID(vmaf_score_pooled_model_collection(P(0, vmaf), P(1, collection), MEAN, P(2, &interval), 0, 0));
        INVALID(vmaf_feature_score_pooled(P(0, vmaf), P(1, "integer_adm2"), MEAN, P(2, &score), 0, 0));
        INVALID(vmaf_feature_backend_twin(P(0, vmaf), P(1, "psnr"), NULL, NULL, P(2, &name), NULL));
        INVALID(vmaf_registered_feature_extractor(P(0, vmaf), 0, P(1, &name), P(2, &backend)));
    }
    for (int n = 0; n < 2; n++) {
        INVALID(vmaf_use_features_from_model(P(0, vmaf), P(1, model)));
        INVALID(vmaf_use_features_from_model_collection(P(0, vmaf), P(1, collection)));
        INVALID(vmaf_use_feature(P(0, vmaf), P(1, "psnr"), options));
        INVALID(vmaf_import_feature_score(P(0, vmaf), P(1, "mine"), 1, 0));
        INVALID(vmaf_fetch_preallocated_picture(P(0, vmaf), P(1, &picture)));
        INVALID(vmaf_write_output(P(0, vmaf), P(1, "out.xml"), VMAF_OUTPUT_FORMAT_XML));
        INVALID(vmaf_cuda_import_state(P(0, vmaf), NULL));
        INVALID(vmaf_cuda_fetch_preallocated_picture(P(0, vmaf), P(1, &picture)));
    }
    INVALID(vmaf_model_load_from_path(&unused, &plain, NULL));
    INVALID(vmaf_model_collection_load_from_path(&unused, &no_collection, &plain, NULL));
    INVALID(vmaf_model_collection_feature_overload(first, &no_collection, "vif", options));
    INVALID(vmaf_init(NULL, (VmafConfiguration){0}));
    INVALID(vmaf_read_pictures(NULL, NULL, NULL, 0));
    INVALID(vmaf_read_pictures(vmaf, &picture, &picture, 2));
    INVALID(vmaf_picture_alloc(NULL, YUV420, 8, 48, 48));
    INVALID(vmaf_picture_unref(NULL));
    INVALID(vmaf_preallocate_pictures(NULL, pool));
    INVALID(vmaf_cuda_state_init(NULL, (VmafCudaConfiguration){0}));
    INVALID(vmaf_cuda_preallocate_pictures(NULL, (VmafCudaPictureConfiguration){0}));
    INVALID(vmaf_feature_dictionary_free(NULL));
    INVALID(vmaf_close(NULL));
    vmaf_model_destroy(NULL);
    vmaf_model_collection_destroy(NULL);

    OK(vmaf_score_at_index_model_collection(vmaf, collection, &interval, 0));
    OK(vmaf_feature_dictionary_free(&options));
    vmaf_model_destroy(first);
    vmaf_model_collection_destroy(collection);
    OK(vmaf_close(vmaf));
}

static void bad_values(void)
{
    VmafContext *vmaf = open_context(0, 0);
    VmafPicture pair[2];
    INVALID(vmaf_picture_alloc(pair, VMAF_PIX_FMT_UNKNOWN, 8, 48, 48));
    INVALID(vmaf_picture_alloc(pair, 77, 8, 48, 48));
    INVALID(vmaf_picture_alloc(pair, YUV420, 17, 48, 48));
    INVALID(vmaf_picture_alloc(pair, YUV420, 8, 0, 48));
    INVALID(vmaf_picture_alloc(pair, YUV420, 8, -1, -1));
    INVALID(vmaf_preallocate_pictures(vmaf, (VmafPictureConfiguration){{48, 48, 8, YUV420}, 0}));
    INVALID(vmaf_cuda_preallocate_pictures(vmaf, (VmafCudaPictureConfiguration){{48, 48, 8, YUV420}, 77}));
    INVALID(vmaf_use_feature(vmaf, "\xff", NULL));

    VmafFeatureDictionary *options = option("min_sse", "many");
    INVALID(vmaf_use_feature(vmaf, "psnr", options));
    OK(vmaf_feature_dictionary_free(&options));
    VmafModel *model;
    OK(vmaf_model_load(&model, &plain, "vmaf_v0.6.1"));
    OK(vmaf_model_feature_overload(model, "vif", option("no_such_option", "1")));
    INVALID(vmaf_use_features_from_model(vmaf, model));
    INVALID(vmaf_score_at_index(vmaf, model, &score, 0));
    vmaf_model_destroy(model);

    OK(vmaf_use_feature(vmaf, "psnr", NULL));
    OK(vmaf_picture_alloc(&pair[0], YUV420, 8, 48, 48));
    OK(vmaf_picture_alloc(&pair[1], YUV420, 10, 48, 48));
    INVALID(vmaf_read_pictures(vmaf, &pair[0], &pair[1], 0));
    OK(vmaf_picture_unref(&pair[1]));
    pair[0].h[0]++;
    INVALID(vmaf_read_pictures(vmaf, &pair[0], &pair[0], 0));
    pair[0].h[0]--;
    /* One picture can be both. */
    pair[1] = pair[0];
    OK(vmaf_read_pictures(vmaf, &pair[0], &pair[1], 0));
    OK(vmaf_picture_alloc(&pair[0], YUV420, 8, 48, 48));
    OK(vmaf_read_pictures(vmaf, &pair[0], &pair[0], 1));
    INVALID(give(vmaf, 2, 50));

    OK(vmaf_import_feature_score(vmaf, "mine", 1, -1));
    OK(vmaf_feature_score_pooled(vmaf, "mine", MEAN, &score, -1, -1));
    INVALID(vmaf_feature_score_pooled(vmaf, "psnr_y", MEAN, &score, 0, -1));
    INVALID(vmaf_import_feature_score(vmaf, "psnr_y", 1, 1));
    INVALID(vmaf_write_output(vmaf, "/dev/full", VMAF_OUTPUT_FORMAT_XML));
    OK(vmaf_write_output(vmaf, "gaps.csv", VMAF_OUTPUT_FORMAT_CSV));
    OK(vmaf_close(vmaf));
}

static void wrong_order(VmafModel *model)
{
    VmafContext *vmaf = open_context(3, 0);
    INVALID(give(vmaf, 0, 48));
    INVALID(vmaf_score_pooled(vmaf, model, MEAN, &score, 0, 0));
    OK(vmaf_write_output(vmaf, "empty.json", VMAF_OUTPUT_FORMAT_JSON));
    OK(vmaf_use_features_from_model(vmaf, model));
    INVALID(give(vmaf, 0, 4));
    OK(give(vmaf, 0, 48));
    INVALID(vmaf_use_feature(vmaf, "psnr", NULL));
    OK(vmaf_use_features_from_model(vmaf, model));
    INVALID(vmaf_score_at_index(vmaf, model, &score, 0));
    INVALID(give(vmaf, 0, 48));
    INVALID(give(vmaf, 2, 48));
    OK(give(vmaf, 1, 48));
    OK(vmaf_read_pictures(vmaf, NULL, NULL, 0));
    INVALID(give(vmaf, 2, 48));
    OK(vmaf_score_pooled(vmaf, model, MEAN, &score, 0, 1));
    OK(vmaf_close(vmaf));

    /* A stream may start at any index that is scored. It is closed with work in flight, before its pool's picture. */
    VmafPicture kept[3];
    vmaf = open_context(3, 3);
    OK(vmaf_use_features_from_model(vmaf, model));
    OK(vmaf_preallocate_pictures(vmaf, (VmafPictureConfiguration){{48, 48, 8, YUV420}, 1}));
    for (int i = 0; i < 3; i++)
        OK(vmaf_fetch_preallocated_picture(vmaf, &kept[i]));
    INVALID(give(vmaf, 7, 48));
    OK(give(vmaf, 6, 48));
    OK(give(vmaf, 7, 48));
    OK(vmaf_score_at_index(vmaf, model, &score, 6));
    INVALID(vmaf_score_pooled(vmaf, model, MEAN, &score, 7, 8));
    OK(give(vmaf, 8, 48));
    OK(give(vmaf, 9, 48));
    OK(vmaf_close(vmaf));
    for (int i = 0; i < 3; i++)
        OK(vmaf_picture_unref(&kept[i]));
}

/* libvmaf gives the first one's score for both. */
static void two_models_of_one_name(VmafModel *model)
{
    VmafContext *vmaf = open_context(0, 0);
    VmafModel *other;
    double other_score;
    OK(vmaf_model_load(&other, &plain, "vmaf_v0.6.1neg"));
    OK(vmaf_use_features_from_model(vmaf, model));
    OK(vmaf_use_features_from_model(vmaf, other));
    OK(give(vmaf, 0, 48));
    OK(vmaf_read_pictures(vmaf, NULL, NULL, 0));
    OK(vmaf_score_at_index(vmaf, model, &score, 0));
    OK(vmaf_score_at_index(vmaf, other, &other_score, 0));
    TRUE(score != other_score);
    vmaf_model_destroy(other);
    OK(vmaf_close(vmaf));
}

int main(int argc, char **argv)
{
    VmafModel *model;
    TRUE(argc == 2);
    OK(vmaf_model_load_from_path(&model, &plain, argv[1]));
    OK(remove(argv[1]));
    null_pointers(model);
    bad_values();
    wrong_order(model);
    two_models_of_one_name(model);
    vmaf_model_destroy(model);
}
