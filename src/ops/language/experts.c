// A mixture of experts, each a feed-forward layer with a GELU gate. A token meets few of the many
// weights, so they are never packed: they are the GEMM's left operand, and a panel holds tokens.

#include "kernels/elementwise/elementwise.h"
#include "ops/language/language.h"

// Three matrices follow, each with its scales if it is quantised, and then a scale for each expert.
enum { TOKENS, ROUTE_WEIGHTS, ROUTES, FIRST_MATRIX };
enum { GATE, UP, DOWN, MATRICES };
enum { BLOCK_ROWS = 24 };

// Shaped [rows, experts, depth]. The scales divide each row evenly, and the last takes the rest.
typedef struct matrix {
    const fl_tensor *weights;
    const fl_tensor *scales;  // NULL for floats.
    size_t rows;
    size_t depth;
} matrix;

typedef struct experts_state {
    fl_gemm_kernel gemm;
    fl_map_kernel *unary;
    size_t thread_size;  // In floats.
} experts_state;

// One panel of tokens on its way through one expert.
typedef struct expert_job {
    const fl_call *call;
    size_t expert;
    size_t count;
    size_t *routes;  // Of the tokens, as places in ROUTES.
    float *zeros;
    float *tokens;
    float *hidden;
    float *blocks;  // One for each thread.
} expert_job;

static int inputs_per_matrix(const fl_experts_params *params) {
    return params->weights == FL_EXPERTS_FLOAT32 ? 1 : 2;
}

static matrix matrix_of(const fl_call *call, int which) {
    const fl_experts_params *params = call->params;
    const int step = inputs_per_matrix(params);
    fl_tensor *const *inputs = &call->inputs[FIRST_MATRIX + which * step];
    return (matrix){inputs[0], step > 1 ? inputs[1] : NULL,
                    (size_t)(which == DOWN ? params->width : params->hidden_width),
                    (size_t)(which == DOWN ? params->hidden_width : params->width)};
}

static fl_status check_operand(fl_error *error, const fl_tensor *tensor, TfLiteType type,
                               size_t count) {
    if (tensor->type != type || fl_tensor_count(tensor) != count) {
        return FL_FAIL(error, "%s must have %zu elements of type %s", fl_tensor_text(tensor).text,
                       count, fl_type_name(type));
    }
    return FL_OK;
}

static fl_status check_matrix(const fl_call *call, matrix factor) {
    const fl_experts_params *params = call->params;
    const size_t rows = fl_size_mul(factor.rows, (size_t)params->experts);
    const size_t count = fl_size_mul(rows, factor.depth);
    if (!factor.scales) {
        return check_operand(call->error, factor.weights, kTfLiteFloat32, count);
    }
    const size_t groups = fl_max_size(fl_tensor_count(factor.scales) / rows, 1);
    FL_TRY(check_operand(call->error, factor.scales, kTfLiteFloat32, rows * groups));
    if (params->weights == FL_EXPERTS_INT8) {
        return check_operand(call->error, factor.weights, kTfLiteInt8, count);
    }
    // Pairs of 4-bit weights may be declared as bytes.
    return factor.weights->type == kTfLiteInt8
               ? check_operand(call->error, factor.weights, kTfLiteInt8, fl_divide_up(count, 2))
               : check_operand(call->error, factor.weights, kTfLiteInt4, count);
}

static fl_status experts_shape(fl_call *call) {
    const fl_experts_params *params = call->params;
    const int input_count = FIRST_MATRIX + MATRICES * inputs_per_matrix(params) + 1;
    if (call->input_count != input_count) {
        return FL_FAIL(call->error, "it has %d inputs, but needs %d for weights of its type",
                       call->input_count, input_count);
    }
    const size_t width = (size_t)params->width;
    const size_t tokens = fl_divide_up(fl_tensor_count(call->inputs[TOKENS]), width);
    const size_t routes = fl_size_mul(tokens, (size_t)params->routes);
    FL_TRY(check_operand(call->error, call->inputs[TOKENS], kTfLiteFloat32, tokens * width));
    FL_TRY(check_operand(call->error, call->inputs[ROUTE_WEIGHTS], kTfLiteFloat32, routes));
    FL_TRY(check_operand(call->error, call->inputs[ROUTES], kTfLiteInt32, routes));
    for (int which = 0; which < MATRICES; which++) {
        FL_TRY(check_matrix(call, matrix_of(call, which)));
    }
    FL_TRY(check_operand(call->error, call->inputs[input_count - 1], kTfLiteFloat32,
                         (size_t)params->experts));
    return fl_shape_like_input(call);
}

