#include "kernels/compact/compact.h"

#include <string.h>

#include "harness.h"
#include "kernels/gemm/gemm.h"
#include "kernels/half.h"

enum { TRIALS = 600, MOST_ROWS = 11 };

static fl_compact_format random_format(void) {
    const fl_compact_kind kind = (fl_compact_kind)random_int(FL_COMPACT_HALVES, FL_COMPACT_RUNS);
    if (kind == FL_COMPACT_HALVES) {
        return (fl_compact_format){kind, random_size(0, 40), .bits = 16};
    }
    const size_t bits = (size_t)1 << random_int(1, kind == FL_COMPACT_RUNS ? 2 : 5);
    const size_t unit = kind == FL_COMPACT_RUNS ? FL_COMPACT_RUN : FL_WORD_BITS / bits;
    return (fl_compact_format){kind, unit * random_size(0, 7), unit * random_size(1, 3), bits,
                               kind == FL_COMPACT_BLOCKS && random_int(0, 1)};
}

// One column after another. Now and then every weight is the least, which makes the largest sums.
static char *random_columns(const fl_compact_format *format, size_t columns) {
    const size_t bytes = fl_compact_column_bytes(format);
    char *all = random_bytes(columns * bytes);
    if (format->kind == FL_COMPACT_HALVES) {
        for (size_t i = 0; i < columns * format->depth; i++) {
            ((uint16_t *)all)[i] = fl_to_float16(ldexpf(random_float(-1, 1), -random_int(0, 20)));
        }
        return all;
    }
    if (random_int(0, 3) == 0) {
        memset(all, format->bits == 2 ? 0xAA : 0x88, columns * bytes);
    }
    const size_t head = format->kind == FL_COMPACT_RUNS;
    const size_t block =
        1 + format->has_offsets + format->block_length * format->bits / FL_WORD_BITS;
    for (size_t i = 0; i < columns * bytes / sizeof(float); i++) {
        const size_t row = i % (bytes / sizeof(float));
        const size_t place = row < head ? 0 : (row - head) % block;
        if (place <= format->has_offsets) {
            ((float *)all)[i] = ldexpf(random_float(-1, 1), place == 0 ? 1 - (int)format->bits : 0);
        }
    }
    return all;
}

// The product with the panel of `weights` from column `first` on, if there is one.
static fl_compact_product take_panel(fl_compact_product product, const char *weights, size_t first,
                                     size_t width) {
    const size_t bytes = fl_compact_column_bytes(&product.format);
    const size_t item = product.format.kind == FL_COMPACT_HALVES ? sizeof(uint16_t) : sizeof(float);
    char *panel = memset(guarded(width * bytes), 0, width * bytes);
    first = fl_min_size(first, product.column_count);
    product.column_count = fl_min_size(width, product.column_count - first);
    for (size_t i = 0; i < product.column_count * bytes; i += item) {
        memcpy(panel + i % bytes * width + i / bytes * item, weights + first * bytes + i, item);
    }
    product.panel = panel;
    product.bias += first;
    product.output += first;
    return product;
}

static void multiply_widened(fl_isa isa, const fl_compact_product *product) {
    fl_gemm_kernels gemms;
    fl_gemm_init(&gemms, isa);
    gemms.by_arithmetic[FL_ARITHMETIC_F32].run(&(fl_gemm){
        .rows = &product->left,
        .row_count = 1,
        .segment_offsets = &(size_t){0},
        .segment_count = 1,
        .segment_length = product->format.depth,
        .panels = product->scratch,
        .column_count = product->column_count,
        .bias = product->bias,
        .output = product->output,
        .epilogue = {.clamp = product->clamp},
    });
}

static float *multiply(fl_isa isa, fl_compact_product whole, const char *weights, bool is_lone) {
    fl_compact_kernels kernels;
    fl_compact_init(&kernels, isa, whole.format.kind);
    const size_t width = kernels.columns;
    const bool is_rounded = whole.format.kind == FL_COMPACT_RUNS;
    whole.output = guarded(whole.row_count * whole.column_count * sizeof(float));
    whole.scratch = guarded(fl_round_up(whole.format.depth * width * sizeof(float), FL_CACHE_LINE));
    for (size_t first = 0; first < whole.column_count; first += width * (1 + is_lone)) {
        const fl_compact_product product = take_panel(whole, weights, first, width);
        if (is_lone) {
            const fl_compact_product both[] = {product,
                                               take_panel(whole, weights, first + width, width)};
            (is_rounded ? kernels.multiply_rounded_row : kernels.multiply_row)(both);
        } else if (is_rounded) {
            kernels.multiply_rounded(&product);
        } else {
            kernels.widen(&product);
            multiply_widened(isa, &product);
        }
    }
    return whole.output;
}

