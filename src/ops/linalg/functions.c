// Functions of each matrix in a batch: solutions, determinants and decompositions. All are computed
// in float64 or complex128.

#include <math.h>

#include "engines/conv/conv.h"
#include "engines/convert.h"
#include "engines/linalg/factor.h"
#include "ops/linalg/linalg.h"

enum { MATRIX, RIGHT_SIDE };
enum { MOST_RESULTS = 3, ELEMENTS = FL_TYPES_FLOAT | FL_TYPES_COMPLEX };

// The work on one matrix. A scalar or a vector is a matrix of one row. The results start as zeros,
// or as the right-hand side if there is one.
typedef struct matrix_task {
    const fl_env *env;
    const fl_matrix_params *params;
    fl_matrix a;
    fl_matrix results[MOST_RESULTS];
    double *room;
} matrix_task;

// It is singular if a pivot is 0, or, as TensorFlow has it, if the first is NaN.
static bool solve(const matrix_task *task) {
    fl_eliminate(task->env, &task->a, &task->results[0]);
    for (size_t k = 0; k < task->a.rows; k++) {
        const fl_scalar pivot = fl_matrix_get(&task->a, k, k);
        if (pivot == 0 || (k == 0 && isnan(creal(pivot)))) {
            return false;
        }
    }
    fl_substitute(task->env, &task->a, false, &task->results[0]);
    return true;
}

static bool invert(const matrix_task *task) {
    fl_matrix_set_ones(&task->results[0]);
    return solve(task);
}

static bool solve_triangular(const matrix_task *task) {
    const bool is_lower = task->params->is_lower != task->params->takes_adjoint;
    fl_substitute(task->env, &task->a, is_lower, &task->results[0]);
    return true;
}

// Returns the logarithm of its size, since a product of the pivots could overflow on the way.
static double split_determinant(const matrix_task *task, fl_scalar *sign) {
    double logarithm = 0;
    *sign = fl_eliminate(task->env, &task->a, &(fl_matrix){.data = task->room});
    for (size_t k = 0; k < task->a.rows; k++) {
        const fl_scalar pivot = fl_matrix_get(&task->a, k, k);
        const double size = cabs(pivot);
        logarithm += log(size);
        if (task->a.is_complex) {
            *sign *= size == 0 ? 0 : fl_quotient(pivot, size);
        } else if (!(creal(pivot) > 0)) {
            *sign *= creal(pivot) < 0 ? -1 : size;
        }
    }
    return logarithm;
}

static bool find_determinant(const matrix_task *task) {
    fl_scalar sign;
    const double size = exp(split_determinant(task, &sign));
    fl_matrix_set(&task->results[0], 0, 0, sign * size);
    return true;
}

static bool find_log_determinant(const matrix_task *task) {
    fl_scalar sign;
    fl_matrix_set(&task->results[1], 0, 0, split_determinant(task, &sign));
    fl_matrix_set(&task->results[0], 0, 0, sign);
    return true;
}

static bool find_cholesky(const matrix_task *task) {
    fl_cholesky(task->env, &task->a, &task->results[0]);
    return true;
}

static bool find_square_root(const matrix_task *task) {
    fl_square_root(task->env, &task->a, &task->results[0], task->room);
    return true;
}

static bool find_qr(const matrix_task *task) {
    fl_qr(task->env, &task->a, &task->results[0], &task->results[1], task->room);
    return true;
}

static bool find_svd(const matrix_task *task) {
    fl_svd(task->env, &task->a, fl_matrix_as_row(&task->results[0]), &task->results[1],
           &task->results[2], task->room);
    return true;
}

// What a dimension of a result is.
typedef enum extent {
    NONE,
    ROWS,
    COLUMNS,
    SHORTER,
    ROW_BASIS,  // These two are SHORTER unless full bases are wanted.
    COLUMN_BASIS,
    RIGHT_SIDES,
} extent;

static const struct function_rule {
    bool (*compute)(const matrix_task *task);  // False if the matrix is singular.
    int result_count;
    extent dims[MOST_RESULTS][2];
    unsigned copies;  // For its room.
    bool takes_oblongs;
} rules[] = {
    [FL_MATRIX_INVERSE] = {invert, 1, {{ROWS, ROWS}}},
    [FL_MATRIX_DETERMINANT] = {find_determinant, 1},
    [FL_MATRIX_CHOLESKY] = {find_cholesky, 1, {{ROWS, ROWS}}},
    [FL_MATRIX_SQUARE_ROOT] = {find_square_root, 1, {{ROWS, ROWS}}, FL_SQUARE_ROOT_COPIES},
    [FL_MATRIX_LOG_DETERMINANT] = {find_log_determinant, 2},
    [FL_MATRIX_QR] = {find_qr, 2, {{ROWS, ROW_BASIS}, {ROW_BASIS, COLUMNS}}, FL_QR_COPIES, true},
    [FL_MATRIX_SVD] =
        {find_svd, 3, {{SHORTER}, {ROWS, ROW_BASIS}, {COLUMNS, COLUMN_BASIS}}, FL_SVD_COPIES, true},
    [FL_MATRIX_SOLVE] = {solve, 1, {{ROWS, RIGHT_SIDES}}},
    [FL_MATRIX_TRIANGULAR_SOLVE] = {solve_triangular, 1, {{ROWS, RIGHT_SIDES}}},
};

