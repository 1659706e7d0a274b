// Splitting each string of a vector into a row of a sparse matrix.

#include "ops/text/text.h"
#include "text/utf8.h"

enum { INPUT, SEPARATOR };
enum { INDICES, PIECES, DENSE_SHAPE };

// The strings are split twice, and the first time the pieces are only counted.
typedef struct splitter {
    const fl_split_text_params *params;
    fl_string separator;
    bool separates[UINT8_MAX + 1];  // Which bytes the separator has.
    fl_string *pieces;
    int64_t *indices;
    size_t count;
    int64_t row;
    int64_t column;
} splitter;

static void add_piece(splitter *self, const char *begin, const char *end) {
    if (self->pieces) {
        self->pieces[self->count] = (fl_string){begin, (size_t)(end - begin)};
        self->indices[2 * self->count] = self->row;
        self->indices[2 * self->count + 1] = self->column;
    }
    self->count++;
    self->column++;
}

static const char *skip_while_space(const char *at, const char *end, bool space) {
    while (at < end && fl_is_space(*at) == space) {
        at++;
    }
    return at;
}

static void split_at_spaces(splitter *self, const char *at, const char *end) {
    at = skip_while_space(at, end, true);
    while (at < end && self->column != self->params->max_splits) {
        const char *stop = skip_while_space(at, end, false);
        add_piece(self, at, stop);
        at = skip_while_space(stop, end, true);
    }
    if (self->column == self->params->max_splits) {
        add_piece(self, at, end);  // Unlike in Python, even if it is empty.
    }
}

static void split_at_separator(splitter *self, const char *at, const char *end) {
    while (self->column != self->params->max_splits) {
        const char *stop =
            memmem(at, (size_t)(end - at), self->separator.data, self->separator.length);
        if (!stop) {
            break;
        }
        add_piece(self, at, stop);
        at = stop + self->separator.length;
    }
    add_piece(self, at, end);
}

static void split_at_any_byte(splitter *self, const char *at, const char *end) {
    for (const char *stop = at; stop <= end; stop++) {
        if (stop == end || self->separates[(uint8_t)*stop]) {
            if (stop > at || !self->params->skips_empty) {
                add_piece(self, at, stop);
            }
            at = stop + 1;
        }
    }
}

static void split_string(splitter *self, fl_split_rule rule, fl_string string) {
    const char *end = string.data + string.length;
    if (rule == FL_SPLIT_AT_SEPARATOR) {
        if (self->separator.length > 0 || self->params->max_splits == 0) {
            split_at_separator(self, string.data, end);
        } else {
            split_at_spaces(self, string.data, end);
        }
    } else if (self->separator.length == 0) {
        for (const char *at = string.data; at < end; at++) {
            add_piece(self, at, at + 1);
        }
    } else if (string.length > 0) {
        split_at_any_byte(self, string.data, end);
    }
}

// Returns the length of the longest row.
static int64_t split_all(const fl_call *call, splitter *self) {
    const fl_tensor *input = call->inputs[INPUT];
    int64_t longest = 0;
    self->count = 0;
    for (self->row = 0; self->row < input->shape.dims[0]; self->row++) {
        self->column = 0;
        split_string(self, (fl_split_rule)call->function, fl_strings_get(input, (size_t)self->row));
        longest = fl_max_int(longest, self->column);
    }
    return longest;
}

static fl_status split_shape(fl_call *call) {
    call->outputs[DENSE_SHAPE]->shape = (fl_shape){1, {2}};
    return FL_OK;
}

static fl_status split_run(fl_call *call) {
    splitter self = {call->params, fl_strings_get(call->inputs[SEPARATOR], 0)};
    for (size_t i = 0; i < self.separator.length; i++) {
        self.separates[(uint8_t)self.separator.data[i]] = true;
    }
    FL_TRY(fl_call_allocate(call, DENSE_SHAPE, &(fl_shape){1, {2}}));
    int64_t *dense_shape = call->outputs[DENSE_SHAPE]->data;
    dense_shape[0] = call->inputs[INPUT]->shape.dims[0];
    dense_shape[1] = split_all(call, &self);

    // Each piece takes at least a byte or an offset of the input, so they fit a dimension.
    FL_TRY(fl_call_allocate(call, INDICES, &(fl_shape){2, {(int32_t)self.count, 2}}));
    FL_TRY(fl_call_allocate(call, PIECES, &(fl_shape){1, {(int32_t)self.count}}));
    fl_buffer *pieces =
        fl_buffer_create(call->pool, fl_size_mul(self.count, sizeof(fl_string)), NULL);
    if (!pieces) {
        return FL_NO_MEMORY;
    }
    self.pieces = fl_buffer_data(pieces);
    self.indices = call->outputs[INDICES]->data;
    split_all(call, &self);
    const fl_status status = fl_strings_pack(call->pool, call->outputs[PIECES], self.pieces);
    fl_buffer_release(pieces);
    return status;
}

const fl_op fl_op_split_text = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String), 0, FL_RANK(1)},
                          {"separator", FL_TYPE(String), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"indices", FL_TYPE(Int64)}, {"pieces", FL_TYPE(String)},
                           {"dense_shape", FL_TYPE(Int64)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_split_text_params),
    .shape = split_shape,
    .run = split_run,
};
