// The driver for matrices that stay compact. A task multiplies a block of rows by some panels.
//
// The packed weights are the bias, and then the panels of each matrix.

#include "engines/conv/drivers.h"
#include "kernels/blocks/blocks.h"

enum { BLOCK_ROWS = 96, MULTIPLY_ADDS_PER_CYCLE = 16 };

// ---- The format.

static bool has_offsets(const fl_conv *conv, const fl_tensor *filter) {
    const fl_quant *quant = &filter->quant;
    bool any = quant->block_zero_points || fl_type_min(filter->type) == 0 ||
               conv->problem.weight_offset != 0;
    for (int32_t i = 0; i < quant->channels; i++) {
        any |= quant->zero_points[i] != 0;
    }
    return any;
}

bool fl_conv_suits_runs(const fl_conv *conv, const fl_conv_operands *operands) {
    return fl_type_in(operands->input->type, FL_TYPES_FLOAT) &&
           fl_type_in(operands->filter->type, FL_TYPE(Int4) | FL_TYPE(Int2)) &&
           conv->problem.rounding == FL_ROUND_TO_8_BITS &&
           conv->problem.input_channels % FL_COMPACT_RUN == 0 &&
           !has_offsets(conv, operands->filter);
}

static int depth_axis(const fl_conv *conv, const fl_tensor *filter) {
    const int last = filter->shape.rank - 1;
    return conv->problem.filter.output_axis == last ? last - 1 : last;
}

fl_status fl_conv_choose_format(fl_error *error, fl_conv *conv, const fl_conv_operands *operands) {
    const fl_tensor *filter = operands->filter;
    fl_compact_format *format = &conv->compact.format;
    *format = (fl_compact_format){FL_COMPACT_HALVES, conv->problem.input_channels,
                                  .bits = fl_type_bits(filter->type)};
    if (filter->type == kTfLiteFloat16) {
        return FL_OK;
    }
    size_t extents[FL_MAX_RANK];
    FL_TRY(fl_block_extents(error, filter, extents));
    format->kind = FL_COMPACT_BLOCKS;
    format->block_length = extents[depth_axis(conv, filter)];
    format->has_offsets = has_offsets(conv, filter);
    // Each block must be whole words, so those of an odd length take wider fields.
    while ((format->block_length | format->depth) * format->bits % FL_WORD_BITS != 0) {
        format->bits *= 2;
    }
    if (fl_conv_suits_runs(conv, operands) && format->block_length % FL_COMPACT_RUN == 0) {
        format->kind = FL_COMPACT_RUNS;
        conv->rounds_inputs = false;  // The driver does.
    }
    return FL_OK;
}

static size_t count_columns(const fl_conv *conv, size_t panel) {
    const size_t columns = conv->compact.kernels.columns;
    return fl_min_size(columns, conv->problem.output_channels - panel * columns);
}

static size_t bias_bytes(const fl_conv *conv) {
    return fl_scratch_size(conv->compact.panels * conv->compact.kernels.columns, sizeof(float));
}

static char *slot_at(const fl_conv *conv, size_t slot) {
    return (char *)conv->packed + bias_bytes(conv) + slot * conv->compact.panel_bytes;
}

static size_t codes_bytes(const fl_conv *conv) {
    return fl_scratch_size(conv->problem.batch, sizeof(fl_row_code));
}

