// The float kernel. The sums of its largest tiles fill three quarters of the registers. Every tile
// adds up a sum in the same order, so the tiling never shows in a result.

#include "kernels/gemm/gemm.h"
#include "kernels/vector.h"

enum {
    ROWS = 6,
    VECTORS = 2,  // Of a panel. A tile may span several.
    COLUMNS = VECTORS * FL_LANES,
    // Narrow tiles are taller, and low ones wider, to have enough independent sums.
    MOST_ROWS = 8,
    MOST_VECTORS = 8,
    MOST_SUMS = FL_REGISTERS * 3 / 4,
    NEAR_BYTES = 32 << 10,  // Of weights that stay in the first-level cache.
    ROWS_AHEAD = 64,
    HAS_MASKS = FL_LANES == 16,  // Part of a vector is as quick to store as the whole.
};

// A few vectors of columns, which tiles of one or two heights cover.
typedef struct strip {
    const float *weights;
    size_t panel_size;
    const float *bias;
    size_t columns;
    size_t height;
    // A bound keeps the multipliers as busy as a step along the depth, so only real ones apply.
    bool has_min;
    bool has_max;
    bool is_plain;  // The tiles add to nothing, and store whole vectors or else have masks.
    // The tiles fetch the next panel a little at a time or else, where each step along the depth
    // is a new line of the left operand, the rows that come after theirs.
    bool fetches_rows;
    size_t fetch_step;
} strip;

// How far down a strip the tiles have come.
typedef struct cursor {
    const void *const *rows;
    float *output;
    const void *ahead;
    size_t fetched;  // In bytes from there.
} cursor;

#if defined(__aarch64__)

// One step along the depth, in a fixed order. Compilers load each value just before its use, which
// stalls the small cores, or else repeat it in every lane, which takes time from the products.
FL_ALWAYS_INLINE void accumulate(fl_floats *sums, const float *const *left, size_t k,
                                 const float *weights, size_t next_panel, const size_t rows,
                                 const size_t vectors) {
    float values[MOST_ROWS];
    fl_floats right[MOST_VECTORS];
    values[0] = left[0][k];
    __asm__ volatile("" : : "w"(values[0]));
    FL_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        right[v] = fl_load(weights + v / VECTORS * next_panel + v % VECTORS * FL_LANES);
        __asm__ volatile("" : : "w"(right[v]));
    }
    FL_UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        const size_t r = i / vectors;
        if (i % vectors == 0 && r + 1 < rows) {
            values[r + 1] = left[r + 1][k];
            __asm__ volatile("" : : "w"(values[r + 1]));
        }
        __asm__ volatile("fmla %0.4s, %1.4s, %2.s[0]"
                         : "+w"(sums[i])
                         : "w"(right[i % vectors]), "w"(values[r]));
    }
}

#else

// One step along the depth. The shorter side of the tile is what stays in registers.
FL_ALWAYS_INLINE void accumulate(fl_floats *sums, const float *const *left, size_t k,
                                 const float *weights, size_t next_panel, const size_t rows,
                                 const size_t vectors) {
    FL_UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        const size_t r = rows < vectors ? i % rows : i / vectors;
        const size_t v = rows < vectors ? i / rows : i % vectors;
        const fl_floats right =
            fl_load(weights + v / VECTORS * next_panel + v % VECTORS * FL_LANES);
        sums[r * vectors + v] = fl_fma(fl_splat(left[r][k]), right, sums[r * vectors + v]);
    }
}

#endif

FL_ALWAYS_INLINE void clamp_sums(const fl_gemm *gemm, const strip *part, fl_floats *sums,
                                 const size_t count) {
    if (part->has_min) {
        FL_UNROLL
        for (size_t i = 0; i < count; i++) {
            sums[i] = fl_at_least(sums[i], fl_splat(gemm->epilogue.clamp.min));
        }
    }
    if (part->has_max) {
        FL_UNROLL
        for (size_t i = 0; i < count; i++) {
            sums[i] = fl_at_most(sums[i], fl_splat(gemm->epilogue.clamp.max));
        }
    }
}

FL_ALWAYS_INLINE void put(float *to, fl_floats sum, size_t count, bool adds) {
    fl_store_part(to, adds ? sum + fl_load_lanes(to, count) : sum, count);
}

