#include "kernels/normalize/normalize.h"

#include <math.h>

void fl_response_scalar(float *to, const float *from, float *squares, const fl_response *response) {
    for (size_t i = 0; i < response->length; i++) {
        squares[i] = from[i] * from[i];
    }
    for (size_t i = 0; i < response->length; i++) {
        const size_t end = fl_min_size(i + response->radius + 1, response->length);
        float sum = 0;
        for (size_t k = i - fl_min_size(i, response->radius); k < end; k++) {
            sum += squares[k];
        }
        to[i] = from[i] * powf(response->bias + response->alpha * sum, -response->beta);
    }
}

static float mean_of(const float *from, size_t count, size_t stride) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += from[i * stride];
    }
    return (float)(sum / (double)count);
}

static float squares_about(float mean, const float *from, size_t count, size_t stride) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (from[i * stride] - mean) * (from[i * stride] - mean);
    }
    return (float)sum;
}

static void finish(const fl_norm_block *block, size_t row, size_t column, float mean,
                   float factor) {
    const size_t at = row * block->width + column;
    const float scaled =
        (block->from[at] - mean) * factor * (block->gains ? block->gains[column] : 1);
    block->to[at] =
        fl_clamp_f32(scaled + (block->biases ? block->biases[column] : 0), block->clamp);
}

static void normalize_rows(const fl_norm_block *block, bool is_centred, float epsilon) {
    for (size_t row = 0; row < block->rows; row++) {
        const float *from = block->from + row * block->width;
        const float mean = is_centred ? mean_of(from, block->width, 1) : 0;
        const float variance = squares_about(mean, from, block->width, 1) / (float)block->width;
        for (size_t column = 0; column < block->width; column++) {
            finish(block, row, column, mean, 1 / sqrtf(variance + epsilon));
        }
    }
}

static void find_moments(const fl_norm_block *block, float *means, float *squares) {
    for (size_t i = 0; i < block->width; i++) {
        means[i] = mean_of(block->from + i, block->rows, block->width);
        squares[i] = squares_about(means[i], block->from + i, block->rows, block->width);
    }
}

static void normalize_columns(const fl_norm_block *block, const float *means) {
    for (size_t row = 0; row < block->rows; row++) {
        for (size_t column = 0; column < block->width; column++) {
            finish(block, row, column, means[column], 1);
        }
    }
}

void fl_normalize_init(fl_normalize_kernels *kernels, fl_isa isa) {
    *kernels =
        (fl_normalize_kernels){fl_response_scalar, normalize_rows, find_moments, normalize_columns};
    FL_INIT_VECTORS(fl_normalize_init, isa, kernels);
    FL_INIT_VECTORS(fl_response_init, isa, kernels);
}
