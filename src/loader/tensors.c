// Reads a tensor, with its quantisation and its sparsity. The builder checks what they mean.

#include <inttypes.h>

#include "graph/arrays.h"
#include "graph/names.h"
#include "loader/reader.h"

enum {
    TENSOR_SHAPE = 0,
    TENSOR_TYPE = 1,
    TENSOR_BUFFER = 2,
    TENSOR_NAME = 3,
    TENSOR_QUANTIZATION = 4,
    TENSOR_IS_VARIABLE = 5,
    TENSOR_SPARSITY = 6,
    TENSOR_SHAPE_SIGNATURE = 7,
    TENSOR_EXTERNAL_BUFFER = 10,
};
enum { QUANT_SCALES = 2, QUANT_ZERO_POINTS, QUANT_DETAILS_TAG, QUANT_DETAILS, QUANT_AXIS };
enum { TAG_BLOCKWISE = 2, TAG_MULTI_AXIS = 3 };
enum { DETAILS_SCALES, DETAILS_ZERO_POINTS, DETAILS_BLOCK_SIZE, DETAILS_AXES_OR_SHAPE };
enum { SPARSITY_ORDER, SPARSITY_BLOCK_MAP, SPARSITY_DIMENSIONS };
enum {
    DIMENSION_FORMAT = 0,
    DIMENSION_SIZE = 1,
    DIMENSION_SEGMENTS_TAG = 2,
    DIMENSION_INDICES_TAG = 4
};
enum { TAG_INT32S = 1, TAG_UINT16S = 2, TAG_UINT8S = 3 };

static int32_t read_int(fl_flat_table table, int field) {
    return (int32_t)fl_flat_signed(table, field, sizeof(int32_t), 0);
}

// Leaves `array` alone if the field is absent.
static fl_status read_int_array(fl_reader *reader, fl_flat_table table, int field,
                                TfLiteIntArray **array) {
    const fl_flat_vector vector = fl_flat_scalars(table, field, sizeof(int32_t));
    if (!vector.data) {
        return FL_OK;
    }
    *array = fl_int_array_create(reader->module->memory, vector.data, vector.count);
    return *array ? FL_OK : FL_NO_MEMORY;
}

static void *start_quantization(fl_reader *reader, TfLiteQuantizationType type, size_t size,
                                fl_tensor_spec *spec) {
    spec->quantization =
        (TfLiteQuantization){type, fl_alloc_public(reader->module->memory, 1, size)};
    return spec->quantization.params;
}

static fl_status read_affine(fl_reader *reader, fl_flat_table table, fl_tensor_spec *spec) {
    const fl_flat_vector scales = fl_flat_scalars(table, QUANT_SCALES, sizeof(float));
    if (scales.count == 0) {
        return FL_OK;
    }
    const fl_flat_vector zero_points = fl_flat_scalars(table, QUANT_ZERO_POINTS, sizeof(int64_t));
    TfLiteAffineQuantization *affine =
        start_quantization(reader, kTfLiteAffineQuantization, sizeof *affine, spec);
    if (!affine) {
        return FL_NO_MEMORY;
    }
    affine->quantized_dimension = read_int(table, QUANT_AXIS);
    affine->scale = fl_float_array_create(reader->module->memory, scales.data, scales.count);
    affine->zero_point = fl_int_array_create(reader->module->memory, NULL, zero_points.count);
    if (!affine->scale || !affine->zero_point) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < zero_points.count; i++) {
        const int64_t zero_point =
            fl_read_signed(zero_points.data + i * sizeof(int64_t), sizeof(int64_t));
        if (zero_point < INT32_MIN || zero_point > INT32_MAX) {
            return FL_FAIL(reader->error, "zero point %" PRId64 " is out of range", zero_point);
        }
        affine->zero_point->data[i] = (int)zero_point;
    }
    return FL_OK;
}

