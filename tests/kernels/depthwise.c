#include "kernels/depthwise/depthwise.h"

#include "harness.h"

enum { TRIALS = 1200, TALLEST = 7, ROWS = 2 };

// Computes two rows, at once if the kernel can and `at_once` is set.
static void *convolve(fl_isa isa, fl_depthwise_row row, const fl_depthwise_weights *weights,
                      size_t row_bytes, bool at_once) {
    fl_depthwise_kernel kernel;
    fl_depthwise_init(&kernel, &row.shape, isa);
    row.block_bytes = fl_depthwise_block_bytes(&kernel, &row.shape);
    void *blocks = guarded(row.block_bytes * fl_divide_up(row.shape.channels, kernel.channels));
    fl_depthwise_pack(&kernel, &row.shape, weights, blocks);
    row.blocks = blocks;
    row.scratch = guarded(fl_depthwise_scratch_bytes(&kernel, &row.shape));
    char *output = guarded(ROWS * row_bytes);
    row.output = output;
    row.next_output = at_once && kernel.takes_two_rows ? output + row_bytes : NULL;
    fl_depthwise_convolve(&kernel, &row);
    if (!row.next_output) {
        row.inputs += row.shape.stride;
        row.output = output + row_bytes;
        fl_depthwise_convolve(&kernel, &row);
    }
    return output;
}

// Mostly the windows that have kernels of their own.
static fl_depthwise_shape random_shape(void) {
    static const fl_arithmetic kinds[] = {FL_ARITHMETIC_F32, FL_ARITHMETIC_F32, FL_ARITHMETIC_Q8,
                                          FL_ARITHMETIC_Q8, FL_ARITHMETIC_Q16};
    const bool common = random_int(0, 2) > 0;
    const size_t square = random_int(0, 1) ? 3 : 5;
    return (fl_depthwise_shape){
        .arithmetic = kinds[random_size(0, FL_COUNT(kinds) - 1)],
        .channels = random_size(1, random_int(0, 1) ? 17 : 70),
        .window_height = common ? square : random_size(1, TALLEST),
        .window_width = common ? square : random_size(1, 7),
        .stride = random_size(1, common ? 2 : 3),
        .dilation = random_int(0, 2) ? 1 : random_size(2, 5),
        .weight_zero_point = (int8_t)(random_int(0, 1) ? random_int(-128, 127) : 0),
    };
}

static void check_row(fl_isa isa) {
    const fl_depthwise_shape shape = random_shape();
    const void *inputs[2 * TALLEST];
    const size_t widest = random_int(0, 15) ? 24 : 150;
    fl_depthwise_row row = {
        .shape = shape,
        .inputs = inputs,
        .input_width = random_size(0, widest),
        .start = random_int(-6, 1),
        .output_width = random_size(1, widest),
        .epilogue = random_epilogue(),
    };
    if (shape.arithmetic == FL_ARITHMETIC_Q8) {
        row.input_zero_point = random_int(0, 255) - (row.epilogue.is_unsigned ? 0 : 128);
    } else if (shape.arithmetic == FL_ARITHMETIC_Q16) {
        row.epilogue.quant = (fl_quant_clamp){random_int(-99, 99), INT16_MIN, INT16_MAX};
    }
    begin_trial("depthwise %d: %zux%zu, stride %zu, dilation %zu, %zu channels, %zu to %zu wide",
                shape.arithmetic, shape.window_height, shape.window_width, shape.stride,
                shape.dilation, shape.channels, row.input_width, row.output_width);

    const bool is_float = shape.arithmetic == FL_ARITHMETIC_F32;
    const bool special = random_int(0, 3) == 0;
    const size_t size = fl_depthwise_element_size(&shape);
    const size_t row_size = row.input_width * shape.channels;
    for (size_t y = 0; y < shape.window_height + shape.stride; y++) {
        inputs[y] =
            is_float ? random_floats(row_size, -1, 1, special) : random_bytes(row_size * size);
    }
    const size_t weight_count = shape.window_height * shape.window_width * shape.channels;
    const fl_depthwise_weights weights = {
        .data = is_float ? random_floats(weight_count, -1, 1, false) : random_bytes(weight_count),
        .flip = (uint8_t)(0x80 * random_int(0, 1)),
        .bias = is_float ? random_floats(shape.channels, -1, 1, false)
                         : random_bias(shape.arithmetic, shape.channels),
        .scales = random_floats(shape.channels, 0, 0.004F, special),
        .input_zero_point = row.input_zero_point,
        .input_is_unsigned = row.epilogue.is_unsigned,
    };
    const size_t count = row.output_width * shape.channels;
    const void *got = convolve(isa, row, &weights, count * size, random_int(0, 1));
    const void *want = convolve(FL_ISA_REFERENCE, row, &weights, count * size, false);
    if (is_float) {
        expect_close(got, want, ROWS * count, 3e-6F, 1e-4F);
    } else {
        expect_same_bytes(got, want, ROWS * count * size);
    }
}

void check_depthwise(fl_isa isa) {
    for (int i = 0; i < TRIALS; i++) {
        check_row(isa);
    }
}
