#include <inttypes.h>
#include <math.h>

#include "graph/check.h"
#include "values/sparse.h"
#include "values/strings.h"

static fl_status check_shape(fl_error *error, const fl_tensor_spec *spec, fl_tensor *declared) {
    const size_t rank = fl_max_size(spec->dims.count, spec->dims_signature.count);
    if (rank > FL_MAX_RANK) {
        return FL_FAIL(error, "rank %zu passes the limit of %d", rank, FL_MAX_RANK);
    }
    for (size_t axis = 0; axis < spec->dims_signature.count; axis++) {
        if (spec->dims_signature.data[axis] < -1) {
            return FL_FAIL(error, "dimension %zu of the shape signature is %" PRId32, axis,
                           spec->dims_signature.data[axis]);
        }
    }
    FL_TRY(fl_shape_from_ints(error, spec->dims.data, (int)spec->dims.count, &declared->shape));
    return fl_tensor_size(error, declared->type, &declared->shape, &declared->bytes);
}

// A tensor without a shape may turn out to have any rank.
static fl_status check_axis(fl_error *error, const fl_shape *shape, int axis) {
    if (axis < 0 || axis >= (shape->rank > 0 ? shape->rank : FL_MAX_RANK)) {
        return FL_FAIL(error, "quantised dimension %d is out of range for the shape %s", axis,
                       fl_shape_text(shape).text);
    }
    return FL_OK;
}

static fl_status check_channels(fl_error *error, const fl_tensor *tensor, bool is_constant) {
    const fl_shape *shape = &tensor->shape;
    const fl_quant *quant = &tensor->quant;
    FL_TRY(check_axis(error, shape, quant->axis));
    if (shape->rank > 0 ? shape->dims[quant->axis] != quant->channels : is_constant) {
        return FL_FAIL(error, "%" PRId32 " scales do not fit dimension %" PRId32 " of the shape %s",
                       quant->channels, quant->axis, fl_shape_text(shape).text);
    }
    return FL_OK;
}

// Converters leave stray parameters on tensors that are not integers, where they mean nothing.
static fl_status check_scales(fl_error *error, const fl_tensor *tensor) {
    if (!fl_type_in(tensor->type, FL_TYPES_INTEGER | FL_TYPES_PACKED)) {
        return FL_OK;
    }
    const fl_quant *quant = &tensor->quant;
    const int64_t lowest = fl_type_min(tensor->type);
    const int64_t highest = fl_type_max(tensor->type);
    for (int32_t i = 0; i < quant->channels; i++) {
        if (!isfinite(quant->scales[i]) || quant->scales[i] < 0) {
            return FL_FAIL(error, "scale %g is negative or not finite", (double)quant->scales[i]);
        }
        if (quant->zero_points[i] < lowest || quant->zero_points[i] > highest) {
            return FL_FAIL(error, "zero point %" PRId32 " is out of range for %s",
                           quant->zero_points[i], fl_type_name(tensor->type));
        }
    }
    return FL_OK;
}

static fl_status declare_affine(fl_module *module, const fl_tensor_spec *spec,
                                fl_tensor *declared) {
    fl_error *error = module->memory->error;
    const TfLiteAffineQuantization *affine = spec->quantization.params;
    const int channels = affine->scale ? affine->scale->size : 0;
    const int zero_point_count = affine->zero_point ? affine->zero_point->size : 0;
    if (channels < 1 || (zero_point_count != channels && zero_point_count != 1)) {
        return FL_FAIL(error, "it has %d scales and %d zero points", channels, zero_point_count);
    }
    float *scales = fl_module_alloc(module, (size_t)channels, sizeof *scales);
    int32_t *zero_points = fl_module_alloc(module, (size_t)channels, sizeof *zero_points);
    if (!scales || !zero_points) {
        return FL_NO_MEMORY;
    }
    for (int i = 0; i < channels; i++) {
        scales[i] = affine->scale->data[i];
        zero_points[i] = affine->zero_point->data[zero_point_count > 1 ? i : 0];
    }
    // A bias may carry the quantised dimension of its filter.
    const bool has_choice = channels > 1 && declared->shape.rank != 1;
    declared->quant = (fl_quant){
        .scale = scales[0],
        .zero_point = zero_points[0],
        .channels = channels,
        .axis = has_choice ? affine->quantized_dimension : 0,
        .scales = scales,
        .zero_points = zero_points,
    };
    if (channels > 1) {
        FL_TRY(check_channels(error, declared, spec->data != NULL));
    }
    // XNNPACK reads a zero point of 8, which int4 cannot hold, as a sign of unsigned weights.
    if (spec->data && declared->type == kTfLiteInt4 && channels > 1 && zero_points[0] == 8) {
        declared->type = kTfLiteUInt4;
    }
    return check_scales(error, declared);
}

