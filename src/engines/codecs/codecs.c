#include "engines/codecs/codecs.h"

fl_status fl_picture_allocate(fl_decoding *decoding, TfLiteType type, size_t frames, size_t height,
                              size_t width, size_t channels) {
    fl_error *error = &decoding->env->error;
    fl_tensor *picture = &decoding->picture;
    if (fl_size_mul(height, width) >= FL_MAX_IMAGE_PIXELS) {
        return FL_FAIL(error, "an image of %zux%zu pixels is too large", height, width);
    }
    picture->type = type;
    picture->shape =
        (fl_shape){4, {(int32_t)frames, (int32_t)height, (int32_t)width, (int32_t)channels}};
    FL_TRY(fl_tensor_size(error, type, &picture->shape, &picture->bytes));
    return fl_tensor_allocate(decoding->pool, picture);
}
