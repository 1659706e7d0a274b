// Writing one feature of a batch of examples as a sparse, a ragged or a dense tensor.

#include "ops/example/example.h"

// The rows of a dense tensor have one width. Those of the other forms only follow one another.
typedef struct rows {
    const fl_column *column;
    const fl_tensor *fallback;  // NULL unless it is dense.
    size_t width;
} rows;

fl_status fl_measure_column(fl_error *error, TfLiteType type, fl_column *column) {
    static const TfLiteType types[] = {[FL_FEATURE_BYTES] = kTfLiteString,
                                       [FL_FEATURE_FLOATS] = kTfLiteFloat32,
                                       [FL_FEATURE_INTS] = kTfLiteInt64};
    fl_found_feature *found = column->found;
    for (size_t row = 0; row < column->rows; row++) {
        const fl_feature *feature = &found[row].feature;
        if (feature->kind != FL_FEATURE_NONE && types[feature->kind] != type) {
            return FL_FAIL(error, "example %zu has it as %s, but it must be %s", row,
                           fl_type_name(types[feature->kind]), fl_type_name(type));
        }
        if (!fl_feature_count(feature, &found[row].count)) {
            return FL_FAIL(error, "its list in example %zu is malformed", row);
        }
        column->total += found[row].count;
        column->longest = fl_max_size(column->longest, found[row].count);
    }
    return FL_OK;
}

static void write_items(char *to, const fl_feature *feature) {
    fl_feature_items items = fl_feature_items_of(feature);
    for (fl_proto_field item; fl_feature_next(&items, &item);) {
        if (feature->kind == FL_FEATURE_BYTES) {
            *(fl_string *)to = (fl_string){(const char *)item.bytes.data, item.bytes.size};
            to += sizeof(fl_string);
        } else if (feature->kind == FL_FEATURE_FLOATS) {
            memcpy(to, &item.bits, sizeof(float));
            to += sizeof(float);
        } else {
            memcpy(to, &item.bits, sizeof(int64_t));
            to += sizeof(int64_t);
        }
    }
}

// Repeats the elements of `fallback` over `count` cells.
static void write_fallback(char *to, const fl_tensor *fallback, size_t count) {
    const size_t size = fl_cell_size(fallback->type);
    const size_t step = fl_tensor_count(fallback) > 1;
    for (size_t i = 0; i < count; i++) {
        if (fallback->type == kTfLiteString) {
            ((fl_string *)to)[i] = fl_strings_get(fallback, i * step);
        } else {
            memcpy(to + i * size, (const char *)fallback->data + i * step * size, size);
        }
    }
}

static void write_cells(char *to, size_t size, const rows *layout) {
    for (size_t row = 0; row < layout->column->rows; row++) {
        const fl_found_feature *found = &layout->column->found[row];
        write_items(to, &found->feature);
        to += found->count * size;
        if (layout->fallback) {
            write_fallback(to, layout->fallback, layout->width - found->count);
            to += (layout->width - found->count) * size;
        }
    }
}

static fl_status write_values(fl_call *call, int index, const fl_shape *shape, const rows *layout) {
    fl_tensor *output = call->outputs[index];
    const size_t size = fl_cell_size(output->type);
    FL_TRY(fl_call_allocate(call, index, shape));
    if (output->type != kTfLiteString) {
        write_cells(output->data, size, layout);
        return FL_OK;
    }
    fl_buffer *cells = fl_buffer_create(call->pool, fl_size_mul(fl_shape_count(shape), size), NULL);
    if (!cells) {
        return FL_NO_MEMORY;
    }
    write_cells(fl_buffer_data(cells), size, layout);
    const fl_status status = fl_strings_pack(call->pool, output, fl_buffer_data(cells));
    fl_buffer_release(cells);
    return status;
}

fl_status fl_write_column_values(fl_call *call, const fl_column *column, const fl_shape *shape,
                                 const fl_tensor *fallback, size_t width, int values) {
    return write_values(call, values, shape, &(rows){column, fallback, width});
}

// A string tensor has fewer than 2^31 bytes, so its examples have fewer items.
static fl_shape flat_shape(const fl_column *column) {
    return (fl_shape){1, {(int32_t)column->total}};
}

fl_status fl_write_sparse_column(fl_call *call, const fl_column *column, int points, int values,
                                 int dense_shape) {
    const int32_t rank = column->is_batch ? 2 : 1;
    const fl_shape flat = flat_shape(column);
    FL_TRY(fl_call_allocate(call, points, &(fl_shape){2, {flat.dims[0], rank}}));
    int64_t *point = call->outputs[points]->data;
    for (size_t row = 0; row < column->rows; row++) {
        for (size_t i = 0; i < column->found[row].count; i++, point += rank) {
            point[0] = (int64_t)row;
            point[rank - 1] = (int64_t)i;
        }
    }
    FL_TRY(fl_call_allocate(call, dense_shape, &(fl_shape){1, {rank}}));
    int64_t *dims = call->outputs[dense_shape]->data;
    dims[0] = (int64_t)column->rows;
    dims[rank - 1] = (int64_t)column->longest;
    return write_values(call, values, &flat, &(rows){column});
}

fl_status fl_write_splits(fl_call *call, const fl_column *column, int splits) {
    // As in TensorFlow, a single example has no splits.
    const size_t count = column->is_batch ? column->rows + 1 : 0;
    FL_TRY(fl_call_allocate(call, splits, &(fl_shape){1, {(int32_t)count}}));
    int64_t start = 0;
    for (size_t row = 0; row < count; row++) {
        start += row > 0 ? (int64_t)column->found[row - 1].count : 0;
        FL_TRY(fl_tensor_set_index(call->error, call->outputs[splits], row, start));
    }
    return FL_OK;
}

fl_status fl_write_ragged_column(fl_call *call, const fl_column *column, int values, int splits) {
    const fl_shape flat = flat_shape(column);
    FL_TRY(fl_write_splits(call, column, splits));
    return write_values(call, values, &flat, &(rows){column});
}

static fl_status check_count(fl_error *error, const fl_column *column, size_t row, size_t unit,
                             bool varies, bool is_required) {
    const fl_found_feature *found = &column->found[row];
    if (found->feature.kind == FL_FEATURE_NONE) {
        return is_required ? FL_FAIL(error, "example %zu lacks it, and it has no default", row)
                           : FL_OK;
    }
    if (varies && unit > 0 ? found->count % unit != 0 : found->count != unit) {
        return FL_FAIL(error, "example %zu has %zu values, but needs %s%zu", row, found->count,
                       varies ? "a multiple of " : "", unit);
    }
    return FL_OK;
}

fl_status fl_write_dense_column(fl_call *call, const fl_column *column, const fl_shape *shape,
                                const fl_tensor *fallback, int values) {
    const bool varies = shape->rank > 0 && shape->dims[0] < 0;
    const size_t unit = fl_shape_span(shape, varies, shape->rank);
    for (size_t row = 0; row < column->rows; row++) {
        FL_TRY(check_count(call->error, column, row, unit, varies, fl_tensor_count(fallback) == 0));
    }
    fl_shape whole = *shape;
    if (varies) {
        whole.dims[0] = (int32_t)(column->longest / fl_max_size(unit, 1));
    }
    if (column->is_batch) {
        FL_TRY(fl_shape_insert(call->error, &whole, 0, (int64_t)column->rows));
    }
    return write_values(call, values, &whole,
                        &(rows){column, fallback, varies ? column->longest : unit});
}
