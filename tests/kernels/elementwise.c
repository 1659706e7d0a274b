#include "kernels/elementwise/elementwise.h"

#include <float.h>

#include "harness.h"

enum { TRIALS = 500, MOST_COUNT = 150 };

typedef struct kernel_pair {
    fl_elementwise_kernels tuned;
    fl_elementwise_kernels reference;
} kernel_pair;

static fl_clamp random_clamp(void) {
    return random_int(0, 1) ? FL_NO_CLAMP : (fl_clamp){random_float(-3, 0), random_float(0, 3)};
}

// Powers of two make results that lie halfway between two steps.
static float random_scale(void) {
    return ldexpf(random_int(0, 1) ? 1 : random_float(0.5F, 1), random_int(-10, 8));
}

static fl_q8_params random_q8_params(void) {
    fl_q8_params q8 = {.output = {.max = UINT8_MAX}};
    q8.input_flip = random_int(0, 1) ? 0x80 : 0;
    q8.output_flip = random_int(0, 1) ? 0x80 : 0;
    for (int i = 0; i < 2; i++) {
        q8.zero_points[i] = random_int(0, UINT8_MAX);
        q8.scales[i] = random_scale();
    }
    q8.output.zero_point = random_int(0, UINT8_MAX);
    if (random_int(0, 1)) {
        q8.output.min = random_int(0, UINT8_MAX);
        q8.output.max = random_int(q8.output.min, UINT8_MAX);
    }
    return q8;
}

static void check_unary(const kernel_pair *kernels, fl_unary_function function) {
    const size_t count = random_size(1, MOST_COUNT);
    const float reach = ldexpf(100, -random_int(0, 12));
    begin_trial("unary_f32 %d of %zu within %g", function, count, reach);
    const fl_unary unary = {function, random_clamp(), random_float(-1, 2), random_scale()};
    const float *input = random_floats(count, -reach, reach, true);
    float *got = guarded(count * sizeof(float));
    float *want = guarded(count * sizeof(float));
    kernels->tuned.unary_f32(got, input, count, &unary);
    kernels->reference.unary_f32(want, input, count, &unary);
    // Hard swish subtracts nearly equal numbers near -3, and GELU's vanishing tail is approximate.
    // Swish multiplies the logistic function's error below FLT_MIN.
    const bool has_absolute_error = function == FL_UNARY_HARD_SWISH || function == FL_UNARY_GELU ||
                                    function == FL_UNARY_GELU_BY_TANH;
    const float absolute = has_absolute_error           ? 2 * FLT_EPSILON
                           : function == FL_UNARY_SWISH ? reach * FLT_MIN
                                                        : FLT_MIN;
    expect_close(got, want, count, absolute,
                 (function == FL_UNARY_ERFC ? 6.0F : 3.0F) * FLT_EPSILON);

    // In place, and cut where threads might cut it, the bits are the same.
    const size_t cut = random_size(0, count);
    memcpy(want, input, count * sizeof(float));
    kernels->tuned.unary_f32(want, want, cut, &unary);
    kernels->tuned.unary_f32(want + cut, want + cut, count - cut, &unary);
    expect_close(got, want, count, 0, 0);
}

static void expect_same_map(fl_map_kernel *tuned, fl_map_kernel *reference, const void *input,
                            size_t count, size_t output_size, const void *params) {
    void *got = guarded(count * output_size);
    void *want = guarded(count * output_size);
    tuned(got, input, count, params);
    reference(want, input, count, params);
    expect_same_bytes(got, want, count * output_size);
}

