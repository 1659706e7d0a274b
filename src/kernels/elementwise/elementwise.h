// Kernels that compute each element from the elements in the same place. An output may be the
// very memory of an input with the same number and size of elements.

#ifndef FL_KERNELS_ELEMENTWISE_ELEMENTWISE_H
#define FL_KERNELS_ELEMENTWISE_ELEMENTWISE_H

#include "kernels/clamp.h"
#include "kernels/dispatch.h"
#include "kernels/half.h"

typedef enum fl_unary_function {
    FL_UNARY_CLAMP,
    FL_UNARY_LEAKY_RELU,
    FL_UNARY_LOGISTIC,
    FL_UNARY_TANH,
    FL_UNARY_HARD_SWISH,
    FL_UNARY_SWISH,  // x times its logistic function.
    FL_UNARY_EXP,
    FL_UNARY_LOG,
    FL_UNARY_SIN,
    FL_UNARY_COS,
    FL_UNARY_SQRT,
    FL_UNARY_RSQRT,
    FL_UNARY_SQUARE,
    FL_UNARY_NEG,
    FL_UNARY_ABS,
    FL_UNARY_ELU,
    FL_UNARY_GELU,
    FL_UNARY_GELU_BY_TANH,
    FL_UNARY_FLOOR,
    FL_UNARY_CEIL,
    FL_UNARY_ROUND,  // To even.
    FL_UNARY_SIGN,
    FL_UNARY_SNAP,  // Clamps, and rounds to a whole number of steps above the minimum.
    FL_UNARY_ERF,
    FL_UNARY_ERFC,
    FL_UNARY_ASIN,
    FL_UNARY_ACOS,
    FL_UNARY_ATAN,
    FL_UNARY_RECIPROCAL,
    FL_UNARY_SOFTPLUS,
    FL_UNARY_SOFTSIGN,
    FL_UNARY_SELU,

    // These have no kernels.
    FL_UNARY_NOT,
    FL_UNARY_INVERT,
    FL_UNARY_CONJUGATE,
    FL_UNARY_TAN,
    FL_UNARY_SINH,
    FL_UNARY_COSH,
    FL_UNARY_ASINH,
    FL_UNARY_ACOSH,
    FL_UNARY_ATANH,
} fl_unary_function;

typedef enum fl_binary_function {
    FL_BINARY_ADD,
    FL_BINARY_SUB,
    FL_BINARY_MUL,
    FL_BINARY_DIV,
    FL_BINARY_MAXIMUM,  // Like the minimum, it is NaN if either operand is.
    FL_BINARY_MINIMUM,
    FL_BINARY_PRELU,  // The second operand is the slope below zero.
    FL_BINARY_RAMPS,  // max(a, 0) + (a - |a|) * b, which is how some frameworks spell that.
    FL_BINARY_SQUARED_DIFFERENCE,
    FL_BINARY_POW,
    FL_BINARY_ATAN2,
    FL_BINARY_DIV_NO_NAN,  // Both are 0 if the second operand is.
    FL_BINARY_MUL_NO_NAN,

    // Of a gradient, and then the input of the function.
    FL_BINARY_RELU_GRAD,
    FL_BINARY_RELU6_GRAD,
    FL_BINARY_LEAKY_RELU_GRAD,

    // Of the result of the function, and then a gradient.
    FL_BINARY_LOGISTIC_GRAD,
    FL_BINARY_TANH_GRAD,
    FL_BINARY_SQRT_GRAD,
    FL_BINARY_RSQRT_GRAD,

    // The rest are not for `binary_f32`. The operands of these gradients are in TensorFlow's order.
    FL_BINARY_RECIPROCAL_GRAD,
    FL_BINARY_ELU_GRAD,
    FL_BINARY_SELU_GRAD,
    FL_BINARY_SOFTPLUS_GRAD,
    FL_BINARY_SOFTSIGN_GRAD,

    FL_BINARY_XDIVY,  // These three are 0 if the first operand is.
    FL_BINARY_XLOGY,
    FL_BINARY_XLOG1PY,
    FL_BINARY_TRUNCATE_DIV,
    FL_BINARY_FLOOR_DIV,
    FL_BINARY_FLOOR_ROUNDED_DIV,  // The floor of a quotient that is first rounded to its type.
    FL_BINARY_FLOOR_MOD,
    FL_BINARY_AND,
    FL_BINARY_OR,
    FL_BINARY_XOR,
    FL_BINARY_SHIFT_LEFT,  // Both by at least no bits, and at most all but one.
    FL_BINARY_SHIFT_RIGHT,
    FL_BINARY_EQUAL,
    FL_BINARY_NOT_EQUAL,
    FL_BINARY_LESS,
    FL_BINARY_LESS_EQUAL,
    FL_BINARY_GREATER,
    FL_BINARY_GREATER_EQUAL,
} fl_binary_function;

