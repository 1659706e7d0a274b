#include "engines/fft/lines.h"

#include <math.h>
#include <string.h>

enum {
    // Longer lines go one at a time, since a group of them would overflow the caches.
    MOST_GROUPED_POINTS = 1 << 14,
    // Keeps the rows of the four planes out of each other's cache sets.
    PLANE_GAP = 5 * FL_CACHE_LINE,
};

// The planes that hold the lines, and those that the next pass writes.
typedef struct workspace {
    fl_planes rows;
    fl_planes spare;
    size_t group;
} workspace;

// 0 if there is none.
static size_t next_radix(size_t length) {
    if (length % 4 == 0) {
        return 4;
    }
    for (size_t radix = 2; radix <= FL_FFT_MOST_RADIX; radix++) {
        if (length % radix == 0) {
            return radix;
        }
    }
    return 0;
}

static size_t padded_length(size_t points) {
    size_t rest = points;
    while (next_radix(rest) > 0) {
        rest /= next_radix(rest);
    }
    if (rest == 1) {
        return points;
    }
    size_t unit = 2;
    while (unit * 4 < points) {
        unit *= 2;
    }
    const size_t units = fl_divide_up(points, unit / 2);
    return fl_size_mul(units, unit);  // From 5 to 8 times a power of two.
}

static bool takes_pairs(const fl_line_fft *fft) {
    return fft->points < fft->length;
}

static const fl_fft_kernels *kernels_for(const fl_line_fft *fft, size_t width) {
    return width % fft->vector.lanes == 0 ? &fft->vector : &fft->scalar;
}

// With the parts exchanged before and after, a forward transform is an inverse one.
static fl_planes exchanged(fl_planes planes) {
    return (fl_planes){planes.im, planes.re};
}

static size_t plane_bytes(const fl_line_fft *fft, size_t group) {
    const size_t bytes = fl_size_mul(fl_size_add(fft->padded, 1), group * fl_type_size(fft->type));
    return fl_size_add(bytes, PLANE_GAP) / FL_CACHE_LINE * FL_CACHE_LINE;
}

static workspace open_workspace(const fl_line_fft *fft, char *work, size_t group) {
    const size_t plane = plane_bytes(fft, group);
    return (workspace){{work, work + plane}, {work + 2 * plane, work + 3 * plane}, group};
}

static void clear_rows(const fl_line_fft *fft, void *plane, size_t begin, size_t end) {
    const size_t row_bytes = fft->group * fl_type_size(fft->type);
    memset((char *)plane + begin * row_bytes, 0, (end - begin) * row_bytes);
}

static void run_passes(const fl_line_fft *fft, workspace *work) {
    fl_fft_pass pass = {.roots = fft->roots, .count = fft->padded, .root_step = 1};
    while (pass.count > 1) {
        pass.radix = next_radix(pass.count);
        pass.count /= pass.radix;
        pass.width = pass.root_step * work->group;
        pass.from = work->rows;
        pass.to = work->spare;
        kernels_for(fft, pass.width)->pass(&pass);
        work->rows = pass.to;
        work->spare = pass.from;
        pass.root_step *= pass.radix;
    }
}

static void transform(const fl_line_fft *fft, workspace *work) {
    if (fft->padded == fft->points) {
        run_passes(fft, work);
        return;
    }
    const fl_fft_kernels *kernels = kernels_for(fft, fft->group);
    kernels->multiply(work->rows, fft->chirp, fft->points);
    clear_rows(fft, work->rows.re, fft->points, fft->padded);
    clear_rows(fft, work->rows.im, fft->points, fft->padded);
    run_passes(fft, work);
    kernels->multiply(work->rows, fft->chirp_spectrum, fft->padded);
    work->rows = exchanged(work->rows);
    run_passes(fft, work);
    work->rows = exchanged(work->rows);
    kernels->multiply(work->rows, fft->chirp, fft->points);
}

static void transform_back(const fl_line_fft *fft, workspace *work) {
    work->rows = exchanged(work->rows);
    transform(fft, work);
    work->rows = exchanged(work->rows);
}

