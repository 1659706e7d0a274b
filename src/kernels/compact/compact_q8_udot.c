// Bytes by weights of 4 or 2 bits, built for udot and for plain NEON. Both operands must have one
// signedness, so each weight is raised by half its range, and the excess is taken from the sums.

#include "kernels/compact/finish.h"
#include "kernels/neon.h"

enum {
    ROWS = FL_NEON_REGISTERS / 8,
    VECTORS = 2,
    COLUMNS = VECTORS * FL_LANES,
    STEP = 4,  // The products that one step makes for each column.
    STREAMS = FL_COMPACT_STREAMS,
};

#if defined(__ARM_FEATURE_DOTPROD)

typedef uint32x4_t run_sums;
typedef float step_bytes;

FL_ALWAYS_INLINE step_bytes load_left(const uint8_t *from) {
    return fl_load_lane(from);
}

FL_ALWAYS_INLINE void add_step(run_sums *sums, step_bytes left, uint8x16_t weights) {
    __asm__("udot %0.4s, %1.16b, %2.4b[0]" : "+w"(*sums) : "w"(weights), "w"(left));
}

FL_ALWAYS_INLINE uint32x4_t total_of(run_sums sums) {
    return sums;
}

#else

// A lane for each column and each place in a step.
typedef struct run_sums {
    uint16x8_t halves[2];
} run_sums;
typedef uint8x16_t step_bytes;

FL_ALWAYS_INLINE step_bytes load_left(const uint8_t *from) {
    return vreinterpretq_u8_s8(fl_load_repeated(from, STEP));
}

FL_ALWAYS_INLINE void add_step(run_sums *sums, step_bytes left, uint8x16_t weights) {
    sums->halves[0] = vmlal_u8(sums->halves[0], vget_low_u8(left), vget_low_u8(weights));
    sums->halves[1] = vmlal_u8(sums->halves[1], vget_high_u8(left), vget_high_u8(weights));
}

FL_ALWAYS_INLINE uint32x4_t total_of(run_sums sums) {
    return vpaddlq_u16(
        vcombine_u16(vpadd_u16(vget_low_u16(sums.halves[0]), vget_high_u16(sums.halves[0])),
                     vpadd_u16(vget_low_u16(sums.halves[1]), vget_high_u16(sums.halves[1]))));
}

#endif

// One vector of the raised weights for a step of the run that starts at `words`.
FL_ALWAYS_INLINE uint8x16_t load_step(const float *words, size_t step, size_t vector,
                                      const size_t bits) {
    const uint8x16_t raised =
        (uint8x16_t)fl_load(words + step * bits / 8 * COLUMNS + vector * FL_LANES) ^
        vdupq_n_u8(bits == 4 ? 0x88 : 0xAA);
    return raised >> (uint8_t)(step * bits % 8) & (uint8_t)((1 << bits) - 1);
}

// The sum of a run's bytes, in every lane.
FL_ALWAYS_INLINE uint32x4_t sum_run(const uint8_t *left) {
    const uint16x8_t words = vpadalq_u8(vpaddlq_u8(vld1q_u8(left)), vld1q_u8(left + FL_NEON_BYTES));
    const uint32x2_t halves = vpaddl_u16(vadd_u16(vget_low_u16(words), vget_high_u16(words)));
    return vdupq_lane_u32(vpadd_u32(halves, halves), 0);
}

// Several rows of one panel, or one row of several.
typedef struct tile {
    const uint8_t *left[ROWS];
    const float *panels[STREAMS];
    fl_floats totals[ROWS][VECTORS];
} tile;

// The run starts at step `k` of the rows. `words` and `scales` are places in the panels.
FL_ALWAYS_INLINE void add_run(tile *part, size_t k, size_t words, size_t scales, const size_t rows,
                              const size_t panels, const size_t bits) {
    const size_t count = rows * panels * VECTORS;
    run_sums sums[ROWS * VECTORS] = {0};
    FL_UNROLL
    for (size_t step = 0; step < FL_COMPACT_RUN / STEP; step++) {
        step_bytes left[ROWS];
        uint8x16_t right[STREAMS * VECTORS];
        FL_UNROLL
        for (size_t i = 0; i < panels * VECTORS; i++) {
            right[i] = load_step(part->panels[i / VECTORS] + words, step, i % VECTORS, bits);
        }
        FL_UNROLL
        for (size_t r = 0; r < rows; r++) {
            left[r] = load_left(part->left[r] + k + step * STEP);
        }
        FL_UNROLL
        for (size_t i = 0; i < count; i++) {
            add_step(&sums[i], left[i / VECTORS % rows], right[i % (panels * VECTORS)]);
        }
    }
    FL_UNROLL
    for (size_t i = 0; i < count; i++) {
        const uint32x4_t excess = sum_run(part->left[i / VECTORS % rows] + k) << (bits - 1);
        const float *scale = part->panels[i / VECTORS / rows] + scales + i % VECTORS * FL_LANES;
        fl_floats *total = &part->totals[i / VECTORS][i % VECTORS];
        *total =
            fl_fma(vcvtq_f32_s32((int32x4_t)(total_of(sums[i]) - excess)), fl_load(scale), *total);
    }
}

FL_ALWAYS_INLINE void add_blocks(tile *part, fl_compact_format format, const size_t rows,
                                 const size_t panels) {
    size_t scales = 0;
    for (size_t k = 0, block_end = 0, at = COLUMNS; k < format.depth; k += FL_COMPACT_RUN) {
        if (k == block_end) {
            block_end += format.block_length;
            scales = at;
            at += COLUMNS;
        }
        if (format.bits == 4) {
            add_run(part, k, at, scales, rows, panels, 4);
        } else {
            add_run(part, k, at, scales, rows, panels, 2);
        }
        at += format.bits * COLUMNS;
    }
}

static void finish(const fl_compact_product *product, size_t row, fl_floats low, fl_floats high) {
    const fl_floats least = fl_splat(product->codes[row].least);
    const float scale = product->codes[row].scale;
    const float *sums = product->panel;
    fl_finish_row(product, row, fl_fma(fl_load(sums), least, low) * scale,
                  fl_fma(fl_load(sums + FL_LANES), least, high) * scale);
}

static void multiply_rounded_row(const fl_compact_product products[STREAMS]) {
    tile part = {{products->left}, {products[0].panel, products[1].panel}};
    add_blocks(&part, products->format, 1, STREAMS);
    FL_UNROLL
    for (size_t i = 0; i < STREAMS; i++) {
        finish(&products[i], 0, part.totals[i][0], part.totals[i][1]);
    }
}

// The last tile may repeat a row.
static void multiply_rounded(const fl_compact_product *product) {
    const size_t last = product->row_count - 1;
    for (size_t top = 0; top < product->row_count; top += ROWS) {
        tile part = {.panels = {product->panel}};
        FL_UNROLL
        for (size_t r = 0; r < ROWS; r++) {
            part.left[r] =
                (const uint8_t *)product->left + fl_min_size(top + r, last) * product->format.depth;
        }
        add_blocks(&part, product->format, ROWS, 1);
        FL_UNROLL
        for (size_t r = 0; r < ROWS; r++) {
            finish(product, fl_min_size(top + r, last), part.totals[r][0], part.totals[r][1]);
        }
    }
}

void FL_VECTOR_NAME(fl_compact_init_q8)(fl_compact_kernels *kernels) {
    kernels->columns = COLUMNS;
    kernels->multiply_rounded_row = multiply_rounded_row;
    kernels->multiply_rounded = multiply_rounded;
}