typedef struct fl_unary {
    fl_unary_function function;
    fl_clamp clamp;  // Of FL_UNARY_CLAMP and FL_UNARY_SNAP.
    float slope;     // Of FL_UNARY_LEAKY_RELU.
    float step;      // Of FL_UNARY_SNAP.
} fl_unary;

typedef struct fl_binary {
    fl_binary_function function;
    fl_clamp clamp;
    float slope;  // Of FL_BINARY_LEAKY_RELU_GRAD.
} fl_binary;

typedef struct fl_bitwise {
    fl_binary_function function;
    size_t size;  // Of an element.
} fl_bitwise;

// Each outcome of a comparison is a bit, and a function is the set for which it holds.
enum { FL_UNORDERED = 1, FL_LESS = 2, FL_EQUAL = 4, FL_GREATER = 8 };

static inline unsigned fl_outcomes_of(fl_binary_function function) {
    static const uint8_t outcomes[] = {
        [FL_BINARY_EQUAL] = FL_EQUAL,
        [FL_BINARY_NOT_EQUAL] = FL_UNORDERED | FL_LESS | FL_GREATER,
        [FL_BINARY_LESS] = FL_LESS,
        [FL_BINARY_LESS_EQUAL] = FL_LESS | FL_EQUAL,
        [FL_BINARY_GREATER] = FL_GREATER,
        [FL_BINARY_GREATER_EQUAL] = FL_GREATER | FL_EQUAL,
    };
    return outcomes[function];
}

static inline bool fl_has_outcome(unsigned outcomes, bool less, bool equal, bool greater) {
    return (outcomes >> (less + 2 * equal + 3 * greater)) & 1;
}

static inline bool fl_compare_reals(unsigned outcomes, double a, double b) {
    return fl_has_outcome(outcomes, a < b, a == b, b < a);
}

// The 8-bit kernels compute on uint8. They take int8 by flipping its sign bit, which adds 128, so
// the zero points and bounds here are all those of uint8.
typedef struct fl_q8_params {
    fl_binary_function function;
    uint8_t input_flip;  // 0x80 for int8, and otherwise 0.
    uint8_t output_flip;
    int32_t zero_points[2];
    float scales[2];  // From a step of each input to one of the output.
    fl_quant_clamp output;
} fl_q8_params;

enum {
    FL_Q8_MAX_SCALE = 256,  // Keeps every result from 8-bit inputs within int32.
    FL_Q8_VALUES = 256,
    FL_TILE_INPUTS = 3,
    FL_TILE_COLUMNS = 32,  // Rows of a multiple of this, and of a cache line, have no tail.
};

// Rounds to 16 significant bits. The product with a byte is then exact, so a sum is the same
// whether or not the machine fuses multiplying and adding.
static inline float fl_q8_sum_scale(float scale) {
    return fl_float_from_bits(fl_shift_to_even(fl_float_bits(scale), 8) << 8);
}

static inline float fl_q8_sum_bias(const fl_q8_params *params) {
    return -((float)params->zero_points[0] * params->scales[0] +
             (float)params->zero_points[1] * params->scales[1]);
}

// Both distances are in bytes, and 0 repeats an element or a row.
typedef struct fl_tile_input {
    const void *data;
    size_t step;  // Either 0 or the size of an element.
    size_t row_stride;
} fl_tile_input;

