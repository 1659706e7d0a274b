// The float kernel: tiles of 6 rows by 2 vectors, which with their operands fill 16 registers.

#include "kernels/gemm/gemm.h"
#include "kernels/vector.h"

enum {
    ROWS = 6,
    VECTORS = 2,
    COLUMNS = VECTORS * FL_LANES,
    // A lone row spans several panels, to have enough independent sums.
    LONE_ROW_VECTORS = 8,
};

// Where the next tile lies. While the tiles of one panel run, they fetch the next panel a little
// at a time.
typedef struct cursor {
    size_t row;
    size_t column;
    size_t fetched;  // In bytes from the first panel.
    size_t fetch_step;
} cursor;

typedef fl_floats tile_sums[ROWS][LONE_ROW_VECTORS];

static size_t panel_size(const fl_gemm *gemm) {
    return gemm->segment_count * gemm->segment_length * COLUMNS;
}

FL_ALWAYS_INLINE void accumulate(tile_sums sums, const float *const *left, size_t k,
                                 const float *weights, size_t next_panel, const size_t rows,
                                 const size_t vectors) {
    fl_floats right[LONE_ROW_VECTORS];
    FL_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        right[v] = fl_load(weights + v / VECTORS * next_panel + v % VECTORS * FL_LANES);
    }
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        const fl_floats value = fl_splat(left[r][k]);
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[r][v] = fl_fma(value, right[v], sums[r][v]);
        }
    }
}

// The last vector of each row has `last_count` columns.
FL_ALWAYS_INLINE void store_rows(const fl_gemm *gemm, const cursor *at, tile_sums sums,
                                 size_t last_count, const size_t rows, const size_t vectors) {
    const size_t stride = gemm->output_stride;
    const fl_clamp clamp = gemm->epilogue.clamp;
    float *output = (float *)gemm->output + at->row * stride + at->column;
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            fl_store_part(output + r * stride + v * FL_LANES, fl_clamp_floats(sums[r][v], clamp),
                          v + 1 < vectors ? FL_LANES : last_count);
        }
    }
}

FL_ALWAYS_INLINE void tile(const fl_gemm *gemm, cursor *at, const size_t rows,
                           const size_t vectors) {
    const size_t next_panel = panel_size(gemm);
    const float *weights = (const float *)gemm->panels + at->column / COLUMNS * next_panel;
    tile_sums sums;
    const float *left[ROWS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        left[r] = gemm->rows[at->row + r];
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[r][v] = fl_load((const float *)gemm->bias + at->column + v * FL_LANES);
        }
    }
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const size_t end = gemm->segment_offsets[segment] + gemm->segment_length;
        for (size_t k = gemm->segment_offsets[segment]; k < end; k++, weights += COLUMNS) {
            fl_prefetch(gemm->panels, at->fetched);
            at->fetched += at->fetch_step;
            accumulate(sums, left, k, weights, next_panel, rows, vectors);
        }
    }
    const size_t last_count = gemm->column_count - at->column - (vectors - 1) * FL_LANES;
    if (__builtin_expect(last_count >= FL_LANES, 1)) {
        store_rows(gemm, at, sums, FL_LANES, rows, vectors);
    } else {
        store_rows(gemm, at, sums, last_count, rows, vectors);
    }
}

// Runs tiles for as long as the next one has this height.
FL_ALWAYS_INLINE void run_tiles(const fl_gemm *shared, cursor *next, const size_t rows,
                                const size_t vectors) {
    // Copies, which no store to the output can be taken to change.
    const fl_gemm gemm = *shared;
    cursor at = *next;
    do {
        tile(&gemm, &at, rows, vectors);
        at.row += rows;
    } while (rows == ROWS && fl_gemm_tile_rows(gemm.row_count - at.row, ROWS) == ROWS);
    *next = at;
}

// Each shape of tile has a function of its own, or GCC spills the row pointers. It also spills
// sums if the inner loop is unrolled.
// clang-format off
#define TILES(X)                                    \
    X(1, 1) X(2, 1) X(3, 1) X(4, 1) X(5, 1) X(6, 1) \
    X(1, 2) X(2, 2) X(3, 2) X(4, 2) X(5, 2) X(6, 2)
// clang-format on

#define DEFINE(rows, vectors)                                              \
    static void tile_##rows##x##vectors(const fl_gemm *gemm, cursor *at) { \
        run_tiles(gemm, at, rows, vectors);                                \
    }
TILES(DEFINE)

#define ENTRY(rows, vectors) [(vectors)-1][(rows)-1] = tile_##rows##x##vectors,
static void (*const tiles[VECTORS][ROWS])(const fl_gemm *, cursor *) = {TILES(ENTRY)};