static void plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands) {
    (void)operands;
    static const char *const names[] = {"gemm_halves", "gemm_blocks", "gemm_runs"};
    fl_compact_plan *compact = &conv->compact;
    const size_t depth = compact->format.depth;
    fl_gemm_kernels gemms;
    fl_gemm_init(&gemms, env->isa);
    compact->gemm = gemms.by_arithmetic[FL_ARITHMETIC_F32];
    fl_compact_init(&compact->kernels, env->isa, compact->format.kind);
    compact->panels = fl_divide_up(conv->problem.output_channels, compact->kernels.columns);
    compact->panel_bytes =
        fl_size_mul(fl_compact_column_bytes(&compact->format), compact->kernels.columns);
    conv->kernel_name = names[compact->format.kind];
    const size_t panels = fl_size_mul(conv->problem.stack.right_count, conv->compact.panels);
    conv->packed_bytes =
        fl_size_add(bias_bytes(conv), fl_size_mul(panels, conv->compact.panel_bytes));
    conv->shared_scratch =
        compact->format.kind == FL_COMPACT_RUNS
            ? fl_size_add(codes_bytes(conv), fl_scratch_size(conv->problem.batch, depth))
            : 0;
    conv->thread_scratch = fl_scratch_size(depth, compact->kernels.columns * sizeof(float));
}

// The weights' side of a product with the first panel of a matrix.
static fl_compact_product first_product(const fl_conv *conv, size_t matrix) {
    return (fl_compact_product){
        .format = conv->compact.format,
        .panel = slot_at(conv, matrix * conv->compact.panels),
        .bias = conv->packed,
        .clamp = conv->problem.clamp,
        .output_stride = conv->problem.output_channels,
    };
}

static fl_compact_product later_product(const fl_conv *conv, const fl_compact_product *first,
                                        size_t panel) {
    const size_t column = panel * conv->compact.kernels.columns;
    fl_compact_product product = *first;
    product.panel = (const char *)first->panel + panel * conv->compact.panel_bytes;
    product.column_count = count_columns(conv, panel);
    product.bias += column;
    product.output += column;
    return product;
}

// ---- Packing.

// The fields are signed, so this is taken from the weights of an unsigned type.
static int64_t midpoint(TfLiteType type) {
    return (fl_type_min(type) + fl_type_max(type) + 1) / 2;
}

// Packs `count` weights along the depth from `first` on, into every `stride`th word.
static void pack_words(const fl_conv *conv, const fl_tensor *filter, size_t first, size_t count,
                       uint32_t *to, size_t stride) {
    const size_t bits = conv->compact.format.bits;
    const size_t step = conv->problem.filter.input_stride;
    const int64_t middle = midpoint(filter->type);
    const uint32_t mask = UINT32_MAX >> (FL_WORD_BITS - bits);
    for (size_t k = 0; k < count; to += stride) {
        for (size_t shift = 0; shift < FL_WORD_BITS; shift += bits, k++) {
            *to |= ((uint32_t)(fl_tensor_int(filter, first + k * step) - middle) & mask) << shift;
        }
    }
}

// The column starts at element `first` of the filter, and at `scales` in its panel.
static void pack_column(const fl_conv *conv, const fl_scale_grid *grid, size_t first,
                        float *scales) {
    const fl_compact_format format = conv->compact.format;
    const fl_tensor *filter = grid->tensor;
    const size_t step = conv->problem.filter.input_stride;
    const size_t columns = conv->compact.kernels.columns;
    const int64_t middle = midpoint(filter->type);
    const bool has_words = step == 1 && format.bits == fl_type_bits(filter->type) && middle == 0;
    const int axis = depth_axis(conv, filter);
    fl_block_place place = fl_find_block(grid, first);
    for (size_t k = 0; k < format.depth; k += format.block_length) {
        const fl_affine affine = fl_affine_of(grid, place);
        place = fl_next_block(grid, place, axis);
        scales[0] = affine.scale;
        if (format.has_offsets) {
            scales[columns] =
                ((float)middle + conv->problem.weight_offset - affine.zero_point) * affine.scale;
        }
        uint32_t *words = (uint32_t *)(scales + (1 + format.has_offsets) * columns);
        const size_t length = fl_min_size(format.block_length, format.depth - k);
        const size_t count = length * format.bits / FL_WORD_BITS;
        if (has_words) {
            const char *from = (const char *)filter->data + (first + k) * format.bits / 8;
            for (size_t word = 0; word < count; word++) {
                memcpy(words + word * columns, from + word * sizeof *words, sizeof *words);
            }
        } else {
            pack_words(conv, filter, first + k * step, length, words, columns);
        }
        scales = (float *)(words + count * columns);
    }
}