// The first element of a real line's spectrum is real, and so is the last if the length is even.
static void clear_real_ends(const fl_line_fft *fft, fl_planes rows) {
    clear_rows(fft, rows.im, 0, 1);
    if (takes_pairs(fft)) {
        clear_rows(fft, rows.im, fft->points, fft->points + 1);
    }
}

static void transform_from_real(const fl_line_fft *fft, workspace *work) {
    transform(fft, work);
    if (takes_pairs(fft)) {
        const size_t row_bytes = fft->group * fl_type_size(fft->type);
        memcpy((char *)work->rows.re + fft->points * row_bytes, work->rows.re, row_bytes);
        memcpy((char *)work->rows.im + fft->points * row_bytes, work->rows.im, row_bytes);
        kernels_for(fft, fft->group)->untangle(work->rows, fft->untangling, fft->points);
    }
    clear_real_ends(fft, work->rows);
}

// For an odd length, the real part of the result is half the line: the missing elements would add
// the same again, except for the first, which has no mirror image and so is halved.
static void transform_to_real(const fl_line_fft *fft, workspace *work) {
    const fl_fft_kernels *kernels = kernels_for(fft, fft->group);
    clear_real_ends(fft, work->rows);
    if (takes_pairs(fft)) {
        kernels->untangle(work->rows, fft->untangling, fft->points);
    } else {
        kernels->multiply(work->rows, fft->untangling, 1);
    }
    transform_back(fft, work);
}

// For the first `count` elements of lines that are complex or real.
static fl_fft_transfer describe_transfer(const fl_line_fft *fft, void *const *lines, size_t step,
                                         size_t count, bool is_real) {
    fl_fft_transfer transfer = {.lines = lines, .step = step, .re_count = count, .scale = 1};
    if (!is_real) {
        transfer.im_count = count;
    } else if (takes_pairs(fft)) {
        transfer.step = 2;
        transfer.im_count = count / 2;
        transfer.re_count = count - count / 2;
    }
    return transfer;
}

void fl_line_fft_run(const fl_line_fft *fft, const fl_line_group *lines, void *memory) {
    const fl_fft_kernels *kernels = kernels_for(fft, fft->group);
    const size_t spectrum = fft->length / 2 + 1;
    const size_t read = fft->kind == FL_FFT_TO_REAL ? spectrum : fft->length;
    const size_t written = fft->kind == FL_FFT_FROM_REAL ? spectrum : fft->length;
    workspace work = open_workspace(fft, memory, fft->group);

    fl_fft_transfer in =
        describe_transfer(fft, lines->from, lines->from_step, fl_min_size(read, lines->available),
                          fft->kind == FL_FFT_FROM_REAL);
    in.planes = work.rows;
    kernels->gather(&in);
    clear_rows(fft, work.rows.re, in.re_count, fft->points + 1);
    clear_rows(fft, work.rows.im, in.im_count, fft->points + 1);

    fl_fft_transfer out =
        describe_transfer(fft, lines->to, lines->to_step, written, fft->kind == FL_FFT_TO_REAL);
    if (fft->kind == FL_FFT_FORWARD) {
        transform(fft, &work);
    } else if (fft->kind == FL_FFT_FROM_REAL) {
        transform_from_real(fft, &work);
    } else if (fft->kind == FL_FFT_INVERSE) {
        transform_back(fft, &work);
        out.scale = 1 / (double)fft->length;
    } else {
        transform_to_real(fft, &work);
        out.scale = 2 / (double)fft->length;
    }
    out.planes = work.rows;
    kernels->scatter(&out);
}

static void set_factor(const fl_line_fft *fft, fl_planes table, size_t at, double re, double im) {
    if (fft->type == kTfLiteFloat32) {
        ((float *)table.re)[at] = (float)re;
        ((float *)table.im)[at] = (float)im;
    } else {
        ((double *)table.re)[at] = re;
        ((double *)table.im)[at] = im;
    }
}

