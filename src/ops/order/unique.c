// The distinct elements or slices of a tensor, in the order of their first appearance, and the
// elements that another tensor lacks.

#include "engines/order/keys.h"
#include "graph/cells.h"
#include "ops/order/order.h"
#include "values/key_set.h"

enum { INPUT, AXIS, EXCLUDED = AXIS };
enum { DISTINCT, NUMBERS, COUNTS, PLACES = NUMBERS };
enum { TYPES = FL_TYPES_ORDERED | FL_TYPE(String) };

// In the scratch. Each array has room for all the elements.
typedef struct numbering {
    int64_t *numbers;  // Equal elements have equal numbers, which count up from 0.
    int64_t *spare;
    size_t *picks;
    fl_key_set set;
} numbering;

static fl_status start_numbering(fl_call *call, size_t count, numbering *all) {
    if (count > INT32_MAX) {
        return FL_FAIL(call->error, "%zu elements are too many to compare", count);
    }
    const size_t bytes = fl_size_mul(count, 3 * sizeof(int64_t));
    FL_TRY(fl_env_reserve_scratch(call->env, fl_size_add(bytes, fl_key_set_bytes(count))));
    all->numbers = call->env->scratch;
    all->spare = all->numbers + count;
    all->picks = (size_t *)(all->spare + count);
    fl_key_set_init(&all->set, all->numbers + 3 * count, count);
    return FL_OK;
}

// Each NaN is distinct.
static void number_elements(fl_key_set *set, const fl_tensor *input, int64_t *numbers) {
    const size_t count = fl_tensor_count(input);
    fl_block keys;
    for (size_t i = 0; i < count; i++) {
        if (input->type == kTfLiteString) {
            const fl_key key = fl_key_of_text(fl_strings_get(input, i));
            numbers[i] = (int64_t)fl_key_set_add(set, &key);
            continue;
        }
        if (i % FL_BLOCK == 0) {
            fl_order_keys(FL_LARGEST_FIRST, input->type, &keys,
                          (const char *)input->data + i * fl_type_size(input->type),
                          fl_min_size(FL_BLOCK, count - i));
        }
        const fl_key key = fl_key_of_integer(keys.uints[i % FL_BLOCK]);
        const bool is_nan =
            keys.uints[i % FL_BLOCK] == 0 && fl_type_in(input->type, FL_TYPES_FLOAT);
        numbers[i] = (int64_t)(is_nan ? fl_key_set_skip(set) : fl_key_set_add(set, &key));
    }
}

// The input is [outer, length, inner]. A slice is known by the numbers of its elements.
static void number_slices(numbering *all, size_t outer, size_t length, size_t inner) {
    const size_t width = outer * inner;
    for (size_t i = 0; i < length * width; i++) {
        all->spare[i] = all->numbers[(i % width / inner * length + i / width) * inner + i % inner];
    }
    fl_key_set_init(&all->set, all->set.keys, length);
    for (size_t i = 0; i < length; i++) {
        const fl_key key = fl_key_of_text(
            (fl_string){(const char *)(all->spare + i * width), width * sizeof(int64_t)});
        all->numbers[i] = (int64_t)fl_key_set_add(&all->set, &key);
    }
}

// Without an axis, the input is a vector.
static fl_status find_axis(fl_call *call, int *axis) {
    const fl_tensor *named = call->inputs[AXIS];
    const int rank = call->inputs[INPUT]->shape.rank;
    if (named && fl_tensor_count(named) > 0) {
        return fl_read_axis(call->error, named, rank, axis);
    }
    *axis = 0;
    return rank == 1 ? FL_OK
                     : FL_FAIL(call->error, "input `input` has rank %d, but needs rank 1", rank);
}

static fl_status unique_shape(fl_call *call) {
    int axis;
    FL_TRY(find_axis(call, &axis));
    if (call->output_count > COUNTS + 1) {
        return FL_FAIL(call->error, "it has %d outputs, but the op has 3", call->output_count);
    }
    call->outputs[NUMBERS]->shape = (fl_shape){1, {call->inputs[INPUT]->shape.dims[axis]}};
    return FL_OK;
}

static fl_status give_integers(fl_call *call, int index, const int64_t *values, size_t count) {
    FL_TRY(fl_call_allocate_vector(call, index, count));
    fl_narrow(call->outputs[index]->type, call->outputs[index]->data, values, count);
    return FL_OK;
}

static fl_status unique_run(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    fl_shape shape = input->shape;
    int axis;
    FL_TRY(find_axis(call, &axis));
    const size_t length = (size_t)shape.dims[axis];
    const size_t inner = fl_shape_span(&shape, axis + 1, shape.rank);
    const size_t outer = inner > 0 ? fl_shape_span(&shape, 0, axis) : 0;
    numbering all;
    FL_TRY(start_numbering(call, fl_max_size(fl_tensor_count(input), length), &all));
    number_elements(&all.set, input, all.numbers);
    if (outer * inner != 1) {
        number_slices(&all, outer, length, inner);
    }
    const size_t distinct = all.set.count;
    int64_t *counts = memset(all.spare, 0, distinct * sizeof *counts);
    for (size_t i = length; i-- > 0;) {
        all.picks[all.numbers[i]] = i;
        counts[all.numbers[i]]++;
    }
    for (size_t i = distinct; i < outer * distinct; i++) {
        all.picks[i] = all.picks[i - distinct] + length;
    }
    shape.dims[axis] = (int32_t)distinct;
    FL_TRY(give_integers(call, NUMBERS, all.numbers, length));
    FL_TRY(call->output_count > COUNTS ? give_integers(call, COUNTS, counts, distinct) : FL_OK);
    return fl_call_pick(call, DISTINCT, &shape, input, all.picks, inner);
}

static fl_status difference_run(fl_call *call) {
    const fl_tensor *input = call->inputs[INPUT];
    const size_t count = fl_tensor_count(input);
    numbering all;
    FL_TRY(start_numbering(call, count + fl_tensor_count(call->inputs[EXCLUDED]), &all));
    number_elements(&all.set, call->inputs[EXCLUDED], all.numbers);
    const int64_t excluded = (int64_t)all.set.count;
    number_elements(&all.set, input, all.numbers);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        all.picks[kept] = i;
        all.spare[kept] = (int64_t)i;
        kept += all.numbers[i] >= excluded;
    }
    FL_TRY(give_integers(call, PLACES, all.spare, kept));
    return fl_call_pick_vector(call, DISTINCT, kept, input, all.picks);
}

const fl_op fl_op_unique = {
    .inputs = FL_OPERANDS({"input", TYPES, FL_SAME_TYPE},
                          {"axis", FL_TYPES_INDEX, FL_OPTIONAL | FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"distinct", TYPES, FL_SAME_TYPE}, {"numbers", FL_TYPES_INDEX},
                           {"counts", FL_TYPES_INDEX, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .shape = unique_shape,
    .run = unique_run,
};

const fl_op fl_op_list_difference = {
    .inputs =
        FL_OPERANDS({"x", TYPES, FL_SAME_TYPE, FL_RANK(1)}, {"y", TYPES, FL_SAME_TYPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"out", TYPES, FL_SAME_TYPE}, {"idx", FL_TYPES_INDEX}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = difference_run,
};
