// What passes are made of: ways to recognise steps, and edits that keep `producer` and `readers`
// up to date. Values and steps never move during a pass.

#ifndef FL_COMPILER_PASSES_EDIT_H
#define FL_COMPILER_PASSES_EDIT_H

#include "compiler/program.h"

enum { FL_ANY_FUNCTION = -1 };

// The call that produces `tensor`, or NULL. So too if `tensor` is NULL.
fl_call *fl_producer_of(const fl_program *program, fl_tensor *tensor);

// Whether `call`, which may be NULL, computes this function of this op.
bool fl_call_is(const fl_call *call, const fl_op *op, int function);

// The producer of `tensor` if it is such a call, and otherwise NULL.
fl_call *fl_match(const fl_program *program, fl_tensor *tensor, const fl_op *op, int function);

// Whether one operand of one step is all that needs `tensor`.
bool fl_is_private(fl_tensor *tensor);

// As fl_match, for a tensor that must also be private.
fl_call *fl_match_private(const fl_program *program, fl_tensor *tensor, const fl_op *op,
                          int function);

// Whether `tensor` holds the same at any later step, which a variable need not.
bool fl_is_stable(fl_tensor *tensor);

// Whether it is stable, and has a plain type and one scale or none.
bool fl_is_uniform(fl_tensor *tensor);

// Whether both are uniform and encoded alike, so that either serves for the same bytes in any
// order.
bool fl_is_interchangeable(fl_tensor *a, fl_tensor *b);

// What holds however the inputs are resized, as far as fl_find_sure_shapes has found. The rank is
// otherwise FL_UNKNOWN_RANK, as it is of NULL, and the shape only a hint.
int fl_sure_rank(fl_tensor *tensor);
bool fl_has_sure_shape(fl_tensor *tensor);

// The real value of a constant with one element, of any rank: a float32, or an integer that is
// plain or quantised per tensor.
bool fl_constant_scalar(const fl_tensor *tensor, double *value);

static inline fl_step *fl_step_of(fl_call *call) {
    return (fl_step *)call;
}

void fl_set_producer(const fl_call *call, int step);
void fl_replace_input(fl_call *call, int index, fl_tensor *tensor);

// The old output is left without a producer. The new one must have none, or one that is removed
// or rewired before it.
void fl_replace_output(fl_program *program, fl_call *call, int index, fl_tensor *tensor);

// Destroys a step, and leaves a hole without an op until the end of the pass.
void fl_remove_step(fl_step *step);

// A program has room to about double. A rewrite asks before it adds values or steps, and is left
// undone if the answer is no.
bool fl_has_room(const fl_program *program, int values, int steps);

// A value for some step to produce, with the type, quantisation and name of `like`.
fl_tensor *fl_new_value(fl_program *program, const fl_tensor *like);

// Copies the elements from `data` or, if that is NULL, leaves them for the caller to write.
fl_status fl_new_constant(fl_program *program, const char *name, TfLiteType type,
                          const fl_shape *shape, const void *data, fl_tensor **constant);

typedef struct fl_tensors {
    fl_tensor *const *items;
    int count;
} fl_tensors;

#define FL_TENSORS(...) \
    ((fl_tensors){(fl_tensor *[]){__VA_ARGS__}, (int)FL_COUNT(((fl_tensor *[]){__VA_ARGS__}))})

// The operands must fit the op's rules, or the model fails. Optional inputs at the end may be
// left out.
typedef struct fl_wiring {
    const fl_op *op;
    int function;
    fl_tensors inputs;
    fl_tensors outputs;
} fl_wiring;

// Gives `step` a new call, with zeroed parameters. The wiring may point into the old one.
fl_status fl_rewire_step(fl_program *program, fl_step *step, fl_wiring wiring);

// Adds a step, with zeroed parameters, that runs just before `next` and after those inserted there
// already. It takes the blame as `next` does, and lies at the end of the array until the pass ends.
// `call` may be NULL.
fl_status fl_insert_step(fl_program *program, const fl_step *next, fl_wiring wiring,
                         fl_call **call);

// Likewise, just after `step`, which is no inserted one. The new call takes the place of the old
// one, which moves.
fl_status fl_append_step(fl_program *program, fl_step *step, fl_wiring wiring);

// Ends a pass: orders the steps, drops the pure ones whose results nobody reads, and closes holes.
fl_status fl_settle_steps(fl_program *program);

#endif