static fl_status declare_runs(fl_error *error, const TfLiteBlockwiseQuantization *blockwise,
                              fl_tensor *declared) {
    if (blockwise->blocksize < 1) {
        return FL_FAIL(error, "the quantisation has blocks of %" PRId32, blockwise->blocksize);
    }
    declared->quant.block_size = blockwise->blocksize;
    return check_axis(error, &declared->shape, blockwise->quantized_dimension);
}

static fl_status declare_blocks(fl_module *module, const TfLiteBlockwiseQuantizationV2 *blockwise,
                                fl_tensor *declared) {
    fl_error *error = module->memory->error;
    const TfLiteIntArray *dims = blockwise->block_shape;
    fl_shape shape = {0};
    for (int axis = 0; dims && axis < dims->size; axis++) {
        if (dims->data[axis] < 1) {
            return FL_FAIL(error, "the quantisation has blocks of %d", dims->data[axis]);
        }
        FL_TRY(fl_shape_append(error, &shape, dims->data[axis]));
    }
    declared->quant.block_shape = fl_module_copy(module, &shape, sizeof shape);
    return declared->quant.block_shape ? FL_OK : FL_NO_MEMORY;
}

static fl_status check_multi_axis(fl_error *error, const TfLiteMultiAxisQuantization *multi_axis,
                                  const fl_shape *shape) {
    const TfLiteIntArray *axes = multi_axis->quantized_dimensions;
    if (multi_axis->blocksize < 0) {
        return FL_FAIL(error, "the quantisation has blocks of %" PRId32, multi_axis->blocksize);
    }
    if (!axes || axes->size < 1 || axes->size > FL_MAX_RANK) {
        return FL_FAIL(error, "the quantisation has %d axes", axes ? axes->size : 0);
    }
    for (int i = 0; i < axes->size; i++) {
        FL_TRY(check_axis(error, shape, axes->data[i]));
    }
    return FL_OK;
}

static fl_status declare_quantization(fl_module *module, const fl_tensor_spec *spec,
                                      fl_tensor *declared) {
    fl_error *error = module->memory->error;
    const TfLiteQuantization *quantization = &spec->quantization;
    if (quantization->type != kTfLiteNoQuantization && !quantization->params) {
        return FL_FAIL(error, "the quantisation has no parameters");
    }
    switch (quantization->type) {
    case kTfLiteNoQuantization:
        return FL_OK;
    case kTfLiteAffineQuantization:
        return declare_affine(module, spec, declared);
    case kTfLiteBlockwiseQuantization:
        return declare_runs(error, quantization->params, declared);
    case kTfLiteBlockwiseQuantizationV2:
        return declare_blocks(module, quantization->params, declared);
    case kTfLiteMultiAxisQuantization:
        return check_multi_axis(error, quantization->params, &declared->shape);
    default:
        return FL_FAIL(error, "quantisation type %d is unknown", (int)quantization->type);
    }
}

