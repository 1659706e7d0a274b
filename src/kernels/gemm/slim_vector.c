// A tile has one to three vectors for each row. Once the lanes of each column are folded into one,
// its results follow each other as they do in an output that is one panel wide.

#include "kernels/gemm/slim.h"
#include "kernels/vector.h"

enum { MOST_ROWS = 8, MOST_VECTORS = 3, MOST_SUMS = FL_REGISTERS * 3 / 4 };

#define ROWS_OF(vectors) (MOST_SUMS / (vectors) < MOST_ROWS ? MOST_SUMS / (vectors) : MOST_ROWS)

#if FL_LANES == 16

// Fills a vector with copies of a group that has only its first `count` terms.
FL_ALWAYS_INLINE fl_floats load_ragged(const float *from, size_t count, const size_t group) {
    const __mmask8 mask = (__mmask8)fl_first_lanes(count);
    if (group == 2) {
        return _mm512_maskz_broadcastss_ps(0x5555, _mm_load_ss(from));
    }
    return group == 4 ? _mm512_broadcast_f32x4(_mm_maskz_loadu_ps(mask, from))
                      : _mm512_broadcast_f32x8(_mm256_maskz_loadu_ps(mask, from));
}

// The same for a whole group, which is less than a vector.
FL_ALWAYS_INLINE fl_floats load_repeated(const float *from, const size_t group) {
    if (group == 2) {
        double pair;
        memcpy(&pair, from, sizeof pair);
        return (fl_floats)_mm512_set1_pd(pair);
    }
    return group == 4 ? _mm512_broadcast_f32x4(_mm_loadu_ps(from))
                      : _mm512_broadcast_f32x8(_mm256_loadu_ps(from));
}

// The sums of the pairs of `a`, and then those of `b`.
FL_ALWAYS_INLINE fl_floats add_pairs(fl_floats a, fl_floats b) {
    const fl_int32s even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return _mm512_permutex2var_ps(a, (__m512i)even, b) +
           _mm512_permutex2var_ps(a, (__m512i)(even + 1), b);
}

#elif FL_LANES == 8

FL_ALWAYS_INLINE fl_floats load_ragged(const float *from, size_t count, const size_t group) {
    if (group == 2) {
        return _mm256_blend_ps(fl_splat(*from), fl_splat(0), 0xaa);
    }
    const fl_floats terms = fl_load_part(from, count);
    return _mm256_permute2f128_ps(terms, terms, 0);
}

FL_ALWAYS_INLINE fl_floats load_repeated(const float *from, const size_t group) {
    if (group == 2) {
        double pair;
        memcpy(&pair, from, sizeof pair);
        return (fl_floats)_mm256_set1_pd(pair);
    }
    return _mm256_set_m128(_mm_loadu_ps(from), _mm_loadu_ps(from));
}

FL_ALWAYS_INLINE fl_floats add_pairs(fl_floats a, fl_floats b) {
    const fl_floats mixed = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)) +
                            _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1));
    return (fl_floats)_mm256_permute4x64_pd((__m256d)mixed, _MM_SHUFFLE(3, 1, 2, 0));
}

#else

FL_ALWAYS_INLINE fl_floats load_ragged(const float *from, size_t count, const size_t group) {
    (void)count;
    (void)group;
    return (fl_floats){*from, 0, *from, 0};
}

FL_ALWAYS_INLINE fl_floats load_repeated(const float *from, const size_t group) {
    (void)group;
    typedef uint64_t pairs __attribute__((vector_size(sizeof(fl_floats))));
    uint64_t pair;
    memcpy(&pair, from, sizeof pair);
    return (fl_floats)(pairs){pair, pair};
}

FL_ALWAYS_INLINE fl_floats add_pairs(fl_floats a, fl_floats b) {
    return (fl_floats){a[0], a[2], b[0], b[2]} + (fl_floats){a[1], a[3], b[1], b[3]};
}

#endif

// Each column's copy of a group, of which the row has `count` terms left.
FL_ALWAYS_INLINE fl_floats load_group(const float *from, size_t count, const size_t group) {
    if (group == FL_LANES) {
        return fl_load_lanes(from, count);
    }
    return count == group ? load_repeated(from, group) : load_ragged(from, count, group);
}

FL_ALWAYS_INLINE void accumulate(fl_floats *sums, const float *const *left, size_t k, size_t count,
                                 const float *weights, const size_t vectors, const size_t group) {
    FL_UNROLL
    for (size_t r = 0; r < ROWS_OF(vectors); r++) {
        fl_floats terms = load_group(left[r] + k, count, group);
#if defined(__x86_64__) && !defined(__clang__)
        __asm__("" : "+v"(terms));  // Or GCC loads them again for each vector.
#endif
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[r * vectors + v] =
                fl_fma(terms, fl_load(weights + v * FL_LANES), sums[r * vectors + v]);
        }
    }
}

FL_ALWAYS_INLINE void multiply_tile(const fl_gemm *gemm, const void *const *rows,
                                    const float *weights, fl_floats *sums, const size_t vectors,
                                    const size_t group) {
    const float *left[MOST_ROWS];
    FL_UNROLL
    for (size_t r = 0; r < ROWS_OF(vectors); r++) {
        left[r] = rows[r];
    }
    const size_t rest = gemm->segment_length % group;
    const size_t whole = gemm->segment_length - rest;
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        size_t k = gemm->segment_offsets[segment];
        for (const size_t end = k + whole; k != end; weights += vectors * FL_LANES) {
            accumulate(sums, left, k, group, weights, vectors, group);
            k += group;
            __asm__("" : "+r"(k));  // One index for all rows, or compilers step each pointer.
        }
        if (rest > 0) {
            accumulate(sums, left, k, rest, weights, vectors, group);
            weights += vectors * FL_LANES;
        }
    }
}

