// The reference kernels, and the choice among the variants.

#include "kernels/compact/compact.h"

#include "kernels/half.h"

enum { COLUMNS = 8, WORD_BYTES = FL_WORD_BITS / 8 };

static int32_t field_of(uint32_t word, size_t place, size_t bits) {
    return (int32_t)(word << (FL_WORD_BITS - (place + 1) * bits)) >> (FL_WORD_BITS - bits);
}

static void widen(const fl_compact_product *product) {
    const fl_compact_format format = product->format;
    float *to = product->scratch;
    if (format.kind == FL_COMPACT_HALVES) {
        for (size_t i = 0; i < format.depth * COLUMNS; i++) {
            to[i] = fl_from_float16(((const uint16_t *)product->panel)[i]);
        }
        return;
    }
    const size_t per_word = FL_WORD_BITS / format.bits;
    const size_t block_rows = 1 + format.has_offsets + format.block_length / per_word;
    for (size_t k = 0; k < format.depth; k++) {
        const float *scales =
            (const float *)product->panel + k / format.block_length * block_rows * COLUMNS;
        const size_t row = 1 + format.has_offsets + k % format.block_length / per_word;
        for (size_t i = 0; i < COLUMNS; i++) {
            const uint32_t word = ((const uint32_t *)scales)[row * COLUMNS + i];
            *to++ = (float)field_of(word, k % per_word, format.bits) * scales[i] +
                    (format.has_offsets ? scales[COLUMNS + i] : 0);
        }
    }
}

static void multiply_floats(const fl_compact_product *product) {
    widen(product);
    const float *left = product->left;
    const float *weights = product->scratch;
    for (size_t i = 0; i < product->column_count; i++) {
        float sum = product->bias[i];
        for (size_t k = 0; k < product->format.depth; k++) {
            sum += left[k] * weights[k * COLUMNS + i];
        }
        product->output[i] = fl_clamp_f32(sum, product->clamp);
    }
}

static int16_t narrow(uint8_t *to, const int16_t *from, const fl_compact_format *format) {
    int16_t least = 0;
    for (size_t k = 0; k < format->depth; k++) {
        least = (int16_t)fl_min_int(least, from[k]);
    }
    const size_t per_byte = 8 / format->bits;
    for (size_t k = 0; k < format->depth; k += per_byte * WORD_BYTES) {
        for (size_t place = 0; place < per_byte; place++) {
            for (size_t byte = 0; byte < WORD_BYTES; byte++) {
                *to++ = (uint8_t)(from[k + byte * per_byte + place] - least);
            }
        }
    }
    return least;
}

// Returns where the words of the run end.
static const uint32_t *sum_run(int32_t sums[COLUMNS], const uint8_t *left, const uint32_t *words,
                               size_t bits) {
    const size_t per_byte = 8 / bits;
    for (const uint8_t *end = left + FL_COMPACT_RUN; left < end; words += COLUMNS) {
        for (size_t place = 0; place < per_byte; place++) {
            for (size_t byte = 0; byte < WORD_BYTES; byte++, left++) {
                for (size_t i = 0; i < COLUMNS; i++) {
                    sums[i] += *left * field_of(words[i], byte * per_byte + place, bits);
                }
            }
        }
    }
    return words;
}

static void multiply_rounded(const fl_compact_product *product) {
    const fl_compact_format format = product->format;
    const float *column_sums = product->panel;
    for (size_t row = 0; row < product->row_count; row++) {
        const uint8_t *left = (const uint8_t *)product->left + row * format.depth;
        const uint32_t *words = (const uint32_t *)column_sums + COLUMNS;
        const float *scales = NULL;
        float totals[COLUMNS] = {0};
        for (size_t k = 0; k < format.depth; k += FL_COMPACT_RUN) {
            if (!scales || k % format.block_length == 0) {
                scales = (const float *)words;
                words += COLUMNS;
            }
            int32_t sums[COLUMNS] = {0};
            words = sum_run(sums, left + k, words, format.bits);
            for (size_t i = 0; i < COLUMNS; i++) {
                totals[i] += (float)sums[i] * scales[i];
            }
        }
        const fl_row_code code = product->codes[row];
        for (size_t i = 0; i < product->column_count; i++) {
            const float real = (totals[i] + code.least * column_sums[i]) * code.scale;
            product->output[row * product->output_stride + i] =
                fl_clamp_f32(real + product->bias[i], product->clamp);
        }
    }
}

static void multiply_row(const fl_compact_product products[FL_COMPACT_STREAMS]) {
    for (const fl_compact_product *at = products; at < products + FL_COMPACT_STREAMS; at++) {
        (at->format.kind == FL_COMPACT_RUNS ? multiply_rounded : multiply_floats)(at);
    }
}

void fl_compact_init(fl_compact_kernels *kernels, fl_isa isa, fl_compact_kind kind) {
    *kernels =
        (fl_compact_kernels){COLUMNS, multiply_row, widen, narrow, multiply_row, multiply_rounded};
    if (kind != FL_COMPACT_RUNS) {
        FL_INIT_VECTORS(fl_compact_init, isa, kernels);
    } else if (FL_USES(isa, FL_ISA_AVX512VNNI)) {
        fl_compact_init_q8_avx512vnni(kernels);
    } else if (FL_USES(isa, FL_ISA_AVXVNNI)) {
        fl_compact_init_q8_avxvnni(kernels);
    } else if (FL_USES(isa, FL_ISA_AVX2)) {
        fl_compact_init_q8_avx2(kernels);
    } else if (FL_USES(isa, FL_ISA_DOT)) {
        fl_compact_init_q8_dot(kernels);
    } else if (FL_USES(isa, FL_ISA_NEON)) {
        fl_compact_init_q8_neon(kernels);
    }
}