static fl_status read_blockwise(fl_reader *reader, fl_flat_table details, int32_t axis,
                                fl_tensor_spec *spec) {
    const int32_t scales = read_int(details, DETAILS_SCALES);
    const int32_t zero_points = read_int(details, DETAILS_ZERO_POINTS);
    const int32_t size = read_int(details, DETAILS_BLOCK_SIZE);
    if (fl_flat_scalars(details, DETAILS_AXES_OR_SHAPE, sizeof(int32_t)).count == 0) {
        TfLiteBlockwiseQuantization *runs =
            start_quantization(reader, kTfLiteBlockwiseQuantization, sizeof *runs, spec);
        if (!runs) {
            return FL_NO_MEMORY;
        }
        *runs = (TfLiteBlockwiseQuantization){scales, zero_points, size, axis};
        return FL_OK;
    }
    TfLiteBlockwiseQuantizationV2 *shaped =
        start_quantization(reader, kTfLiteBlockwiseQuantizationV2, sizeof *shaped, spec);
    if (!shaped) {
        return FL_NO_MEMORY;
    }
    *shaped = (TfLiteBlockwiseQuantizationV2){scales, zero_points, size, axis};
    return read_int_array(reader, details, DETAILS_AXES_OR_SHAPE, &shaped->block_shape);
}

static fl_status read_multi_axis(fl_reader *reader, fl_flat_table details, fl_tensor_spec *spec) {
    TfLiteMultiAxisQuantization *multi_axis =
        start_quantization(reader, kTfLiteMultiAxisQuantization, sizeof *multi_axis, spec);
    if (!multi_axis) {
        return FL_NO_MEMORY;
    }
    multi_axis->scales = read_int(details, DETAILS_SCALES);
    multi_axis->zero_points = read_int(details, DETAILS_ZERO_POINTS);
    multi_axis->blocksize = read_int(details, DETAILS_BLOCK_SIZE);
    return read_int_array(reader, details, DETAILS_AXES_OR_SHAPE,
                          &multi_axis->quantized_dimensions);
}

static fl_status read_quantization(fl_reader *reader, fl_flat_table table, fl_tensor_spec *spec) {
    switch (fl_flat_unsigned(table, QUANT_DETAILS_TAG, 1)) {
    case TAG_BLOCKWISE:
        return read_blockwise(reader, fl_flat_child(table, QUANT_DETAILS),
                              read_int(table, QUANT_AXIS), spec);
    case TAG_MULTI_AXIS:
        return read_multi_axis(reader, fl_flat_child(table, QUANT_DETAILS), spec);
    default:
        return read_affine(reader, table, spec);
    }
}

// A union of tables that each hold one vector, in the narrowest type that will do.
static fl_status read_sparse_indices(fl_reader *reader, fl_flat_table dimension, int tag_field,
                                     TfLiteIntArray **array) {
    const uint64_t tag = fl_flat_unsigned(dimension, tag_field, 1);
    const fl_flat_table holder = fl_flat_child(dimension, tag_field + 1);
    if (tag == TAG_INT32S) {
        return read_int_array(reader, holder, 0, array);
    }
    if (tag != TAG_UINT16S && tag != TAG_UINT8S) {
        return FL_FAIL(reader->error, "sparse index type %" PRIu64 " is unknown", tag);
    }
    const fl_flat_vector vector = fl_flat_scalars(holder, 0, tag == TAG_UINT16S ? 2 : 1);
    *array = fl_int_array_create(reader->module->memory, NULL, vector.count);
    if (!*array) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < vector.count; i++) {
        (*array)->data[i] = (int)fl_flat_unsigned_at(vector, i);
    }
    return FL_OK;
}

static fl_status read_dimension(fl_reader *reader, fl_flat_table table,
                                TfLiteDimensionMetadata *dimension) {
    const uint64_t format = fl_flat_unsigned(table, DIMENSION_FORMAT, 1);
    if (format == kTfLiteDimDense) {
        dimension->dense_size = read_int(table, DIMENSION_SIZE);
        return FL_OK;
    }
    if (format != kTfLiteDimSparseCSR) {
        return FL_FAIL(reader->error, "sparse format %" PRIu64 " is unknown", format);
    }
    dimension->format = kTfLiteDimSparseCSR;
    FL_TRY(read_sparse_indices(reader, table, DIMENSION_SEGMENTS_TAG, &dimension->array_segments));
    return read_sparse_indices(reader, table, DIMENSION_INDICES_TAG, &dimension->array_indices);
}

