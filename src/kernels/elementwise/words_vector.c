// Integer arithmetic, comparisons, selections and casts. Each is a few instructions, so memory
// sets the pace, and one loop serves all the functions of a kernel.

#include "kernels/elementwise/lanes.h"

typedef uint8_t bytes __attribute__((vector_size(sizeof(fl_floats))));
typedef uint8_t bools __attribute__((vector_size(FL_LANES)));

FL_ALWAYS_INLINE fl_int32s pick(fl_int32s mask, fl_int32s if_set, fl_int32s if_clear) {
    return (mask & if_set) | (~mask & if_clear);
}

FL_ALWAYS_INLINE fl_int32s load_mask(const uint8_t *from, size_t lanes) {
#if FL_LANES == 16
    return (fl_int32s)_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(fl_first_lanes(lanes), from)) != 0;
#else
    uint64_t word = 0;
    if (lanes == FL_LANES) {
        memcpy(&word, from, FL_LANES);
    } else {
        for (size_t lane = 0; lane < lanes; lane++) {
            word |= (uint64_t)from[lane] << (8 * lane);
        }
    }
#if FL_LANES == 8
    return (fl_int32s)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)word)) != 0;
#else
    return (((uint32_t)word + (fl_uint32s){0}) &
            (fl_uint32s){0xff, 0xff00, 0xff0000, 0xff000000}) != 0;
#endif
#endif
}

FL_ALWAYS_INLINE void store_mask(uint8_t *to, fl_int32s mask, size_t lanes) {
#if FL_LANES == 8
    const __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)mask),
                                           _mm256_extracti128_si256((__m256i)mask, 1));
    const bools flags = (bools)_mm_cvtsi128_si64(_mm_packs_epi16(halves, halves)) & 1;
#else
    const bools flags = __builtin_convertvector(mask, bools) & 1;
#endif
    if (lanes == FL_LANES) {
        memcpy(to, &flags, sizeof flags);
    } else {
        fl_store_bytes(to, &flags, lanes, sizeof flags);
    }
}

// A quotient of two int32 is never so near a whole number that float64 rounds it there.
FL_ALWAYS_INLINE fl_uint32s divide(fl_binary_function function, fl_int32s a, fl_int32s b) {
    // Dividing by 0 or -1 may overflow. For those, multiplying gives what the reference does.
    const fl_int32s multiplies = (b == 0) | (b == -1);
    const fl_int32s plain =
        TO_INT32S(TO_DOUBLES(a) / TO_DOUBLES(pick(multiplies, (fl_int32s){0} + 1, b)));
    fl_uint32s quotient = (fl_uint32s)pick(multiplies, (fl_int32s) - (fl_uint32s)a & b, plain);
    if (function != FL_BINARY_DIV && function != FL_BINARY_TRUNCATE_DIV) {
        const fl_int32s is_inexact = quotient * (fl_uint32s)b != (fl_uint32s)a;
        quotient += (fl_uint32s)(is_inexact & ((a ^ b) < 0) & ~multiplies);
    }
    if (function == FL_BINARY_FLOOR_MOD) {
        return ((fl_uint32s)a - quotient * (fl_uint32s)b) & (fl_uint32s)~multiplies;
    }
    return quotient;
}

FL_ALWAYS_INLINE fl_int32s shift_count(fl_int32s count) {
    return ((count | (count > 31)) & 31) & (count > 0);
}

FL_ALWAYS_INLINE fl_uint32s combine(fl_binary_function function, fl_int32s a, fl_int32s b) {
    const fl_uint32s x = (fl_uint32s)a;
    const fl_uint32s y = (fl_uint32s)b;
    switch (function) {
    case FL_BINARY_ADD:
        return x + y;
    case FL_BINARY_SUB:
        return x - y;
    case FL_BINARY_MUL:
        return x * y;
    case FL_BINARY_MAXIMUM:
        return (fl_uint32s)pick(a > b, a, b);
    case FL_BINARY_MINIMUM:
        return (fl_uint32s)pick(a < b, a, b);
    case FL_BINARY_SQUARED_DIFFERENCE:
        return (x - y) * (x - y);
    case FL_BINARY_SHIFT_LEFT:
        return x << (fl_uint32s)shift_count(b);
    case FL_BINARY_SHIFT_RIGHT:
        return (fl_uint32s)(a >> shift_count(b));
    default:
        return divide(function, a, b);
    }
}