// The scratch has the arrays of a job, in their order.
static fl_status experts_plan(fl_call *call) {
    const fl_experts_params *params = call->params;
    experts_state *state = call->state;
    fl_elementwise_kernels elementwise;
    fl_elementwise_init(&elementwise, call->env->isa);
    state->unary = elementwise.unary_f32;
    state->gemm = fl_float_gemm(call->env);
    const size_t columns = state->gemm.columns;
    const size_t widths = (size_t)params->width + (size_t)params->hidden_width;
    state->thread_size = fl_size_mul(BLOCK_ROWS, columns + widths);
    const size_t floats =
        fl_size_add(fl_size_mul(1 + widths, columns),
                    fl_size_mul((size_t)fl_threads_count(call->env->threads), state->thread_size));
    return fl_env_reserve_scratch(
        call->env, fl_size_add(columns * sizeof(size_t), fl_size_mul(floats, sizeof(float))));
}

static void dequantize_row(float *restrict to, const matrix *factor, size_t row, size_t groups,
                           bool has_nibbles) {
    const uint8_t *bytes = factor->weights->data;
    const size_t depth = factor->depth;
    const size_t group_size = fl_max_size(depth / groups, 1);
    for (size_t group = 0, i = 0; i < depth; group++) {
        const float scale = ((const float *)factor->scales->data)[row * groups + group];
        const size_t end = group + 1 < groups ? i + group_size : depth;
        for (size_t at = row * depth + i; i < end; i++, at++) {
            const int weight =
                has_nibbles ? ((bytes[at / 2] >> (at % 2 * 4) & 0xF) ^ 8) - 8 : (int8_t)bytes[at];
            to[i] = (float)weight * scale;
        }
    }
}

// Multiplies a block of rows by a panel, and gives the number of results. They form a panel too.
static size_t multiply(const expert_job *job, int which, size_t block, const float *panel,
                       float *results, float *staged) {
    const fl_experts_params *params = job->call->params;
    const fl_gemm_kernel *kernel = &((const experts_state *)job->call->state)->gemm;
    const matrix factor = matrix_of(job->call, which);
    const size_t experts = (size_t)params->experts;
    const size_t count = fl_min_size(BLOCK_ROWS, factor.rows - block * BLOCK_ROWS);
    const void *rows[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++) {
        const size_t row = (block * BLOCK_ROWS + i) * experts + job->expert;
        if (factor.scales) {
            rows[i] = staged + i * factor.depth;
            dequantize_row(staged + i * factor.depth, &factor, row,
                           fl_tensor_count(factor.scales) / (factor.rows * experts),
                           params->weights == FL_EXPERTS_INT4);
        } else {
            rows[i] = (const float *)factor.weights->data + row * factor.depth;
        }
    }
    fl_gemm gemm =
        fl_float_product(rows, count, factor.depth, panel, job->count, job->zeros, results);
    gemm.output_stride = kernel->columns;
    memset(results, 0, count * kernel->columns * sizeof(float));
    kernel->run(&gemm);
    return count * kernel->columns;
}

static void expand_blocks(void *context, size_t begin, size_t end, int thread) {
    const expert_job *job = context;
    const fl_experts_params *params = job->call->params;
    const experts_state *state = job->call->state;
    const fl_unary gelu = {params->gelu_by_tanh ? FL_UNARY_GELU_BY_TANH : FL_UNARY_GELU};
    const size_t block_size = BLOCK_ROWS * state->gemm.columns;
    float *gates = job->blocks + (size_t)thread * state->thread_size;
    for (size_t block = begin; block < end; block++) {
        float *hidden = job->hidden + block * block_size;
        multiply(job, UP, block, job->tokens, hidden, gates + block_size);
        const size_t count = multiply(job, GATE, block, job->tokens, gates, gates + block_size);
        state->unary(gates, gates, count, &gelu);
        for (size_t i = 0; i < count; i++) {
            hidden[i] *= gates[i];
        }
    }
}

