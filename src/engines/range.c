#include "engines/range.h"

#include <math.h>

#include "engines/convert.h"

static int64_t read_int(TfLiteType type, const void *element) {
    return type == kTfLiteInt32 ? *(const int32_t *)element : *(const int64_t *)element;
}

static double read_real(TfLiteType type, const void *element) {
    if (fl_type_in(type, FL_TYPES_INDEX)) {
        return (double)read_int(type, element);
    }
    double value;
    fl_convert(kTfLiteFloat64, &value, type, element, 1);
    return value;
}

static double round_to(TfLiteType type, double value) {
    fl_block stored;
    fl_narrow(type, &stored, &value, 1);
    return read_real(type, &stored);
}

// Negative if the steps lead away from the limit.
static double count_integers(int64_t start, int64_t limit, int64_t delta) {
    if (start == limit) {
        return 0;
    }
    if ((start < limit) != (delta > 0)) {
        return -1;
    }
    const uint64_t span = (uint64_t)fl_max_int(start, limit) - (uint64_t)fl_min_int(start, limit);
    const uint64_t count = (span - 1) / (delta > 0 ? (uint64_t)delta : -(uint64_t)delta) + 1;
    return (double)count;
}

// In the precision of the type, since rounding decides whether there is one more.
static double count_reals(TfLiteType type, double start, double limit, double delta) {
    const double steps = round_to(type, round_to(type, limit - start) / delta);
    return steps < 0 ? -1 : ceil(steps);
}

fl_status fl_range_count(fl_error *error, const fl_range *range, bool may_turn_away,
                         int32_t *count) {
    const TfLiteType type = range->type;
    const double start = read_real(type, range->start);
    const double limit = read_real(type, range->limit);
    const double delta = read_real(type, range->delta);
    if (delta == 0) {
        return FL_FAIL(error, "`delta` must not be 0");
    }
    const double steps =
        fl_type_in(type, FL_TYPES_FLOAT)
            ? count_reals(type, start, limit, delta)
            : count_integers(read_int(type, range->start), read_int(type, range->limit),
                             read_int(type, range->delta));
    if (!(steps <= INT32_MAX) || (steps < 0 && !may_turn_away)) {
        return FL_FAIL(error, "steps of %g from %g %s %g", delta, start,
                       steps > 0 ? "are too many to reach" : "never reach", limit);
    }
    *count = steps < 0 ? 0 : (int32_t)steps;
    return FL_OK;
}

static void write_reals(const fl_range *range, void *to, int32_t count) {
    const TfLiteType type = range->type;
    const double start = read_real(type, range->start);
    const double delta = read_real(type, range->delta);
    for (int32_t i = 0; i < count; i++) {
        if (type == kTfLiteFloat32) {
            ((float *)to)[i] = (float)start + (float)i * (float)delta;
        } else if (type == kTfLiteFloat64) {
            ((double *)to)[i] = start + i * delta;
        } else {
            const double value = start + round_to(type, round_to(type, i) * delta);
            fl_narrow(type, (uint16_t *)to + i, &value, 1);
        }
    }
}

void fl_range_write(const fl_range *range, void *to, int32_t count) {
    const TfLiteType type = range->type;
    if (fl_type_in(type, FL_TYPES_FLOAT)) {
        write_reals(range, to, count);
        return;
    }
    const uint64_t delta = (uint64_t)read_int(type, range->delta);
    uint64_t value = (uint64_t)read_int(type, range->start);
    for (int32_t i = 0; i < count; i++, value += delta) {
        if (type == kTfLiteInt32) {
            ((uint32_t *)to)[i] = (uint32_t)value;
        } else {
            ((uint64_t *)to)[i] = value;
        }
    }
}
