#include "engines/recurrent/product.h"

#include "engines/scales.h"

enum {
    // A task takes this many columns, which the GEMM of a lone row computes together.
    GROUP_COLUMNS = 64,
    MULTIPLY_ADDS_PER_CYCLE = 8,
};

static bool is_float(const fl_product *product) {
    return product->problem.arithmetic == FL_ARITHMETIC_F32;
}

static size_t weight_size(const fl_product *product) {
    return is_float(product) ? sizeof(float) : 1;
}

static fl_gemm_weights describe_panel(const fl_product *product, const void *data) {
    return (fl_gemm_weights){
        .data = data,
        .element_size = weight_size(product),
        .column_stride = product->depth,
        .depth_stride = 1,
        .segment_count = 1,
        .segment_length = product->depth,
        .zero_point = product->weight_zero_point,
    };
}

static bool is_unsigned(const fl_product *product, const fl_tensor *matrix) {
    return product->problem.arithmetic == FL_ARITHMETIC_Q8 && matrix->type == kTfLiteUInt8;
}

static int8_t signed_weight(const fl_tensor *weights, size_t index) {
    return (int8_t)fl_tensor_int(weights, index);
}

void fl_dequantize_weights(float *to, const fl_tensor *weights) {
    const size_t length = fl_shape_span(&weights->shape, 1, weights->shape.rank);
    if (weights->type == kTfLiteFloat32) {
        memcpy(to, weights->data, weights->bytes);
        return;
    }
    for (size_t row = 0; length > 0 && row < (size_t)weights->shape.dims[0]; row++) {
        for (size_t i = row * length; i < (row + 1) * length; i++) {
            to[i] = (float)signed_weight(weights, i) * fl_channel_scale(&weights->quant, row);
        }
    }
}

typedef struct pack_call {
    fl_env *env;
    const fl_product *product;
    const fl_gate_weights *weights;
} pack_call;

// Copies the weights of one column to `to`, and packs its bias and its scale.
static void gather_column(const pack_call *call, char *packed, size_t column, char *to) {
    const fl_product *product = call->product;
    const fl_gate_weights *weights = call->weights;
    const size_t row = column % weights->height;
    const size_t bytes = product->depth * weight_size(product);
    const fl_tensor *matrix = weights->matrices[column / weights->height];
    const fl_tensor *bias = weights->biases ? weights->biases[column / weights->height] : NULL;
    if (bias) {
        memcpy((int32_t *)packed + column, (const int32_t *)bias->data + row, sizeof(int32_t));
    }
    if (matrix->shape.rank != 2) {
        memset(to, 0, bytes);
        return;
    }
    if (!is_float(product)) {
        ((float *)(packed + product->scales_at))[column] = fl_channel_scale(&matrix->quant, row);
    }
    if (is_unsigned(product, matrix) || fl_type_in(matrix->type, FL_TYPES_PACKED)) {
        const int offset = is_unsigned(product, matrix) ? 128 : 0;
        for (size_t i = 0; i < bytes; i++) {
            ((int8_t *)to)[i] = (int8_t)(fl_tensor_int(matrix, row * bytes + i) - offset);
        }
    } else {
        memcpy(to, (const char *)matrix->data + row * bytes, bytes);
    }
}

// A panel may straddle two gates, so its columns are gathered first.
static fl_status pack(void *context, void *packed) {
    const pack_call *call = context;
    const fl_product *product = call->product;
    const size_t width = product->kernel.columns;
    char *scratch = call->env->scratch;
    const fl_gemm_weights gathered = describe_panel(product, scratch);
    char *panel = (char *)memset(packed, 0, product->panels_at) + product->panels_at;
    for (size_t first = 0; first < product->columns; first += width) {
        const size_t count = fl_min_size(width, product->columns - first);
        for (size_t i = 0; i < count; i++) {
            gather_column(call, packed, first + i,
                          scratch + i * product->depth * weight_size(product));
        }
        fl_gemm_pack_panel(&product->kernel, &gathered, 0, count, panel);
        panel += product->panel_bytes;
    }
    return FL_OK;
}

static fl_status plan_packed(fl_env *env, fl_product *product, const fl_gate_weights *weights) {
    const size_t panels = fl_divide_up(product->columns, product->kernel.columns);
    size_t bytes = 0;
    fl_claim(&bytes, panels, product->kernel.columns * sizeof(int32_t));
    product->scales_at = fl_claim(&bytes, panels, product->kernel.columns * sizeof(float));
    product->panels_at = fl_claim(&bytes, panels, product->panel_bytes);
    const fl_tensor *sources[2 * FL_MOST_GATE_MATRICES];
    for (size_t i = 0; i < weights->count; i++) {
        sources[2 * i] = weights->matrices[i];
        sources[2 * i + 1] = weights->biases ? weights->biases[i] : NULL;
    }
    const fl_layout layout = {
        .packer = "gates",
        .kernel = product->kernel.name,
        .bytes = bytes,
        .words = {env->isa, product->problem.arithmetic, weights->count, weights->height,
                  weights->depth},
    };
    pack_call call = {env, product, weights};
    FL_TRY(fl_env_reserve_scratch(env, fl_size_add(product->panel_bytes, 1)));
    return fl_packed_plan(env, &product->packed,
                          &(fl_packing){layout, sources, 2 * weights->count, pack, &call});
}