static void check_product(fl_isa isa) {
    const fl_compact_format format = random_format();
    const bool is_rounded = format.kind == FL_COMPACT_RUNS;
    const size_t rows = is_rounded && random_int(0, 1) ? random_size(1, MOST_ROWS) : 1;
    const size_t columns = random_size(1, 40);
    begin_trial("kind %d: %zu rows, %zu columns, %zu deep in blocks of %zu with %zu bits",
                format.kind, rows, columns, format.depth, format.block_length, format.bits);
    fl_row_code codes[MOST_ROWS];
    for (size_t row = 0; row < rows; row++) {
        codes[row] = (fl_row_code){(float)random_int(-255, 0), random_float(0, 1) / 255};
    }
    const fl_compact_product product = {
        .format = format,
        .left = is_rounded ? random_bytes(rows * format.depth)
                           : random_floats(format.depth, -1, 1, false),
        .codes = codes,
        .row_count = rows,
        .column_count = columns,
        .bias = random_floats(columns + FL_CACHE_LINE, -1, 1, false),
        .clamp = random_epilogue().clamp,
        .output_stride = columns,
    };
    const char *weights = random_columns(&format, columns);
    expect_close(multiply(isa, product, weights, rows == 1 && random_int(0, 2)),
                 multiply(FL_ISA_REFERENCE, product, weights, false), rows * columns,
                 4e-7F * (float)(format.depth + 1), 1e-4F);
}

static void check_narrowing(const fl_compact_kernels *kernels,
                            const fl_compact_kernels *reference) {
    const fl_compact_format format = {FL_COMPACT_RUNS, FL_COMPACT_RUN * random_size(0, 4),
                                      .bits = 2 * random_size(1, 2)};
    begin_trial("narrowing %zu steps for %zu bits", format.depth, format.bits);
    const uint8_t *bytes = random_bytes(format.depth);
    const int least = random_int(-255, 0);
    int16_t *steps = guarded(format.depth * sizeof *steps);
    for (size_t k = 0; k < format.depth; k++) {
        steps[k] = (int16_t)(bytes[k] + least);
    }
    uint8_t *got = guarded(format.depth);
    uint8_t *want = guarded(format.depth);
    expect_same_bytes(&(int16_t){kernels->narrow(got, steps, &format)},
                      &(int16_t){reference->narrow(want, steps, &format)}, sizeof(int16_t));
    expect_same_bytes(got, want, format.depth);
}

static void check_halves(const fl_compact_kernels *kernels) {
    begin_trial("widening every float16");
    enum { COUNT = 1 << 16 };
    uint16_t *halves = guarded(COUNT * sizeof *halves);
    float *want = guarded(COUNT * sizeof *want);
    for (size_t i = 0; i < COUNT; i++) {
        halves[i] = (uint16_t)i;
        want[i] = fl_from_float16(halves[i]);
    }
    const fl_compact_product product = {{FL_COMPACT_HALVES, COUNT / kernels->columns, .bits = 16},
                                        halves,
                                        .scratch = guarded(COUNT * sizeof *want)};
    kernels->widen(&product);
    expect_close(product.scratch, want, COUNT, 0, 0);
}

void check_compact(fl_isa isa) {
    fl_compact_kernels kernels;
    fl_compact_kernels reference;
    fl_compact_init(&kernels, isa, FL_COMPACT_HALVES);
    check_halves(&kernels);
    fl_compact_init(&kernels, isa, FL_COMPACT_RUNS);
    fl_compact_init(&reference, FL_ISA_REFERENCE, FL_COMPACT_RUNS);
    for (int i = 0; i < TRIALS; i++) {
        check_product(isa);
        check_narrowing(&kernels, &reference);
    }
}
