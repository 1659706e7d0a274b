// The private program: what one subgraph becomes for one signature or call site. It is derived
// from the public graph, and can be thrown away.

#ifndef FL_COMPILER_PROGRAM_H
#define FL_COMPILER_PROGRAM_H

#include "graph/binding.h"

// Where the data of a value lives.
typedef enum fl_home {
    FL_HOME_FIXED,   // It is known before the run.
    FL_HOME_ARENA,   // At a planned offset.
    FL_HOME_PUBLIC,  // In its public tensor.
    FL_HOME_POOL,    // In a counted buffer, or with the caller, from its producer to its last use.
    FL_HOME_ALIAS,   // Wherever the input of its producer, a view, does.
    FL_HOME_BANDS,   // Inside a chain, and never whole.
} fl_home;

enum { FL_NO_STEP = -1 };

// How much of a value's shape no resizing can change.
typedef enum fl_certainty { FL_SURE_OF_NOTHING, FL_SURE_OF_RANK, FL_SURE_OF_SHAPE } fl_certainty;

typedef struct fl_value {
    fl_tensor tensor;  // First, so that the operands of a call lead back here.
    int index;         // Of its public tensor. -1 if it has none.
    int producer;
    int readers;  // How many operands of steps it is.
    bool is_input;
    bool is_variable;
    bool is_output;
    bool is_kept;    // It must be whole after the run: an output, or a tensor left for inspection.
    bool is_steady;  // It seldom changes from run to run, and its edition tells when.
    int counts_by;   // 1 or -1 for the int32 scalar that counts a loop, from 0 or more.
    fl_certainty certainty;  // These two are for the passes.
    int rank;

    // Set by each preparation.
    bool is_dynamic;    // Its shape is known only during a run.
    bool sized_by_run;  // And then only after its producer has run.
    fl_home home;
    struct fl_value *whole;  // Whose memory it uses: its own, unless it is a view or a part.
    size_t shift;            // Where it starts in that.
    int last_step;           // The last that needs it, or step_count if it is needed afterwards.
} fl_value;

typedef enum fl_step_mode {
    FL_STEP_STATIC,   // Shaped and planned by the preparation.
    FL_STEP_DYNAMIC,  // Shaped and planned during a run, whenever its input shapes have changed.
    FL_STEP_FOLDED,   // Its results are known, or a fused step has made them needless.
    FL_STEP_ELIDED,   // It only copies, and its results lie where its inputs do.
    FL_STEP_LINKED,   // Static, and run with its neighbours as a chain. See compiler/chain.h.
} fl_step_mode;

typedef struct fl_step {
    fl_call call;  // Its arrays are in one block, which starts with the params.

    // Set by each preparation.
    fl_call *unfused;  // Its own call, while it has one from compiler/fusions/.
    struct fl_step *next_to_run;
    bool is_direct;  // The op's `run` is all there is to it.
    bool tidies;     // It leaves a value to release, or a variant to show.
    bool polls;

    bool is_remembered;  // Its results last, and it runs only when an input has a new edition.
    uint64_t editions;   // The sum of those that they were computed from.
    struct fl_attr_block *lists;  // What its list parameters point into.
    int node;
    const fl_graph *inlined_graph;  // If that node is a composite, where the step really is.
    int inlined_node;
    bool is_flex;
    const struct fl_step *precedes;  // Only during the pass that has inserted it.
    fl_step_mode mode;
    fl_shape *planned_for;  // The input shapes, if a dynamic step's plan is still good for them.
    bool has_plan;
    struct fl_chain *chain;           // If it is the first link of one.
    struct fl_program *first_callee;  // This many of the program's children, from this one on.
    int callee_count;
    uint64_t runs;  // These two are kept while the interpreter is profiling.
    fl_work work;
} fl_step;

typedef struct fl_compile_options {
    fl_host host;
    const fl_callee_methods *callee_methods;
    bool optimize;
    bool keep_all;     // Every tensor of the outermost graph stays readable.
    bool stocks_pool;  // Set while the host allocates, as opposed to a run that meets new shapes.
    bool as_callee;    // The outermost graph takes and gives values as a called one does.
    bool shapes_only;  // The program is for inferring shapes, and cannot be run.
    bool undelegated;  // It is made of the nodes from before any delegate.
} fl_compile_options;

typedef struct fl_program fl_program;

struct fl_program {
    fl_callee callee;  // First, so that a callee leads back here. Holds the inputs and outputs.
    fl_graph *graph;
    const fl_compile_options *options;
    bool is_callee;
    bool is_prepared;
    fl_value *values;  // The graph's tensors, and then those without a public one.
    int value_count;
    int value_capacity;
    fl_step *steps;
    int step_count;
    int step_capacity;
    fl_step *first_to_run;
    fl_value **boundary;  // The inputs, the variables and the kept values.
    int boundary_count;
    void *arena;
    size_t arena_bytes;
    fl_program *first_child;  // The programs that its steps call.
    fl_program *last_child;
    fl_program *next_sibling;
};

static inline fl_value *fl_value_of(fl_tensor *tensor) {
    return (fl_value *)tensor;
}

static inline bool fl_value_is_transient(const fl_value *value) {
    return value->home == FL_HOME_POOL || value->home == FL_HOME_ALIAS;
}

static inline bool fl_value_dies_at(const fl_value *value, int step) {
    return value->last_step == step && fl_value_is_transient(value);
}

static inline bool fl_step_works_in_place(const fl_step *step) {
    return (step->call.op->flags & FL_OP_IN_PLACE) && step->mode != FL_STEP_LINKED;
}

static inline fl_env *fl_program_env(const fl_program *program) {
    return program->options->host.env;
}

static inline const TfLiteIntArray *fl_plan_to_compile(const fl_graph *graph,
                                                       const fl_compile_options *options) {
    return options->undelegated ? graph->original_plan : graph->plan;
}

// Binds each node of `graph` and of the subgraphs it calls, and applies the rewrites that hold for
// any shapes. `options` must outlive the program.
fl_status fl_program_compile(fl_graph *graph, const fl_compile_options *options,
                             fl_program **program);

// Given the shapes of the inputs: infers the rest, folds what is known, plans kernels and memory.
fl_status fl_program_prepare(fl_program *program);

void fl_program_destroy(fl_program *program);

// A call with zeroed parameters and state, and no operands wired yet.
fl_status fl_program_create_call(const fl_program *program, const fl_op *op, int input_count,
                                 int output_count, fl_call *call);

// Infers the shapes of the outputs from those that the inputs have now.
fl_status fl_step_infer(fl_step *step);

// Adds the node, its op and its inputs to the message of a failed step, and returns `status`.
fl_status fl_step_blame(const fl_program *program, const fl_step *step, fl_status status);

// Gives a step its own call back, if it is fused.
void fl_step_unfuse(fl_step *step);

// Releases the state of a step, and leaves it without an op.
void fl_step_destroy(fl_step *step);

#endif
