// The kernels that turn compact weights into floats.

#include "kernels/compact/finish.h"
#include "kernels/vector_math.h"

enum {
    VECTORS = 2,
    COLUMNS = VECTORS * FL_LANES,
    STREAMS = FL_COMPACT_STREAMS,
};

FL_ALWAYS_INLINE fl_floats load_halves(const uint16_t *from) {
#if FL_LANES == 16
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)from));
#elif FL_LANES == 8
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from));
#else
    return fl_from_float16s((fl_uint32s){from[0], from[1], from[2], from[3]});
#endif
}

// The weights that end at bit `top` of their words.
FL_ALWAYS_INLINE fl_floats load_fields(const float *words, size_t top, size_t bits) {
    const fl_uint32s raised = (fl_uint32s)fl_load(words) << (uint32_t)(FL_WORD_BITS - top);
    return __builtin_convertvector((fl_int32s)raised >> (int32_t)(FL_WORD_BITS - bits), fl_floats);
}

// A lone row meets the weights at once and adds to `sums`. Otherwise they go to the scratch.
FL_ALWAYS_INLINE void read_blocks(const fl_compact_product *product, fl_floats sums[VECTORS],
                                  const bool is_lone) {
    const fl_compact_format format = product->format;
    const float *left = product->left;
    const float *from = product->panel;
    float *to = product->scratch;
    for (size_t k = 0; k < format.depth;) {
        fl_floats scales[VECTORS];
        fl_floats offsets[VECTORS];
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            scales[v] = fl_load(from + v * FL_LANES);
            offsets[v] = format.has_offsets ? fl_load(from + COLUMNS + v * FL_LANES) : fl_splat(0);
        }
        from += (size_t)(1 + format.has_offsets) * COLUMNS;
        const size_t end = fl_min_size(k + format.block_length, format.depth);
        for (; k < end; from += COLUMNS) {
            for (size_t top = format.bits; top <= FL_WORD_BITS; top += format.bits, k++) {
                FL_UNROLL
                for (size_t v = 0; v < VECTORS; v++) {
                    const fl_floats field = load_fields(from + v * FL_LANES, top, format.bits);
                    const fl_floats weight = fl_fma(field, scales[v], offsets[v]);
                    if (is_lone) {
                        sums[v] = fl_fma(fl_splat(left[k]), weight, sums[v]);
                    } else {
                        fl_store(to + k * COLUMNS + v * FL_LANES, weight);
                    }
                }
            }
        }
    }
}

// Without offsets, a block is summed first and scaled once.
FL_ALWAYS_INLINE void sum_blocks(const fl_compact_product *products,
                                 fl_floats totals[STREAMS][VECTORS], const size_t bits) {
    const fl_compact_format format = products->format;
    const float *left = products->left;
    const float *const panels[STREAMS] = {products[0].panel, products[1].panel};
    for (size_t k = 0, at = 0; k < format.depth;) {
        const size_t scales = at;
        fl_floats sums[STREAMS * VECTORS] = {{0}};
        const size_t end = fl_min_size(k + format.block_length, format.depth);
        for (at += COLUMNS; k < end; at += COLUMNS, k += FL_WORD_BITS / bits) {
            FL_UNROLL
            for (size_t place = 0; place < FL_WORD_BITS / bits; place++) {
                FL_UNROLL
                for (size_t i = 0; i < FL_COUNT(sums); i++) {
                    const float *words = panels[i / VECTORS] + at + i % VECTORS * FL_LANES;
                    sums[i] = fl_fma(load_fields(words, (place + 1) * bits, bits),
                                     fl_splat(left[k + place]), sums[i]);
                }
            }
        }
        FL_UNROLL
        for (size_t i = 0; i < FL_COUNT(sums); i++) {
            fl_floats *total = &totals[i / VECTORS][i % VECTORS];
            *total = fl_fma(sums[i], fl_load(panels[i / VECTORS] + scales + i % VECTORS * FL_LANES),
                            *total);
        }
    }
}

FL_ALWAYS_INLINE void sum_halves(const fl_compact_product *products,
                                 fl_floats sums[STREAMS][VECTORS]) {
    const float *left = products->left;
    for (size_t k = 0; k < products->format.depth; k++) {
        FL_UNROLL
        for (size_t s = 0; s < STREAMS; s++) {
            const uint16_t *from = (const uint16_t *)products[s].panel + k * COLUMNS;
            FL_UNROLL
            for (size_t v = 0; v < VECTORS; v++) {
                sums[s][v] =
                    fl_fma(load_halves(from + v * FL_LANES), fl_splat(left[k]), sums[s][v]);
            }
        }
    }
}

static void multiply_row(const fl_compact_product products[STREAMS]) {
    const fl_compact_format *format = &products->format;
    fl_floats sums[STREAMS][VECTORS] = {{{0}}};
    if (format->kind == FL_COMPACT_HALVES) {
        sum_halves(products, sums);
    } else if (format->bits == 8 && !format->has_offsets) {
        sum_blocks(products, sums, 8);
    } else if (format->bits == 4 && !format->has_offsets) {
        sum_blocks(products, sums, 4);
    } else {
        read_blocks(&products[0], sums[0], true);
        read_blocks(&products[1], sums[1], true);
    }
    FL_UNROLL
    for (size_t s = 0; s < STREAMS; s++) {
        fl_finish_row(&products[s], 0, sums[s][0], sums[s][1]);
    }
}

static void widen(const fl_compact_product *product) {
    if (product->format.kind != FL_COMPACT_HALVES) {
        read_blocks(product, NULL, false);
        return;
    }
    const size_t count = product->format.depth * COLUMNS;
    const uint16_t *from = product->panel;
    float *to = product->scratch;
    for (size_t i = 0; i < count; i += COLUMNS) {
        fl_store(to + i, load_halves(from + i));
        fl_store(to + i + FL_LANES, load_halves(from + i + FL_LANES));
    }
}

void FL_VECTOR_NAME(fl_compact_init)(fl_compact_kernels *kernels) {
    kernels->columns = COLUMNS;
    kernels->multiply_row = multiply_row;
    kernels->widen = widen;
}