// Sets a factor to `size`, turned clockwise by `turn / whole` of a circle. The angle is measured
// from the nearest axis, which keeps it accurate and makes the quarter turns exact.
static void set_root(const fl_line_fft *fft, fl_planes table, size_t at, uint64_t turn,
                     uint64_t whole, double size) {
    const uint64_t quarters = (4 * turn + whole / 2) / whole;
    const double angle = M_PI_2 * ((double)(4 * turn) - (double)(quarters * whole)) / (double)whole;
    const double cosines[4] = {cos(angle), -sin(angle), -cos(angle), sin(angle)};
    set_factor(fft, table, at, size * cosines[quarters % 4], size * cosines[(quarters + 1) % 4]);
}

static void fill_untangling(const fl_line_fft *fft) {
    if (!takes_pairs(fft)) {
        set_factor(fft, fft->untangling, 0, 0.5, 0);
        return;
    }
    const uint64_t whole = 4 * (uint64_t)fft->length;
    for (size_t k = 0; k <= fft->points / 2; k++) {
        const uint64_t turn = 4 * (uint64_t)k + fft->length;
        set_root(fft, fft->untangling, k, fft->kind == FL_FFT_TO_REAL ? whole - turn : turn, whole,
                 1);
    }
}

// The convolution is with the conjugate of the chirp, which also carries the scale of its inverse.
static void fill_chirp(const fl_line_fft *fft, void *memory) {
    const uint64_t whole = 2 * (uint64_t)fft->points;
    const size_t bytes = fft->padded * fl_type_size(fft->type);
    const double scale = 1 / (double)fft->padded;
    workspace work = open_workspace(fft, memory, 1);
    memset(work.rows.re, 0, bytes);
    memset(work.rows.im, 0, bytes);
    for (size_t k = 0; k < fft->points; k++) {
        const uint64_t turn = (uint64_t)k * k % whole;
        set_root(fft, fft->chirp, k, turn, whole, 1);
        set_root(fft, work.rows, k, whole - turn, whole, scale);
        set_root(fft, work.rows, k > 0 ? fft->padded - k : 0, whole - turn, whole, scale);
    }
    run_passes(fft, &work);
    memcpy(fft->chirp_spectrum.re, work.rows.re, bytes);
    memcpy(fft->chirp_spectrum.im, work.rows.im, bytes);
}

static fl_status make_tables(fl_env *env, fl_line_fft *fft) {
    const bool convolves = fft->padded != fft->points;
    fl_planes *const tables[] = {&fft->roots, &fft->untangling, &fft->chirp, &fft->chirp_spectrum};
    const size_t count = convolves ? 4 : 2;
    const size_t plane = fl_size_mul(fft->padded, fl_type_size(fft->type));
    FL_TRY(fl_env_reserve_scratch(env, fft->work_bytes));
    fft->tables = fl_alloc_data(&env->memory, fl_size_mul(2 * count, plane));
    if (!fft->tables) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        char *start = (char *)fft->tables + 2 * i * plane;
        *tables[i] = (fl_planes){start, start + plane};
    }
    for (size_t k = 0; k < fft->padded; k++) {
        set_root(fft, fft->roots, k, k, fft->padded, 1);
    }
    fill_untangling(fft);
    if (convolves) {
        fill_chirp(fft, env->scratch);
    }
    return FL_OK;
}

fl_status fl_line_fft_plan(fl_env *env, fl_line_fft *fft, size_t length, size_t lines) {
    if (length != fft->length) {
        fl_line_fft_release(env, fft);
    }
    void (*init)(fl_fft_kernels *, fl_isa) =
        fft->type == kTfLiteFloat32 ? fl_fft_init_float : fl_fft_init_double;
    init(&fft->scalar, FL_ISA_REFERENCE);
    init(&fft->vector, env->isa);
    const bool is_real = fft->kind == FL_FFT_FROM_REAL || fft->kind == FL_FFT_TO_REAL;
    fft->length = length;
    fft->points = is_real && length % 2 == 0 ? length / 2 : length;
    fft->padded = padded_length(fft->points);
    fft->group = lines > 1 && fft->padded <= MOST_GROUPED_POINTS ? fft->vector.lanes : 1;
    fft->work_bytes = fl_size_mul(4, plane_bytes(fft, fft->group));
    return fft->tables ? FL_OK : make_tables(env, fft);
}

void fl_line_fft_release(fl_env *env, fl_line_fft *fft) {
    fl_free(&env->memory, fft->tables);
    fft->tables = NULL;
}
