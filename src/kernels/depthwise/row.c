// Turns a row into the walks of a kernel.

#include <string.h>

#include "base/scratch.h"
#include "kernels/depthwise/variants.h"

// About how many elements of a row are staged at a time.
enum { PIECE = 1024 };

// A row with fewer channels than a block is staged in pieces, padded, and with room for the lanes
// that run over. Without a stride, a block then holds as many adjacent pixels as fit.
typedef struct staging {
    size_t outputs;    // Of a whole piece.
    size_t run;        // The columns under one tap of those.
    size_t tap_step;   // In columns. It leaves out the gaps of a wide dilation.
    size_t row_bytes;  // Of each staged row, and of the results.
} staging;

static staging plan_staging(const fl_depthwise_kernel *kernel, const fl_depthwise_shape *shape,
                            size_t most_outputs) {
    const size_t outputs =
        fl_min_size(fl_divide_up(PIECE, fl_size_mul(shape->stride, shape->channels)), most_outputs);
    const size_t run = (outputs - 1) * shape->stride + 1;
    const size_t tap_step = fl_min_size(shape->dilation, run);
    const size_t columns = (shape->window_width - 1) * tap_step + run;
    return (staging){outputs, run, tap_step,
                     fl_scratch_size(columns * shape->channels + kernel->channels,
                                     fl_depthwise_element_size(shape))};
}

size_t fl_depthwise_scratch_bytes(const fl_depthwise_kernel *kernel,
                                  const fl_depthwise_shape *shape) {
    if (shape->channels >= kernel->channels) {
        return 0;
    }
    const size_t row_bytes = plan_staging(kernel, shape, SIZE_MAX).row_bytes;
    return fl_size_add(fl_scratch_size(shape->window_height, sizeof(void *)),
                       fl_size_mul(shape->window_height + 1, row_bytes));
}

// Copies `width` columns from `left` on, with padding where the input has none.
static void stage_run(const fl_depthwise_row *row, char *to, const char *input, int64_t left,
                      size_t width) {
    const size_t pixel_bytes = row->shape.channels * fl_depthwise_element_size(&row->shape);
    const size_t begin = (size_t)fl_clamp_int(-left, 0, (int64_t)width);
    const size_t end =
        (size_t)fl_clamp_int((int64_t)row->input_width - left, (int64_t)begin, (int64_t)width);
    memset(to, row->input_zero_point, begin * pixel_bytes);
    if (begin < end) {
        memcpy(to + begin * pixel_bytes, input + (size_t)(left + (int64_t)begin) * pixel_bytes,
               (end - begin) * pixel_bytes);
    }
    memset(to + end * pixel_bytes, row->input_zero_point, (width - end) * pixel_bytes);
}

// Returns how many outputs it computed, from `first` on.
static size_t convolve_piece(const fl_depthwise_kernel *kernel, const fl_depthwise_row *row,
                             size_t first) {
    const fl_depthwise_shape *shape = &row->shape;
    const staging piece = plan_staging(kernel, shape, row->output_width - first);
    const size_t pixel_bytes = shape->channels * fl_depthwise_element_size(shape);
    const size_t columns = (shape->window_width - 1) * piece.tap_step + piece.run;
    const size_t run = piece.tap_step < shape->dilation ? piece.run : columns;
    const void **inputs = row->scratch;
    char *staged = (char *)inputs + fl_scratch_size(shape->window_height, sizeof *inputs);
    for (size_t y = 0; y < shape->window_height; y++, staged += piece.row_bytes) {
        inputs[y] = staged;
        int64_t left = row->start + (int64_t)(first * shape->stride);
        for (size_t column = 0; column < columns; column += run, left += (int64_t)shape->dilation) {
            stage_run(row, staged + column * pixel_bytes, row->inputs[y], left, run);
        }
    }
    const size_t pixels = shape->stride == 1 ? kernel->channels / shape->channels : 1;
    const fl_depthwise_walk walk = {
        .inputs = inputs,
        .input_length = columns * shape->channels,
        .input_step = pixels * shape->stride * shape->channels,
        .tap_step = piece.tap_step * shape->channels,
        .outputs = {staged},
        .output_step = pixels * shape->channels,
        .count = fl_divide_up(piece.outputs, pixels),
        .channels = kernel->channels,
    };
    kernel->run(row, &walk);
    memcpy((char *)row->output + first * pixel_bytes, staged, piece.outputs * pixel_bytes);
    return piece.outputs;
}

void fl_depthwise_convolve(const fl_depthwise_kernel *kernel, const fl_depthwise_row *row) {
    const fl_depthwise_shape *shape = &row->shape;
    const size_t channels = shape->channels;
    if (channels < kernel->channels) {
        for (size_t done = 0; done < row->output_width;) {
            done += convolve_piece(kernel, row, done);
        }
        return;
    }
    // Outputs that are a dilation apart share their columns, as neighbours do without one.
    const size_t phases = kernel->square > 0 ? shape->dilation : 1;
    for (size_t phase = 0; phase < fl_min_size(phases, row->output_width); phase++) {
        const size_t offset = phase * channels * fl_depthwise_element_size(shape);
        const fl_depthwise_walk walk = {
            .inputs = row->inputs,
            .input_length = row->input_width * channels,
            .first = ((size_t)row->start + phase) * channels,
            .input_step = phases * shape->stride * channels,
            .tap_step = shape->dilation * channels,
            .outputs = {(char *)row->output + offset,
                        row->next_output ? (char *)row->next_output + offset : NULL},
            .output_step = phases * channels,
            .count =
                phases > 1 ? fl_divide_up(row->output_width - phase, phases) : row->output_width,
            .channels = channels,
        };
        kernel->run(row, &walk);
    }
}