// Leaves the results in the first of the `count` sums.
FL_ALWAYS_INLINE void fold(fl_floats *sums, const size_t count, const size_t group) {
    FL_UNROLL
    for (size_t level = 0; level < 4; level++) {
        const size_t before = fl_divide_up(count, (size_t)1 << level);
        FL_UNROLL
        for (size_t i = 0; i < count; i += 2) {
            if (group >> level > 1 && i < before) {
                sums[i / 2] = add_pairs(sums[i], sums[i + 1 < before ? i + 1 : i]);
            }
        }
    }
}

// For the last tile, and for panels that are not the whole row.
static __attribute__((noinline)) void scatter(const fl_gemm *gemm, size_t top, size_t rows,
                                              size_t first, size_t columns, const float *results) {
    const size_t count = fl_min_size(columns, gemm->column_count - first);
    const size_t stride = gemm->output_stride;
    for (size_t done = 0; done < count; done += FL_LANES) {
        const size_t lanes = fl_min_size(count - done, FL_LANES);
        float *output = (float *)gemm->output + top * stride + first + done;
        for (size_t r = 0; r < rows; r++) {
            fl_store_part(output + r * stride, fl_load_part(results + r * columns + done, lanes),
                          lanes);
        }
    }
}

FL_ALWAYS_INLINE void multiply_panel(const fl_gemm *gemm, size_t first, const float *weights,
                                     const size_t vectors, const size_t group) {
    const size_t rows = ROWS_OF(vectors);
    const size_t columns = vectors * FL_LANES / group;
    const bool is_whole_row = gemm->output_stride == columns && gemm->column_count == columns;
    float bias[MOST_VECTORS * FL_LANES] = {0};
    for (size_t i = 0; i < columns; i++) {
        bias[i * group] = ((const float *)gemm->bias)[first + i];
    }
    for (size_t top = 0; top < gemm->row_count; top += rows) {
        // A low tile is filled with copies of its last row.
        const size_t height = fl_min_size(gemm->row_count - top, rows);
        const void *filled[MOST_ROWS];
        for (size_t r = 0; height < rows && r < rows; r++) {
            filled[r] = gemm->rows[top + fl_min_size(r, height - 1)];
        }
        fl_floats sums[MOST_SUMS];
        FL_UNROLL
        for (size_t i = 0; i < rows * vectors; i++) {
            sums[i] = fl_load(bias + i % vectors * FL_LANES);
        }
        multiply_tile(gemm, height < rows ? filled : gemm->rows + top, weights, sums, vectors,
                      group);
        fold(sums, rows * vectors, group);

        const fl_clamp clamp = gemm->epilogue.clamp;
        const bool is_direct = is_whole_row && height == rows;
        float results[MOST_SUMS * FL_LANES / 2];
        float *to = is_direct ? (float *)gemm->output + top * columns : results;
        FL_UNROLL
        for (size_t i = 0; i < rows * columns; i += FL_LANES) {
            fl_store_part(to + i, fl_clamp_floats(sums[i / FL_LANES], clamp),
                          fl_min_size(rows * columns - i, FL_LANES));
        }
        if (!is_direct) {
            scatter(gemm, top, height, first, columns, results);
        }
    }
}

FL_ALWAYS_INLINE void multiply(const fl_gemm *gemm, const size_t vectors, const size_t group) {
    const size_t columns = vectors * FL_LANES / group;
    const size_t depth = gemm->segment_count * fl_round_up(gemm->segment_length, group);
    for (size_t first = 0; first < gemm->column_count; first += columns) {
        multiply_panel(gemm, first, (const float *)gemm->panels + first * depth, vectors, group);
    }
}

// The vectors and the depth group of each.
#define WIDTHS(X, group) X(1, group) X(2, group) X(3, group)
#if FL_LANES == 16
#define VARIANTS(X) WIDTHS(X, 2) WIDTHS(X, 4) WIDTHS(X, 8) WIDTHS(X, 16)
#elif FL_LANES == 8
#define VARIANTS(X) WIDTHS(X, 2) WIDTHS(X, 4) WIDTHS(X, 8)
#else
#define VARIANTS(X) WIDTHS(X, 2) WIDTHS(X, 4)
#endif

#define DEFINE(vectors, group)                                  \
    static void slim_##vectors##x##group(const fl_gemm *gemm) { \
        multiply(gemm, vectors, group);                         \
    }
VARIANTS(DEFINE)

#define DESCRIBE(vectors, group)                                        \
    &(const fl_gemm_kernel){slim_##vectors##x##group, ROWS_OF(vectors), \
                            (vectors)*FL_LANES / (group), group, "gemm_f32_slim"},
static const fl_gemm_kernel *const variants[] = {VARIANTS(DESCRIBE)};

void FL_VECTOR_NAME(fl_slim_init)(fl_slim_kernels *kernels) {
    *kernels = (fl_slim_kernels){variants, FL_COUNT(variants), FL_LANES};
}
