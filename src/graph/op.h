// What an op is. It never learns whether a builtin code or a TensorFlow name led to it.

#ifndef FL_GRAPH_OP_H
#define FL_GRAPH_OP_H

#include "base/env.h"
#include "values/resources.h"

enum fl_operand_flags {
    FL_OPTIONAL = 1 << 0,       // The input may be NULL.
    FL_VARIADIC = 1 << 1,       // The last operand, repeated any number of times, or none.
    FL_SAME_TYPE = 1 << 2,      // All operands with this flag have one type.
    FL_DECIDES_SHAPE = 1 << 3,  // `shape` and `plan` may read this input's elements.
    FL_SHAPE_ONLY = 1 << 4,     // Nothing reads this input's elements.
};

#define FL_RANK(rank) (1U << (rank))
#define FL_RANK_AT_LEAST(rank) (~0U << (rank))

// An op's functions only ever see operands that fit these rules.
typedef struct fl_operand {
    const char *name;
    fl_types types;
    unsigned flags;
    unsigned ranks;  // Of an input. 0 allows any.
} fl_operand;

#define FL_OPERANDS(...) ((const fl_operand[]){__VA_ARGS__, {0}})

enum fl_op_flags {
    // Reads or changes something besides its operands, so it is never folded, dropped or skipped.
    FL_OP_STATEFUL = 1 << 0,
    // Output 0 is input 0 in another shape. There is no `run`.
    FL_OP_VIEW = 1 << 1,
    // Output 0 may be the very memory of any input with the same count and element size.
    FL_OP_IN_PLACE = 1 << 2,
    // `run` only copies or zeroes elements of fl_cell_size() bytes. It then serves strings, packed
    // integers and variants too: the caller unpacks and packs those, or counts the references.
    FL_OP_MOVES_CELLS = 1 << 3,
    // `run` provides each output, with fl_call_allocate or fl_call_forward. Then `shape` is
    // optional, and may leave a shape unknown where the data decides it.
    FL_OP_PROVIDES_OUTPUTS = 1 << 4,
};

typedef struct fl_call fl_call;
struct fl_band;
struct fl_band_rule;

typedef struct fl_op {
    const fl_operand *inputs;  // NULL for none.
    const fl_operand *outputs;
    unsigned flags;
    size_t params_size;
    size_t state_size;

    // Checks the inputs and sets the shape of each output. Pure and cheap. The types and the
    // quantisation of the outputs are the model's.
    fl_status (*shape)(fl_call *call);

    // Optional. Follows each successful `shape`: picks kernels, reserves scratch, and packs the
    // inputs that are FL_CONSTANT unless it already has. Other data may move before each run.
    fl_status (*plan)(fl_call *call);

    // Computes. The outputs have memory, except that a string output gets it from
    // fl_strings_pack. If all of them are empty, neither `plan` nor `run` is called, unless the op
    // is FL_OP_STATEFUL or FL_OP_PROVIDES_OUTPUTS.
    fl_status (*run)(fl_call *call);

    // Optional, and both or neither: see engines/band.h. The first follows `plan`, and says whether
    // this call can be computed a band of rows at a time.
    bool (*band_rule)(const fl_call *call, struct fl_band_rule *rule);
    void (*run_band)(const fl_call *call, const struct fl_band *band);

    // Optional. Frees what the state holds.
    void (*release)(fl_call *call);
} fl_op;

// What all the calls of one signature share.
typedef struct fl_host {
    fl_env *env;
    fl_pool *pool;
    fl_resources *resources;
} fl_host;

// One use of an op.
struct fl_call {
    const fl_op *op;
    int function;        // Which of its functions an op computes, if it has several.
    void *params;        // Filled from the node's options or attributes.
    void *state;         // The op's own. Starts zeroed, and lasts across plans and runs.
    fl_tensor **inputs;  // One for each operand, even if absent; then the variadic ones.
    fl_tensor **outputs;
    int input_count;
    int output_count;
    bool *last_use;         // For each input: nothing reads it after this call.
    bool *unused;           // For each output: nothing reads it, so `run` need not provide it.
    unsigned preparations;  // Of its program. A step with dynamic shapes is planned more often.
    fl_env *env;
    fl_error *error;
    fl_pool *pool;
    fl_resources *resources;
};

// The `shape` of an op whose output 0 is shaped like its input 0.
fl_status fl_shape_like_input(fl_call *call);

// The `shape` of an op whose output 0 is a scalar.
fl_status fl_shape_scalar(fl_call *call);

// Gives output `index` this shape, and memory unless it is a string tensor.
fl_status fl_call_allocate(fl_call *call, int index, const fl_shape *shape);

// Makes output `index` hold `value`, shared if possible and copied otherwise.
fl_status fl_call_forward(fl_call *call, int index, const fl_tensor *value);

// Gives up the reference of input `index` if this is its last use, and the op must then not read
// it. An op that has retained the value may so become its only owner, and update it in place.
void fl_call_drop_input(fl_call *call, int index);

// A subgraph, as compiled for one call site. The op that calls it fills in the inputs.
typedef struct fl_callee fl_callee;

typedef struct fl_callee_methods {
    // Takes the shape of each input, which may be unknown, and its reference unless it is
    // FL_VARYING. Leaves the shapes of the outputs, as far as that decides them.
    fl_status (*prepare)(fl_callee *callee);
    // Takes over the references of the inputs, even if it fails. Data that they only borrow may
    // come back in the outputs.
    fl_status (*run)(fl_callee *callee);
    // After a successful run, once the caller has taken what it wants.
    void (*release_outputs)(fl_callee *callee);
} fl_callee_methods;

struct fl_callee {
    const fl_callee_methods *methods;
    int graph_index;
    int input_count;
    int output_count;
    fl_tensor **inputs;
    fl_tensor **outputs;
};

#endif
