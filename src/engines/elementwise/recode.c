#include "engines/elementwise/recode.h"

#include "engines/activation.h"
#include "engines/scales.h"

static bool is_whole(const fl_tensor *tensor) {
    return fl_type_in(tensor->type, FL_TYPES_INTEGER | FL_TYPES_PACKED);
}

static bool is_q8(const fl_tensor *tensor) {
    return tensor->type == kTfLiteInt8 || tensor->type == kTfLiteUInt8;
}

// An input may have a scale of 0, as channels of zeros do in real files.
static fl_status check_scales(fl_error *error, const fl_tensor *tensor, bool is_output) {
    const fl_quant *quant = &tensor->quant;
    if (!is_whole(tensor)) {
        return FL_OK;
    }
    if (quant->channels == 0 || (quant->channels == 1 && is_output)) {
        return fl_check_tensor_quantized(error, tensor);
    }
    return fl_check_channel_scales(error, tensor);
}

static bool suits_q8_kernel(const fl_tensor *tensor) {
    const fl_quant *quant = &tensor->quant;
    return is_q8(tensor) && quant->channels == 1 &&
           quant->zero_point >= fl_type_min(tensor->type) &&
           quant->zero_point <= fl_type_max(tensor->type);
}

// NULL if there is none.
static fl_map_kernel *choose_kernel(fl_isa isa, fl_recode_plan *plan, const fl_tensor *input,
                                    const fl_tensor *output) {
    fl_elementwise_kernels kernels;
    fl_elementwise_init(&kernels, isa);
    fl_q8_params *q8 = &plan->q8;
    if (input->type == kTfLiteFloat16 && output->type == kTfLiteFloat32) {
        return kernels.f16_to_f32;
    }
    if (!plan->scaled && output->type == kTfLiteFloat32 &&
        (input->type == kTfLiteInt32 || input->type == kTfLiteBool)) {
        return input->type == kTfLiteInt32 ? kernels.i32_to_f32 : kernels.bool_to_f32;
    }
    if (!plan->scaled && input->type == kTfLiteFloat32 && output->type == kTfLiteInt32) {
        return kernels.f32_to_i32;
    }
    // To cast is to dequantise with a scale of 1.
    const fl_tensor unscaled = {.type = input->type, .quant = {.scale = 1, .channels = 1}};
    const fl_tensor *source = plan->scaled ? input : &unscaled;
    const bool from_q8 = suits_q8_kernel(source);
    const bool to_q8 = plan->scaled && suits_q8_kernel(output);
    q8->scales[0] = 1;
    if (from_q8) {
        fl_q8_set_input(q8, 0, source);
        q8->scales[0] = source->quant.scale;
    }
    if (to_q8) {
        fl_q8_set_output(q8, output, FL_NO_CLAMP);
        q8->scales[0] /= output->quant.scale;
    }
    if (from_q8 && to_q8) {
        return fabsf(q8->scales[0]) <= FL_Q8_MAX_SCALE ? kernels.requantize_q8 : NULL;
    }
    if (from_q8 && output->type == kTfLiteFloat32) {
        return kernels.dequantize_q8;
    }
    return to_q8 && input->type == kTfLiteFloat32 ? kernels.quantize_q8 : NULL;
}

fl_status fl_plan_recode(fl_env *env, fl_recode_plan *plan, bool scaled, const fl_tensor *input,
                         const fl_tensor *output) {
    if (scaled) {
        FL_TRY(check_scales(&env->error, input, false));
        FL_TRY(check_scales(&env->error, output, true));
    }
    *plan = (fl_recode_plan){.scaled = scaled};
    plan->map = (fl_map){choose_kernel(env->isa, plan, input, output), &plan->q8, FL_COST_LIGHT,
                         fl_type_size(input->type), fl_type_size(output->type)};
    return FL_OK;
}

static float from_float8(TfLiteType type, uint8_t bits) {
    if (type == kTfLiteFloat8E5M2) {
        return fl_from_float16((uint16_t)(bits << 8));
    }
    // Set one bit lower in a float16, E4M3 differs only by its bias. It has no infinity.
    const unsigned magnitude = bits & 0x7fU;
    const float value = magnitude == 0x7f ? NAN : fl_from_float16((uint16_t)(magnitude << 7)) * 256;
    return bits & 0x80 ? -value : value;
}

