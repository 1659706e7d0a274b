#include "compiler/homes.h"

#include "compiler/chain.h"
#include "ops/array/array.h"
#include "ops/foreign/foreign.h"
#include "ops/language/language.h"

// A small part would keep a large whole alive for the sake of a short copy.
enum { SMALL_WHOLE_BYTES = 1 << 14, MOST_PARTS_OF_LARGE_WHOLE = 4 };

// A `last_step`, for a moment.
enum { MARKED = FL_NO_STEP - 1 };

static fl_home source_home(const fl_program *program, const fl_value *value) {
    if (value->is_input && program->is_callee) {
        return FL_HOME_POOL;
    }
    return value->is_input || value->is_variable ? FL_HOME_PUBLIC : FL_HOME_FIXED;
}

static fl_home result_home(const fl_program *program, const fl_step *step, const fl_value *value) {
    const bool has_fixed_size =
        !value->is_dynamic && fl_type_in(value->tensor.type, FL_TYPES_PLAIN | FL_TYPES_PACKED);
    if (step->mode == FL_STEP_FOLDED) {
        return FL_HOME_FIXED;
    }
    if (value->is_kept) {
        return has_fixed_size && !program->is_callee ? FL_HOME_PUBLIC : FL_HOME_POOL;
    }
    // A variable may change while a view of it is still needed.
    if ((step->call.op->flags & FL_OP_VIEW) && !fl_value_of(step->call.inputs[0])->is_variable) {
        return FL_HOME_ALIAS;
    }
    const bool is_lent = value->is_steady || step->call.op == &fl_op_update_cache;
    return has_fixed_size && !is_lent ? FL_HOME_ARENA : FL_HOME_POOL;
}

static void choose_homes(fl_program *program) {
    for (int i = 0; i < program->value_count; i++) {
        fl_value *value = &program->values[i];
        value->home = value->producer == FL_NO_STEP
                          ? source_home(program, value)
                          : result_home(program, &program->steps[value->producer], value);
        value->last_step = value->is_kept ? program->step_count : value->producer;
        value->whole = value;
        value->shift = 0;
    }
    for (int index = 0; index < program->step_count; index++) {
        const fl_chain *chain = program->steps[index].chain;
        for (int i = 0; chain && i < chain->link_count - 1; i++) {
            fl_value_of(chain->links[i].step->call.outputs[0])->home = FL_HOME_BANDS;
        }
    }
}

static void nest(fl_value *part, fl_value *whole, size_t shift) {
    part->whole = whole;
    part->shift = shift;
}

// Makes every value on the way refer to the outermost whole directly, and returns that.
static fl_value *outermost(fl_value *value) {
    fl_value *top = value;
    size_t shift = 0;
    for (; top->whole != top; top = top->whole) {
        shift += top->shift;
    }
    while (value != top) {
        fl_value *next = value->whole;
        const size_t rest = shift - value->shift;
        nest(value, top, shift);
        value = next;
        shift = rest;
    }
    return top;
}

static bool are_in_arena(fl_tensor *const *tensors, int count) {
    bool all = true;
    for (int i = 0; all && i < count; i++) {
        all = fl_value_of(tensors[i])->home == FL_HOME_ARENA && tensors[i]->bytes > 0 &&
              fl_type_in(tensors[i]->type, FL_TYPES_PLAIN);
    }
    return all;
}

// An alias of a counted buffer holds a reference of its own, and any other borrows.
static bool nest_view(const fl_call *call) {
    fl_value *input = fl_value_of(call->inputs[0]);
    fl_value *view = fl_value_of(call->outputs[0]);
    if (view->home != FL_HOME_ALIAS || fl_value_is_transient(outermost(input))) {
        return false;
    }
    nest(view, input, 0);
    if (input->home == FL_HOME_ARENA && !view->is_dynamic) {
        view->home = FL_HOME_ARENA;
    }
    return view->home == FL_HOME_ARENA;
}

static bool nest_outputs(const fl_call *call) {
    size_t shift;
    if (call->input_count == 0 || !call->inputs[0] || !are_in_arena(call->inputs, 1) ||
        !are_in_arena(call->outputs, call->output_count) || !fl_cuts_runs_of_bytes(call, &shift)) {
        return false;
    }
    fl_value *input = fl_value_of(call->inputs[0]);
    const size_t whole_bytes = outermost(input)->tensor.bytes;
    if (call->output_count == 1 && whole_bytes > SMALL_WHOLE_BYTES &&
        call->outputs[0]->bytes < whole_bytes / MOST_PARTS_OF_LARGE_WHOLE) {
        return false;
    }
    for (int i = 0; i < call->output_count; i++) {
        nest(fl_value_of(call->outputs[i]), input, shift);
        shift += call->outputs[i]->bytes;
    }
    return true;
}

// The producers of the values then write straight into the result.
static bool nest_inputs(const fl_call *call) {
    int first;
    if (!are_in_arena(call->outputs, call->output_count) || !fl_joins_runs_of_bytes(call, &first) ||
        !are_in_arena(call->inputs + first, call->input_count - first)) {
        return false;
    }
    fl_value *result = fl_value_of(call->outputs[0]);
    // A value has only one place, so it must be no mere part, and must not come twice.
    int marked = first;
    for (; marked < call->input_count; marked++) {
        fl_value *whole = outermost(fl_value_of(call->inputs[marked]));
        if (whole->tensor.bytes != call->inputs[marked]->bytes || whole->last_step == MARKED) {
            break;
        }
        whole->last_step = MARKED;
    }
    size_t shift = 0;
    for (int i = first; i < marked; i++) {
        fl_value *whole = outermost(fl_value_of(call->inputs[i]));
        whole->last_step = whole->producer;
        if (marked == call->input_count) {
            nest(whole, result, shift);
            shift += whole->tensor.bytes;
        }
    }
    return marked == call->input_count;
}

// Other people's kernels may count on the alignment of a tensor.
static bool allows_parts(const fl_program *program) {
    bool allows = program->options->optimize;
    for (int index = 0; allows && index < program->step_count; index++) {
        allows = program->steps[index].call.op != fl_foreign_binding.op;
    }
    return allows;
}

static void elide_copies(fl_program *program) {
    const bool has_parts = allows_parts(program);
    for (int index = 0; index < program->step_count; index++) {
        fl_step *step = &program->steps[index];
        const fl_call *call = &step->call;
        const bool may_nest =
            has_parts && step->mode == FL_STEP_STATIC && (call->op->flags & FL_OP_MOVES_CELLS);
        if (call->op->flags & FL_OP_VIEW ? nest_view(call)
                                         : may_nest && (nest_outputs(call) || nest_inputs(call))) {
            step->mode = FL_STEP_ELIDED;
        }
    }
    for (int i = 0; i < program->value_count; i++) {
        outermost(&program->values[i]);
    }
}

static void extend_life(fl_tensor *tensor, int step) {
    fl_value *value = fl_value_of(tensor);
    value->last_step = (int)fl_max_int(value->last_step, step);
    value->whole->last_step = (int)fl_max_int(value->whole->last_step, step);
}

void fl_find_homes(fl_program *program) {
    choose_homes(program);
    elide_copies(program);
    for (int index = 0; index < program->step_count; index++) {
        const fl_step *step = &program->steps[index];
        const fl_call *call = &step->call;
        for (int i = 0; i < call->input_count && step->mode != FL_STEP_FOLDED; i++) {
            if (call->inputs[i]) {
                extend_life(call->inputs[i], index);
            }
        }
        for (int i = 0; i < call->output_count && step->is_remembered; i++) {
            extend_life(call->outputs[i], program->step_count);
        }
    }
}