// All the tiles that are not plain share this. Their sums come column by column.
static __attribute__((noinline)) void put_sums(const fl_gemm *gemm, const strip *part,
                                               float *output, const fl_floats *sums) {
    const size_t stride = gemm->output_stride;
    const size_t height = part->height;
    const bool adds = gemm->adds;
    size_t rest = part->columns;
    for (; rest >= FL_LANES; rest -= FL_LANES, output += FL_LANES) {
        for (size_t r = 0; r < height; r++) {
            put(output + r * stride, *sums++, FL_LANES, adds);
        }
    }
    for (size_t r = 0; rest > 0 && r < height; r++) {
        put(output + r * stride, *sums++, rest, adds);
    }
}

FL_ALWAYS_INLINE void store_sums(const fl_gemm *gemm, const strip *part, float *output,
                                 const fl_floats *sums, const size_t rows, const size_t vectors) {
    const size_t stride = gemm->output_stride;
    if (__builtin_expect(part->is_plain, 1)) {
        const size_t last_lanes = HAS_MASKS ? part->columns - (vectors - 1) * FL_LANES : FL_LANES;
        FL_UNROLL
        for (size_t r = 0; r < rows; r++, output += stride) {
            __asm__("" : "+r"(output));  // Or compilers keep each row's address on the stack.
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++) {
                fl_store_part(output + v * FL_LANES, sums[r * vectors + v],
                              v + 1 == vectors ? last_lanes : FL_LANES);
            }
        }
        return;
    }
    fl_floats by_columns[MOST_SUMS];
    FL_UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        by_columns[i % vectors * rows + i / vectors] = sums[i];
    }
    put_sums(gemm, part, output, by_columns);
}

FL_ALWAYS_INLINE void tile(const fl_gemm *gemm, const strip *part, cursor *at, const size_t rows,
                           const size_t vectors) {
    fl_floats sums[MOST_SUMS];
    const float *left[MOST_ROWS];
    FL_UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        left[i / vectors] = at->rows[i / vectors];
        sums[i] = fl_load(part->bias + i % vectors * FL_LANES);
    }
    const size_t *offset = gemm->segment_offsets;
    if (part->fetches_rows) {
        at->ahead = left[0];
        at->fetched = (*offset + ROWS_AHEAD) * sizeof(float);
    }
    for (const float *weights = part->weights; weights != part->weights + part->panel_size;) {
        const float *end = weights + gemm->segment_length * COLUMNS;
        size_t k = *offset++;
        do {
            if (vectors % VECTORS == 0 && rows > ROWS / 2) {
                fl_prefetch(at->ahead, at->fetched);
                at->fetched += part->fetch_step;
            }
            accumulate(sums, left, k, weights, part->panel_size, rows, vectors);
            k += 1 + gemm->left_gap;
            __asm__("" : "+r"(k));  // One index for all rows, or compilers step each pointer.
            weights += COLUMNS;
        } while (weights != end);
    }
    clamp_sums(gemm, part, sums, rows * vectors);
    store_sums(gemm, part, at->output, sums, rows, vectors);
}

FL_ALWAYS_INLINE void run_tiles(const fl_gemm *gemm, const strip *part, cursor *next, size_t count,
                                const size_t rows, const size_t vectors) {
    cursor at = *next;  // A copy, which no store to the output can be taken to change.
    do {
        tile(gemm, part, &at, rows, vectors);
        at.rows += rows;
        at.output += rows * gemm->output_stride;
    } while (--count > 0);
    *next = at;
}

// Each shape of tile has a function of its own, or GCC spills the row pointers. It also spills
// sums if the inner loop is unrolled.
// clang-format off
#define COMMON_TILES(X)                                             \
    X(1, 1) X(2, 1) X(3, 1) X(4, 1) X(5, 1) X(6, 1) X(7, 1) X(8, 1) \
    X(1, 2) X(2, 2) X(3, 2) X(4, 2) X(5, 2) X(6, 2)                 \
    X(1, 3) X(2, 3) X(3, 3) X(4, 3)                                 \
    X(1, 4) X(2, 4) X(3, 4)                                         \
    X(1, 8)
