// Finds which activations are too large for sums of 16 bits.
//
// One such sum takes two steps from each quad of a group, which makes two sums of a group. The
// energy of two activations is a quarter of the sum of their squares, rounded up, and the limits
// are energies. There is one for each two steps, so they lie as the bytes of a row do.

#include "base/scratch.h"
#include "kernels/gemm/sifted_avx2.h"

enum {
    // An outlier leaves 0 or 1 behind, which may meet two of the four weights.
    MOST_SUM = INT16_MAX - 2 * 128,
    WORD_QUADS = 64,
};

// The squared norm of the positive weights of each sum, or of the negative ones if that is more.
static __m256i squared_norms(__m256i first, __m256i second) {
    const __m256i zero = _mm256_setzero_si256();
    __m256i above = zero;
    __m256i below = zero;
    FL_UNROLL
    for (int quad = 0; quad < 2; quad++) {
        const __m256i positive = _mm256_max_epi8(quad ? second : first, zero);
        const __m256i negative = _mm256_min_epi8(quad ? second : first, zero);
        const __m256i squares = _mm256_maddubs_epi16(_mm256_abs_epi8(negative), negative);
        above = _mm256_add_epi16(above, _mm256_maddubs_epi16(positive, positive));
        below = _mm256_adds_epu16(below, _mm256_abs_epi16(squares));
    }
    return _mm256_max_epu16(above, below);
}

// Sorts one group of eight columns into its quads, and adds them to the columns' sums.
static __m256i arrange_half(__m256i *half, fl_sums *sums) {
    const __m256 low = (__m256)fl_load_bits(half);
    const __m256 high = (__m256)fl_load_bits(half + 1);
    const __m256i first =
        _mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps(low, high, 0x88), 0xD8);
    const __m256i second =
        _mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps(low, high, 0xDD), 0xD8);
    _mm256_storeu_si256(half, first);
    _mm256_storeu_si256(half + 1, second);
    const __m256i ones = _mm256_set1_epi8(1);
    const __m256i words =
        _mm256_add_epi16(_mm256_maddubs_epi16(ones, first), _mm256_maddubs_epi16(ones, second));
    *sums += (fl_sums)_mm256_madd_epi16(words, _mm256_set1_epi16(1));
    return squared_norms(first, second);
}

// The limits repeat past the end, for a vector that reaches into the next rows.
static void set_limits(int16_t *limits, const __m256i *norms, size_t groups) {
    enum { PER_GROUP = FL_SIFTED_GROUP / 2 };
    for (size_t group = 0; group < groups; group++) {
        __m128i most = _mm_max_epu16(_mm256_castsi256_si128(norms[group]),
                                     _mm256_extracti128_si256(norms[group], 1));
        most = _mm_max_epu16(most, _mm_shuffle_epi32(most, 0x4E));
        most = _mm_max_epu16(most, _mm_shuffle_epi32(most, 0xB1));
        uint16_t pair[2];
        memcpy(pair, &most, sizeof pair);
        for (size_t i = 0; i < 2; i++) {
            // A norm that saturated is short by 1, and an energy that does must pass its limit.
            const int32_t energy = MOST_SUM * MOST_SUM / 4 / (pair[i] + 1);
            limits[group * PER_GROUP + i] = limits[group * PER_GROUP + i + 2] =
                (int16_t)(energy < INT16_MAX ? energy : INT16_MAX - 1);
        }
    }
    for (size_t i = 0; i < VECTOR_BYTES / sizeof *limits; i++) {
        limits[groups * PER_GROUP + i] = limits[i];
    }
}

void fl_sifted_arrange_avx2(const fl_gemm *gemm, const fl_sieve *sieve) {
    const size_t depth = fl_sifted_depth(gemm);
    const size_t groups = depth / FL_SIFTED_GROUP;
    const uint32_t zero_points = (uint32_t)gemm->weight_zero_point * (uint32_t)depth;
    __m256i *norms = memset(gemm->scratch, 0, groups * sizeof *norms);
    __m256i *weights = (__m256i *)gemm->panels;
    for (size_t column = 0; column < gemm->column_count; column += COLUMNS) {
        fl_sums sums[VECTORS] = {{0}};
        for (size_t group = 0; group < groups; group++) {
            FL_UNROLL
            for (size_t v = 0; v < VECTORS; v++, weights += 2) {
                norms[group] = _mm256_max_epu16(norms[group], arrange_half(weights, &sums[v]));
            }
        }
        for (size_t v = 0; v < VECTORS; v++) {
            __m256i *bias = (__m256i *)((int32_t *)gemm->bias + column) + v;
            const fl_sums shifted =
                (fl_sums)fl_load_bits(bias) - (sums[v] - zero_points) * sieve->zero_point;
            _mm256_storeu_si256(bias, (__m256i)shifted);
        }
    }
    set_limits(sieve->limits, norms, groups);
}

