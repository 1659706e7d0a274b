// What some convolutions do to their whole input first: quantise it to meet integer weights, and
// repeat each channel for a depth multiplier.

#include "engines/conv/drivers.h"

enum { MOST_DEPTH_GROUP = 16 };

static size_t depth_multiplier(const fl_conv *conv) {
    const fl_conv_problem *problem = &conv->problem;
    return problem->is_depthwise ? problem->output_channels / problem->input_channels : 1;
}

// Of the scales of the items, and of their zero points.
static size_t codes_size(const fl_conv *conv) {
    return fl_scratch_size(conv->problem.batch, sizeof(float));
}

// Those two, and then the steps, with room for a kernel to read to the end of a group.
static size_t quantized_size(const fl_conv *conv, const fl_tensor *input) {
    if (!conv->rounds_inputs) {
        return 0;
    }
    const size_t step_size = fl_conv_dots(conv) ? 1 : sizeof(int16_t);
    return fl_size_add(fl_size_mul(codes_size(conv), 2),
                       fl_scratch_size(fl_tensor_count(input) + MOST_DEPTH_GROUP, step_size));
}

void fl_conv_round_rows(const fl_conv *conv, const fl_rounded_rows *to, const float *from,
                        size_t rows, size_t length) {
    const bool symmetric = conv->problem.symmetric_inputs;
    if (fl_conv_dots(conv)) {
        const fl_byte_rows bytes = {to->steps, to->scales, to->zero_points,
                                    conv->panels.kernel.left == FL_LEFT_INT8};
        conv->stage.round_byte_rows(&bytes, from, rows, length, symmetric);
    } else {
        conv->stage.round_rows(to->steps, to->scales, from, rows, length, symmetric);
    }
}

// Rounded inputs become floats again for a kernel that multiplies floats.
static bool needs_expanding(const fl_conv *conv) {
    return depth_multiplier(conv) > 1 ||
           (conv->rounds_inputs && conv->arithmetic == FL_ARITHMETIC_F32);
}

size_t fl_conv_input_scratch(const fl_conv *conv, const fl_tensor *input) {
    const size_t expanded =
        needs_expanding(conv) ? fl_scratch_size(input->bytes, depth_multiplier(conv)) : 0;
    return fl_size_add(quantized_size(conv, input), expanded);
}

// A large item is cut into parts for the threads.
enum { PARTS = 32, LEAST_PART = 1024 };

typedef struct quantize_job {
    const fl_conv *conv;
    const float *from;
    size_t item_size;
    fl_rounded_rows to;
    fl_clamp *ranges;  // Of the parts of one item.
    fl_stage_grid grid;
} quantize_job;

static fl_rounded_rows rows_from(const quantize_job *job, size_t item) {
    const size_t step_size = fl_conv_dots(job->conv) ? 1 : sizeof(int16_t);
    return (fl_rounded_rows){(char *)job->to.steps + item * job->item_size * step_size,
                             job->to.scales + item, job->to.zero_points + item};
}

static void quantize_items(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const quantize_job *job = context;
    const fl_rounded_rows to = rows_from(job, begin);
    fl_conv_round_rows(job->conv, &to, job->from + begin * job->item_size, end - begin,
                       job->item_size);
}

static size_t part_start(const quantize_job *job, size_t part) {
    return part < PARTS ? job->item_size / PARTS * part : job->item_size;
}

static void measure_parts(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const quantize_job *job = context;
    const size_t first = part_start(job, begin);
    job->ranges[begin] =
        job->conv->stage.find_range(job->from + first, part_start(job, end) - first);
}

static void quantize_parts(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const quantize_job *job = context;
    const size_t first = part_start(job, begin);
    const size_t count = part_start(job, end) - first;
    const fl_stage_kernels *stage = &job->conv->stage;
    if (fl_conv_dots(job->conv)) {
        stage->quantize_bytes((uint8_t *)job->to.steps + first, job->from + first, count,
                              job->grid.inverse_scale, job->grid.steps);
    } else {
        stage->quantize((int16_t *)job->to.steps + first, job->from + first, count,
                        job->grid.inverse_scale, job->grid.steps);
    }
}

static void quantize_in_parts(fl_env *env, quantize_job job, size_t item) {
    fl_clamp ranges[PARTS] = {{0}};
    job.from += item * job.item_size;
    job.to = rows_from(&job, item);
    job.ranges = ranges;
    const size_t grain = fl_grain(job.item_size / PARTS);
    fl_parallel(env, PARTS, grain, measure_parts, &job);
    fl_clamp range = {0, 0};
    for (size_t part = 0; part < PARTS; part++) {
        range = (fl_clamp){fminf(range.min, ranges[part].min), fmaxf(range.max, ranges[part].max)};
    }
    job.grid = fl_stage_fit(range, job.conv->problem.symmetric_inputs);
    if (fl_conv_dots(job.conv)) {
        job.grid.steps =
            fl_stage_byte_steps(job.grid.steps, job.conv->panels.kernel.left == FL_LEFT_INT8);
    }
    *job.to.scales = job.grid.scale;
    *job.to.zero_points = job.grid.steps.zero_point;
    fl_parallel(env, PARTS, grain, quantize_parts, &job);
}

