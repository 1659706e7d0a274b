#include <string.h>

#include "kernels/depthwise/depthwise.h"

static size_t tap_count(const fl_depthwise_shape *shape) {
    return shape->window_height * shape->window_width;
}

static size_t slot_count(const fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape) {
    return kernel->slot_count ? kernel->slot_count
                              : fl_round_up(tap_count(shape), kernel->tap_group);
}

size_t fl_depthwise_block_bytes(const fl_depthwise_kernel *kernel,
                                const fl_depthwise_shape *shape) {
    const size_t slots = slot_count(kernel, shape);
    if (shape->arithmetic == FL_ARITHMETIC_F32) {
        return fl_size_mul(1 + slots, kernel->channels * sizeof(float));
    }
    const size_t bias_size = fl_bias_size(shape->arithmetic);
    const size_t weight_size = kernel->multiplies_bytes ? sizeof(int8_t) : sizeof(int16_t);
    const size_t bytes = fl_size_add(kernel->channels * (bias_size + sizeof(float)),
                                     fl_size_mul(slots, kernel->channels * weight_size));
    return fl_size_add(bytes, bias_size - 1) / bias_size * bias_size;
}

static void pack_float_lane(const fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                            const fl_depthwise_weights *weights, size_t channel, size_t lane,
                            float *block) {
    block[lane] = ((const float *)weights->bias)[channel];
    for (size_t tap = 0; tap < tap_count(shape); tap++) {
        block[(1 + tap) * kernel->channels + lane] =
            ((const float *)weights->data)[tap * shape->channels + channel];
    }
}

static void pack_integer_lane(const fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                              const fl_depthwise_weights *weights, size_t channel, size_t lane,
                              void *block) {
    const size_t group = kernel->tap_group;
    float *scales = (float *)((char *)block + kernel->channels * fl_bias_size(shape->arithmetic));
    void *slots = scales + kernel->channels;
    scales[lane] = weights->scales[channel];
    int64_t total = 0;
    for (size_t first = 0, count = slot_count(kernel, shape); first < count; first += group) {
        for (size_t slot = first; slot < first + group; slot++) {
            const size_t tap = kernel->slot_taps ? (size_t)kernel->slot_taps[slot] : slot;
            if (tap >= tap_count(shape)) {
                continue;
            }
            const uint8_t byte = ((const uint8_t *)weights->data)[tap * shape->channels + channel];
            const int8_t weight = (int8_t)(byte ^ weights->flip);
            const size_t at = first * kernel->channels + lane * group + slot - first;
            if (kernel->multiplies_bytes) {
                ((int8_t *)slots)[at] = weight;
            } else {
                ((int16_t *)slots)[at] = (int16_t)(weight - shape->weight_zero_point);
            }
            total += weight - shape->weight_zero_point;
        }
    }
    const int32_t shift = kernel->multiplies_bytes && !weights->input_is_unsigned ? 128 : 0;
    const uint64_t excess =
        (uint64_t)total * (uint64_t)((int64_t)weights->input_zero_point + shift);
    if (shape->arithmetic == FL_ARITHMETIC_Q16) {
        ((uint64_t *)block)[lane] = ((const uint64_t *)weights->bias)[channel] - excess;
    } else {
        ((uint32_t *)block)[lane] = ((const uint32_t *)weights->bias)[channel] - (uint32_t)excess;
    }
}

void fl_depthwise_pack(const fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                       const fl_depthwise_weights *weights, void *blocks) {
    const size_t block_bytes = fl_depthwise_block_bytes(kernel, shape);
    const size_t last = fl_max_size(shape->channels, kernel->channels) - kernel->channels;
    char *block = blocks;
    for (size_t start = 0; start < shape->channels; start += kernel->channels) {
        memset(block, 0, block_bytes);
        for (size_t lane = 0; lane < kernel->channels; lane++) {
            const size_t offset = kernel->lane_channels ? kernel->lane_channels[lane] : lane;
            const size_t channel = (fl_min_size(start, last) + offset) % shape->channels;
            if (shape->arithmetic == FL_ARITHMETIC_F32) {
                pack_float_lane(kernel, shape, weights, channel, lane, (void *)block);
            } else {
                pack_integer_lane(kernel, shape, weights, channel, lane, block);
            }
        }
        block += block_bytes;
    }
}