// In quarters of a cycle: for how many outlying quads sifting still beats widening.
static size_t affordable_outliers(size_t rows, size_t depth, size_t panels) {
    enum { SAVED_BY_ROW = 3, SAVED_BY_PANEL = 24, TO_MULTIPLY = 14, TO_FIND = 48 };
    const size_t affordable = depth / QUAD * panels * (rows * SAVED_BY_ROW + SAVED_BY_PANEL) /
                              (panels * TO_MULTIPLY + TO_FIND);
    return rows == 1 ? depth / QUAD : affordable;
}

// Offsets in the scratch. Widened rows take the place of the bytes and the outliers.
typedef struct scratch_layout {
    size_t start_of, terms, gathered, starts, floors, masks, bytes, outliers;
    size_t widened, words, panel, scratch;
    size_t size;
} scratch_layout;

FL_ALWAYS_INLINE scratch_layout lay_out(size_t rows, size_t depth) {
    const size_t count = rows * depth;
    scratch_layout layout;
    size_t size = fl_round_up(sizeof(fl_sifted_rows), FL_CACHE_LINE);
    layout.start_of = fl_claim(&size, rows, sizeof(uint32_t));
    layout.terms = fl_claim(&size, rows, sizeof(uint32_t));
    layout.gathered = fl_claim(&size, count, 1);
    size_t other = size;
    layout.starts = fl_claim(&size, rows + 1, sizeof(fl_sums[VECTORS]));
    layout.floors = fl_claim(&size, depth + VECTOR_BYTES, 1);
    layout.masks = fl_claim(&size, count / QUAD / WORD_QUADS + 1, sizeof(uint64_t));
    layout.bytes = fl_claim(&size, count + VECTOR_BYTES, 1);
    // Past the first rows, fewer than one quad in four are affordable.
    layout.outliers = fl_claim(&size, (rows / 4 + 3) * depth / QUAD, sizeof(fl_outlier));
    layout.widened = fl_claim(&other, rows, sizeof(void *));
    layout.words = fl_claim(&other, count, sizeof(int16_t));
    layout.panel = fl_claim(&other, depth, COLUMNS);
    layout.scratch = fl_claim(&other, depth, COLUMNS * sizeof(int16_t));
    layout.size = fl_max_size(size, other);
    return layout;
}

size_t fl_sifted_scratch_avx2(size_t rows, size_t depth) {
    return lay_out(rows, depth).size;
}

// The last piece of a segment overlaps the one before.
FL_ALWAYS_INLINE void gather_pieces(const fl_gemm *shared, uint8_t *to, uint8_t padding,
                                    const size_t piece) {
    const fl_gemm gemm = *shared;
    const size_t depth = fl_sifted_depth(&gemm);
    const size_t last = gemm.segment_length - piece;
    for (size_t row = 0; row < gemm.row_count; row++, to += depth) {
        memset(to + depth - FL_SIFTED_GROUP, padding, FL_SIFTED_GROUP);
        for (size_t segment = 0; segment < gemm.segment_count; segment++) {
            const uint8_t *from = (const uint8_t *)gemm.rows[row] + gemm.segment_offsets[segment];
            uint8_t *run = to + segment * gemm.segment_length;
            for (size_t i = 0; i < last + piece; i += piece) {
                memcpy(run + fl_min_size(i, last), from + fl_min_size(i, last), piece);
            }
        }
    }
}

static void gather(const fl_gemm *gemm, uint8_t *to, uint8_t padding) {
    if (gemm->segment_length >= VECTOR_BYTES) {
        gather_pieces(gemm, to, padding, VECTOR_BYTES);
    } else {
        gather_pieces(gemm, to, padding, FL_SIFTED_GROUP);
    }
}

// Dense rows, on their way through the sieve.
typedef struct sift_job {
    const uint8_t *from;
    size_t rows;
    size_t depth;
    uint8_t flip;
} sift_job;