// The sums of the columns are their products with a row of ones. They start as zeros.
static void sum_columns(const fl_conv *conv, fl_compact_product product, float *sums, char *ones) {
    product.left = memset(ones, 1, product.format.depth);
    product.codes = &(fl_row_code){0, 1};
    product.row_count = 1;
    product.bias = sums;
    product.clamp = FL_NO_CLAMP;
    product.output = sums;
    fl_compact_product idle = product;
    idle.column_count = 0;
    conv->compact.kernels.multiply_rounded_row((fl_compact_product[]){product, idle});
}

static void pack_panels(void *context, size_t begin, size_t end, int thread) {
    const fl_pack_job *job = context;
    const fl_conv *conv = job->conv;
    const fl_filter_layout *layout = &conv->problem.filter;
    const size_t columns = conv->compact.kernels.columns;
    const size_t panels = conv->compact.panels;
    for (size_t slot = begin; slot < end; slot++) {
        fl_compact_product product = {conv->compact.format, slot_at(conv, slot),
                                      .column_count = count_columns(conv, slot % panels)};
        const size_t first =
            slot / panels * layout->tap_stride + slot % panels * columns * layout->output_stride;
        char *start = slot_at(conv, slot);
        float *to = memset(start, 0, conv->compact.panel_bytes);
        if (product.format.depth == 0) {
            continue;
        }
        if (product.format.kind == FL_COMPACT_HALVES) {
            const ptrdiff_t size = sizeof(uint16_t);
            const fl_plane plane = {
                (size_t)size,
                {product.column_count, size, (ptrdiff_t)layout->output_stride * size},
                {product.format.depth, (ptrdiff_t)columns * size, size}};
            fl_transpose_plane(start, (const char *)job->weights->data + first * (size_t)size,
                               &plane);
            continue;
        }
        const bool has_sums = product.format.kind == FL_COMPACT_RUNS;
        for (size_t column = 0; column < product.column_count; column++) {
            pack_column(conv, &job->weights->grid, first + column * layout->output_stride,
                        to + has_sums * columns + column);
        }
        if (has_sums) {
            sum_columns(conv, product, to,
                        job->weights->thread_scratch + (size_t)thread * conv->thread_scratch);
        }
    }
}

static void pack(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                 const fl_conv_weights *weights) {
    (void)operands;
    memset(conv->packed, 0, bias_bytes(conv));
    memcpy(conv->packed, weights->bias, conv->problem.output_channels * sizeof(float));
    fl_parallel(env, conv->problem.stack.right_count * conv->compact.panels,
                fl_grain(conv->compact.panel_bytes / 2), pack_panels,
                &(fl_pack_job){conv, weights});
}

// ---- Multiplying.

typedef struct compact_job {
    const fl_conv *conv;
    const float *input;
    float *output;
    char *scratch;  // For runs, it starts with the code of each row, and then the rows.
} compact_job;

static void *scratch_of(const compact_job *job, int thread) {
    return job->scratch + job->conv->shared_scratch + (size_t)thread * job->conv->thread_scratch;
}

static uint8_t *rounded_row(const compact_job *job, size_t row) {
    return (uint8_t *)job->scratch + codes_bytes(job->conv) + row * job->conv->compact.format.depth;
}

static void round_rows(void *context, size_t begin, size_t end, int thread) {
    const compact_job *job = context;
    const fl_conv *conv = job->conv;
    const fl_compact_format *format = &conv->compact.format;
    int16_t *steps = scratch_of(job, thread);
    for (size_t row = begin; row < end; row++) {
        fl_row_code *code = (fl_row_code *)job->scratch + row;
        code->scale = fl_stage_dynamic(&conv->stage, steps, job->input + row * format->depth,
                                       format->depth, conv->problem.symmetric_inputs);
        code->least = conv->compact.kernels.narrow(rounded_row(job, row), steps, format);
    }
}