typedef struct function_state {
    fl_matrix results[MOST_RESULTS];  // Without data.
    fl_stack stack;                   // With one "row" for each matrix.
    size_t thread_doubles;
} function_state;

// An SVD without bases has scalars in their place.
static int wanted_results(const fl_call *call) {
    const fl_matrix_params *params = call->params;
    return call->function == FL_MATRIX_SVD && !params->wants_bases ? 1 : call->output_count;
}

static int32_t measure(const fl_call *call, extent dim) {
    const bool is_full = ((const fl_matrix_params *)call->params)->wants_full_bases;
    const fl_shape *shape = &call->inputs[dim == RIGHT_SIDES ? RIGHT_SIDE : MATRIX]->shape;
    const int32_t rows = shape->dims[shape->rank - 2];
    const int32_t columns = shape->dims[shape->rank - 1];
    if (dim == ROWS || (dim == ROW_BASIS && is_full)) {
        return rows;
    }
    if (dim == COLUMNS || dim == RIGHT_SIDES || (dim == COLUMN_BASIS && is_full)) {
        return columns;
    }
    return dim == NONE ? 1 : (int32_t)fl_min_int(rows, columns);
}

static fl_status check_right_side(const fl_call *call, fl_shape *batch) {
    const fl_shape *shape = &call->inputs[RIGHT_SIDE]->shape;
    if (shape->dims[shape->rank - 2] != measure(call, ROWS)) {
        return FL_FAIL(call->error, "the matrix has %d rows, but the right-hand side has %d",
                       measure(call, ROWS), shape->dims[shape->rank - 2]);
    }
    return fl_join_batches(call, call->function == FL_MATRIX_TRIANGULAR_SOLVE, batch);
}

static fl_status function_shape(fl_call *call) {
    const struct function_rule *rule = &rules[call->function];
    if (call->output_count != rule->result_count) {
        return FL_FAIL(call->error, "it has %d outputs, but the op has %d", call->output_count,
                       rule->result_count);
    }
    if (!rule->takes_oblongs && measure(call, ROWS) != measure(call, COLUMNS)) {
        return FL_FAIL(call->error, "the matrix is %d by %d, but must be square",
                       measure(call, ROWS), measure(call, COLUMNS));
    }
    fl_shape batch = fl_batch_shape(call->inputs[MATRIX]);
    FL_TRY(call->input_count > RIGHT_SIDE ? check_right_side(call, &batch) : FL_OK);
    for (int i = 0; i < call->output_count; i++) {
        fl_shape *shape = &call->outputs[i]->shape;
        const bool is_wanted = i < wanted_results(call);
        *shape = is_wanted ? batch : (fl_shape){0};
        for (int k = 0; is_wanted && k < 2 && rule->dims[i][k] != NONE; k++) {
            FL_TRY(fl_shape_append(call->error, shape, measure(call, rule->dims[i][k])));
        }
    }
    return FL_OK;
}

static fl_status function_plan(fl_call *call) {
    const fl_matrix_params *params = call->params;
    const struct function_rule *rule = &rules[call->function];
    function_state *state = call->state;
    const bool is_complex = fl_type_in(call->inputs[MATRIX]->type, FL_TYPES_COMPLEX);
    size_t results = 0;
    for (int i = 0; i < wanted_results(call); i++) {
        state->results[i] = (fl_matrix){NULL, (size_t)measure(call, rule->dims[i][0]),
                                        (size_t)measure(call, rule->dims[i][1]), is_complex};
        results += state->results[i].rows * state->results[i].columns;
    }
    const fl_shape left = fl_batch_shape(call->inputs[MATRIX]);
    const fl_shape right = fl_batch_shape(call->inputs[call->input_count - 1]);
    state->stack = fl_stack_broadcast(&left, &right, results > 0);
    const size_t count = state->stack.count * state->stack.rows;

    const size_t rows = (size_t)measure(call, ROWS);
    const size_t columns = (size_t)measure(call, COLUMNS);
    const size_t copy = rows * columns + 2 * fl_max_size(rows, columns) + 1;
    const size_t elements =
        fl_size_add(fl_size_mul(1U + params->takes_adjoint + rule->copies, copy),
                    fl_size_mul(rule->copies > 0 ? 2 : 1, results));
    state->thread_doubles = fl_size_mul(elements, fl_doubles(1, is_complex));
    const size_t threads = count > 1 ? (size_t)fl_threads_count(call->env->threads) : count;
    return fl_env_reserve_scratch(call->env,
                                  fl_size_mul(state->thread_doubles, threads * sizeof(double)));
}

