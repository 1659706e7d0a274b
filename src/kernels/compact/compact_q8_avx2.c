// Bytes by weights of 4 or 2 bits. Those are too small to saturate vpmaddubsw, or to overflow 16
// bits within a run, so 32 products take one multiplication and one addition.

#include "kernels/compact/compact.h"
#include "kernels/vector.h"

enum {
    ROWS = 4,
    VECTORS = 2,
    COLUMNS = VECTORS * FL_LANES,
    STEP = 4,  // The products that one instruction makes for each column.
    FETCH_AHEAD = 2048,
};

static int16_t narrow(uint8_t *to, const int16_t *from, const fl_compact_format *format) {
    enum { WORDS = 16 };
    const size_t depth = format->depth;
    __m256i lows = _mm256_setzero_si256();
    for (size_t k = 0; k < depth; k += WORDS) {
        lows = _mm256_min_epi16(lows, _mm256_loadu_si256((const __m256i *)(from + k)));
    }
    // This minimum is of unsigned words.
    const __m128i half =
        _mm_min_epi16(_mm256_castsi256_si128(lows), _mm256_extracti128_si256(lows, 1));
    const __m128i sign = _mm_set1_epi16(INT16_MIN);
    const __m256i least = _mm256_broadcastw_epi16(_mm_minpos_epu16(half ^ sign) ^ sign);
    const __m256i order = _mm256_broadcastsi128_si256(
        format->bits == 4 ? _mm_setr_epi8(0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15)
                          : _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
    for (size_t k = 0; k < depth; k += FL_COMPACT_RUN) {
        const __m256i *run = (const __m256i *)(from + k);
        const __m256i mixed =
            _mm256_packus_epi16(_mm256_sub_epi16(_mm256_loadu_si256(run), least),
                                _mm256_sub_epi16(_mm256_loadu_si256(run + 1), least));
        const __m256i bytes = _mm256_permute4x64_epi64(mixed, _MM_SHUFFLE(3, 1, 2, 0));
        _mm256_storeu_si256((__m256i *)(to + k), _mm256_shuffle_epi8(bytes, order));
    }
    return (int16_t)_mm256_extract_epi16(least, 0);
}

// One vector of the weights for a step of the run that starts at `words`, as bytes.
FL_ALWAYS_INLINE __m256i load_step(const float *words, size_t step, size_t vector,
                                   const size_t bits) {
    const __m256i bytes = (__m256i)fl_load(words + step * bits / 8 * COLUMNS + vector * FL_LANES);
    if (bits == 8) {
        return bytes;
    }
    const size_t shift = step * bits % 8;
    const __m256i nibbles =
        (shift < 4 ? bytes : _mm256_srli_epi16(bytes, 4)) & _mm256_set1_epi8(0xF);
    static const int8_t fields[][16] = {
        {0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1},
        {0, 1, -2, -1, 0, 1, -2, -1, 0, 1, -2, -1, 0, 1, -2, -1},
        {0, 0, 0, 0, 1, 1, 1, 1, -2, -2, -2, -2, -1, -1, -1, -1},
    };
    const __m128i table = _mm_loadu_si128((const __m128i *)fields[bits == 4 ? 0 : 1 + step % 2]);
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), nibbles);
}

FL_ALWAYS_INLINE void add_run(fl_floats totals[ROWS][VECTORS], const uint8_t *left, size_t stride,
                              const float *words, const float *scales, const size_t rows,
                              const size_t bits) {
    __m256i sums[ROWS][VECTORS];
    FL_UNROLL
    for (size_t step = 0; step < FL_COMPACT_RUN / STEP; step++) {
        const __m256i right[VECTORS] = {load_step(words, step, 0, bits),
                                        load_step(words, step, 1, bits)};
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            int32_t bytes;
            memcpy(&bytes, left + r * stride + step * STEP, sizeof bytes);
            FL_UNROLL
            for (size_t v = 0; v < VECTORS; v++) {
                __m256i sum = _mm256_maddubs_epi16(_mm256_set1_epi32(bytes), right[v]);
                sum = step > 0 ? _mm256_add_epi16(sums[r][v], sum) : sum;
                __asm__("" : "+x"(sum));  // Or the compiler puts off the additions, and spills.
                sums[r][v] = sum;
            }
        }
    }
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            const __m256i sum = _mm256_madd_epi16(sums[r][v], _mm256_set1_epi16(1));
            totals[r][v] =
                fl_fma(_mm256_cvtepi32_ps(sum), fl_load(scales + v * FL_LANES), totals[r][v]);
        }
    }
}

