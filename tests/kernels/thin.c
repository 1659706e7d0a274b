#include "kernels/thin/thin.h"

#include "harness.h"

enum { TRIALS = 300 };

static float *multiply(fl_isa isa, fl_thin_product product, size_t results) {
    fl_thin_kernels kernels;
    fl_thin_init(&kernels, isa);
    product.output = guarded(results * sizeof(float));
    kernels.multiply(&product);
    return product.output;
}

static void check_lone_row(fl_row_kernel kernel) {
    const size_t depth = random_size(1, 40);
    const size_t columns = random_size(1, 80);
    const size_t padded = fl_round_up(columns, kernel.columns);
    begin_trial("lone row: %zu columns, %zu deep", columns, depth);
    const fl_row_product product = {
        .row = random_floats(depth, -1, 1, false),
        .depth = depth,
        .panels = random_floats(depth * padded, -1, 1, false),
        .column_count = columns,
        .bias = random_floats(padded, -1, 1, false),
        .clamp = random_epilogue().clamp,
        .output = guarded(columns * sizeof(float)),
        .goes_backwards = random_int(0, 1),
    };
    kernel.run(&product);
    float *want = guarded(columns * sizeof(float));
    for (size_t column = 0; column < columns; column++) {
        const size_t lane = column % kernel.columns;
        const float *weights = product.panels + (column - lane) * depth + lane;
        double sum = product.bias[column];
        for (size_t k = 0; k < depth; k++) {
            sum += product.row[k] * weights[k * kernel.columns];
        }
        want[column] = fl_clamp_f32((float)sum, product.clamp);
    }
    expect_close(product.output, want, columns, 1e-7F * (float)depth, 1e-5F);
}

void check_thin(fl_isa isa) {
    fl_thin_kernels kernels;
    fl_thin_init(&kernels, isa);
    for (int trial = 0; kernels.row.run && trial < TRIALS; trial++) {
        check_lone_row(kernels.row);
    }
    for (int trial = 0; trial < TRIALS; trial++) {
        const size_t rows = random_size(1, 7);
        const size_t depth = random_size(1, 80);
        const size_t columns = random_size(1, 80);
        const bool transposed = random_int(0, 1);
        begin_trial("thin %d: %zu rows, %zu columns, %zu deep", transposed, rows, columns, depth);
        fl_thin_product product = {
            .left = random_floats(rows * depth, -1, 1, false),
            .row_count = rows,
            .depth = depth,
            .column_count = columns,
            .depth_stride = transposed ? 1 : columns + random_size(0, 2),
            .column_stride = transposed ? depth + random_size(0, 2) : 1,
            .output_stride = columns + random_size(0, 2),
        };
        product.right = random_floats(
            (depth - 1) * product.depth_stride + (columns - 1) * product.column_stride + 1, -1, 1,
            false);
        const size_t results = (rows - 1) * product.output_stride + columns;
        expect_close(multiply(isa, product, results), multiply(FL_ISA_REFERENCE, product, results),
                     results, 1e-7F * (float)depth, 1e-5F);
    }
}
