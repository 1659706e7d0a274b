// The kernels, written once. The file that includes this has defined `real`, and `reals` as either
// that type or a vector of LANES of it.

#ifndef FL_KERNELS_FFT_STEPS_H
#define FL_KERNELS_FFT_STEPS_H

#include <string.h>

#include "kernels/fft/fft.h"

typedef struct complexes {
    reals re;
    reals im;
} complexes;

typedef struct factor {
    real re;
    real im;
} factor;

FL_ALWAYS_INLINE complexes load(fl_planes planes, size_t at) {
    complexes z;
    memcpy(&z.re, (const real *)planes.re + at, sizeof z.re);
    memcpy(&z.im, (const real *)planes.im + at, sizeof z.im);
    return z;
}

FL_ALWAYS_INLINE void store(fl_planes planes, size_t at, complexes z) {
    memcpy((real *)planes.re + at, &z.re, sizeof z.re);
    memcpy((real *)planes.im + at, &z.im, sizeof z.im);
}

FL_ALWAYS_INLINE factor factor_at(fl_planes planes, size_t at) {
    return (factor){((const real *)planes.re)[at], ((const real *)planes.im)[at]};
}

FL_ALWAYS_INLINE complexes plus(complexes a, complexes b) {
    return (complexes){a.re + b.re, a.im + b.im};
}

FL_ALWAYS_INLINE complexes minus(complexes a, complexes b) {
    return (complexes){a.re - b.re, a.im - b.im};
}

FL_ALWAYS_INLINE complexes scaled(complexes z, real scale) {
    return (complexes){z.re * scale, z.im * scale};
}

FL_ALWAYS_INLINE complexes times(complexes z, factor w) {
    return (complexes){z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

FL_ALWAYS_INLINE complexes times_i(complexes z) {
    return (complexes){-z.im, z.re};
}

FL_ALWAYS_INLINE complexes conjugate(complexes z) {
    return (complexes){z.re, -z.im};
}

// Outputs j and radix - j share the sums and the differences of inputs k and radix - k.
FL_ALWAYS_INLINE void odd_butterfly(complexes *y, const complexes *x, const factor *roots,
                                    const size_t radix) {
    y[0] = x[0];
    for (size_t j = 1; j <= radix / 2; j++) {
        y[0] = plus(y[0], plus(x[j], x[radix - j]));
        complexes even = x[0];
        complexes odd = {0};
        for (size_t k = 1, turn = j; k <= radix / 2; k++) {
            even = plus(even, scaled(plus(x[k], x[radix - k]), roots[turn].re));
            odd = plus(odd, scaled(minus(x[k], x[radix - k]), roots[turn].im));
            turn += turn + j < radix ? j : j - radix;
        }
        y[j] = plus(even, times_i(odd));
        y[radix - j] = minus(even, times_i(odd));
    }
}

FL_ALWAYS_INLINE void butterfly(complexes *y, const complexes *x, const factor *roots,
                                const size_t radix) {
    if (radix == 2) {
        y[0] = plus(x[0], x[1]);
        y[1] = minus(x[0], x[1]);
    } else if (radix == 4) {
        y[0] = plus(plus(x[0], x[2]), plus(x[1], x[3]));
        y[1] = minus(minus(x[0], x[2]), times_i(minus(x[1], x[3])));
        y[2] = minus(plus(x[0], x[2]), plus(x[1], x[3]));
        y[3] = plus(minus(x[0], x[2]), times_i(minus(x[1], x[3])));
    } else {
        odd_butterfly(y, x, roots, radix);
    }
}

FL_ALWAYS_INLINE void run_butterflies(const fl_fft_pass *shared, const size_t radix) {
    const fl_fft_pass pass = *shared;  // A copy, which no store can be taken to change.
    factor roots[FL_FFT_MOST_RADIX];
    factor twiddles[FL_FFT_MOST_RADIX];
    complexes x[FL_FFT_MOST_RADIX];
    complexes y[FL_FFT_MOST_RADIX];
    for (size_t j = 0; j < radix; j++) {
        roots[j] = factor_at(pass.roots, j * pass.count * pass.root_step);
    }
    for (size_t p = 0; p < pass.count; p++) {
        for (size_t j = 1; j < radix; j++) {
            twiddles[j] = factor_at(pass.roots, j * p * pass.root_step);
        }
        for (size_t q = 0; q < pass.width; q += LANES) {
            for (size_t j = 0; j < radix; j++) {
                x[j] = load(pass.from, (j * pass.count + p) * pass.width + q);
            }
            butterfly(y, x, roots, radix);
            for (size_t j = 0; j < radix; j++) {
                store(pass.to, (p * radix + j) * pass.width + q,
                      j > 0 && p > 0 ? times(y[j], twiddles[j]) : y[j]);
            }
        }
    }
}

static void run_pass(const fl_fft_pass *pass) {
    switch (pass->radix) {
    case 2:
        run_butterflies(pass, 2);
        break;
    case 3:
        run_butterflies(pass, 3);
        break;
    case 4:
        run_butterflies(pass, 4);
        break;
    case 5:
        run_butterflies(pass, 5);
        break;
    default:
        run_butterflies(pass, fl_min_size(pass->radix | 1, FL_FFT_MOST_RADIX));
        break;
    }
}

// Moves the elements from `first` on, one number at a time.
FL_ALWAYS_INLINE void transfer_from(const fl_fft_transfer *transfer, size_t first,
                                    const bool gathers) {
    const real scale = (real)transfer->scale;
    for (size_t part = 0; part < 2; part++) {
        real *plane = part == 0 ? transfer->planes.re : transfer->planes.im;
        const size_t count = part == 0 ? transfer->re_count : transfer->im_count;
        for (size_t k = first; k < count; k++) {
            for (size_t lane = 0; lane < LANES; lane++) {
                real *number = (real *)transfer->lines[lane] + k * transfer->step + part;
                if (gathers) {
                    plane[k * LANES + lane] = *number;
                } else {
                    *number = plane[k * LANES + lane] * scale;
                }
            }
        }
    }
}

static inline void gather(const fl_fft_transfer *transfer) {
    transfer_from(transfer, 0, true);
}

static inline void scatter(const fl_fft_transfer *transfer) {
    transfer_from(transfer, 0, false);
}

static void multiply(fl_planes rows, fl_planes factors, size_t count) {
    for (size_t k = 0; k < count; k++) {
        store(rows, k * LANES, times(load(rows, k * LANES), factor_at(factors, k)));
    }
}

static void untangle(fl_planes rows, fl_planes factors, size_t half) {
    for (size_t k = 0; k <= half / 2; k++) {
        const complexes low = scaled(load(rows, k * LANES), 0.5F);
        const complexes high = scaled(conjugate(load(rows, (half - k) * LANES)), 0.5F);
        const complexes turned = times(minus(low, high), factor_at(factors, k));
        store(rows, (half - k) * LANES, conjugate(minus(plus(low, high), turned)));
        store(rows, k * LANES, plus(plus(low, high), turned));
    }
}

#endif
