#include "graph/cells.h"

#include "engines/scales.h"

// Gives `cells` a buffer with an fl_string for each element, filled from `strings` if it has data.
static fl_status unpack_strings(fl_pool *pool, fl_tensor *cells, const fl_tensor *strings) {
    const size_t count = fl_tensor_count(strings);
    cells->bytes = fl_size_mul(count, sizeof(fl_string));
    FL_TRY(fl_tensor_allocate(pool, cells));
    fl_string *items = cells->data;
    for (size_t i = 0; i < count; i++) {
        items[i] = strings->data ? fl_strings_get(strings, i) : (fl_string){0};
    }
    return FL_OK;
}

static fl_status unpack_integers(fl_pool *pool, fl_tensor *cells, const fl_tensor *packed,
                                 bool is_input) {
    cells->type = kTfLiteInt8;
    cells->bytes = fl_tensor_count(packed);
    FL_TRY(fl_tensor_allocate(pool, cells));
    if (is_input) {
        fl_unpack(cells->data, packed, 0, cells->bytes);
    }
    return FL_OK;
}

// Points each of `operands` at the tensor itself or, if that is packed, at its cells in
// `stand_ins`.
static fl_status stand_in(fl_call *call, fl_tensor **operands, fl_tensor *stand_ins) {
    for (int i = 0; i < call->input_count + call->output_count; i++) {
        const bool is_input = i < call->input_count;
        fl_tensor *tensor = is_input ? call->inputs[i] : call->outputs[i - call->input_count];
        operands[i] = tensor;
        if (tensor && fl_type_in(tensor->type, FL_TYPE(String) | FL_TYPES_PACKED)) {
            operands[i] = &stand_ins[i];
            stand_ins[i] = *tensor;
            stand_ins[i].owner = NULL;
            FL_TRY(tensor->type == kTfLiteString
                       ? unpack_strings(call->pool, &stand_ins[i], tensor)
                       : unpack_integers(call->pool, &stand_ins[i], tensor, is_input));
        }
    }
    return FL_OK;
}

// The op copied references without counting them. Those of a failed run are forgotten.
static void settle_variants(fl_tensor *output, fl_status status) {
    fl_buffer **elements = output->data;
    for (size_t i = 0; i < fl_tensor_count(output); i++) {
        elements[i] = status == FL_OK ? fl_buffer_retain(elements[i]) : NULL;
    }
}

static fl_status run_with_stand_ins(fl_call *call, fl_cell_mover *move, fl_tensor **operands,
                                    fl_tensor *stand_ins) {
    fl_call inner = *call;
    inner.inputs = operands;
    inner.outputs = operands + call->input_count;
    FL_TRY(stand_in(call, operands, stand_ins));
    fl_status status = move(&inner);
    for (int i = 0; i < call->output_count; i++) {
        fl_tensor *output = call->outputs[i];
        if (output->type == kTfLiteVariant) {
            settle_variants(output, status);
        } else if (output->type == kTfLiteString && status == FL_OK) {
            status = fl_strings_pack(call->pool, output, inner.outputs[i]->data);
        } else if (fl_type_in(output->type, FL_TYPES_PACKED) && status == FL_OK) {
            fl_pack(output, 0, inner.outputs[i]->data, fl_tensor_count(output));
        }
    }
    return status;
}

static void release_stand_ins(fl_buffer *buffer) {
    fl_tensor *stand_ins = fl_buffer_data(buffer);
    for (size_t i = 0; i < buffer->bytes / (sizeof(fl_tensor) + sizeof(fl_tensor *)); i++) {
        fl_tensor_release(&stand_ins[i]);
    }
}

fl_status fl_run_on_cells(fl_call *call, fl_cell_mover *move) {
    static const fl_buffer_kind kind = {"stand-ins", release_stand_ins};
    const size_t count = (size_t)call->input_count + (size_t)call->output_count;
    const size_t bytes = fl_size_mul(count, sizeof(fl_tensor) + sizeof(fl_tensor *));
    fl_buffer *buffer = fl_buffer_create(call->pool, bytes, &kind);
    if (!buffer) {
        return FL_NO_MEMORY;
    }
    fl_tensor *stand_ins = fl_buffer_data(buffer);
    const fl_status status =
        run_with_stand_ins(call, move, (fl_tensor **)(stand_ins + count), stand_ins);
    fl_buffer_release(buffer);
    return status;
}

static fl_status pick_strings(fl_pool *pool, fl_tensor *to, const fl_tensor *from,
                              const size_t *picks, size_t width) {
    const size_t count = fl_tensor_count(to);
    fl_buffer *buffer = fl_buffer_create(pool, fl_size_mul(count, sizeof(fl_string)), NULL);
    if (!buffer) {
        return FL_NO_MEMORY;
    }
    fl_string *items = fl_buffer_data(buffer);
    for (size_t i = 0; i < count; i++) {
        items[i] = fl_strings_get(from, picks[i / width] * width + i % width);
    }
    const fl_status status = fl_strings_pack(pool, to, items);
    fl_buffer_release(buffer);
    return status;
}

fl_status fl_call_pick(fl_call *call, int index, const fl_shape *shape, const fl_tensor *from,
                       const size_t *picks, size_t width) {
    fl_tensor *output = call->outputs[index];
    FL_TRY(fl_call_allocate(call, index, shape));
    if (output->type == kTfLiteString) {
        return pick_strings(call->pool, output, from, picks, width);
    }
    const size_t bytes = width * fl_type_size(output->type);
    for (size_t i = 0; i * bytes < output->bytes; i++) {
        memcpy((char *)output->data + i * bytes, (const char *)from->data + picks[i] * bytes,
               bytes);
    }
    if (output->type == kTfLiteVariant) {
        settle_variants(output, FL_OK);
    }
    return FL_OK;
}

static fl_status append_length(fl_error *error, fl_shape *shape, size_t length) {
    return fl_shape_append(error, shape, (int64_t)fl_min_size(length, PTRDIFF_MAX));
}

fl_status fl_call_pick_vector(fl_call *call, int index, size_t count, const fl_tensor *from,
                              const size_t *picks) {
    fl_shape shape = {0};
    FL_TRY(append_length(call->error, &shape, count));
    return fl_call_pick(call, index, &shape, from, picks, 1);
}

fl_status fl_call_allocate_vector(fl_call *call, int index, size_t length) {
    fl_shape shape = {0};
    FL_TRY(append_length(call->error, &shape, length));
    return fl_call_allocate(call, index, &shape);
}

fl_status fl_call_allocate_matrix(fl_call *call, int index, size_t rows, size_t columns) {
    fl_shape shape = {0};
    FL_TRY(append_length(call->error, &shape, rows));
    FL_TRY(append_length(call->error, &shape, columns));
    return fl_call_allocate(call, index, &shape);
}