static void multiply_widened(const fl_conv *conv, const fl_compact_product *product) {
    conv->compact.kernels.widen(product);
    const void *rows[BLOCK_ROWS];
    for (size_t row = 0; row < product->row_count; row++) {
        rows[row] = (const float *)product->left + row * product->format.depth;
    }
    conv->compact.gemm.run(&(fl_gemm){
        .rows = rows,
        .row_count = product->row_count,
        .segment_offsets = &(size_t){0},
        .segment_count = 1,
        .segment_length = product->format.depth,
        .panels = product->scratch,
        .column_count = product->column_count,
        .bias = product->bias,
        .output = product->output,
        .output_stride = product->output_stride,
        .epilogue = {.clamp = product->clamp},
    });
}

// Both sides of the product of a block with its first panel.
static fl_compact_product block_product(const compact_job *job, size_t block, int thread) {
    const fl_conv *conv = job->conv;
    const fl_stack *stack = &conv->problem.stack;
    const size_t blocks = fl_divide_up(stack->rows, BLOCK_ROWS);
    const size_t top = block % blocks * BLOCK_ROWS;
    const fl_matrix_pair pair = fl_stack_pair(stack, block / blocks);
    const size_t first = pair.left * stack->rows + top;
    fl_compact_product product = first_product(conv, pair.right);
    product.left = job->input + first * product.format.depth;
    if (product.format.kind == FL_COMPACT_RUNS) {
        product.left = rounded_row(job, first);
        product.codes = (const fl_row_code *)job->scratch + first;
    }
    product.row_count = fl_min_size(BLOCK_ROWS, stack->rows - top);
    product.output = job->output + (block / blocks * stack->rows + top) * product.output_stride;
    product.scratch = scratch_of(job, thread);
    return product;
}

// A lone row takes a panel from each half of the matrix at once.
static size_t items_per_block(const fl_conv *conv) {
    return fl_divide_up(conv->compact.panels,
                        conv->problem.stack.rows == 1 ? FL_COMPACT_STREAMS : 1);
}

static void multiply(const fl_conv *conv, const fl_compact_product *first, size_t item) {
    const fl_compact_kernels *kernels = &conv->compact.kernels;
    const bool is_rounded = first->format.kind == FL_COMPACT_RUNS;
    if (conv->problem.stack.rows == 1) {
        const size_t other = item + items_per_block(conv);
        const fl_compact_product products[] = {
            later_product(conv, first, item),
            later_product(conv, first, other < conv->compact.panels ? other : item)};
        (is_rounded ? kernels->multiply_rounded_row : kernels->multiply_row)(products);
        return;
    }
    const fl_compact_product product = later_product(conv, first, item);
    if (is_rounded) {
        kernels->multiply_rounded(&product);
    } else {
        multiply_widened(conv, &product);
    }
}

static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const compact_job *job = context;
    const size_t count = items_per_block(job->conv);
    for (size_t block = begin / count; block * count < end; block++) {
        const fl_compact_product first = block_product(job, block, thread);
        const size_t start = block * count;
        for (size_t item = fl_max_size(begin, start); item < fl_min_size(end, start + count);
             item++) {
            multiply(job->conv, &first, item - start);
        }
    }
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    const fl_stack *stack = &conv->problem.stack;
    const size_t depth = conv->compact.format.depth;
    compact_job job = {conv, input->data, operands->output->data, scratch};
    if (conv->compact.format.kind == FL_COMPACT_RUNS) {
        fl_parallel(env, conv->problem.batch, fl_grain(depth), round_rows, &job);
    }
    const size_t blocks = stack->count * fl_divide_up(stack->rows, BLOCK_ROWS);
    const size_t work =
        fl_min_size(stack->rows, BLOCK_ROWS) * depth * conv->compact.kernels.columns;
    fl_parallel(env, blocks * items_per_block(conv), fl_grain(work / MULTIPLY_ADDS_PER_CYCLE),
                compute_items, &job);
}

const fl_conv_driver fl_compact_driver = {plan, pack, run};
