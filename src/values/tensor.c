#include "values/tensor.h"

#include <inttypes.h>
#include <stdio.h>

static fl_constancy at_most(fl_constancy constancy, const fl_tensor *other) {
    return other && other->constancy < constancy ? other->constancy : constancy;
}

fl_constancy fl_tensor_constancy(const fl_tensor *tensor) {
    return at_most(at_most(tensor->constancy, tensor->quant.block_scales),
                   tensor->quant.block_zero_points);
}

uint64_t fl_add_edition(uint64_t sum, const fl_tensor *tensor) {
    if (!tensor || sum == 0 || fl_tensor_constancy(tensor) != FL_VARYING) {
        return sum;
    }
    return tensor->edition == 0 || tensor->quant.block_scales ? 0 : sum + tensor->edition;
}

bool fl_tensor_same_encoding(const fl_tensor *a, const fl_tensor *b) {
    if (a->type != b->type || a->quant.channels > 1 || b->quant.channels > 1) {
        return false;
    }
    return !fl_tensor_is_quantized(a) || !fl_tensor_is_quantized(b) ||
           (a->quant.scale == b->quant.scale && a->quant.zero_point == b->quant.zero_point);
}

fl_label fl_tensor_text(const fl_tensor *tensor) {
    fl_label label;
    snprintf(label.text, sizeof label.text, "'%.96s' %.16s%.136s", tensor->name ? tensor->name : "",
             fl_type_name(tensor->type), fl_shape_text(&tensor->shape).text);
    return label;
}

fl_status fl_tensor_size(fl_error *error, TfLiteType type, const fl_shape *shape, size_t *bytes) {
    size_t nonzero = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        nonzero = fl_size_mul(nonzero, fl_max_size((size_t)shape->dims[axis], 1));
    }
    const size_t bits = fl_type_bits(type);
    if (fl_size_mul(nonzero, fl_max_size(bits / 8, 1)) > FL_MAX_BYTES) {
        return FL_FAIL(error, "%s%s is too large", fl_type_name(type), fl_shape_text(shape).text);
    }
    *bytes = (size_t)(((uint64_t)fl_shape_count(shape) * bits + 7) / 8);
    return FL_OK;
}

static void release_variants(fl_buffer *buffer) {
    fl_buffer **elements = fl_buffer_data(buffer);
    for (size_t i = 0; i < buffer->bytes / sizeof(fl_buffer *); i++) {
        fl_buffer_release(elements[i]);
    }
}

static const fl_buffer_kind variants_kind = {"variant tensor", release_variants};

fl_status fl_tensor_allocate(fl_pool *pool, fl_tensor *tensor) {
    const fl_buffer_kind *kind = tensor->type == kTfLiteVariant ? &variants_kind : NULL;
    fl_tensor_release(tensor);
    tensor->owner = fl_buffer_create(pool, tensor->bytes, kind);
    if (!tensor->owner) {
        return FL_NO_MEMORY;
    }
    tensor->data = fl_buffer_data(tensor->owner);
    return FL_OK;
}

fl_status fl_tensor_retain(fl_pool *pool, fl_tensor *to, const fl_tensor *from) {
    fl_tensor_alias(to, from);
    if (from->owner || from->constancy == FL_CONSTANT) {
        return FL_OK;
    }
    return fl_tensor_unshare(pool, to);
}

fl_status fl_tensor_unshare(fl_pool *pool, fl_tensor *tensor) {
    if (tensor->owner && !fl_buffer_is_shared(tensor->owner)) {
        return FL_OK;
    }
    fl_tensor shared = *tensor;
    tensor->owner = NULL;
    const fl_status status = fl_tensor_allocate(pool, tensor);
    if (status == FL_OK) {
        memcpy(tensor->data, shared.data, tensor->bytes);
        tensor->constancy = FL_VARYING;
    }
    if (status == FL_OK && tensor->type == kTfLiteVariant) {
        fl_buffer **elements = tensor->data;
        for (size_t i = 0; i < tensor->bytes / sizeof(fl_buffer *); i++) {
            fl_buffer_retain(elements[i]);
        }
    }
    fl_tensor_release(&shared);
    return status;
}

static int64_t packed_int(const fl_tensor *tensor, size_t index) {
    const size_t bits = fl_type_bits(tensor->type);
    const size_t per_byte = 8 / bits;
    const unsigned byte = ((const uint8_t *)tensor->data)[index / per_byte];
    const int64_t field = (byte >> (index % per_byte * bits)) & ((1U << bits) - 1);
    return field > fl_type_max(tensor->type) ? field - (INT64_C(1) << bits) : field;
}

int64_t fl_tensor_int(const fl_tensor *tensor, size_t index) {
    switch (tensor->type) {
    case kTfLiteInt32:
    case kTfLiteResource:
        return ((const int32_t *)tensor->data)[index];
    case kTfLiteInt64:
    case kTfLiteUInt64:
        return ((const int64_t *)tensor->data)[index];
    case kTfLiteUInt32:
        return ((const uint32_t *)tensor->data)[index];
    case kTfLiteInt16:
        return ((const int16_t *)tensor->data)[index];
    case kTfLiteUInt16:
        return ((const uint16_t *)tensor->data)[index];
    case kTfLiteInt8:
        return ((const int8_t *)tensor->data)[index];
    case kTfLiteUInt8:
        return ((const uint8_t *)tensor->data)[index];
    case kTfLiteBool:
        return ((const uint8_t *)tensor->data)[index] != 0;
    case kTfLiteInt4:
    case kTfLiteUInt4:
    case kTfLiteInt2:
        return packed_int(tensor, index);
    default:
        return 0;
    }
}

fl_status fl_tensor_set_index(fl_error *error, fl_tensor *tensor, size_t index, int64_t value) {
    if (tensor->type == kTfLiteInt64) {
        ((int64_t *)tensor->data)[index] = value;
    } else if (value >= INT32_MIN && value <= INT32_MAX) {
        ((int32_t *)tensor->data)[index] = (int32_t)value;
    } else {
        return FL_FAIL(error, "%" PRId64 " does not fit in %s", value, fl_tensor_text(tensor).text);
    }
    return FL_OK;
}

fl_status fl_tensor_scalar(fl_error *error, const fl_tensor *tensor, int64_t *value) {
    if (fl_tensor_count(tensor) != 1) {
        return FL_FAIL(error, "%s must have one element", fl_tensor_text(tensor).text);
    }
    *value = fl_tensor_int(tensor, 0);
    return FL_OK;
}

fl_status fl_read_axis(fl_error *error, const fl_tensor *tensor, int rank, int *axis) {
    int64_t value;
    FL_TRY(fl_tensor_scalar(error, tensor, &value));
    return fl_resolve_axis(error, value, rank, axis);
}

fl_status fl_tensor_as_shape(fl_error *error, const fl_tensor *tensor, fl_shape *shape) {
    shape->rank = 0;
    for (size_t i = 0; i < fl_tensor_count(tensor); i++) {
        FL_TRY(fl_shape_append(error, shape, fl_tensor_int(tensor, i)));
    }
    return FL_OK;
}