static void binary_i32(const fl_tile *shared, const void *params) {
    const fl_tile tile = *shared;
    const fl_binary_function function = ((const fl_binary *)params)->function;
    for (size_t row = 0; row < tile.rows; row++) {
        int32_t *output = (int32_t *)tile.output + row * tile.columns;
        for (size_t i = 0; i < tile.columns; i += FL_LANES) {
            const size_t lanes = fl_min_size(tile.columns - i, FL_LANES);
            const fl_int32s a = (fl_int32s)load_operand(&tile.inputs[0], row, i, lanes);
            const fl_int32s b = (fl_int32s)load_operand(&tile.inputs[1], row, i, lanes);
            store_lanes(output + i, (fl_floats)combine(function, a, b), lanes);
        }
    }
}

FL_ALWAYS_INLINE void compare(fl_tile tile, const fl_binary *binary, bool is_float) {
    const unsigned outcomes = fl_outcomes_of(binary->function);
    const bool unordered = outcomes & FL_UNORDERED;
    // Where being unordered counts, this finds the other outcomes and then inverts.
    const unsigned sought = unordered ? ~outcomes : outcomes;
    const int32_t if_less = sought & FL_LESS ? -1 : 0;
    const int32_t if_equal = sought & FL_EQUAL ? -1 : 0;
    const int32_t if_greater = sought & FL_GREATER ? -1 : 0;
    for (size_t row = 0; row < tile.rows; row++) {
        uint8_t *output = (uint8_t *)tile.output + row * tile.columns;
        for (size_t i = 0; i < tile.columns; i += FL_LANES) {
            const size_t lanes = fl_min_size(tile.columns - i, FL_LANES);
            const fl_floats a = load_operand(&tile.inputs[0], row, i, lanes);
            const fl_floats b = load_operand(&tile.inputs[1], row, i, lanes);
            const fl_int32s less = is_float ? a < b : (fl_int32s)a < (fl_int32s)b;
            const fl_int32s equal = is_float ? a == b : (fl_int32s)a == (fl_int32s)b;
            const fl_int32s greater = is_float ? a > b : (fl_int32s)a > (fl_int32s)b;
            const fl_int32s found = (less & if_less) | (equal & if_equal) | (greater & if_greater);
            store_mask(output + i, found ^ -(int32_t)unordered, lanes);
        }
    }
}

static void compare_f32(const fl_tile *tile, const void *params) {
    compare(*tile, params, true);
}

static void compare_i32(const fl_tile *tile, const void *params) {
    compare(*tile, params, false);
}

static void select_x32(const fl_tile *shared, const void *params) {
    (void)params;
    const fl_tile tile = *shared;
    for (size_t row = 0; row < tile.rows; row++) {
        int32_t *output = (int32_t *)tile.output + row * tile.columns;
        for (size_t i = 0; i < tile.columns; i += FL_LANES) {
            const size_t lanes = fl_min_size(tile.columns - i, FL_LANES);
            const uint8_t *flags = fl_tile_at(&tile.inputs[0], row, i);
            const fl_int32s mask =
                tile.inputs[0].step ? load_mask(flags, lanes) : (fl_int32s){0} - (*flags != 0);
            const fl_floats a = load_operand(&tile.inputs[1], row, i, lanes);
            const fl_floats b = load_operand(&tile.inputs[2], row, i, lanes);
            store_lanes(output + i, fl_select(mask, a, b), lanes);
        }
    }
}

FL_ALWAYS_INLINE bytes combine_bytes(fl_binary_function function, bytes a, bytes b) {
    switch (function) {
    case FL_BINARY_AND:
        return a & b;
    case FL_BINARY_OR:
        return a | b;
    case FL_BINARY_XOR:
        return a ^ b;
    case FL_BINARY_MAXIMUM:
        return (bytes)((a | b) != 0) & 1;
    default:
        return (bytes)((a != 0) & (b != 0)) & 1;
    }
}

