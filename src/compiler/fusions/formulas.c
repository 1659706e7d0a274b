// Element-wise float steps whose results only the others read become one, such as the gates of a
// recurrent cell or the update of an optimiser.

#include "compiler/fusions/fusions.h"
#include "engines/elementwise/formula.h"
#include "ops/array/array.h"
#include "ops/math/math.h"

// Shorter rows would mostly be tails.
enum { ROW_MULTIPLE = 16 };

// A step that reads two larger tensors waits for no distant one, or both would have to last.
enum { SMALL_BYTES = 1 << 15, NEAR_STEPS = 4 };

typedef struct group {
    const fl_program *program;
    size_t count;
    size_t columns;  // Of an operand that is one row. 0 until there is one.
    int term_count;
    int call_count;
    fl_call *calls[FL_FORMULA_TERMS];  // Each comes after all that read it.

    // Made from the calls.
    fl_formula formula;
    uint8_t results[FL_FORMULA_TERMS];
    int input_count;
    fl_tensor *inputs[FL_FORMULA_INPUTS];
} group;

// 0 if the call can be no part of a formula.
static int count_terms(fl_call *call) {
    if (!fl_is_fusable(call)) {
        return 0;
    }
    if (call->op == &fl_op_binary || call->op == &fl_op_gradient) {
        return call->function <= FL_BINARY_RSQRT_GRAD;
    }
    if (call->op == &fl_op_unary) {
        return call->function < FL_UNARY_NOT;
    }
    return call->op == &fl_op_add_n ? call->input_count - 1 : 0;
}

static bool is_whole(const group *found, const fl_tensor *tensor) {
    return fl_tensor_count(tensor) == found->count;
}

// What an operand is read from. That is a scalar itself, if it has been spread to meet the other.
static fl_tensor *operand_of(const group *found, const fl_call *call, int index) {
    fl_tensor *tensor = fl_behind_views(found->program, call->inputs[index], true);
    fl_call *spread = fl_producer_of(found->program, tensor);
    const bool is_spread = fl_is_fusable(spread) && spread->inputs[0]->bytes == sizeof(float) &&
                           (spread->op == &fl_op_tile || spread->op == &fl_op_broadcast_to);
    if (!is_spread || call->op != &fl_op_binary) {
        return tensor;
    }
    const fl_tensor *other = index == 0 ? call->inputs[1] : operand_of(found, call, 0);
    return is_whole(found, other) ? spread->inputs[0] : tensor;
}

static bool is_last_axes(const fl_shape *part, const fl_shape *shape) {
    const size_t count = fl_shape_count(part);
    size_t span = 1;
    for (int back = 1; span < count; back++) {
        if (part->dims[part->rank - back] != shape->dims[shape->rank - back]) {
            return false;
        }
        span *= (size_t)part->dims[part->rank - back];
    }
    return true;
}

static bool add_call(group *found, fl_call *call) {
    const int terms = count_terms(call);
    size_t columns = found->columns;
    bool fits = terms > 0 && found->term_count + terms <= FL_FORMULA_TERMS &&
                is_whole(found, call->outputs[0]);
    for (int i = 0; fits && i < call->input_count; i++) {
        const size_t count = fl_tensor_count(call->inputs[i]);
        if (count != found->count && count != 1) {
            fits = count % ROW_MULTIPLE == 0 && (columns == 0 || columns == count) &&
                   is_last_axes(&call->inputs[i]->shape, &call->outputs[0]->shape);
            columns = count;
        }
    }
    if (fits) {
        found->columns = columns;
        found->term_count += terms;
        found->calls[found->call_count++] = call;
    }
    return fits;
}

static int find_call(const group *found, const fl_tensor *result) {
    int index = found->call_count - 1;
    while (index >= 0 && found->calls[index]->outputs[0] != result) {
        index--;
    }
    return index;
}

static bool is_read_only_inside(const group *found, fl_tensor *tensor) {
    int uses = 0;
    for (int index = 0; index < found->call_count; index++) {
        for (int i = 0; i < found->calls[index]->input_count; i++) {
            uses += operand_of(found, found->calls[index], i) == tensor;
        }
    }
    return uses == fl_value_of(tensor)->readers && !fl_value_of(tensor)->is_kept;
}

static bool can_wait(const group *found, fl_call *call) {
    const ptrdiff_t distance = fl_step_of(found->calls[0]) - fl_step_of(call);
    if (found->count * sizeof(float) <= SMALL_BYTES || distance <= found->call_count + NEAR_STEPS) {
        return true;
    }
    return call->input_count == 1 ||
           (call->input_count == 2 && (!is_whole(found, operand_of(found, call, 0)) ||
                                       !is_whole(found, operand_of(found, call, 1))));
}

// A result with several readers is met again through each.
static void grow(group *found) {
    for (int index = 0; index < found->call_count; index++) {
        const fl_call *reader = found->calls[index];
        for (int i = 0; i < reader->input_count; i++) {
            fl_tensor *operand = operand_of(found, reader, i);
            fl_call *call = fl_producer_of(found->program, operand);
            if (count_terms(call) > 0 && find_call(found, operand) < 0 &&
                is_read_only_inside(found, operand) && can_wait(found, call)) {
                add_call(found, call);
            }
        }
    }
}

static uint8_t number_operand(group *found, const fl_call *call, int index) {
    fl_tensor *tensor = operand_of(found, call, index);
    const int producer = find_call(found, tensor);
    if (producer >= 0) {
        return found->results[producer];
    }
    found->inputs[found->input_count] = tensor;
    return (uint8_t)found->input_count++;
}

static fl_formula_term describe(const fl_call *call) {
    if (call->op == &fl_op_unary) {
        const fl_unary_params *params = call->params;
        return (fl_formula_term){.unary = {(fl_unary_function)call->function, params->clamp,
                                           params->slope, params->step}};
    }
    fl_binary binary = {(fl_binary_function)call->function, fl_clamp_of(call)};
    if (call->op == &fl_op_gradient) {
        binary.slope = ((const fl_gradient_params *)call->params)->slope;
    } else if (call->op == &fl_op_add_n) {
        binary.function = FL_BINARY_ADD;
    }
    return (fl_formula_term){true, .binary = binary};
}

static void write_formula(group *found) {
    fl_formula *formula = &found->formula;
    formula->columns = found->columns ? found->columns : found->count;
    formula->rows = found->count / formula->columns;
    for (int index = found->call_count - 1; index >= 0; index--) {
        const fl_call *call = found->calls[index];
        fl_formula_term term = describe(call);
        uint8_t so_far = number_operand(found, call, 0);
        for (int i = term.is_binary; i < call->input_count; i++) {
            term.operands[0] = so_far;
            term.operands[1] = term.is_binary ? number_operand(found, call, i) : 0;
            so_far = (uint8_t)(FL_FORMULA_INPUTS + formula->term_count);
            formula->terms[formula->term_count++] = term;
        }
        found->results[index] = so_far;
    }
}

fl_status fl_fuse_formulas(fl_program *program) {
    for (int index = program->step_count - 1; index >= 0; index--) {
        fl_step *step = &program->steps[index];
        if (count_terms(&step->call) == 0) {
            continue;
        }
        group found = {program, fl_tensor_count(step->call.outputs[0])};
        if (add_call(&found, &step->call)) {
            grow(&found);
        }
        if (found.term_count > 1) {
            write_formula(&found);
            FL_TRY(fl_fuse_step(program, step, &fl_op_formula,
                                (fl_tensors){found.inputs, found.input_count}, &found.formula));
        }
    }
    return FL_OK;
}