static fl_conv_input quantize(fl_env *env, const fl_conv *conv, const fl_tensor *input,
                              void *scratch) {
    const size_t batch = conv->problem.batch;
    const size_t count = fl_tensor_count(input);
    const fl_rounded_rows to = {(char *)scratch + 2 * codes_size(conv), scratch,
                                (int32_t *)((char *)scratch + codes_size(conv))};
    quantize_job job = {conv, input->data, count / batch, to};
    if (batch < (size_t)fl_threads_count(env->threads) && job.item_size / PARTS >= LEAST_PART) {
        for (size_t item = 0; item < batch; item++) {
            quantize_in_parts(env, job, item);
        }
    } else {
        fl_parallel(env, batch, fl_grain(job.item_size), quantize_items, &job);
    }
    if (fl_conv_dots(conv)) {
        return (fl_conv_input){to.steps, fl_conv_left_type(conv), 0, to.scales, to.zero_points};
    }
    ((int16_t *)to.steps)[count] = 0;
    return (fl_conv_input){.data = to.steps, .type = kTfLiteInt16, .scales = to.scales};
}

FL_ALWAYS_INLINE void repeat(char *to, const char *from, size_t count, size_t times, size_t size) {
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < times; k++, to += size) {
            memcpy(to, from + i * size, size);
        }
    }
}

static void dequantize(const fl_conv *conv, const fl_conv_input *input, size_t count, float *to) {
    const size_t item_size = count / conv->problem.batch;
    for (size_t item = 0; item < conv->problem.batch; item++) {
        const int16_t *from = (const int16_t *)input->data + item * item_size;
        const float scale = input->scales[item];
        for (size_t i = 0; i < item_size; i++) {
            *to++ = (float)from[i] * scale;
        }
    }
}

static void round_to_4_bits(const fl_conv *conv, const float *from, size_t count, float *to) {
    enum { LEAST = -8, MOST = 7 };
    for (size_t first = 0; first < count; first += FL_ROUNDED_RUN) {
        const fl_clamp range = conv->stage.find_range(from + first, FL_ROUNDED_RUN);
        const float least_scale = fmaxf(-range.min, range.max) / (MOST + conv->problem.overshoot);
        const float scale = exp2f(ceilf(log2f(least_scale)));
        int16_t steps[FL_ROUNDED_RUN];
        conv->stage.quantize(steps, from + first, FL_ROUNDED_RUN, scale > 0 ? 1 / scale : 0,
                             (fl_quant_clamp){.min = LEAST, .max = MOST});
        for (size_t i = 0; i < FL_ROUNDED_RUN; i++) {
            to[first + i] = (float)steps[i] * scale;
        }
    }
}

fl_conv_input fl_conv_read_input(fl_env *env, const fl_conv *conv, const fl_tensor *input,
                                 void *scratch) {
    if (!conv->rounds_inputs && !needs_expanding(conv)) {
        return fl_conv_plain_input(input, input->data);
    }
    fl_conv_input result = fl_conv_plain_input(input, input->data);
    const bool quantizes = conv->rounds_inputs && conv->problem.rounding == FL_ROUND_TO_8_BITS;
    if (quantizes) {
        result = quantize(env, conv, input, scratch);
    }
    if (!needs_expanding(conv)) {
        return result;
    }
    void *expanded = (char *)scratch + quantized_size(conv, input);
    const size_t count = fl_tensor_count(input);
    if (quantizes) {
        dequantize(conv, &result, count, expanded);
    } else if (conv->rounds_inputs) {
        round_to_4_bits(conv, input->data, count, expanded);
    } else if (input->type == kTfLiteFloat32) {
        repeat(expanded, input->data, count, depth_multiplier(conv), sizeof(float));
    } else if (input->type == kTfLiteInt16) {
        repeat(expanded, input->data, count, depth_multiplier(conv), sizeof(int16_t));
    } else {
        repeat(expanded, input->data, count, depth_multiplier(conv), 1);
    }
    return fl_conv_plain_input(input, expanded);
}

void fl_conv_stage(const fl_conv *conv, const fl_conv_input *input, void *to, size_t first,
                   size_t count) {
    const uint8_t *bytes = input->data;
    const int16_t zero_point = (int16_t)input->zero_point;
    if (fl_conv_dots(conv) && input->type != fl_conv_left_type(conv)) {
        conv->stage.flip(to, bytes + first, count, &(fl_loop){.count = 1});
    } else if (fl_conv_dots(conv)) {
        memcpy(to, bytes + first, count);
    } else if (input->type == kTfLiteInt8) {
        conv->stage.widen(to, bytes + first, count, 0x80, (int16_t)(zero_point + 128));
    } else if (input->type == kTfLiteUInt8) {
        conv->stage.widen(to, bytes + first, count, 0, zero_point);
    } else {
        const size_t size = fl_conv_left_size(conv);
        memcpy(to, bytes + first * size, count * size);
    }
}

void fl_conv_stage_rows(const fl_conv *conv, const fl_conv_input *input, char *to, size_t first,
                        size_t count, const fl_loop *rows) {
    if (fl_conv_dots(conv) && input->type != fl_conv_left_type(conv)) {
        conv->stage.flip((uint8_t *)to, (const uint8_t *)input->data + first, count, rows);
        return;
    }
    for (size_t row = 0; row < rows->count; row++, to += rows->to_step) {
        fl_conv_stage(conv, input, to, first + row * (size_t)rows->from_step, count);
    }
}