#if FL_REGISTERS == 32
#define TILES(X)                    \
    COMMON_TILES(X)                 \
    X(7, 2) X(8, 2)                 \
    X(5, 3) X(6, 3) X(7, 3) X(8, 3) \
    X(4, 4) X(5, 4) X(6, 4)
#else
#define TILES COMMON_TILES
#endif
// clang-format on

#define DEFINE(rows, vectors)                                                                \
    static void tiles_##rows##x##vectors(const fl_gemm *gemm, const strip *part, cursor *at, \
                                         size_t count) {                                     \
        run_tiles(gemm, part, at, count, rows, vectors);                                     \
    }
TILES(DEFINE)

typedef void tiles_kernel(const fl_gemm *gemm, const strip *part, cursor *at, size_t count);

#define ENTRY(rows, vectors) [(vectors)-1][(rows)-1] = tiles_##rows##x##vectors,
static tiles_kernel *const tiles[MOST_VECTORS][MOST_ROWS] = {TILES(ENTRY)};

// Low tiles wait on their own sums, so all share the rows evenly.
static void run_strip(const fl_gemm *gemm, strip *part, cursor at, size_t vectors) {
    tiles_kernel *const *by_height = tiles[vectors - 1];
    const size_t rows = gemm->row_count;
    size_t count = 1;
    size_t taller = 0;
    size_t share = sizeof(fl_floats) * vectors;
    part->height = rows;
    if (rows > MOST_ROWS || !by_height[rows - 1]) {
        count = fl_divide_up(rows, fl_min_size(MOST_SUMS / vectors, MOST_ROWS));
        taller = rows % count;
        share = fl_divide_up(share, count);
        part->height = rows / count;
    }
    part->fetch_step = part->fetches_rows ? (1 + gemm->left_gap) * sizeof(float) : share;
    by_height[part->height - 1](gemm, part, &at, count - taller);
    if (taller > 0) {
        part->height++;
        by_height[part->height - 1](gemm, part, &at, taller);
    }
}

// A strip is whole panels, unless it is the last, and no single vector is left for that. Weights
// that come from afar for each tile do so at a lower rate if the tiles are narrow and tall.
static size_t strip_vectors(size_t rows, size_t columns, size_t panel_size) {
    const size_t vectors = fl_divide_up(columns, FL_LANES);
    if (rows == 1 && columns >= (size_t)MOST_VECTORS * FL_LANES) {
        return MOST_VECTORS;
    }
    if (vectors <= 3) {
        return vectors;
    }
    const bool is_near = MOST_SUMS >= ROWS * 4 && 2 * panel_size * sizeof(float) <= NEAR_BYTES;
    return (is_near || rows <= 3) && vectors != 5 ? 4 : VECTORS;
}

static void gemm_f32(const fl_gemm *gemm) {
    strip part = {
        .panel_size = gemm->segment_count * gemm->segment_length * COLUMNS,
        .has_min = gemm->epilogue.clamp.min > -INFINITY,
        .has_max = gemm->epilogue.clamp.max < INFINITY,
        .fetches_rows = gemm->left_gap >= ROWS_AHEAD,
    };
    for (size_t column = 0; gemm->row_count > 0 && column < gemm->column_count;
         column += part.columns) {
        const size_t vectors =
            strip_vectors(gemm->row_count, gemm->column_count - column, part.panel_size);
        part.weights = (const float *)gemm->panels + column / COLUMNS * part.panel_size;
        part.bias = (const float *)gemm->bias + column;
        part.columns = fl_min_size(gemm->column_count - column, vectors * FL_LANES);
        part.is_plain = (HAS_MASKS || part.columns == vectors * FL_LANES) && !gemm->adds;
        const cursor top = {gemm->rows, (float *)gemm->output + column, part.weights,
                            vectors / VECTORS * part.panel_size * sizeof(float)};
        run_strip(gemm, &part, top, vectors);
    }
}

void FL_VECTOR_NAME(fl_gemm_init)(fl_gemm_kernels *kernels) {
    kernels->by_arithmetic[FL_ARITHMETIC_F32] =
        (fl_gemm_kernel){gemm_f32, ROWS, COLUMNS, 1, "gemm_f32"};
}