static void multiply_panel(const fl_gemm *gemm, size_t column) {
    const size_t vectors = gemm->column_count - column > FL_LANES ? VECTORS : 1;
    const size_t share = fl_divide_up(sizeof(float) * COLUMNS, fl_divide_up(gemm->row_count, ROWS));
    cursor at = {
        .column = column,
        .fetched = (column / COLUMNS + 1) * panel_size(gemm) * sizeof(float),
        .fetch_step = share,
    };
    while (at.row < gemm->row_count) {
        const size_t rows = fl_gemm_tile_rows(gemm->row_count - at.row, ROWS);
        tiles[vectors - 1][rows - 1](gemm, &at);
    }
}

static void gemm_f32(const fl_gemm *gemm) {
    enum { LONE_ROW_COLUMNS = LONE_ROW_VECTORS * FL_LANES };
    size_t column = 0;
    for (; gemm->row_count == 1 && column + LONE_ROW_COLUMNS <= gemm->column_count;
         column += LONE_ROW_COLUMNS) {
        tile(gemm, &(cursor){.column = column}, 1, LONE_ROW_VECTORS);
    }
    for (; column < gemm->column_count; column += COLUMNS) {
        multiply_panel(gemm, column);
    }
}

typedef uint32_t words __attribute__((vector_size(sizeof(fl_floats))));

// Widens a panel of blocks. A lone row, `left`, meets the weights at once and adds to `sums`.
// Without one they go to the scratch.
FL_ALWAYS_INLINE void read_blocks(const fl_gemm *gemm, const float *from, const float *left,
                                  fl_floats sums[VECTORS], const bool is_lone, const size_t bits) {
    const fl_gemm_blocks blocks = *gemm->blocks;
    const size_t depth = gemm->segment_length;
    float *to = gemm->scratch;
    for (size_t k = 0; k < depth;) {
        fl_floats scales[VECTORS];
        fl_floats offsets[VECTORS];
        FL_UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            scales[v] = fl_load(from + v * FL_LANES);
            offsets[v] = blocks.has_offsets ? fl_load(from + COLUMNS + v * FL_LANES) : fl_splat(0);
        }
        from += (size_t)(1 + blocks.has_offsets) * COLUMNS;
        for (const size_t end = fl_min_size(k + blocks.length, depth); k < end; from += COLUMNS) {
            FL_UNROLL
            for (size_t top = bits; top <= FL_GEMM_WORD_BITS; top += bits, k++) {
                FL_UNROLL
                for (size_t v = 0; v < VECTORS; v++) {
                    const words raised = (words)fl_load(from + v * FL_LANES)
                                         << (uint32_t)(FL_GEMM_WORD_BITS - top);
                    const fl_int32s field =
                        (fl_int32s)raised >> (int32_t)(FL_GEMM_WORD_BITS - bits);
                    const fl_floats weight =
                        fl_fma(__builtin_convertvector(field, fl_floats), scales[v], offsets[v]);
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

FL_ALWAYS_INLINE void multiply_blocks(const fl_gemm *part, const float *from, const size_t bits) {
    if (part->row_count > 1) {
        read_blocks(part, from, NULL, NULL, false, bits);
        multiply_panel(part, 0);
        return;
    }
    fl_floats sums[VECTORS] = {fl_load(part->bias), fl_load((const float *)part->bias + FL_LANES)};
    read_blocks(part, from, (const float *)part->rows[0] + part->segment_offsets[0], sums, true,
                bits);
    const fl_floats results[VECTORS] = {fl_clamp_floats(sums[0], part->epilogue.clamp),
                                        fl_clamp_floats(sums[1], part->epilogue.clamp)};
    fl_store_bytes(part->output, results, part->column_count * sizeof(float), sizeof results);
}

static void gemm_blockwise(const fl_gemm *gemm) {
    const size_t column_words = fl_gemm_column_words(gemm->blocks, gemm->segment_length);
    for (size_t first = 0; first < gemm->column_count; first += COLUMNS) {
        const fl_gemm part = fl_gemm_widened_part(gemm, first, COLUMNS);
        FL_UNROLL
        for (size_t power = 1; power <= 5; power++) {
            if (gemm->blocks->bits == (size_t)1 << power) {
                multiply_blocks(&part, (const float *)gemm->panels + first * column_words,
                                (size_t)1 << power);
            }
        }
    }
}

void FL_VECTOR_NAME(fl_gemm_init)(fl_gemm_kernels *kernels) {
    kernels->by_arithmetic[FL_ARITHMETIC_F32] =
        (fl_gemm_kernel){gemm_f32, ROWS, COLUMNS, 1, "gemm_f32"};
    kernels->blockwise = (fl_gemm_kernel){gemm_blockwise, ROWS, COLUMNS, 1, "gemm_blockwise"};
}