static fl_status declare_constant(fl_module *module, const fl_tensor_spec *spec,
                                  fl_tensor *declared) {
    fl_error *error = module->memory->error;
    if (fl_type_in(spec->type, FL_TYPE(Resource) | FL_TYPE(Variant))) {
        return FL_FAIL(error, "a %s tensor cannot be a constant", fl_type_name(spec->type));
    }
    declared->constancy = FL_CONSTANT;
    if (spec->sparsity) {
        declared->data = fl_module_alloc(module, declared->bytes, 1);
        if (!declared->data) {
            return FL_NO_MEMORY;
        }
        return fl_densify(error, spec->sparsity, spec->data, spec->bytes, declared);
    }
    declared->data = (void *)spec->data;
    if (spec->type == kTfLiteString) {
        declared->bytes = spec->bytes;
        return fl_strings_check(error, spec->data, spec->bytes, fl_tensor_count(declared));
    }
    if (spec->bytes < declared->bytes) {
        return FL_FAIL(error, "%s%s needs %zu bytes, but the data has %zu",
                       fl_type_name(spec->type), fl_shape_text(&declared->shape).text,
                       declared->bytes, spec->bytes);
    }
    if ((uintptr_t)spec->data % fl_type_alignment(spec->type) != 0) {
        declared->data = fl_module_alloc(module, declared->bytes, 1);
        if (!declared->data) {
            return FL_NO_MEMORY;
        }
        memcpy(declared->data, spec->data, declared->bytes);
    }
    return FL_OK;
}

fl_status fl_check_tensor(fl_module *module, const fl_tensor_spec *spec, fl_tensor *declared) {
    fl_error *error = module->memory->error;
    *declared = (fl_tensor){.type = spec->type, .name = spec->name ? spec->name : ""};
    if (!fl_type_in(spec->type, FL_TYPES_ANY)) {
        return FL_FAIL(error, "type %d is unknown", (int)spec->type);
    }
    if (spec->is_variable && spec->data) {
        return FL_FAIL(error, "a variable cannot have constant data");
    }
    if (spec->is_variable && fl_type_in(spec->type, FL_TYPES_UNSIZED)) {
        return FL_FAIL(error, "a %s tensor cannot be a variable", fl_type_name(spec->type));
    }
    if (spec->sparsity && !spec->data) {
        return FL_FAIL(error, "only a constant can be sparse");
    }
    FL_TRY(check_shape(error, spec, declared));
    FL_TRY(declare_quantization(module, spec, declared));
    return spec->data ? declare_constant(module, spec, declared) : FL_OK;
}

static fl_status check_scale_indices(const fl_graph *graph, int32_t scales, int32_t zero_points) {
    fl_error *error = graph->module->memory->error;
    const int count = fl_graph_tensor_count(graph);
    if (scales < 0 || scales >= count || zero_points < -1 || zero_points >= count) {
        return FL_FAIL(error,
                       "its scales are in tensor %" PRId32 " and its zero points in tensor %" PRId32
                       ", but there are %d tensors",
                       scales, zero_points, count);
    }
    const fl_tensor *holder = &graph->extras[scales].declared;
    if (!fl_type_in(holder->type, FL_TYPES_FLOAT)) {
        return FL_FAIL(error, "its scales, %s, are not floating-point",
                       fl_tensor_text(holder).text);
    }
    return FL_OK;
}

bool fl_find_scale_tensors(const fl_graph *graph, int tensor, int32_t holders[2]) {
    const TfLiteQuantization *quantization = &graph->context.tensors[tensor].quantization;
    if (quantization->type == kTfLiteBlockwiseQuantization) {
        const TfLiteBlockwiseQuantization *blockwise = quantization->params;
        holders[0] = blockwise->scale;
        // A file that leaves the zero points out names tensor 0.
        holders[1] = blockwise->zero_point == 0 ? -1 : blockwise->zero_point;
    } else if (quantization->type == kTfLiteBlockwiseQuantizationV2) {
        const TfLiteBlockwiseQuantizationV2 *blockwise = quantization->params;
        holders[0] = blockwise->scale;
        holders[1] = blockwise->zero_point;
    } else if (quantization->type == kTfLiteMultiAxisQuantization) {
        const TfLiteMultiAxisQuantization *multi_axis = quantization->params;
        holders[0] = multi_axis->scales;
        holders[1] = multi_axis->zero_points;
    } else {
        return false;
    }
    return true;
}

fl_status fl_check_scale_tensors(const fl_graph *graph, int tensor) {
    int32_t holders[2];
    return fl_find_scale_tensors(graph, tensor, holders)
               ? check_scale_indices(graph, holders[0], holders[1])
               : FL_OK;
}
