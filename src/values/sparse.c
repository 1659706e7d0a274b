#include "values/sparse.h"

// Every axis, and its block.
enum { MAX_LEVELS = 2 * FL_MAX_RANK };

// One dimension of the traversal, and how it moves through the dense tensor.
typedef struct level {
    const TfLiteDimensionMetadata *metadata;
    size_t extent;
    size_t stride;
} level;

typedef struct traversal {
    level levels[MAX_LEVELS];
    int depth;
    size_t bits;
    const uint8_t *values;
    uint8_t *dense;
} traversal;

static int size_of(const TfLiteIntArray *array) {
    return array ? array->size : 0;
}

// Finds the level at which each dimension is traversed. Blocks come after all the axes.
static fl_status invert_order(fl_error *error, const TfLiteSparsity *sparsity, int rank,
                              int *level_of) {
    const int blocks = size_of(sparsity->block_map);
    const int depth = size_of(sparsity->traversal_order);
    if (blocks > rank || depth != rank + blocks || sparsity->dim_metadata_size != depth) {
        return FL_FAIL(error,
                       "the sparsity orders %d dimensions and describes %d, for rank %d with %d "
                       "axes in blocks",
                       depth, sparsity->dim_metadata_size, rank, blocks);
    }
    bool seen[MAX_LEVELS] = {false};
    for (int i = 0; i < depth; i++) {
        const int dim = sparsity->traversal_order->data[i];
        if (dim < 0 || dim >= depth || seen[dim] || (dim < rank) != (i < rank)) {
            return FL_FAIL(error, "dimension %d cannot come at place %d of the traversal order",
                           dim, i);
        }
        seen[dim] = true;
        level_of[dim] = i;
    }
    return FL_OK;
}

static fl_status plan_levels(fl_error *error, const TfLiteSparsity *sparsity, const fl_shape *shape,
                             traversal *walk) {
    int level_of[MAX_LEVELS] = {0};
    FL_TRY(invert_order(error, sparsity, shape->rank, level_of));
    walk->depth = sparsity->dim_metadata_size;
    for (int axis = 0; axis < shape->rank; axis++) {
        walk->levels[level_of[axis]] =
            (level){&sparsity->dim_metadata[level_of[axis]], (size_t)shape->dims[axis],
                    fl_shape_span(shape, axis + 1, shape->rank)};
    }
    for (int block = 0; block < size_of(sparsity->block_map); block++) {
        const int axis = sparsity->block_map->data[block];
        if (axis < 0 || axis >= shape->rank) {
            return FL_FAIL(error, "the block map names axis %d, but the rank is %d", axis,
                           shape->rank);
        }
        const int place = level_of[shape->rank + block];
        const TfLiteDimensionMetadata *metadata = &sparsity->dim_metadata[place];
        const int size = metadata->format == kTfLiteDimDense ? metadata->dense_size : 0;
        level *outer = &walk->levels[level_of[axis]];
        if (size <= 0 || outer->extent % (size_t)size != 0) {
            return FL_FAIL(error, "blocks of %d do not divide axis %d", size, axis);
        }
        walk->levels[place] = (level){metadata, (size_t)size, outer->stride};
        outer->extent /= (size_t)size;
        outer->stride *= (size_t)size;
    }
    return FL_OK;
}

// Each of the `*entries` of the level above owns one segment of this level's indices.
static fl_status check_compressed(fl_error *error, const level *at, size_t *entries) {
    const TfLiteIntArray *segments = at->metadata->array_segments;
    const TfLiteIntArray *indices = at->metadata->array_indices;
    if (!segments || !indices || (size_t)segments->size <= *entries) {
        return FL_FAIL(error, "it has %d segment bounds and %d indices for %zu segments",
                       size_of(segments), size_of(indices), *entries);
    }
    for (size_t i = 0; i <= *entries; i++) {
        const int bound = segments->data[i];
        if (i == 0 ? bound != 0 : bound < segments->data[i - 1] || bound > indices->size) {
            return FL_FAIL(error, "segment bound %zu is %d, which is out of order or of range", i,
                           bound);
        }
    }
    *entries = (size_t)segments->data[*entries];
    for (size_t i = 0; i < *entries; i++) {
        if (indices->data[i] < 0 || (size_t)indices->data[i] >= at->extent) {
            return FL_FAIL(error, "index %d is out of range for size %zu", indices->data[i],
                           at->extent);
        }
    }
    return FL_OK;
}

static fl_status check_level(fl_error *error, const level *at, size_t *entries) {
    if (at->metadata->format != kTfLiteDimDense) {
        return check_compressed(error, at, entries);
    }
    if ((size_t)at->metadata->dense_size != at->extent) {
        return FL_FAIL(error, "its size is %d, but the shape gives %zu", at->metadata->dense_size,
                       at->extent);
    }
    *entries = fl_size_mul(*entries, at->extent);
    return FL_OK;
}

static void copy_element(const traversal *walk, size_t from, size_t to) {
    const size_t bits = walk->bits;
    if (bits >= 8) {
        memcpy(walk->dense + to * (bits / 8), walk->values + from * (bits / 8), bits / 8);
        return;
    }
    const size_t per_byte = 8 / bits;
    const unsigned byte = walk->values[from / per_byte];
    const unsigned field = (byte >> (from % per_byte * bits)) & ((1U << bits) - 1);
    walk->dense[to / per_byte] |= (uint8_t)(field << (to % per_byte * bits));
}

// `entry` counts along the level above, and `position` through the dense tensor.
static void scatter(const traversal *walk, int depth, size_t entry, size_t position) {
    if (depth == walk->depth) {
        copy_element(walk, entry, position);
        return;
    }
    const level *at = &walk->levels[depth];
    if (at->metadata->format == kTfLiteDimDense) {
        if (depth + 1 == walk->depth && at->stride == 1 && walk->bits >= 8) {
            const size_t size = walk->bits / 8;
            memcpy(walk->dense + position * size, walk->values + entry * at->extent * size,
                   at->extent * size);
            return;
        }
        for (size_t i = 0; i < at->extent; i++) {
            scatter(walk, depth + 1, entry * at->extent + i, position + i * at->stride);
        }
        return;
    }
    const int *bounds = &at->metadata->array_segments->data[entry];
    for (int i = bounds[0]; i < bounds[1]; i++) {
        const size_t index = (size_t)at->metadata->array_indices->data[i];
        scatter(walk, depth + 1, (size_t)i, position + index * at->stride);
    }
}

fl_status fl_densify(fl_error *error, const TfLiteSparsity *sparsity, const void *values,
                     size_t bytes, fl_tensor *dense) {
    traversal walk = {.bits = fl_type_bits(dense->type), .values = values, .dense = dense->data};
    if (walk.bits == 0) {
        return FL_FAIL(error, "a %s tensor cannot be sparse", fl_type_name(dense->type));
    }
    FL_TRY(plan_levels(error, sparsity, &dense->shape, &walk));
    size_t entries = 1;
    for (int depth = 0; depth < walk.depth; depth++) {
        if (check_level(error, &walk.levels[depth], &entries) != FL_OK) {
            fl_error_locate(error, "sparse dimension %d", depth);
            return FL_INVALID;
        }
    }
    if (entries > fl_size_mul(bytes, 8) / walk.bits) {
        return FL_FAIL(error, "%zu bytes are too few for %zu sparse values", bytes, entries);
    }
    // With no values, the levels above an empty one could still be very long.
    if (entries > 0) {
        scatter(&walk, 0, 0, 0);
    }
    return FL_OK;
}