static void store_rows(const fl_compact_product *product, size_t top, size_t rows,
                       fl_floats totals[ROWS][VECTORS]) {
    for (size_t r = 0; r < rows; r++) {
        const fl_row_code code = product->codes[top + r];
        fl_floats results[VECTORS];
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            const fl_floats sums = fl_load((const float *)product->panel + v * FL_LANES);
            const fl_floats real = fl_fma(sums, fl_splat(code.least), totals[r][v]) * code.scale;
            results[v] =
                fl_clamp_floats(real + fl_load(product->bias + v * FL_LANES), product->clamp);
        }
        fl_store_bytes(product->output + (top + r) * product->output_stride, results,
                       product->column_count * sizeof(float), sizeof results);
    }
}

// Meanwhile it fetches `lines` for each run, from `fetched` bytes past the panel's start on.
FL_ALWAYS_INLINE void tile(const fl_compact_product *product, const float *from, size_t top,
                           size_t fetched, const size_t lines, const size_t rows,
                           const size_t bits) {
    const fl_compact_format format = product->format;
    const uint8_t *left = (const uint8_t *)product->left + top * format.depth;
    fl_floats totals[ROWS][VECTORS];
    memset(totals, 0, rows * sizeof *totals);
    for (size_t k = 0; k < format.depth;) {
        const float *scales = from;
        from += COLUMNS;
        const size_t end = fl_min_size(k + format.block_length, format.depth);
        for (; k < end; k += FL_COMPACT_RUN, from += bits * COLUMNS) {
            FL_UNROLL
            for (size_t line = 0; line < lines; line++) {
                fl_prefetch(bits < 8 ? from : product->panel, fetched + line * FL_CACHE_LINE);
            }
            fetched += bits < 8 ? 0 : lines * FL_CACHE_LINE;
            add_run(totals, left + k, format.depth, from, scales, rows, bits);
        }
    }
    store_rows(product, top, rows, totals);
}

// Copies the blocks to the scratch, with a byte for each weight.
FL_ALWAYS_INLINE void unpack(const fl_compact_product *product, const size_t bits) {
    const fl_compact_format format = product->format;
    const float *from = (const float *)product->panel + COLUMNS;
    __m256i *to = product->scratch;
    for (size_t k = 0; k < format.depth;) {
        memcpy(to, from, COLUMNS * sizeof(float));
        to += VECTORS;
        from += COLUMNS;
        const size_t end = fl_min_size(k + format.block_length, format.depth);
        for (; k < end; k += STEP * (8 / bits), from += COLUMNS) {
            float words[COLUMNS];
            memcpy(words, from, sizeof words);
            FL_UNROLL
            for (size_t step = 0; step < 8 / bits; step++) {
                *to++ = load_step(words, step, 0, bits);
                *to++ = load_step(words, step, 1, bits);
            }
        }
    }
}

// The rows that fill no tile come last, and each unpacks the weights as it goes.
FL_ALWAYS_INLINE void multiply_runs_of(const fl_compact_product *product, size_t top,
                                       const size_t bits) {
    for (; top < product->row_count; top++) {
        tile(product, (const float *)product->panel + COLUMNS, top, FETCH_AHEAD, bits + 1, 1, bits);
    }
}

static void multiply_runs(const fl_compact_product *product) {
    enum { LINES = 2 };
    const fl_compact_format *format = &product->format;
    size_t top = 0;
    if (product->row_count >= ROWS) {
        format->bits == 4 ? unpack(product, 4) : unpack(product, 2);
    }
    // The first tiles fetch the next panel.
    const size_t panel_bytes = fl_compact_column_bytes(format) * COLUMNS;
    const size_t share = format->depth / FL_COMPACT_RUN * LINES * FL_CACHE_LINE;
    for (; top + ROWS <= product->row_count; top += ROWS) {
        const size_t done = top / ROWS * share;
        tile(product, product->scratch, top, panel_bytes + (done < panel_bytes ? done : 0), LINES,
             ROWS, 8);
    }
    format->bits == 4 ? multiply_runs_of(product, top, 4) : multiply_runs_of(product, top, 2);
}

void fl_compact_init_q8_avx2(fl_compact_kernels *kernels) {
    kernels->narrow = narrow;
    kernels->multiply_runs = multiply_runs;
}