static void contract_blocks(void *context, size_t begin, size_t end, int thread) {
    const expert_job *job = context;
    const fl_call *call = job->call;
    const fl_experts_params *params = call->params;
    const experts_state *state = call->state;
    const size_t columns = state->gemm.columns;
    const float *route_weights = call->inputs[ROUTE_WEIGHTS]->data;
    const float scale = ((const float *)call->inputs[call->input_count - 1]->data)[job->expert];
    float *results = job->blocks + (size_t)thread * state->thread_size;
    for (size_t block = begin; block < end; block++) {
        const size_t count =
            multiply(job, DOWN, block, job->hidden, results, results + BLOCK_ROWS * columns);
        for (size_t column = 0; column < job->count; column++) {
            const size_t route = job->routes[column];
            const float weight = scale * route_weights[route];
            float *output = (float *)call->outputs[0]->data + block * BLOCK_ROWS +
                            route / (size_t)params->routes * (size_t)params->width;
            for (size_t i = column; i < count; i += columns) {
                *output++ += results[i] * weight;
            }
        }
    }
}

static fl_status run_panel(expert_job *job) {
    const fl_call *call = job->call;
    const fl_experts_params *params = call->params;
    const size_t columns = ((const experts_state *)call->state)->gemm.columns;
    const size_t width = (size_t)params->width;
    const size_t hidden_width = (size_t)params->hidden_width;
    memset(job->tokens, 0, width * columns * sizeof(float));
    for (size_t column = 0; column < job->count; column++) {
        const float *token = (const float *)call->inputs[TOKENS]->data +
                             job->routes[column] / (size_t)params->routes * width;
        for (size_t i = 0; i < width; i++) {
            job->tokens[i * columns + column] = token[i];
        }
    }
    fl_parallel(call->env, fl_divide_up(hidden_width, BLOCK_ROWS), fl_grain(width * 2 * BLOCK_ROWS),
                expand_blocks, job);
    fl_parallel(call->env, fl_divide_up(width, BLOCK_ROWS), fl_grain(hidden_width * BLOCK_ROWS),
                contract_blocks, job);
    job->count = 0;
    return fl_env_poll(call->env);
}

// A negative route counts from the last expert.
static fl_status run_expert(expert_job *job, int32_t expert) {
    const fl_call *call = job->call;
    const int32_t experts = ((const fl_experts_params *)call->params)->experts;
    const size_t columns = ((const experts_state *)call->state)->gemm.columns;
    const int32_t *routes = call->inputs[ROUTES]->data;
    const size_t count = fl_tensor_count(call->inputs[ROUTES]);
    job->expert = (size_t)expert;
    for (size_t i = 0; i < count; i++) {
        if (routes[i] < -experts || routes[i] >= experts) {
            return FL_FAIL(call->error, "a token is sent to expert %d, but there are %d", routes[i],
                           experts);
        }
        if (routes[i] == expert || routes[i] == expert - experts) {
            job->routes[job->count++] = i;
            FL_TRY(job->count == columns ? run_panel(job) : FL_OK);
        }
    }
    return job->count > 0 ? run_panel(job) : fl_env_poll(call->env);
}

static fl_status experts_run(fl_call *call) {
    const fl_experts_params *params = call->params;
    const size_t columns = ((const experts_state *)call->state)->gemm.columns;
    expert_job job = {call, .routes = call->env->scratch};
    job.zeros = (float *)(job.routes + columns);
    job.tokens = job.zeros + columns;
    job.hidden = job.tokens + (size_t)params->width * columns;
    job.blocks = job.hidden + (size_t)params->hidden_width * columns;
    memset(job.zeros, 0, columns * sizeof(float));
    memset(call->outputs[0]->data, 0, call->outputs[0]->bytes);
    for (int32_t expert = 0; expert < params->experts; expert++) {
        FL_TRY(run_expert(&job, expert));
    }
    return FL_OK;
}

const fl_op fl_op_experts = {
    .inputs =
        FL_OPERANDS({"tokens", FL_TYPE(Float32)}, {"top_weights", FL_TYPE(Float32)},
                    {"top_indices", FL_TYPE(Int32)},
                    {"weights", FL_TYPE(Float32) | FL_TYPE(Int8) | FL_TYPE(Int4), FL_VARIADIC}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_experts_params),
    .state_size = sizeof(experts_state),
    .shape = experts_shape,
    .plan = experts_plan,
    .run = experts_run,
};
