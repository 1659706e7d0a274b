// The GEMM of bytes for vpdpbusd, which takes unsigned activations. It is built for 256 and for
// 512 bits. A tile spans the panel, which is from one to VECTORS vectors wide.

#include "kernels/gemm/dot.h"

#if defined(__AVX512F__)
#include "kernels/gemm/tile_avx512.h"
#define DOT_PRODUCT "vpdpbusd"
#else
#include "kernels/gemm/tile_avx2.h"
#define DOT_PRODUCT "%{vex%} vpdpbusd"
#endif

enum {
    DEPTH_GROUP = 4,
    ROWS = 6,
    NARROW_ROWS = 8,  // More would not leave a register for the address of each.
};

typedef struct panel_job {
    const fl_gemm *gemm;
    const int8_t *weights;
    size_t column;
    const uint32_t *row_terms;  // NULL if the weights have no zero point.
    size_t fetched;             // Bytes past the weights. Each step of a tile fetches a little.
    size_t fetch_step;
    fl_sums bias[VECTORS];
    fl_narrowing narrowing;
} panel_job;

// With the intrinsic, GCC copies each sum to another register and back.
FL_ALWAYS_INLINE fl_sums add_products(fl_sums sums, fl_sums left, fl_sums weights) {
    __asm__(DOT_PRODUCT " %2, %1, %0" : "+v"(sums) : "v"(left), "v"(weights));
    return sums;
}

FL_ALWAYS_INLINE fl_sums splat(uint32_t value) {
    return value + (fl_sums){0};
}

FL_ALWAYS_INLINE fl_sums load_sums(const void *from) {
    return (fl_sums)fl_load_bits(from);
}

FL_ALWAYS_INLINE void store_lanes(float *to, fl_floats values, size_t count) {
    if (count >= FL_LANES) {
        fl_store(to, values);
    } else {
        fl_store_part(to, values, count);
    }
}

// Stores one vector of each row, as floats or as the bare sums.
static void store_wide(const fl_gemm *gemm, size_t row, size_t column, fl_sums sums[][VECTORS],
                       size_t rows) {
    const size_t vector = column % COLUMNS / FL_LANES;
    const size_t count = gemm->column_count - column;
    const size_t stride = gemm->output_stride;
    float *output = (float *)gemm->output + row * stride + column;
    if (!gemm->row_scales) {
        for (size_t r = 0; r < rows; r++) {
            store_lanes(output + r * stride, (fl_floats)sums[r][vector], count);
        }
        return;
    }
    const fl_sums column_sums = load_sums(gemm->column_sums + column);
    const fl_floats scales = fl_load(gemm->scales + column);
    const fl_floats bias = fl_load((const float *)gemm->bias + column);
    const fl_clamp clamp = gemm->epilogue.clamp;
    const int32_t *zero_points = gemm->row_zero_points + row;
    const float *row_scales = gemm->row_scales + row;
    for (size_t r = 0; r < rows; r++) {
        const fl_sums exact = sums[r][vector] - column_sums * (uint32_t)zero_points[r];
        const fl_floats real =
            __builtin_convertvector((fl_int32s)exact, fl_floats) * scales * row_scales[r];
        store_lanes(output + r * stride, fl_clamp_floats(real + bias, clamp), count);
    }
}

FL_ALWAYS_INLINE void finish(const panel_job *job, size_t row, fl_sums sums[][VECTORS],
                             const size_t rows, const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    if (__builtin_expect(!gemm->row_scales && !gemm->keeps_sums, 1)) {
        const fl_narrowing narrowing = job->narrowing;
        fl_store_tile((uint8_t *)gemm->output + row * gemm->output_stride + job->column,
                      gemm->output_stride, gemm->column_count - job->column, sums,
                      gemm->scales + job->column, &narrowing, rows, vectors);
        return;
    }
    fl_sums stored[NARROW_ROWS][VECTORS];
    FL_UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        stored[i / vectors][i % vectors] = sums[i / vectors][i % vectors];
    }
    for (size_t v = 0; v < vectors; v++) {
        store_wide(gemm, row, job->column + v * FL_LANES, stored, rows);
    }
}

