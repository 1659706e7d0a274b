// Where the elements of a line are adjacent, they enter and leave the planes a square at a time.

#include "kernels/vector.h"

typedef float real;
typedef fl_floats reals;
enum { LANES = FL_LANES, PAIRS = LANES / 2 };

#include "kernels/fft/steps.h"

// Interleaves the first, or the last, two lanes of each four.
FL_ALWAYS_INLINE fl_floats interleave(fl_floats a, fl_floats b, const int first) {
#if FL_LANES == 16
    return first == 0 ? _mm512_unpacklo_ps(a, b) : _mm512_unpackhi_ps(a, b);
#elif FL_LANES == 8
    return first == 0 ? _mm256_unpacklo_ps(a, b) : _mm256_unpackhi_ps(a, b);
#else
    return (fl_floats){a[first], b[first], a[first + 1], b[first + 1]};
#endif
}

FL_ALWAYS_INLINE void transpose(fl_floats *square) {
    FL_UNROLL
    for (size_t top = 0; top < LANES; top += 4) {
        fl_floats *rows = square + top;
        const fl_floats mixed[4] = {
            interleave(rows[0], rows[2], 0),
            interleave(rows[1], rows[3], 0),
            interleave(rows[0], rows[2], 2),
            interleave(rows[1], rows[3], 2),
        };
        rows[0] = interleave(mixed[0], mixed[1], 0);
        rows[1] = interleave(mixed[0], mixed[1], 2);
        rows[2] = interleave(mixed[2], mixed[3], 0);
        rows[3] = interleave(mixed[2], mixed[3], 2);
    }
#if FL_LANES == 16
    // Twice, pairs of rows trade their odd and even quarters.
    FL_UNROLL
    for (size_t pair = 0; pair < LANES; pair++) {
        const size_t apart = pair < PAIRS ? 4 : 8;
        const size_t row = pair % PAIRS / apart * 2 * apart + pair % apart;
        const fl_floats upper = square[row];
        square[row] = _mm512_shuffle_f32x4(upper, square[row + apart], 0x88);
        square[row + apart] = _mm512_shuffle_f32x4(upper, square[row + apart], 0xdd);
    }
#elif FL_LANES == 8
    FL_UNROLL
    for (size_t row = 0; row < 4; row++) {
        const fl_floats upper = square[row];
        square[row] = _mm256_permute2f128_ps(upper, square[row + 4], 0x20);
        square[row + 4] = _mm256_permute2f128_ps(upper, square[row + 4], 0x31);
    }
#endif
}

// The number of elements that fill squares.
static size_t squared_count(const fl_fft_transfer *transfer) {
    return transfer->step == 2 ? transfer->im_count / PAIRS * PAIRS : 0;
}

static void gather_squares(const fl_fft_transfer *transfer) {
    const size_t count = squared_count(transfer);
    const fl_planes planes = transfer->planes;
    for (size_t k = 0; k < count; k += PAIRS) {
        fl_floats square[LANES];
        FL_UNROLL
        for (size_t lane = 0; lane < LANES; lane++) {
            square[lane] = fl_load((const float *)transfer->lines[lane] + 2 * k);
        }
        transpose(square);
        FL_UNROLL
        for (size_t i = 0; i < PAIRS; i++) {
            store(planes, (k + i) * LANES, (complexes){square[2 * i], square[2 * i + 1]});
        }
    }
    transfer_from(transfer, count, true);
}

static void scatter_squares(const fl_fft_transfer *transfer) {
    const size_t count = squared_count(transfer);
    const fl_planes planes = transfer->planes;
    const float scale = (float)transfer->scale;
    for (size_t k = 0; k < count; k += PAIRS) {
        fl_floats square[LANES];
        FL_UNROLL
        for (size_t i = 0; i < PAIRS; i++) {
            const complexes z = scaled(load(planes, (k + i) * LANES), scale);
            square[2 * i] = z.re;
            square[2 * i + 1] = z.im;
        }
        transpose(square);
        FL_UNROLL
        for (size_t lane = 0; lane < LANES; lane++) {
            fl_store((float *)transfer->lines[lane] + 2 * k, square[lane]);
        }
    }
    transfer_from(transfer, count, false);
}

void FL_VECTOR_NAME(fl_fft_init_float)(fl_fft_kernels *kernels) {
    *kernels =
        (fl_fft_kernels){LANES, run_pass, gather_squares, scatter_squares, multiply, untangle};
}
