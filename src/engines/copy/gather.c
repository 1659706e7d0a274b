#include "engines/copy/gather.h"

#include <inttypes.h>

#include "kernels/blocks/blocks.h"

typedef struct gather_job {
    const fl_gather *gather;
    char *to;
    const char *from;
    const size_t *offsets;  // Of each index's slice, within a table.
} gather_job;

fl_status fl_gather_plan(fl_env *env, const fl_gather *gather) {
    const size_t count = fl_size_mul(gather->batches, gather->picks);
    return fl_env_reserve_scratch(env, fl_size_mul(count, sizeof(size_t)));
}

static fl_status refuse_index(fl_error *error, const fl_tensor *indices, size_t at, size_t length) {
    return FL_FAIL(
        error, "index %" PRId64 ", element %zu of '%s', is out of range for an axis of length %zu",
        fl_tensor_int(indices, at), at, indices->name, length);
}

fl_status fl_read_index(fl_error *error, const fl_tensor *indices, size_t at, size_t length,
                        size_t *index) {
    const uint64_t value = (uint64_t)fl_tensor_int(indices, at);
    *index = (size_t)value;
    return value < length ? FL_OK : refuse_index(error, indices, at, length);
}

fl_status fl_check_indexable(fl_error *error, const fl_tensor *indices, int64_t length) {
    if (length == 0 && fl_tensor_count(indices) > 0) {
        return FL_FAIL(error, "'%s' has indices into an axis of length 0", indices->name);
    }
    return FL_OK;
}

static fl_status find_offsets(fl_error *error, const fl_gather *gather, const fl_tensor *indices,
                              size_t *offsets) {
    const int32_t *common = indices->type == kTfLiteInt32 ? indices->data : NULL;
    const size_t count = gather->batches * gather->picks;
    for (size_t i = 0; i < count; i++) {
        const int64_t index = common ? common[i] : fl_tensor_int(indices, i);
        if ((uint64_t)index >= gather->length) {
            return refuse_index(error, indices, i, gather->length);
        }
        offsets[i] = (size_t)index * gather->slice_bytes;
    }
    return FL_OK;
}

// The items are the slices of the result.
static void gather_slices(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const gather_job *job = context;
    const fl_gather *gather = job->gather;
    const size_t bytes = gather->slice_bytes;
    size_t pick = begin % gather->picks;
    for (size_t table = begin / gather->picks; begin < end; table++) {
        const size_t batch = gather->batches > 1 ? table / gather->tables : 0;
        const size_t count = fl_min_size(gather->picks - pick, end - begin);
        fl_pick_blocks(job->to + begin * bytes, job->from + table * gather->length * bytes,
                       job->offsets + batch * gather->picks + pick, count, bytes);
        begin += count;
        pick = 0;
    }
}

// Each pick takes `depth` indices.
static fl_status check_sizes(fl_error *error, const fl_gather *gather, size_t depth,
                             const fl_tensor *to, const fl_tensor *from, const fl_tensor *indices) {
    const size_t tables = fl_size_mul(gather->batches, gather->tables);
    const size_t layer_bytes = fl_size_mul(tables, gather->slice_bytes);
    const size_t picks = fl_size_mul(gather->batches, gather->picks);
    if (fl_size_mul(layer_bytes, gather->length) > from->bytes ||
        fl_size_mul(layer_bytes, gather->picks) > to->bytes ||
        fl_size_mul(picks, depth) > fl_tensor_count(indices)) {
        return FL_FAIL(error, "a gather into %s would reach outside its tensors",
                       fl_tensor_text(to).text);
    }
    return FL_OK;
}

// The offsets are in the scratch.
static void move_slices(fl_env *env, const fl_gather *gather, const fl_tensor *to,
                        const fl_tensor *from, fl_range_task *task) {
    gather_job job = {gather, to->data, from->data, env->scratch};
    fl_parallel(env, gather->batches * gather->tables * gather->picks,
                fl_grain(fl_block_cycles(gather->slice_bytes)), task, &job);
}

fl_status fl_gather_run(fl_env *env, const fl_gather *gather, const fl_tensor *to,
                        const fl_tensor *from, const fl_tensor *indices) {
    FL_TRY(check_sizes(&env->error, gather, 1, to, from, indices));
    FL_TRY(find_offsets(&env->error, gather, indices, env->scratch));
    move_slices(env, gather, to, from, gather_slices);
    return FL_OK;
}

static const size_t missing_slice = SIZE_MAX;

// The axes of the points, merged into one.
static fl_gather flatten(const fl_gather_points *points) {
    return (fl_gather){1, 1, fl_shape_count(&points->axes), points->picks, points->slice_bytes};
}

fl_status fl_gather_points_plan(fl_env *env, const fl_gather_points *points) {
    const fl_gather gather = flatten(points);
    return fl_gather_plan(env, &gather);
}

static fl_status find_point(fl_error *error, const fl_gather_points *points,
                            const fl_tensor *indices, size_t pick, size_t *offset) {
    const int32_t *common = indices->type == kTfLiteInt32 ? indices->data : NULL;
    size_t slice = 0;
    for (int axis = 0; axis < points->axes.rank; axis++) {
        const size_t at = pick * (size_t)points->axes.rank + (size_t)axis;
        const size_t length = (size_t)points->axes.dims[axis];
        const int64_t index = common ? common[at] : fl_tensor_int(indices, at);
        if ((uint64_t)index >= length) {
            *offset = missing_slice;
            return points->zeroes_missing ? FL_OK : refuse_index(error, indices, at, length);
        }
        slice = slice * length + (size_t)index;
    }
    *offset = slice * points->slice_bytes;
    return FL_OK;
}

fl_status fl_find_points(fl_error *error, const fl_gather_points *points, const fl_tensor *indices,
                         size_t *offsets) {
    for (size_t pick = 0; pick < points->picks; pick++) {
        FL_TRY(find_point(error, points, indices, pick, &offsets[pick]));
    }
    return FL_OK;
}

fl_status fl_check_point_updates(fl_error *error, const fl_shape *whole, const fl_shape *indices,
                                 const fl_shape *updates) {
    fl_shape needed = *indices;
    const int32_t depth = needed.dims[--needed.rank];
    if (depth > whole->rank) {
        return FL_FAIL(error, "each point has %d indices, but the output has rank %d", depth,
                       whole->rank);
    }
    for (int axis = depth; axis < whole->rank; axis++) {
        FL_TRY(fl_shape_append(error, &needed, whole->dims[axis]));
    }
    if (!fl_shape_equal(&needed, updates)) {
        return FL_FAIL(error, "the updates must have shape %s", fl_shape_text(&needed).text);
    }
    return FL_OK;
}

static void gather_slices_or_zeros(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const gather_job *job = context;
    const size_t bytes = job->gather->slice_bytes;
    for (size_t pick = begin; pick < end; pick++) {
        if (job->offsets[pick] == missing_slice) {
            memset(job->to + pick * bytes, 0, bytes);
        } else {
            memcpy(job->to + pick * bytes, job->from + job->offsets[pick], bytes);
        }
    }
}

fl_status fl_gather_points_run(fl_env *env, const fl_gather_points *points, const fl_tensor *to,
                               const fl_tensor *from, const fl_tensor *indices) {
    const fl_gather gather = flatten(points);
    FL_TRY(check_sizes(&env->error, &gather, (size_t)points->axes.rank, to, from, indices));
    FL_TRY(fl_find_points(&env->error, points, indices, env->scratch));
    move_slices(env, &gather, to, from,
                points->zeroes_missing ? gather_slices_or_zeros : gather_slices);
    return FL_OK;
}