// The vector at `at`, of `count` bytes that are whole groups. What lies past them is `filler`.
FL_ALWAYS_INLINE __m256i load_groups(const uint8_t *from, size_t at, size_t count, __m256i filler) {
    if (__builtin_expect(at + VECTOR_BYTES <= count, 1)) {
        return fl_load_bits(from + at);
    }
    const __m256i inside = fl_first_lanes((count - at) / QUAD);
    return _mm256_blendv_epi8(filler, _mm256_maskload_epi32((const int *)(from + at), inside),
                              inside);
}

// Like the limits, the floors repeat past their end.
static void find_floors(sift_job job, uint8_t *floors) {
    enum { AT_ONCE = 32 };
    const __m256i flip = _mm256_set1_epi8((char)job.flip);
    const size_t count = job.rows * job.depth;
    for (size_t top = 0; top < count; top += AT_ONCE * job.depth) {
        const size_t end = fl_min_size(top + AT_ONCE * job.depth, count);
        for (size_t k = 0; k < job.depth; k += VECTOR_BYTES) {
            __m256i least = top > 0 ? fl_load_bits(floors + k) : _mm256_set1_epi8(-1);
            for (size_t at = top + k; at < end; at += job.depth) {
                least = _mm256_min_epu8(least, load_groups(job.from, at, count, flip) ^ flip);
            }
            _mm256_storeu_si256((__m256i *)(floors + k),
                                least & _mm256_set1_epi8(-(1 << FLOOR_SHIFT)));
        }
    }
    for (size_t k = 0; k < VECTOR_BYTES; k += FL_SIFTED_GROUP) {
        memcpy(floors + job.depth + k, floors + k, FL_SIFTED_GROUP);
    }
}

static void shift_floors(uint8_t *floors, size_t depth) {
    for (size_t k = 0; k < depth; k += VECTOR_BYTES) {
        _mm256_storeu_si256((__m256i *)(floors + k),
                            _mm256_srli_epi16(fl_load_bits(floors + k), FLOOR_SHIFT));
    }
}

// Of two quads that together pass a limit, the one with more energy is the outlier. The other is
// one only if it passes that limit alone.
FL_ALWAYS_INLINE uint8_t large_quads(__m256i bytes, __m256i limits) {
    const __m256i zero = _mm256_setzero_si256();
    const __m256i quarters = _mm256_avg_epu8(_mm256_avg_epu8(bytes, zero), zero);
    const __m256i own = _mm256_maddubs_epi16(bytes, quarters);
    const __m256i other = _mm256_shuffle_epi32(own, 0xB1);
    const __m256i lesser = _mm256_andnot_si256(_mm256_cmpgt_epi16(other, own), other);
    const __m256i excess = _mm256_subs_epu16(_mm256_adds_epi16(own, lesser), limits);
    return (uint8_t)~_mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(excess, zero));
}

// Stores the rows less their floors, and a bit for each quad that is too large.
FL_ALWAYS_INLINE void mark_quads(sift_job job, const uint8_t *floors, const uint8_t *limits,
                                 uint8_t *to, uint8_t *marks, const bool has_floors) {
    const __m256i flip = _mm256_set1_epi8((char)job.flip);
    const size_t count = job.rows * job.depth;
    const size_t advance = job.depth > VECTOR_BYTES ? VECTOR_BYTES : VECTOR_BYTES % job.depth;
    for (size_t at = 0, k = 0; at < count; at += VECTOR_BYTES) {
        __m256i bytes = load_groups(job.from, at, count, flip) ^ flip;
        if (has_floors) {
            bytes = _mm256_subs_epu8(bytes, fl_load_bits(floors + k));
        }
        _mm256_storeu_si256((__m256i *)(to + at), bytes);
        *marks++ = large_quads(bytes, fl_load_bits(limits + k));
        k = fl_min_size(k + advance, k + advance - job.depth);
    }
}

static size_t count_marks(const uint64_t *marks, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++) {
        count += (size_t)__builtin_popcountll(marks[word]);
    }
    return count;
}

static void take_outliers(fl_sifted_rows rows, const uint64_t *marks, size_t depth) {
    const uint32_t row_quads = (uint32_t)(depth / QUAD);
    const fl_outlier *end = rows.outliers + rows.outlier_count;
    uint32_t first = 0;
    for (fl_outlier *next = rows.outliers; next < end; first += WORD_QUADS) {
        for (uint64_t left = *marks++; left; left &= left - 1) {
            const uint32_t quad = first + (uint32_t)__builtin_ctzll(left);
            const uint32_t row = quad / row_quads;
            const uint32_t place = quad % row_quads;
            uint32_t bytes;
            memcpy(&bytes, rows.bytes + (size_t)quad * QUAD, QUAD);
            *next++ = (fl_outlier){
                .halves = bytes >> 1 & 0x7F7F7F7F,
                .opens_row = (int32_t)rows.start_of[row] - 1,
                .start = row + 1,
                .offset = place / 2 * VECTORS * HALF_BYTES + place % 2 * VECTOR_BYTES,
            };
            rows.start_of[row] = row + 1;
            bytes &= 0x01010101;
            memcpy(rows.bytes + (size_t)quad * QUAD, &bytes, QUAD);
        }
    }
}