// Where matrix `index` of a tensor lies, if they are the size of `like`.
static void *matrix_at(const fl_tensor *tensor, size_t index, const fl_matrix *like) {
    return (char *)tensor->data + index * like->rows * like->columns * fl_type_size(tensor->type);
}

static void load(const fl_matrix *matrix, const fl_tensor *tensor, size_t index) {
    fl_widen(tensor->type, matrix->data, matrix_at(tensor, index, matrix),
             matrix->rows * matrix->columns);
}

static bool compute_item(const fl_call *call, size_t item, double *room) {
    const function_state *state = call->state;
    const fl_stack *stack = &state->stack;
    const fl_matrix_pair pair = fl_stack_pair(stack, item / stack->rows);
    const bool is_complex = state->results[0].is_complex;
    matrix_task task = {call->env, call->params};
    task.a = fl_matrix_take(&room, (size_t)measure(call, ROWS), (size_t)measure(call, COLUMNS),
                            is_complex);
    load(&task.a, call->inputs[MATRIX], pair.left * stack->rows + item % stack->rows);
    if (task.params->takes_adjoint) {
        const fl_matrix given = task.a;
        task.a = fl_matrix_take(&room, given.columns, given.rows, is_complex);
        fl_matrix_adjoint(&task.a, &given);
    }
    for (int i = 0; i < MOST_RESULTS; i++) {
        const fl_matrix *form = &state->results[i];
        task.results[i] = fl_matrix_take(&room, form->rows, form->columns, is_complex);
    }
    if (call->input_count > RIGHT_SIDE) {
        load(&task.results[0], call->inputs[RIGHT_SIDE], pair.right);
    }
    task.room = room;
    if (!rules[call->function].compute(&task)) {
        return false;
    }
    for (int i = 0; i < wanted_results(call); i++) {
        const fl_matrix *result = &task.results[i];
        fl_narrow(call->outputs[i]->type, matrix_at(call->outputs[i], item, result), result->data,
                  result->rows * result->columns);
    }
    return true;
}

typedef struct batch_job {
    const fl_call *call;
    atomic_size_t first_singular;
} batch_job;

static void compute_items(void *context, size_t begin, size_t end, int thread) {
    batch_job *job = context;
    const function_state *state = job->call->state;
    double *room = (double *)job->call->env->scratch + (size_t)thread * state->thread_doubles;
    size_t item = begin;
    while (item < end && compute_item(job->call, item, room)) {
        item++;
    }
    size_t first = job->first_singular;
    while (item < end && item < first &&
           !atomic_compare_exchange_weak(&job->first_singular, &first, item)) {
    }
}

static fl_status function_run(fl_call *call) {
    enum { CYCLES_PER_ELEMENT = 20 };
    const function_state *state = call->state;
    for (int i = wanted_results(call); i < call->output_count; i++) {
        memset(call->outputs[i]->data, 0, call->outputs[i]->bytes);
    }
    batch_job job = {call, SIZE_MAX};
    fl_parallel(call->env, state->stack.count * state->stack.rows,
                fl_grain(fl_size_mul(state->thread_doubles, CYCLES_PER_ELEMENT)), compute_items,
                &job);
    FL_TRY(fl_env_poll(call->env));
    const size_t singular = job.first_singular;
    if (singular != SIZE_MAX) {
        return FL_FAIL(call->error, "matrix %zu is not invertible", singular);
    }
    return FL_OK;
}

const fl_op fl_op_matrix_function = {
    .inputs = FL_OPERANDS({"input", ELEMENTS, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)}),
    .outputs = FL_OPERANDS({"results", ELEMENTS, FL_SAME_TYPE | FL_VARIADIC}),
    .params_size = sizeof(fl_matrix_params),
    .state_size = sizeof(function_state),
    .shape = function_shape,
    .plan = function_plan,
    .run = function_run,
};

const fl_op fl_op_matrix_solver = {
    .inputs = FL_OPERANDS({"matrix", ELEMENTS, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)},
                          {"rhs", ELEMENTS, FL_SAME_TYPE, FL_RANK_AT_LEAST(2)}),
    .outputs = FL_OPERANDS({"solution", ELEMENTS, FL_SAME_TYPE}),
    .params_size = sizeof(fl_matrix_params),
    .state_size = sizeof(function_state),
    .shape = function_shape,
    .plan = function_plan,
    .run = function_run,
};