static void check_conversions(const kernel_pair *kernels) {
    const fl_elementwise_kernels *tuned = &kernels->tuned;
    const fl_elementwise_kernels *reference = &kernels->reference;
    const size_t count = random_size(1, MOST_COUNT);
    const fl_q8_params q8 = random_q8_params();

    begin_trial("f16_to_f32 of %zu", count);
    expect_same_map(tuned->f16_to_f32, reference->f16_to_f32, random_bytes(2 * count), count,
                    sizeof(float), NULL);
    begin_trial("i32_to_f32 of %zu", count);
    expect_same_map(tuned->i32_to_f32, reference->i32_to_f32, random_bytes(4 * count), count,
                    sizeof(float), NULL);
    begin_trial("f32_to_i32 of %zu", count);
    const float most = ldexpf(1, random_int(1, 33));
    expect_same_map(tuned->f32_to_i32, reference->f32_to_i32,
                    random_floats(count, -most, most, true), count, sizeof(int32_t), NULL);
    begin_trial("bool_to_f32 of %zu", count);
    expect_same_map(tuned->bool_to_f32, reference->bool_to_f32, random_bytes(count), count,
                    sizeof(float), NULL);
    begin_trial("lookup_q8 of %zu", count);
    const void *table = random_bytes(FL_Q8_VALUES);
    expect_same_map(tuned->lookup_q8, reference->lookup_q8, random_bytes(count), count, 1, table);
    begin_trial("quantize_q8 of %zu", count);
    const float reach = 300 / q8.scales[0];
    expect_same_map(tuned->quantize_q8, reference->quantize_q8,
                    random_floats(count, -reach, reach, true), count, 1, &q8);
    begin_trial("dequantize_q8 of %zu", count);
    expect_same_map(tuned->dequantize_q8, reference->dequantize_q8, random_bytes(count), count,
                    sizeof(float), &q8);
    const size_t bytes = random_int(0, 7) ? count : count * count;
    begin_trial("requantize_q8 of %zu", bytes);
    expect_same_map(tuned->requantize_q8, reference->requantize_q8, random_bytes(bytes), bytes, 1,
                    &q8);
}

// Often small, so that they meet as equals and serve as shifts and divisors.
static void *random_words(size_t count, size_t size) {
    void *words = random_bytes(count * size);
    for (size_t i = 0; size == sizeof(int32_t) && i < count; i++) {
        if (random_int(0, 1)) {
            ((int32_t *)words)[i] = random_int(0, 9) ? random_int(-3, 33) : INT32_MIN;
        }
    }
    return words;
}

// Often halves, which are equal to one another and have special powers.
static void *random_reals(size_t count, size_t size) {
    (void)size;
    float *reals = random_floats(count, -4, 4, true);
    for (size_t i = 0; i < count; i++) {
        reals[i] = random_int(0, 2) ? reals[i] : roundf(reals[i] * 2) / 2;
    }
    return reals;
}

// Either input may repeat its row, and one of them its column.
static fl_tile random_tile(void *(*make)(size_t count, size_t size), size_t size) {
    fl_tile tile = {.rows = random_size(1, 4)};
    tile.columns = random_size(1, MOST_COUNT);
    const int repeating = random_int(0, 3);
    for (int i = 0; i < 2; i++) {
        const size_t columns = i == repeating ? 1 : tile.columns;
        const size_t rows = random_int(0, 1) ? 1 : tile.rows;
        tile.inputs[i] = (fl_tile_input){
            .data = make(rows * columns, size),
            .step = columns > 1 ? size : 0,
            .row_stride = rows > 1 ? columns * size : 0,
        };
    }
    return tile;
}

static void *run_tile(fl_tile_kernel *kernel, fl_tile tile, size_t size, const void *params) {
    tile.output = guarded(tile.rows * tile.columns * size);
    kernel(&tile, params);
    return tile.output;
}

static void check_binary_f32(const kernel_pair *kernels, fl_binary_function function) {
    begin_trial("binary_f32 %d", function);
    const fl_binary binary = {function, random_clamp(), random_float(-1, 2)};
    const fl_tile tile = random_tile(random_reals, sizeof(float));
    const bool is_exact = function <= FL_BINARY_SQUARED_DIFFERENCE;
    expect_close(run_tile(kernels->tuned.binary_f32, tile, sizeof(float), &binary),
                 run_tile(kernels->reference.binary_f32, tile, sizeof(float), &binary),
                 tile.rows * tile.columns, is_exact ? 0 : FLT_MIN, is_exact ? 0 : 3 * FLT_EPSILON);
}

static void expect_same_tile(fl_tile_kernel *tuned, fl_tile_kernel *reference, fl_tile tile,
                             size_t size, const void *params) {
    expect_same_bytes(run_tile(tuned, tile, size, params), run_tile(reference, tile, size, params),
                      tile.rows * tile.columns * size);
}

