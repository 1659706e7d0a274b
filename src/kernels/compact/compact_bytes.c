// Bytes by weights of 4 or 2 bits, for AVX2 and for VNNI at either width.

#include "kernels/compact/finish.h"
#include "kernels/dot_x86.h"

enum {
    ROWS = FL_LANES == 16 ? 8 : 4,
    VECTORS = 2,
    COLUMNS = VECTORS * FL_LANES,
    STEP = 4,  // The products that one instruction makes for each column.
    STREAMS = FL_COMPACT_STREAMS,
    FETCHED_LINES = FL_LANES == 16 ? 5 : 2,  // In each run of a tile.
    FETCHED_PER_STEP = FETCHED_LINES * FL_CACHE_LINE / FL_COMPACT_RUN,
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

// One vector of the weights for a step of the run that starts at `words`, as bytes. With VNNI
// they are raised to the top of those, which `finish` undoes.
FL_ALWAYS_INLINE fl_bits load_step(const float *words, size_t step, size_t vector,
                                   const size_t bits) {
    const fl_bits bytes = (fl_bits)fl_load(words + step * bits / 8 * COLUMNS + vector * FL_LANES);
    if (bits == 8) {
        return bytes;
    }
    const size_t shift = step * bits % 8;
#if defined(FL_DOT_PRODUCT)
    return (fl_bits)fl_raise_fields((fl_sums)bytes, shift, bits);
#else
    const fl_bits nibbles =
        (shift < 4 ? bytes : FL_X86(srli_epi16)(bytes, 4)) & FL_X86(set1_epi8)(0xF);
    static const int8_t fields[][16] = {
        {0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1},
        {0, 1, -2, -1, 0, 1, -2, -1, 0, 1, -2, -1, 0, 1, -2, -1},
        {0, 0, 0, 0, 1, 1, 1, 1, -2, -2, -2, -2, -1, -1, -1, -1},
    };
    const __m128i table = _mm_loadu_si128((const __m128i *)fields[bits == 4 ? 0 : 1 + step % 2]);
    return FL_X86(shuffle_epi8)(fl_repeat_bytes(table), nibbles);
#endif
}

#if defined(FL_DOT_PRODUCT)

enum { SPAN = 1 << 12 };  // The steps whose products a sum holds, and a float then has exactly.

FL_ALWAYS_INLINE fl_sums add_step(fl_sums sums, fl_sums left, fl_bits weights) {
    return fl_add_products(sums, left, (fl_sums)weights);
}

FL_ALWAYS_INLINE fl_floats total_of(fl_sums sums) {
    return FL_X86(cvtepi32_ps)((fl_bits)sums);
}

#else

// The weights are too small to saturate vpmaddubsw, or to overflow 16 bits within a run.
enum { SPAN = FL_COMPACT_RUN };

FL_ALWAYS_INLINE fl_sums add_step(fl_sums sums, fl_sums left, fl_bits weights) {
    fl_bits sum = _mm256_add_epi16((fl_bits)sums, _mm256_maddubs_epi16((fl_bits)left, weights));
    __asm__("" : "+x"(sum));  // Or the compiler puts off the additions, and spills.
    return (fl_sums)sum;
}

FL_ALWAYS_INLINE fl_floats total_of(fl_sums sums) {
    return _mm256_cvtepi32_ps(_mm256_madd_epi16((fl_bits)sums, _mm256_set1_epi16(1)));
}

#endif

// A tile is ROWS rows of one unpacked panel, or one row of STREAMS packed ones. Each of those is a
// line of the tile.
typedef struct tile {
    const uint8_t *rows[ROWS];
    const float *blocks[STREAMS];
    fl_floats totals[ROWS][VECTORS];
} tile;

// The run starts at step `k` of the rows. `words` is a place in the blocks.
FL_ALWAYS_INLINE void add_run(const tile *part, fl_sums sums[ROWS][VECTORS], size_t k, size_t words,
                              const size_t bits) {
    const bool is_lone = bits < 8;
    const size_t lines = is_lone ? STREAMS : ROWS;
    FL_UNROLL
    for (size_t step = 0; step < FL_COMPACT_RUN / STEP; step++) {
        FL_UNROLL
        for (size_t line = 0; line < lines; line++) {
            const fl_sums left = fl_load_group(part->rows[is_lone ? 0 : line] + k + step * STEP);
            FL_UNROLL
            for (size_t v = 0; v < VECTORS; v++) {
                const fl_bits weights =
                    load_step(part->blocks[is_lone ? line : 0] + words, step, v, bits);
                sums[line][v] = add_step(sums[line][v], left, weights);
            }
        }
    }
}

FL_ALWAYS_INLINE void add_to_totals(tile *part, fl_sums sums[ROWS][VECTORS], size_t scales,
                                    const bool is_lone) {
    const size_t lines = is_lone ? STREAMS : ROWS;
    FL_UNROLL
    for (size_t line = 0; line < lines; line++) {
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            const fl_floats scale =
                fl_load(part->blocks[is_lone ? line : 0] + scales + v * FL_LANES);
            part->totals[line][v] = fl_fma(total_of(sums[line][v]), scale, part->totals[line][v]);
        }
    }
}