// Converts `count` elements of `input` from `first` on, at most a block.
static void read_as(TfLiteType type, void *to, const fl_tensor *input, size_t first, size_t count) {
    const uint8_t *from = (const uint8_t *)input->data + first * fl_type_size(input->type);
    if (fl_type_in(input->type, FL_TYPES_PACKED)) {
        int8_t unpacked[FL_BLOCK];
        fl_unpack(unpacked, input, first, count);
        fl_convert(type, to, kTfLiteInt8, unpacked, count);
    } else if (fl_type_in(input->type, FL_TYPES_FLOAT8)) {
        float widened[FL_BLOCK];
        for (size_t i = 0; i < count; i++) {
            widened[i] = from_float8(input->type, from[i]);
        }
        fl_convert(type, to, kTfLiteFloat32, widened, count);
    } else {
        fl_convert(type, to, input->type, from, count);
    }
}

// Follows the channel of successive elements.
typedef struct channel_cursor {
    const fl_quant *quant;
    size_t run;  // How many elements in a row share a channel.
    size_t left;
    size_t channel;
} channel_cursor;

static channel_cursor cursor_at(const fl_tensor *tensor, size_t index) {
    const fl_quant *quant = &tensor->quant;
    const size_t run = fl_shape_span(&tensor->shape, quant->channels > 1 ? quant->axis + 1 : 0,
                                     tensor->shape.rank);
    return (channel_cursor){quant, run, run - index % run, index / run % (size_t)quant->channels};
}

static size_t next_channel(channel_cursor *cursor) {
    if (cursor->left == 0) {
        cursor->left = cursor->run;
        cursor->channel++;
        cursor->channel = cursor->channel < (size_t)cursor->quant->channels ? cursor->channel : 0;
    }
    cursor->left--;
    return cursor->channel;
}

static void dequantize_block(const fl_tensor *input, size_t first, fl_block *block, size_t count) {
    const fl_quant *quant = &input->quant;
    channel_cursor cursor = cursor_at(input, first);
    for (size_t i = 0; i < count; i++) {
        const size_t channel = next_channel(&cursor);
        block->reals[i] = (block->reals[i] - quant->zero_points[channel]) * quant->scales[channel];
    }
}

static void quantize_block(const fl_tensor *output, size_t first, fl_block *block, size_t count) {
    const fl_quant *quant = &output->quant;
    const double least = (double)fl_type_min(output->type);
    const double most = (double)fl_type_max(output->type);
    channel_cursor cursor = cursor_at(output, first);
    for (size_t i = 0; i < count; i++) {
        const size_t channel = next_channel(&cursor);
        block->ints[i] = fl_quantize_real(block->reals[i], quant->scales[channel],
                                          quant->zero_points[channel], least, most);
    }
}

static void truncate_block(TfLiteType type, fl_block *block, size_t count) {
    const double least = (double)fl_type_min(type);
    const double most = (double)fl_type_max(type);
    for (size_t i = 0; i < count; i++) {
        const double real = block->reals[i];
        block->ints[i] = isnan(real) ? 0 : (int64_t)fmin(fmax(real, least), most);
    }
}

typedef struct recode_job {
    const fl_tensor *input;
    const fl_tensor *output;
    size_t count;
    bool scaled;
} recode_job;

static void recode_block(const recode_job *job, size_t first, size_t count) {
    const fl_tensor *output = job->output;
    const size_t bits = fl_type_bits(output->type);
    uint8_t *to = (uint8_t *)output->data + first / 8 * bits;
    if (!job->scaled && bits >= 8) {
        read_as(output->type, to, job->input, first, count);
        return;
    }
    fl_block block;
    read_as(kTfLiteFloat64, &block, job->input, first, count);
    if (job->scaled && is_whole(job->input)) {
        dequantize_block(job->input, first, &block, count);
    }
    if (!job->scaled) {
        truncate_block(output->type, &block, count);
    } else if (is_whole(output)) {
        quantize_block(output, first, &block, count);
    }
    if (bits < 8) {
        int8_t narrowed[FL_BLOCK];
        fl_narrow(kTfLiteInt8, narrowed, &block, count);
        fl_pack(output, first, narrowed, count);
    } else {
        fl_narrow(output->type, to, &block, count);
    }
}

static void recode_blocks(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const recode_job *job = context;
    for (size_t first = begin * FL_BLOCK; first < end * FL_BLOCK; first += FL_BLOCK) {
        recode_block(job, first, fl_min_size(job->count - first, FL_BLOCK));
    }
}

void fl_run_recode(fl_env *env, const fl_recode_plan *plan, const fl_tensor *input,
                   fl_tensor *output) {
    const size_t count = fl_tensor_count(input);
    if (plan->map.kernel) {
        fl_map_run(env, &plan->map, output->data, input->data, count);
        return;
    }
    fl_parallel(env, fl_divide_up(count, FL_BLOCK),
                fl_grain((size_t)FL_COST_WIDE * (FL_BLOCK / FL_TILE_COLUMNS)), recode_blocks,
                &(recode_job){input, output, count, plan->scaled});
}
