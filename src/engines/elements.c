#include "engines/elements.h"

#include <float.h>

double fl_real_at(const fl_tensor *tensor, size_t index) {
    if (tensor->type == kTfLiteFloat32) {
        return ((const float *)tensor->data)[index];
    }
    double value;
    fl_convert(kTfLiteFloat64, &value, tensor->type,
               (const char *)tensor->data + index * fl_type_size(tensor->type), 1);
    return value;
}

void fl_set_real(const fl_tensor *tensor, size_t index, double value) {
    if (tensor->type == kTfLiteFloat32) {
        ((float *)tensor->data)[index] = (float)value;
        return;
    }
    fl_convert(tensor->type, (char *)tensor->data + index * fl_type_size(tensor->type),
               kTfLiteFloat64, &value, 1);
}

void fl_store_reals(const fl_tensor *tensor, const double *values) {
    fl_convert(tensor->type, tensor->data, kTfLiteFloat64, values, fl_tensor_count(tensor));
}

double fl_largest_finite(TfLiteType type) {
    switch (type) {
    case kTfLiteFloat16:
        return 0x1.ffcp15;
    case kTfLiteBFloat16:
        return 0x1.fep127;
    case kTfLiteFloat32:
        return FLT_MAX;
    default:
        return DBL_MAX;
    }
}

void *fl_zeroed_scratch(fl_env *env, size_t count, size_t size) {
    const size_t bytes = fl_max_size(fl_size_mul(count, size), 1);
    return fl_env_reserve_scratch(env, bytes) == FL_OK ? memset(env->scratch, 0, bytes) : NULL;
}