static void plan_scratch(const fl_env *env, fl_product *product) {
    const size_t rows = product->problem.most_rows;
    const size_t word_size = is_float(product) ? 0 : sizeof(int16_t);
    product->workspace_bytes = 0;
    fl_claim(&product->workspace_bytes, product->panel_bytes, word_size);

    size_t *bytes = &product->scratch_bytes;
    *bytes = 0;
    fl_claim(bytes, rows, sizeof(void *));
    product->row_scales_at = fl_claim(bytes, rows, sizeof(float));
    product->staged_at = fl_claim(bytes, rows, product->padded_depth * word_size);
    product->workspaces_at =
        fl_claim(bytes, (size_t)fl_threads_count(env->threads), product->workspace_bytes);
}

fl_status fl_product_plan(fl_env *env, fl_product *product, const fl_product_problem *problem,
                          const fl_gate_weights *weights) {
    const fl_tensor *first = weights->matrices[0];
    fl_gemm_kernels kernels;
    fl_gemm_init(&kernels, env->isa);
    fl_stage_init(&product->stage, env->isa);
    product->problem = *problem;
    product->kernel = kernels.by_arithmetic[problem->arithmetic];
    product->columns = weights->count * weights->height;
    product->depth = weights->depth;
    product->padded_depth = fl_round_up(weights->depth, product->kernel.depth_group);
    product->weight_zero_point =
        (int8_t)(is_unsigned(product, first) ? first->quant.zero_point - 128 : 0);
    const fl_gemm_weights panel = describe_panel(product, NULL);
    product->panel_bytes = fl_gemm_panel_bytes(&product->kernel, &panel);
    plan_scratch(env, product);
    return plan_packed(env, product, weights);
}

void fl_product_refresh(fl_env *env, fl_product *product, const fl_gate_weights *weights) {
    if (!product->packed.is_constant) {
        pack(&(pack_call){env, product, weights}, product->packed.data);
    }
}

// Makes a row into int16 values less their zero point, and returns their scale if it is dynamic.
static float stage_row(const fl_product *product, const fl_step_rows *rows, const void *from,
                       int16_t *to) {
    for (size_t i = product->depth; i < product->padded_depth; i++) {
        to[i] = 0;
    }
    if (rows->type == kTfLiteFloat32) {
        return fl_stage_dynamic(&product->stage, to, from, product->depth,
                                product->problem.symmetric_inputs);
    }
    if (rows->type == kTfLiteInt16) {
        memcpy(to, from, product->depth * sizeof *to);
    } else {
        const uint8_t flip = rows->type == kTfLiteInt8 ? 0x80 : 0;
        product->stage.widen(to, from, product->depth, flip, (int16_t)(rows->zero_point + flip));
    }
    return 1;
}

static void set_up_rows(const fl_product *product, const fl_step_rows *rows, char *scratch) {
    const size_t size = fl_type_size(rows->type);
    const void **pointers = (const void **)scratch;
    float *scales = (float *)(scratch + product->row_scales_at);
    int16_t *staged = (int16_t *)(scratch + product->staged_at);
    for (size_t step = 0, row = 0; step < rows->steps; step++) {
        for (size_t item = 0; item < rows->batch; item++, row++) {
            const size_t first = step * rows->step_stride + item * rows->item_stride;
            pointers[row] = (const char *)rows->data + first * size;
            if (!is_float(product)) {
                int16_t *to = staged + row * product->padded_depth;
                scales[row] = stage_row(product, rows, pointers[row], to);
                pointers[row] = to;
            }
        }
    }
}

typedef struct product_job {
    const fl_product *product;
    size_t row_count;
    char *result;
    char *scratch;
} product_job;

static void multiply_groups(void *context, size_t begin, size_t end, int thread) {
    static const size_t only_segment = 0;
    const product_job *job = context;
    const fl_product *product = job->product;
    const char *packed = product->packed.data;
    const size_t column = begin * GROUP_COLUMNS;
    const bool is_dynamic = product->problem.arithmetic == FL_ARITHMETIC_DYNAMIC;
    const fl_gemm gemm = {
        .rows = (const void **)job->scratch,
        .row_count = job->row_count,
        .segment_offsets = &only_segment,
        .segment_count = 1,
        .segment_length = product->padded_depth,
        .panels =
            packed + product->panels_at + column / product->kernel.columns * product->panel_bytes,
        .column_count = fl_min_size(end * GROUP_COLUMNS, product->columns) - column,
        .weight_zero_point = product->weight_zero_point,
        .bias = packed + column * sizeof(int32_t),
        .scales = (const float *)(packed + product->scales_at) + column,
        .row_scales = is_dynamic ? (const float *)(job->scratch + product->row_scales_at) : NULL,
        .output = job->result + column * sizeof(int32_t),
        .output_stride = product->columns,
        .epilogue = {.clamp = product->problem.clamp},
        .keeps_sums = product->problem.arithmetic == FL_ARITHMETIC_Q8,
        .scratch =
            job->scratch + product->workspaces_at + (size_t)thread * product->workspace_bytes,
    };
    product->kernel.run(&gemm);
}

void fl_product_run(fl_env *env, const fl_product *product, const fl_step_rows *rows, void *result,
                    void *scratch) {
    product_job job = {product, rows->steps * rows->batch, result, scratch};
    if (job.row_count == 0) {
        return;
    }
    const size_t work = job.row_count * product->depth * GROUP_COLUMNS;
    fl_env_note_work(env, product->kernel.name,
                     (uint64_t)job.row_count * product->depth * product->columns);
    set_up_rows(product, rows, scratch);
    fl_parallel(env, fl_divide_up(product->columns, GROUP_COLUMNS),
                fl_grain(work / MULTIPLY_ADDS_PER_CYCLE), multiply_groups, &job);
}

void fl_product_release(fl_env *env, fl_product *product) {
    fl_packed_release(env, &product->packed);
}
