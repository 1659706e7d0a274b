// Caches of keys and values, shaped [batch, position, head, depth]. One kind is a resource, which
// all signatures share, and the other passes through the caller's hands.

#include <inttypes.h>

#include "engines/copy/copy.h"
#include "ops/language/language.h"

enum { BATCH, POSITION, HEAD, DEPTH, RANK };
enum { SIDES = 2 };  // Keys, and then values.

// Both ops end with these three inputs.
enum { POSITIONS, NEW_ENTRIES, UPDATE_INPUTS = NEW_ENTRIES + SIDES };

static fl_status check_update(fl_error *error, fl_tensor *const *update) {
    const fl_shape *shape = &update[NEW_ENTRIES]->shape;
    if (!fl_shape_equal(shape, &update[NEW_ENTRIES + 1]->shape)) {
        return FL_FAIL(error, "the new keys and values must have one shape");
    }
    if (update[POSITIONS]->shape.dims[0] != shape->dims[POSITION]) {
        return FL_FAIL(error, "there are %d positions for %d new entries",
                       update[POSITIONS]->shape.dims[0], shape->dims[POSITION]);
    }
    return FL_OK;
}

static size_t entry_bytes(const fl_tensor *cache) {
    return fl_shape_span(&cache->shape, HEAD, RANK) * sizeof(float);
}

// ---- The resource.

typedef struct layer_cache {
    fl_tensor sides[SIDES];
} layer_cache;

static void release_layer(void *state) {
    for (int side = 0; side < SIDES; side++) {
        fl_tensor_release(&((layer_cache *)state)->sides[side]);
    }
}

static const fl_resource_kind layer_kind = {"attention cache", sizeof(layer_cache), release_layer};

typedef struct cache_state {
    layer_cache *layer;
    int64_t first_position;  // It rises as the oldest entries make way.
} cache_state;

static fl_status cache_shape(fl_call *call) {
    enum { DEFAULT_CAPACITY = 2048 };
    const fl_cache_params *params = call->params;
    const int32_t capacity = params->capacity > 0 ? params->capacity : DEFAULT_CAPACITY;
    FL_TRY(check_update(call->error, call->inputs));
    fl_shape shape = call->inputs[NEW_ENTRIES]->shape;
    if (shape.dims[BATCH] != 1 || shape.dims[POSITION] > capacity) {
        return FL_FAIL(call->error, "the cache takes one batch item, of at most %d entries",
                       capacity);
    }
    shape.dims[POSITION] = capacity;
    call->outputs[0]->shape = shape;
    call->outputs[1]->shape = shape;
    return FL_OK;
}

static fl_status cache_plan(fl_call *call) {
    const fl_cache_params *params = call->params;
    const fl_tensor *output = call->outputs[0];
    const fl_string name = {(const char *)&params->layer, sizeof params->layer};
    int32_t id;
    void *found;
    FL_TRY(fl_resources_open(call->resources, &layer_kind, (fl_string){0}, name, &id));
    FL_TRY(fl_resources_get(call->resources, &layer_kind, id, &found));
    layer_cache *layer = ((cache_state *)call->state)->layer = found;
    for (fl_tensor *side = layer->sides; side < layer->sides + SIDES; side++) {
        if (!side->data) {
            *side =
                (fl_tensor){.bytes = output->bytes, .type = output->type, .shape = output->shape};
            FL_TRY(fl_tensor_allocate_zeros(call->pool, side));
        }
        if (!fl_shape_equal(&side->shape, &output->shape)) {
            return FL_FAIL(call->error, "the cache of layer %d has shape %s already, and not %s",
                           params->layer, fl_shape_text(&side->shape).text,
                           fl_shape_text(&output->shape).text);
        }
    }
    return FL_OK;
}

// The results of an earlier update share the buffers, and must not change while they last.
static fl_status own_buffers(fl_pool *pool, layer_cache *layer) {
    for (int side = 0; side < SIDES; side++) {
        fl_tensor own = layer->sides[side];
        if (fl_buffer_is_shared(own.owner)) {
            own.owner = NULL;
            FL_TRY(fl_tensor_unshare(pool, &own));
            fl_tensor_release(&layer->sides[side]);
            layer->sides[side] = own;
        }
    }
    return FL_OK;
}

// The new entries follow the first position, whatever the others say.
static fl_status cache_run(fl_call *call) {
    cache_state *state = call->state;
    const int64_t count = call->inputs[POSITIONS]->shape.dims[0];
    const int64_t capacity = call->outputs[0]->shape.dims[POSITION];
    const int64_t position =
        count > 0 ? fl_tensor_int(call->inputs[POSITIONS], 0) : state->first_position;
    if (position < state->first_position) {
        return FL_FAIL(call->error, "position %" PRId64 " is before the cache's first, %" PRId64,
                       position, state->first_position);
    }
    const int64_t shift = fl_max_int(position - state->first_position - (capacity - count), 0);
    FL_TRY(own_buffers(call->pool, state->layer));
    state->first_position += shift;
    const size_t bytes = call->outputs[0]->bytes;
    const size_t entry = entry_bytes(call->outputs[0]);
    const size_t dropped = (size_t)fl_min_int(shift, capacity) * entry;
    for (int side = 0; side < SIDES; side++) {
        const fl_tensor *entries = call->inputs[NEW_ENTRIES + side];
        const fl_tensor *cache = &state->layer->sides[side];
        if (dropped > 0) {
            memmove(cache->data, (char *)cache->data + dropped, bytes - dropped);
        }
        memcpy((char *)cache->data + (size_t)(position - state->first_position) * entry,
               entries->data, entries->bytes);
        FL_TRY(fl_call_forward(call, side, cache));
    }
    return FL_OK;
}