static fl_status read_sparsity(fl_reader *reader, fl_flat_table table, fl_tensor_spec *spec) {
    fl_memory *memory = reader->module->memory;
    TfLiteSparsity *sparsity = fl_alloc_public(memory, 1, sizeof *sparsity);
    if (!sparsity) {
        return FL_NO_MEMORY;
    }
    spec->sparsity = sparsity;
    FL_TRY(read_int_array(reader, table, SPARSITY_ORDER, &sparsity->traversal_order));
    FL_TRY(read_int_array(reader, table, SPARSITY_BLOCK_MAP, &sparsity->block_map));
    const fl_flat_vector dimensions = fl_flat_tables(table, SPARSITY_DIMENSIONS);
    if (dimensions.count > (size_t)2 * FL_MAX_RANK) {
        return FL_FAIL(reader->error, "%zu sparse dimensions are too many", dimensions.count);
    }
    sparsity->dim_metadata =
        fl_alloc_public(memory, dimensions.count, sizeof(TfLiteDimensionMetadata));
    if (!sparsity->dim_metadata) {
        return FL_NO_MEMORY;
    }
    sparsity->dim_metadata_size = (int)dimensions.count;
    for (size_t i = 0; i < dimensions.count; i++) {
        FL_TRY(read_dimension(reader, fl_flat_table_at(dimensions, i), &sparsity->dim_metadata[i]));
    }
    return FL_OK;
}

static bool has_no_elements(fl_ints dims) {
    for (size_t axis = 0; axis < dims.count; axis++) {
        if (dims.data[axis] == 0) {
            return true;
        }
    }
    return false;
}

static fl_status read_constant(fl_reader *reader, fl_flat_table tensor, fl_tensor_spec *spec) {
    // In both fields, 0 stands for no data.
    const uint64_t external = fl_flat_unsigned(tensor, TENSOR_EXTERNAL_BUFFER, sizeof(uint32_t));
    const uint64_t buffer = fl_flat_unsigned(tensor, TENSOR_BUFFER, sizeof(uint32_t));
    fl_bytes contents = {0};
    if (external != 0) {
        FL_TRY(fl_read_external_buffer(reader, (uint32_t)external, &contents));
    } else if (buffer != 0) {
        FL_TRY(fl_read_buffer(reader, buffer, &contents));
    }
    // Some writers give an empty buffer to each tensor that is not a constant.
    const fl_flat_table sparsity = fl_flat_child(tensor, TENSOR_SPARSITY);
    const bool is_sparse = fl_flat_is_present(sparsity);
    const bool may_be_empty = external != 0 || is_sparse || has_no_elements(spec->dims);
    if (!contents.data || (contents.size == 0 && !may_be_empty)) {
        return FL_OK;
    }
    spec->data = contents.data;
    spec->bytes = contents.size;
    // The builder goes through data of these kinds, and only points at the rest.
    if (is_sparse || spec->type == kTfLiteString ||
        (uintptr_t)contents.data % fl_type_alignment(spec->type) != 0) {
        fl_reader_spend_on(reader, contents);
    }
    return is_sparse ? read_sparsity(reader, sparsity, spec) : FL_OK;
}

static fl_status read_spec(fl_reader *reader, fl_flat_table tensor, fl_tensor_spec *spec) {
    spec->name = fl_flat_string(tensor, TENSOR_NAME);
    spec->is_variable = fl_flat_unsigned(tensor, TENSOR_IS_VARIABLE, 1) != 0;
    FL_TRY(
        fl_type_from_schema(reader->error, fl_flat_signed(tensor, TENSOR_TYPE, 1, 0), &spec->type));
    FL_TRY(fl_read_ints(reader, tensor, TENSOR_SHAPE, &spec->dims));
    FL_TRY(fl_read_ints(reader, tensor, TENSOR_SHAPE_SIGNATURE, &spec->dims_signature));
    FL_TRY(read_constant(reader, tensor, spec));
    FL_TRY(read_quantization(reader, fl_flat_child(tensor, TENSOR_QUANTIZATION), spec));
    return fl_flatbuffer_status(reader->error, &reader->file);
}

fl_status fl_read_tensor(fl_reader *reader, fl_flat_table tensor, fl_graph *graph) {
    fl_tensor_spec spec = {0};
    const fl_status status = read_spec(reader, tensor, &spec);
    if (status == FL_OK) {
        return fl_graph_add_tensor(graph, &spec);
    }
    fl_quantization_free(spec.quantization);
    fl_sparsity_free(spec.sparsity);
    fl_error_locate(reader->error, "%s",
                    fl_tensor_place(graph, fl_graph_tensor_count(graph), spec.name).text);
    return status;
}