static void check_words(const kernel_pair *kernels, size_t trial) {
    static const fl_binary_function arithmetic[] = {FL_BINARY_ADD,
                                                    FL_BINARY_SUB,
                                                    FL_BINARY_MUL,
                                                    FL_BINARY_DIV,
                                                    FL_BINARY_MAXIMUM,
                                                    FL_BINARY_MINIMUM,
                                                    FL_BINARY_SQUARED_DIFFERENCE,
                                                    FL_BINARY_FLOOR_DIV,
                                                    FL_BINARY_FLOOR_MOD,
                                                    FL_BINARY_SHIFT_LEFT,
                                                    FL_BINARY_SHIFT_RIGHT};
    static const fl_bitwise bitwise[] = {{FL_BINARY_MAXIMUM, 1},
                                         {FL_BINARY_MINIMUM, 1},
                                         {FL_BINARY_AND, 2},
                                         {FL_BINARY_OR, 4},
                                         {FL_BINARY_XOR, 8}};
    const fl_elementwise_kernels *tuned = &kernels->tuned;
    const fl_elementwise_kernels *reference = &kernels->reference;

    fl_binary binary = {arithmetic[trial % FL_COUNT(arithmetic)]};
    begin_trial("binary_i32 %d", binary.function);
    expect_same_tile(tuned->binary_i32, reference->binary_i32, random_tile(random_words, 4), 4,
                     &binary);
    binary.function = (fl_binary_function)random_int(FL_BINARY_EQUAL, FL_BINARY_GREATER_EQUAL);
    begin_trial("compare_i32 %d", binary.function);
    expect_same_tile(tuned->compare_i32, reference->compare_i32, random_tile(random_words, 4), 1,
                     &binary);
    begin_trial("compare_f32 %d", binary.function);
    expect_same_tile(tuned->compare_f32, reference->compare_f32, random_tile(random_reals, 4), 1,
                     &binary);
    const fl_bitwise *rule = &bitwise[trial % FL_COUNT(bitwise)];
    begin_trial("bitwise %d", rule->function);
    expect_same_tile(tuned->bitwise, reference->bitwise, random_tile(random_words, rule->size),
                     rule->size, rule);

    begin_trial("select_x32");
    fl_tile tile = random_tile(random_words, 4);
    tile.inputs[2] = tile.inputs[0];
    tile.inputs[0] =
        (fl_tile_input){random_bytes(tile.rows * tile.columns), trial % 2, tile.columns};
    expect_same_tile(tuned->select_x32, reference->select_x32, tile, 4, NULL);
}

static void check_binary_q8(const kernel_pair *kernels, fl_binary_function function) {
    begin_trial("binary_q8 %d", function);
    fl_q8_params q8 = random_q8_params();
    q8.function = function;
    if (function == FL_BINARY_ADD) {
        q8.scales[0] = fl_q8_sum_scale(q8.scales[0]);
        q8.scales[1] = fl_q8_sum_scale(random_int(0, 1) ? q8.scales[1] : -q8.scales[1]);
    }
    expect_same_tile(kernels->tuned.binary_q8, kernels->reference.binary_q8,
                     random_tile(random_words, 1), 1, &q8);
}

void check_elementwise(fl_isa isa) {
    static const fl_binary_function q8_functions[] = {FL_BINARY_ADD, FL_BINARY_MUL, FL_BINARY_PRELU,
                                                      FL_BINARY_MAXIMUM, FL_BINARY_MINIMUM};
    kernel_pair kernels;
    fl_elementwise_init(&kernels.tuned, isa);
    fl_elementwise_init(&kernels.reference, FL_ISA_REFERENCE);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        check_conversions(&kernels);
        check_unary(&kernels, (fl_unary_function)(trial % FL_UNARY_NOT));
        check_binary_f32(&kernels, (fl_binary_function)(trial % (FL_BINARY_RSQRT_GRAD + 1)));
        check_words(&kernels, trial);
        check_binary_q8(&kernels, q8_functions[trial % FL_COUNT(q8_functions)]);
    }
}