FL_ALWAYS_INLINE void fetch_lines(const void *panel, size_t offset) {
    FL_UNROLL
    for (size_t line = 0; line < FETCHED_LINES; line++) {
        fl_prefetch(panel, offset + line * FL_CACHE_LINE);
    }
}

// A tile of several rows meanwhile fetches what lies from `fetched` bytes past the start of the
// panel on. A lone row starts new sums for each run, since it has too few to wait for.
FL_ALWAYS_INLINE void add_blocks(const fl_compact_product *product, tile *part, size_t fetched,
                                 const size_t bits) {
    const fl_compact_format format = product->format;
    for (size_t k = 0, at = 0; k < format.depth;) {
        const size_t scales = at;
        const size_t end = fl_min_size(k + format.block_length, format.depth);
        for (at += COLUMNS; k < end;) {
            const size_t start = k;
            fl_sums sums[ROWS][VECTORS] = {{{0}}};
            do {
                if (bits == 8) {
                    fetch_lines(product->panel, fetched + k * FETCHED_PER_STEP);
                }
                add_run(part, sums, k, at, bits);
                k += FL_COMPACT_RUN;
                at += bits * COLUMNS;
            } while (bits == 8 && k - start < SPAN && k < end);
            add_to_totals(part, sums, scales, bits < 8);
        }
    }
}

FL_ALWAYS_INLINE void finish(const fl_compact_product *product, size_t row,
                             const fl_floats totals[VECTORS]) {
    const fl_row_code code = product->codes[row];
    const float *sums = product->panel;
    fl_floats reals[VECTORS];
    for (size_t v = 0; v < VECTORS; v++) {
        fl_floats total = totals[v];
#if defined(FL_DOT_PRODUCT)
        total *= product->format.bits == 4 ? 0x1p-4F : 0x1p-6F;
#endif
        reals[v] = fl_fma(fl_load(sums + v * FL_LANES), fl_splat(code.least), total) * code.scale;
    }
    fl_finish_row(product, row, reals[0], reals[1]);
}

static const float *blocks_of(const fl_compact_product *product) {
    return (const float *)product->panel + COLUMNS;
}

static void multiply_rounded_row(const fl_compact_product products[STREAMS]) {
    tile part = {{products->left}, {blocks_of(&products[0]), blocks_of(&products[1])}};
    if (products->format.bits == 4) {
        add_blocks(products, &part, 0, 4);
    } else {
        add_blocks(products, &part, 0, 2);
    }
    finish(&products[0], 0, part.totals[0]);
    finish(&products[1], 0, part.totals[1]);
}

// Copies the blocks to the scratch, with a byte for each weight.
FL_ALWAYS_INLINE void unpack(const fl_compact_product *product, const size_t bits) {
    const fl_compact_format format = product->format;
    const float *restrict from = blocks_of(product);
    fl_bits *restrict to = product->scratch;
    for (size_t k = 0; k < format.depth;) {
        *to++ = (fl_bits)fl_load(from);
        *to++ = (fl_bits)fl_load(from + FL_LANES);
        const size_t end = fl_min_size(k + format.block_length, format.depth);
        for (from += COLUMNS; k < end; k += FL_WORD_BITS / bits, from += COLUMNS) {
            FL_UNROLL
            for (size_t step = 0; step < 8 / bits; step++) {
                *to++ = load_step(from, step, 0, bits);
                *to++ = load_step(from, step, 1, bits);
            }
        }
    }
}

// The first tiles fetch the next panel, and the last may repeat a row.
static void multiply_rounded(const fl_compact_product *product) {
    if (product->format.bits == 4) {
        unpack(product, 4);
    } else {
        unpack(product, 2);
    }
    const size_t depth = product->format.depth;
    const size_t panel_bytes = fl_compact_column_bytes(&product->format) * COLUMNS;
    for (size_t top = 0, fetched = 0; top < product->row_count; top += ROWS) {
        const size_t rows = fl_min_size(ROWS, product->row_count - top);
        tile part;
        part.blocks[0] = product->scratch;
        FL_UNROLL
        for (size_t r = 0; r < ROWS; r++) {
            part.rows[r] = (const uint8_t *)product->left + (top + (r < rows ? r : 0)) * depth;
            part.totals[r][0] = part.totals[r][1] = fl_splat(0);
        }
        add_blocks(product, &part, fetched < panel_bytes ? panel_bytes + fetched : 0, 8);
        fetched += depth * FETCHED_PER_STEP;
        for (size_t r = 0; r < rows; r++) {
            finish(product, top + r, part.totals[r]);
        }
    }
}

void FL_VECTOR_NAME(fl_compact_init_q8)(fl_compact_kernels *kernels) {
    kernels->columns = COLUMNS;
    kernels->narrow = narrow;
    kernels->multiply_rounded_row = multiply_rounded_row;
    kernels->multiply_rounded = multiply_rounded;
}
