// Looking rows up by keys that are sorted. A key that is not found gives zeros.

#include "ops/lookup/lookup.h"

enum { WANTED, KEYS, ROWS };
enum { FOUND, HITS };
enum { TYPES = FL_TYPES_PLAIN | FL_TYPE(String) };

static fl_status lookup_shape(fl_call *call) {
    const int32_t key_count = call->inputs[KEYS]->shape.dims[0];
    const fl_shape *rows = &call->inputs[ROWS]->shape;
    if (key_count != rows->dims[0]) {
        return FL_FAIL(call->error, "there are %d keys for %d rows", key_count, rows->dims[0]);
    }
    call->outputs[HITS]->shape = call->inputs[WANTED]->shape;
    call->outputs[FOUND]->shape = *rows;
    call->outputs[FOUND]->shape.dims[0] = call->inputs[WANTED]->shape.dims[0];
    return FL_OK;
}

// `count` if it is absent. Of equal keys, this meets the same one as glibc's bsearch.
static size_t find_key(const int32_t *keys, size_t count, int32_t wanted) {
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (keys[middle] == wanted) {
            return middle;
        }
        if (keys[middle] < wanted) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return count;
}

static fl_status lookup_run(fl_call *call) {
    const int32_t *wanted = call->inputs[WANTED]->data;
    const size_t count = fl_tensor_count(call->inputs[WANTED]);
    const size_t key_count = fl_tensor_count(call->inputs[KEYS]);
    const size_t row_bytes = call->outputs[FOUND]->bytes / count;
    const char *rows = call->inputs[ROWS]->data;
    char *to = call->outputs[FOUND]->data;
    uint8_t *hits = call->outputs[HITS]->data;
    for (size_t i = 0; i < count; i++, to += row_bytes) {
        const size_t row = find_key(call->inputs[KEYS]->data, key_count, wanted[i]);
        hits[i] = row < key_count;
        if (hits[i]) {
            memcpy(to, rows + row * row_bytes, row_bytes);
        } else {
            memset(to, 0, row_bytes);
        }
    }
    return FL_OK;
}

const fl_op fl_op_sorted_lookup = {
    .inputs = FL_OPERANDS({"wanted", FL_TYPE(Int32), 0, FL_RANK(1)},
                          {"keys", FL_TYPE(Int32), 0, FL_RANK(1)},
                          {"rows", TYPES, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)}),
    .outputs = FL_OPERANDS({"found", TYPES, FL_SAME_TYPE}, {"hits", FL_TYPE(UInt8)}),
    .flags = FL_OP_MOVES_CELLS,
    .shape = lookup_shape,
    .run = lookup_run,
};