// Rows of a dense output. Unless they have one column, some input has a step.
typedef struct fl_tile {
    size_t rows;
    size_t columns;
    fl_tile_input inputs[FL_TILE_INPUTS];
    void *output;
} fl_tile;

static inline const void *fl_tile_at(const fl_tile_input *input, size_t row, size_t column) {
    return (const char *)input->data + row * input->row_stride + column * input->step;
}

typedef void fl_map_kernel(void *to, const void *from, size_t count, const void *params);
typedef void fl_tile_kernel(const fl_tile *tile, const void *params);

// The comments name the parameters.
typedef struct fl_elementwise_kernels {
    fl_map_kernel *unary_f32;      // fl_unary
    fl_map_kernel *f16_to_f32;     // None.
    fl_map_kernel *i32_to_f32;     // None.
    fl_map_kernel *f32_to_i32;     // None. It saturates, and NaN becomes 0.
    fl_map_kernel *bool_to_f32;    // None.
    fl_map_kernel *lookup_q8;      // FL_Q8_VALUES bytes, indexed by the bits of the input.
    fl_map_kernel *quantize_q8;    // fl_q8_params, with any scale.
    fl_map_kernel *dequantize_q8;  // fl_q8_params, with any scale.
    fl_map_kernel *requantize_q8;  // fl_q8_params
    fl_tile_kernel *binary_f32;    // fl_binary
    fl_tile_kernel *binary_i32;    // fl_binary, without a clamp: arithmetic and shifts.
    fl_tile_kernel *compare_f32;   // fl_binary. These two give bools.
    fl_tile_kernel *compare_i32;   // fl_binary
    fl_tile_kernel *select_x32;    // None. Bools pick from two inputs of any 32-bit type.

    // fl_bitwise. Besides the three functions of bits, it takes the maximum and minimum of bools.
    fl_tile_kernel *bitwise;

    // fl_q8_params. FL_BINARY_ADD takes scales from fl_q8_sum_scale, and subtracts if one is
    // negative. FL_BINARY_MUL has one scale, that of the product. FL_BINARY_MAXIMUM and
    // FL_BINARY_MINIMUM only pick a stored value. FL_BINARY_PRELU has the scale of a product, and
    // then that of a positive input.
    fl_tile_kernel *binary_q8;
} fl_elementwise_kernels;

void fl_elementwise_init(fl_elementwise_kernels *kernels, fl_isa isa);
void fl_elementwise_init_words(fl_elementwise_kernels *kernels);
FL_DECLARE_VECTORS(fl_elementwise_init, fl_elementwise_kernels *kernels);
void fl_elementwise_init_q8_avx2(fl_elementwise_kernels *kernels);
void fl_elementwise_init_q8_avx512(fl_elementwise_kernels *kernels);
void fl_elementwise_init_q8_neon(fl_elementwise_kernels *kernels);

static inline double fl_clamp_real(double x, fl_clamp clamp) {
    x = x < clamp.min ? clamp.min : x;
    return x > clamp.max ? clamp.max : x;
}

// FL_UNARY_GELU_BY_TANH is x times the logistic function of this cubic in x.
#define FL_GELU_LINEAR 1.5957691216057308
#define FL_GELU_CUBIC (FL_GELU_LINEAR * 0.044715)

// FL_UNARY_SELU has this slope above zero, and falls to this depth below.
#define FL_SELU_SLOPE 1.0507009873554805
#define FL_SELU_DEPTH 1.7580993408473768

// The definition of each unary function.
double fl_unary_real(const fl_unary *unary, double x);

// And of each binary one but the comparisons, before its clamp. A quotient that is to be rounded to
// its type first is left whole.
double fl_binary_real(const fl_binary *binary, double a, double b);

// On the bits of an int64 or a uint64 that holds a type of `bits` bits, so that overflow wraps.
uint64_t fl_binary_int(const fl_binary *binary, uint64_t a, uint64_t b, bool is_signed,
                       size_t bits);

#endif