static void sum_rows(sift_job job, uint32_t *terms, int32_t weight_zero_point) {
    const __m256i flip = _mm256_set1_epi8((char)job.flip);
    for (size_t row = 0; row < job.rows; row++, job.from += job.depth) {
        __m256i sums = _mm256_setzero_si256();
        for (size_t at = 0; at < job.depth; at += VECTOR_BYTES) {
            sums += _mm256_sad_epu8(load_groups(job.from, at, job.depth, flip) ^ flip,
                                    _mm256_setzero_si256());
        }
        const __m128i halves = _mm256_castsi256_si128(sums) + _mm256_extracti128_si256(sums, 1);
        const uint32_t sum = (uint32_t)_mm_cvtsi128_si32(halves + _mm_shuffle_epi32(halves, 0x4E));
        terms[row] = sum * (uint32_t)-weight_zero_point;
    }
}

static void widen_rows(sift_job job, int16_t *restrict words, const void **rows) {
    for (size_t i = 0; i < job.rows * job.depth; i++) {
        words[i] = (uint8_t)(job.from[i] ^ job.flip);
    }
    for (size_t row = 0; row < job.rows; row++) {
        rows[row] = words + row * job.depth;
    }
}

// What follows a ReLU has few floors above 0, so those repay only many rows.
static bool needs_floors(const fl_gemm *gemm, const fl_sieve *sieve) {
    enum { LOW_ZERO_POINT = 32, MANY_ROWS = 96 };
    return sieve->zero_point > LOW_ZERO_POINT || gemm->row_count >= MANY_ROWS;
}

void fl_sift_avx2(const fl_gemm *gemm, const fl_sieve *sieve) {
    const size_t depth = fl_sifted_depth(gemm);
    const size_t words = fl_divide_up(gemm->row_count * depth / QUAD, WORD_QUADS);
    const scratch_layout layout = lay_out(gemm->row_count, depth);
    uint8_t *scratch = gemm->scratch;
    fl_sifted_rows *rows = gemm->scratch;
    *rows = (fl_sifted_rows){
        .bytes = scratch + layout.bytes,
        .outliers = (void *)(scratch + layout.outliers),
        .starts = (void *)(scratch + layout.starts),
        .start_of = memset(scratch + layout.start_of, 0, gemm->row_count * sizeof(uint32_t)),
        .terms = (void *)(scratch + layout.terms),
        .widened = (void *)(scratch + layout.widened),
        .panel = scratch + layout.panel,
        .scratch = scratch + layout.scratch,
    };
    const sift_job job = {
        .from = sieve->is_dense ? gemm->rows[0] : scratch + layout.gathered,
        .rows = gemm->row_count,
        .depth = depth,
        .flip = sieve->flip,
    };
    if (!sieve->is_dense) {
        gather(gemm, scratch + layout.gathered, job.flip);
    }
    uint64_t *marks = (void *)(scratch + layout.masks);
    marks[words - 1] = 0;
    if (needs_floors(gemm, sieve)) {
        rows->floors = scratch + layout.floors;
        find_floors(job, rows->floors);
        mark_quads(job, rows->floors, sieve->limits, rows->bytes, (uint8_t *)marks, true);
        shift_floors(rows->floors, depth);
    } else {
        mark_quads(job, NULL, sieve->limits, rows->bytes, (uint8_t *)marks, false);
    }
    rows->outlier_count = count_marks(marks, words);
    const size_t panels = fl_divide_up(gemm->column_count, COLUMNS);
    rows->is_widened = rows->outlier_count > affordable_outliers(job.rows, depth, panels);
    if (rows->is_widened) {
        widen_rows(job, (int16_t *)(scratch + layout.words), rows->widened);
        return;
    }
    take_outliers(*rows, marks, depth);
    if (gemm->weight_zero_point != 0) {
        sum_rows(job, rows->terms, gemm->weight_zero_point);
    }
}