FL_ALWAYS_INLINE void tile(panel_job *job, size_t row, const size_t rows, const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    fl_sums sums[NARROW_ROWS][VECTORS];
    const uint8_t *left[NARROW_ROWS];
    FL_UNROLL
    for (size_t r = 0; r < rows; r++) {
        left[r] = gemm->rows[row + r];
        FL_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            sums[r][v] = job->bias[v];
        }
    }
    const size_t length = gemm->segment_length;
    size_t fetched = job->fetched;
    for (size_t segment = 0; segment < gemm->segment_count; segment++) {
        const int8_t *weights = job->weights + segment * length * COLUMNS;
        const size_t end = gemm->segment_offsets[segment] + length;
        for (size_t k = gemm->segment_offsets[segment]; k < end; k += DEPTH_GROUP) {
            fl_sums right[VECTORS];
            FL_UNROLL
            for (size_t v = 0; v < vectors; v++, weights += sizeof(fl_sums)) {
                right[v] = load_sums(weights);
            }
            if (vectors == VECTORS && rows == ROWS) {
                fl_prefetch(job->weights, fetched);
                fetched += job->fetch_step;
            }
            FL_UNROLL
            for (size_t r = 0; r < rows; r++) {
                uint32_t bytes;
                memcpy(&bytes, left[r] + k, sizeof bytes);
                FL_UNROLL
                for (size_t v = 0; v < vectors; v++) {
                    sums[r][v] = add_products(sums[r][v], splat(bytes), right[v]);
                }
            }
        }
    }
    job->fetched = fetched;
    if (job->row_terms) {
        FL_UNROLL
        for (size_t i = 0; i < rows * vectors; i++) {
            sums[i / vectors][i % vectors] += job->row_terms[row + i / vectors];
        }
    }
    finish(job, row, sums, rows, vectors);
}

FL_ALWAYS_INLINE void multiply_panel(panel_job *job, const size_t vectors) {
    const fl_gemm *gemm = job->gemm;
    FL_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        const size_t column = job->column + v * FL_LANES;
        job->bias[v] = gemm->row_scales ? splat(0)
                                        : load_sums((const int32_t *)gemm->bias + column) -
                                              load_sums(gemm->column_sums + column) *
                                                  (uint32_t)gemm->left_zero_point;
    }
    const size_t height = vectors == VECTORS ? ROWS : NARROW_ROWS;
    const size_t count = gemm->row_count;
    size_t row = 0;
    for (; row + height <= count; row += height) {
        tile(job, row, height, vectors);
    }
    FL_UNROLL
    for (size_t shift = 0; shift < 3; shift++) {
        if (row + (4 >> shift) <= count) {
            tile(job, row, 4 >> shift, vectors);
            row += 4 >> shift;
        }
    }
}

FL_ALWAYS_INLINE uint32_t add_lanes(fl_sums sums) {
    uint32_t total = 0;
    for (size_t lane = 0; lane < FL_LANES; lane++) {
        total += sums[lane];
    }
    return total;
}

static const uint32_t *find_row_terms(const fl_gemm *gemm) {
    const size_t whole = gemm->segment_length / sizeof(fl_sums) * sizeof(fl_sums);
    const size_t rest = (gemm->segment_length - whole) / DEPTH_GROUP;
    const fl_sums ones = splat(0x01010101);
    uint32_t *terms = gemm->scratch;
    for (size_t row = 0; row < gemm->row_count; row++) {
        fl_sums sums = {0};
        for (size_t segment = 0; segment < gemm->segment_count; segment++) {
            const char *left = (const char *)gemm->rows[row] + gemm->segment_offsets[segment];
            for (size_t k = 0; k < whole; k += sizeof(fl_sums)) {
                sums = add_products(sums, load_sums(left + k), ones);
            }
            const fl_floats last = fl_load_part((const void *)(left + whole), rest);
            sums = add_products(sums, (fl_sums)last, ones);
        }
        terms[row] = add_lanes(sums) * (uint32_t)-gemm->weight_zero_point;
    }
    return terms;
}

static void multiply(const fl_gemm *gemm) {
    const size_t panel_bytes = gemm->segment_count * gemm->segment_length * COLUMNS;
    const uint32_t tiles = (uint32_t)fl_max_size(gemm->row_count / ROWS, 1);
    panel_job job;
    job.gemm = gemm;
    job.weights = gemm->panels;
    job.row_terms = gemm->weight_zero_point ? find_row_terms(gemm) : NULL;
    job.fetch_step = fl_min_size((COLUMNS * DEPTH_GROUP + tiles - 1) / tiles, FL_CACHE_LINE);
    job.narrowing = fl_narrowing_for(gemm->epilogue.quant, gemm->epilogue.is_unsigned);
    for (job.column = 0; job.column < gemm->column_count; job.column += COLUMNS) {
        const size_t count = fl_min_size(gemm->column_count - job.column, COLUMNS);
        job.fetched = panel_bytes;
        FL_UNROLL
        for (size_t vectors = 1; vectors <= VECTORS; vectors++) {
            if (fl_divide_up(count, FL_LANES) == vectors) {
                multiply_panel(&job, vectors);
            }
        }
        job.weights += panel_bytes;
    }
}

void FL_VECTOR_NAME(fl_dot_init)(fl_gemm_kernel *kernel) {
    *kernel = (fl_gemm_kernel){
        .run = multiply,
        .rows = 24,  // Whole tiles of either height.
        .columns = COLUMNS,
        .depth_group = DEPTH_GROUP,
        .name = "gemm_vnni",
        .left = FL_LEFT_UINT8,
        .column_unit = FL_LANES,
    };
}
