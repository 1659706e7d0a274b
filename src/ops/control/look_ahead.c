// A loop that multiplies one slice of a sequence by the same weights in each iteration can multiply
// many at once. These two ops stand on either side of that product. The first gives it the whole
// window around the slice, with an edition that changes only when the window moves, and the second
// picks the slice's part from the result.

#include "engines/copy/copy.h"
#include "engines/copy/gather.h"
#include "ops/control/control.h"

enum { SEQUENCE, INDEX, WEIGHTS, PRODUCTS };

// The results of a window share the second-level cache with the loop's other weights.
enum { MOST_ROWS = 120, MOST_RESULTS = 32 << 10 };

// Windows lie where the shapes put them, so no result depends on the order of the iterations.
typedef struct window_state {
    size_t length;  // In slices.
    size_t slice_bytes;
    size_t first;       // The slice that the last window began with,
    uint64_t editions;  // and the edition that the sequence had then.
} window_state;

// 1 unless the slices are matrices or stacks, whose rows fit one matrix of weights.
static int32_t window_length(const fl_call *call) {
    const fl_shape *sequence = &call->inputs[SEQUENCE]->shape;
    const fl_shape *weights = &call->inputs[WEIGHTS]->shape;
    const int depth_axis = call->function;
    if (sequence->rank < 3 || weights->rank != 2 || call->inputs[SEQUENCE]->bytes == 0 ||
        sequence->dims[sequence->rank - 1] != weights->dims[depth_axis]) {
        return 1;
    }
    const size_t columns = fl_max_size((size_t)weights->dims[!depth_axis], 1);
    const size_t rows = fl_min_size(MOST_ROWS, MOST_RESULTS / columns);
    const size_t most = fl_max_size(rows / fl_shape_span(sequence, 1, sequence->rank - 1), 1);
    const size_t slices = (size_t)sequence->dims[0];
    return (int32_t)fl_divide_up(slices, fl_divide_up(slices, most));
}

static fl_status window_shape(fl_call *call) {
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[SEQUENCE]->shape;
    fl_shape_remove(shape, 0);
    shape->dims[0] *= window_length(call);
    return FL_OK;
}

static fl_status pick_shape(fl_call *call) {
    fl_shape *shape = &call->outputs[0]->shape;
    *shape = call->inputs[PRODUCTS]->shape;
    shape->dims[0] /= window_length(call);
    return FL_OK;
}

static fl_status plan(fl_call *call) {
    const size_t length = (size_t)window_length(call);
    *(window_state *)call->state = (window_state){length, call->outputs[0]->bytes / length};
    return FL_OK;
}

// As in a gather, nothing checks the index of an empty slice.
static fl_status find_window(fl_call *call, size_t *index, size_t *first) {
    const window_state *state = call->state;
    const fl_shape *sequence = &call->inputs[SEQUENCE]->shape;
    const size_t slices = (size_t)sequence->dims[0];
    *index = *first = 0;
    if (fl_shape_span(sequence, 1, sequence->rank) > 0) {
        FL_TRY(fl_read_index(call->error, call->inputs[INDEX], 0, slices, index));
        *first = fl_min_size(*index - *index % state->length, slices - state->length);
    }
    return FL_OK;
}

static fl_status window_run(fl_call *call) {
    window_state *state = call->state;
    const fl_tensor *sequence = call->inputs[SEQUENCE];
    fl_tensor *window = call->outputs[0];
    size_t index;
    size_t first;
    FL_TRY(find_window(call, &index, &first));
    const uint64_t editions = fl_add_edition(FL_FIRST_EDITION, sequence);
    if (editions == 0 || editions != state->editions || first != state->first) {
        state->editions = editions;
        state->first = first;
        window->edition = fl_new_edition(call->resources);
    }
    window->data = (char *)sequence->data + first * state->slice_bytes;
    window->owner = fl_buffer_retain(sequence->owner);
    return FL_OK;
}

static fl_status pick_run(fl_call *call) {
    size_t index;
    size_t first;
    FL_TRY(find_window(call, &index, &first));
    const size_t bytes = call->outputs[0]->bytes;
    const fl_rows part = {call->inputs[PRODUCTS], (index - first) * bytes};
    return fl_copy_rows(call->env, (fl_rows){call->outputs[0]}, part, 1, bytes);
}

const fl_op fl_op_window_around = {
    .inputs = FL_OPERANDS({"input", FL_TYPES_PLAIN, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)},
                          {"index", FL_TYPE(Int32), 0, FL_RANK(0)}, {"weights", FL_TYPES_ANY}),
    .outputs = FL_OPERANDS({"window", FL_TYPES_PLAIN, FL_SAME_TYPE}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .state_size = sizeof(window_state),
    .shape = window_shape,
    .plan = plan,
    .run = window_run,
};

const fl_op fl_op_pick_from_window = {
    .inputs =
        FL_OPERANDS({"input", FL_TYPES_PLAIN}, {"index", FL_TYPE(Int32)}, {"weights", FL_TYPES_ANY},
                    {"products", FL_TYPES_PLAIN, FL_SAME_TYPE, FL_RANK_AT_LEAST(1)}),
    .outputs = FL_OPERANDS({"product", FL_TYPES_PLAIN, FL_SAME_TYPE}),
    .state_size = sizeof(window_state),
    .shape = pick_shape,
    .plan = plan,
    .run = pick_run,
};