// ---- The caller's.

enum { EXTERNAL_INPUTS = SIDES + UPDATE_INPUTS };

static fl_status external_shape(fl_call *call) {
    FL_TRY(check_update(call->error, call->inputs + SIDES));
    const fl_shape *cache = &call->inputs[0]->shape;
    fl_shape needed = call->inputs[SIDES + NEW_ENTRIES]->shape;
    needed.dims[POSITION] = cache->dims[POSITION];
    for (int side = 0; side < SIDES; side++) {
        if (!fl_shape_equal(&call->inputs[side]->shape, &needed)) {
            return FL_FAIL(call->error, "both caches must have shape %s",
                           fl_shape_text(&needed).text);
        }
        call->outputs[side]->shape = needed;
    }
    return FL_OK;
}

// Padding follows the real positions, and begins where they fall.
static fl_status count_entries(fl_error *error, const fl_tensor *positions, int32_t capacity,
                               size_t *count) {
    int64_t last = 0;
    for (*count = 0; *count < fl_tensor_count(positions); ++*count) {
        const int64_t position = fl_tensor_int(positions, *count);
        if (position < last) {
            break;
        }
        if (position >= capacity) {
            return FL_FAIL(error, "position %" PRId64 " is outside a cache of %d entries", position,
                           capacity);
        }
        last = position;
    }
    return FL_OK;
}

static fl_status update_side(fl_env *env, const fl_tensor *output, const fl_tensor *cache,
                             const fl_tensor *entries, const fl_tensor *positions, size_t count) {
    if (output->data != cache->data) {
        FL_TRY(fl_copy_rows(env, (fl_rows){output}, (fl_rows){cache}, 1, output->bytes));
    }
    const size_t entry = entry_bytes(output);
    const size_t batch = (size_t)output->shape.dims[BATCH];
    for (size_t i = 0; i < count; i++) {
        const size_t position = (size_t)fl_tensor_int(positions, i);
        const fl_rows to = {output, position * entry, output->bytes / batch};
        FL_TRY(fl_copy_rows(env, to, (fl_rows){entries, i * entry, entries->bytes / batch}, batch,
                            entry));
    }
    return FL_OK;
}

// `inputs` receives a reference to each.
static fl_status update_sides(fl_call *call, fl_tensor *inputs) {
    const fl_tensor *positions = &inputs[SIDES + POSITIONS];
    for (int i = 0; i < EXTERNAL_INPUTS; i++) {
        inputs[i] = *call->inputs[i];
        inputs[i].owner = NULL;
        // An output may be the memory of any input, but only that of its own cache is harmless.
        for (int side = 0; side < SIDES; side++) {
            if (i != side && inputs[i].data == call->outputs[side]->data) {
                FL_TRY(fl_tensor_unshare(call->pool, &inputs[i]));
            }
        }
    }
    size_t count;
    FL_TRY(count_entries(call->error, positions, inputs[0].shape.dims[POSITION], &count));
    for (int side = 0; side < SIDES; side++) {
        FL_TRY(update_side(call->env, call->outputs[side], &inputs[side],
                           &inputs[SIDES + NEW_ENTRIES + side], positions, count));
    }
    return FL_OK;
}

static fl_status external_run(fl_call *call) {
    fl_tensor inputs[EXTERNAL_INPUTS] = {{0}};
    const fl_status status = update_sides(call, inputs);
    for (int i = 0; i < EXTERNAL_INPUTS; i++) {
        fl_tensor_release(&inputs[i]);
    }
    return status;
}

const fl_op fl_op_update_cache = {
    .inputs = FL_OPERANDS({"positions", FL_TYPES_INDEX, 0, FL_RANK(1)},
                          {"new_keys", FL_TYPE(Float32), 0, FL_RANK(RANK)},
                          {"new_values", FL_TYPE(Float32), 0, FL_RANK(RANK)}),
    .outputs = FL_OPERANDS({"keys", FL_TYPE(Float32)}, {"values", FL_TYPE(Float32)}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_cache_params),
    .state_size = sizeof(cache_state),
    .shape = cache_shape,
    .plan = cache_plan,
    .run = cache_run,
};

const fl_op fl_op_update_external_cache = {
    .inputs = FL_OPERANDS({"keys", FL_TYPE(Float32), 0, FL_RANK(RANK)},
                          {"values", FL_TYPE(Float32), 0, FL_RANK(RANK)},
                          {"positions", FL_TYPES_INDEX, 0, FL_RANK(1)},
                          {"new_keys", FL_TYPE(Float32), 0, FL_RANK(RANK)},
                          {"new_values", FL_TYPE(Float32), 0, FL_RANK(RANK)}),
    .outputs =
        FL_OPERANDS({"updated_keys", FL_TYPE(Float32)}, {"updated_values", FL_TYPE(Float32)}),
    .flags = FL_OP_IN_PLACE,
    .shape = external_shape,
    .run = external_run,
};
