#include "engines/reduce/scatter.h"
#include "engines/elements.h"

#include <float.h>

#include "engines/reduce/scatter_floats.h"

static bool sums_floats(const fl_scatter *scatter, const fl_tensor *to) {
    return to->type == kTfLiteFloat32 && scatter->fold == FL_FOLD_SUM;
}

static bool uses_lists(const fl_scatter *scatter, const fl_tensor *to) {
    enum { LEAST_COLUMNS = 16 };
    return sums_floats(scatter, to) && scatter->columns >= LEAST_COLUMNS;
}

// The results, or the lists, follow the targets in the scratch.
static size_t results_offset(const fl_scatter *scatter) {
    return fl_size_mul(fl_divide_up(scatter->rows, 2), 2 * sizeof(size_t));
}

fl_status fl_scatter_plan(fl_env *env, const fl_scatter *scatter, const fl_tensor *to) {
    const size_t bytes =
        uses_lists(scatter, to)
            ? fl_scatter_lists_bytes(scatter, to)
            : fl_size_mul(fl_tensor_count(to), fl_type_size(fl_wide_type(to->type)));
    return fl_env_reserve_scratch(env, fl_size_add(results_offset(scatter), bytes));
}

static void start(fl_fold fold, TfLiteType type, void *results, size_t count) {
    if (fl_type_in(type, FL_TYPES_FLOAT) && (fold == FL_FOLD_MAX || fold == FL_FOLD_MIN)) {
        const double bound =
            fold == FL_FOLD_MAX ? -fl_largest_finite(type) : fl_largest_finite(type);
        for (size_t i = 0; i < count; i++) {
            ((double *)results)[i] = bound;
        }
    } else {
        fl_fold_start(fold, &(fl_encoding){.type = type}, results, count);
    }
}

static void add_floats(double *restrict sums, const float *restrict row, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sums[i] += row[i];
    }
}

// Copies each row that is a target to the results, or back.
static void convert_targets(const fl_scatter *scatter, const size_t *targets, const fl_tensor *to,
                            char *results, bool widens) {
    const size_t bytes = scatter->columns * fl_type_size(to->type);
    const size_t wide_bytes = scatter->columns * fl_type_size(fl_wide_type(to->type));
    for (size_t row = 0; row < scatter->rows; row++) {
        if (targets[row] == FL_DROPPED_ROW) {
            continue;
        }
        char *stored = (char *)to->data + targets[row] * bytes;
        if (widens) {
            fl_widen(to->type, results + targets[row] * wide_bytes, stored, scatter->columns);
        } else {
            fl_narrow(to->type, stored, results + targets[row] * wide_bytes, scatter->columns);
        }
    }
}

static void fold_wide(fl_env *env, const fl_scatter *scatter, const fl_tensor *to,
                      const fl_tensor *from) {
    const fl_encoding encoding = {.type = to->type};
    const size_t size = fl_type_size(to->type);
    const size_t wide_size = fl_type_size(fl_wide_type(to->type));
    const size_t columns = scatter->columns;
    const size_t *targets = fl_scatter_targets(env);
    char *results = (char *)env->scratch + results_offset(scatter);
    if (scatter->continues) {
        convert_targets(scatter, targets, to, results, true);
    } else {
        start(scatter->fold, to->type, results, fl_tensor_count(to));
    }
    for (size_t row = 0; row < scatter->rows; row++) {
        if (targets[row] == FL_DROPPED_ROW) {
            continue;
        }
        void *target = results + targets[row] * columns * wide_size;
        const void *source = (const char *)from->data + row * columns * size;
        if (sums_floats(scatter, to)) {
            add_floats(target, source, columns);
            continue;
        }
        for (size_t i = 0; i < columns; i += FL_BLOCK) {
            fl_fold_absorb(scatter->fold, &encoding, (char *)target + i * wide_size, 1,
                           (const char *)source + i * size, fl_min_size(FL_BLOCK, columns - i));
        }
    }
    if (scatter->continues) {
        convert_targets(scatter, targets, to, results, false);
    } else {
        fl_narrow(to->type, to->data, results, fl_tensor_count(to));
    }
}

void fl_scatter_run(fl_env *env, const fl_scatter *scatter, const fl_tensor *to,
                    const fl_tensor *from) {
    const bool places_floats = sums_floats(scatter, to) && scatter->columns == 1 &&
                               !scatter->continues && scatter->rows <= fl_tensor_count(to);
    if (uses_lists(scatter, to)) {
        fl_scatter_by_lists(env, scatter, to, from,
                            (size_t *)((char *)env->scratch + results_offset(scatter)));
    } else if (!places_floats || !fl_scatter_distinct(env, scatter, to, from)) {
        fold_wide(env, scatter, to, from);
    }
}

static void count_in_floats(float *counts, const size_t *targets, size_t rows, bool only_once) {
    for (size_t row = 0; row < rows; row++) {
        if (targets[row] != FL_DROPPED_ROW) {
            counts[targets[row]] = only_once ? 1 : counts[targets[row]] + 1;
        }
    }
}

void fl_scatter_count(fl_env *env, const fl_scatter *scatter, const fl_tensor *to, bool only_once) {
    const size_t count = fl_tensor_count(to);
    const size_t *targets = fl_scatter_targets(env);
    if (to->type == kTfLiteFloat32 && scatter->rows <= 1 << FLT_MANT_DIG) {  // Every sum is exact.
        count_in_floats(memset(to->data, 0, to->bytes), targets, scatter->rows, only_once);
        return;
    }
    int64_t *sums = memset((char *)env->scratch + results_offset(scatter), 0, count * sizeof *sums);
    for (size_t row = 0; row < scatter->rows; row++) {
        if (targets[row] != FL_DROPPED_ROW) {
            sums[targets[row]] = only_once ? 1 : sums[targets[row]] + 1;
        }
    }
    fl_convert(to->type, to->data, kTfLiteInt64, sums, count);
}