FL_ALWAYS_INLINE bytes repeat_element(const void *element, size_t size) {
    typedef uint64_t words __attribute__((vector_size(sizeof(bytes))));
    uint64_t word = 0;
    fl_store_bytes(&word, element, size, sizeof word);
    for (; size < sizeof word; size *= 2) {
        word |= word << (8 * size);
    }
    return (bytes)((words){0} + word);
}

// An input without a step keeps the `vector` that it has.
FL_ALWAYS_INLINE void load_bytes(bytes *vector, const fl_tile_input *input, size_t row, size_t at,
                                 size_t count) {
    if (input->step != 0) {
        fl_store_bytes(vector, (const char *)fl_tile_at(input, row, 0) + at, count, sizeof *vector);
    }
}

static void bitwise(const fl_tile *shared, const void *params) {
    const fl_tile tile = *shared;
    const fl_bitwise rule = *(const fl_bitwise *)params;
    const size_t row_bytes = tile.columns * rule.size;
    for (size_t row = 0; row < tile.rows; row++) {
        char *output = (char *)tile.output + row * row_bytes;
        bytes a = repeat_element(fl_tile_at(&tile.inputs[0], row, 0), rule.size);
        bytes b = repeat_element(fl_tile_at(&tile.inputs[1], row, 0), rule.size);
        size_t at = 0;
        for (; at + sizeof(bytes) <= row_bytes; at += sizeof(bytes)) {
            load_bytes(&a, &tile.inputs[0], row, at, sizeof(bytes));
            load_bytes(&b, &tile.inputs[1], row, at, sizeof(bytes));
            const bytes result = combine_bytes(rule.function, a, b);
            memcpy(output + at, &result, sizeof result);
        }
        load_bytes(&a, &tile.inputs[0], row, at, row_bytes - at);
        load_bytes(&b, &tile.inputs[1], row, at, row_bytes - at);
        const bytes result = combine_bytes(rule.function, a, b);
        fl_store_bytes(output + at, &result, row_bytes - at, sizeof result);
    }
}

static void i32_to_f32(void *to, const void *from, size_t count, const void *params) {
    (void)params;
    for (size_t i = 0; i < count; i += FL_LANES) {
        const size_t lanes = fl_min_size(count - i, FL_LANES);
        const fl_int32s x = (fl_int32s)fl_load_lanes((const float *)from + i, lanes);
        store_lanes((float *)to + i, TO_FLOATS(x), lanes);
    }
}

static void f32_to_i32(void *to, const void *from, size_t count, const void *params) {
    (void)params;
    for (size_t i = 0; i < count; i += FL_LANES) {
        const size_t lanes = fl_min_size(count - i, FL_LANES);
        const fl_floats x = fl_load_lanes((const float *)from + i, lanes);
        const fl_floats fitting = keep_where(x < 0x1p31F, fl_at_least(x, fl_splat(-0x1p31F)));
        const fl_int32s whole = TO_INT32S(fitting) | ((x >= 0x1p31F) & INT32_MAX);
        store_lanes((int32_t *)to + i, (fl_floats)whole, lanes);
    }
}

static void bool_to_f32(void *to, const void *from, size_t count, const void *params) {
    (void)params;
    for (size_t i = 0; i < count; i += FL_LANES) {
        const size_t lanes = fl_min_size(count - i, FL_LANES);
        const fl_int32s mask = load_mask((const uint8_t *)from + i, lanes);
        store_lanes((float *)to + i, keep_where(mask, fl_splat(1)), lanes);
    }
}

void FL_VECTOR_NAME(fl_elementwise_init_words)(fl_elementwise_kernels *kernels) {
    kernels->binary_i32 = binary_i32;
    kernels->compare_f32 = compare_f32;
    kernels->compare_i32 = compare_i32;
    kernels->select_x32 = select_x32;
    kernels->bitwise = bitwise;
    kernels->i32_to_f32 = i32_to_f32;
    kernels->f32_to_i32 = f32_to_i32;
    kernels->bool_to_f32 = bool_to_f32;
}
