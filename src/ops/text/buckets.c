// Hashing strings into a number of buckets.

#include <inttypes.h>

#include "ops/text/text.h"
#include "text/hash.h"

static fl_status buckets_shape(fl_call *call) {
    const fl_buckets_params *params = call->params;
    if (params->count < 1) {
        return FL_FAIL(call->error, "`num_buckets` is %" PRId64 ", but must be positive",
                       params->count);
    }
    if (call->function == FL_SIPHASH && params->key.count != 2) {
        return FL_FAIL(call->error, "`key` has %zu items, but needs 2", params->key.count);
    }
    return fl_shape_like_input(call);
}

static uint64_t hash(const fl_call *call, fl_string string) {
    const fl_buckets_params *params = call->params;
    switch (call->function) {
    case FL_FINGERPRINT64:
        return fl_fingerprint64(string.data, string.length);
    case FL_SIPHASH:
        return fl_siphash(params->key.items, string.data, string.length);
    default:
        return fl_hash64(string.data, string.length);
    }
}

static void hash_range(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    const fl_buckets_params *params = call->params;
    uint64_t *buckets = call->outputs[0]->data;
    for (size_t i = begin; i < end; i++) {
        buckets[i] = hash(call, fl_strings_get(call->inputs[0], i)) % (uint64_t)params->count;
    }
}

static fl_status buckets_run(fl_call *call) {
    enum { CYCLES = 40 };
    fl_parallel(call->env, fl_tensor_count(call->inputs[0]), fl_grain(CYCLES), hash_range, call);
    return FL_OK;
}

const fl_op fl_op_hash_buckets = {
    .inputs = FL_OPERANDS({"input", FL_TYPE(String)}),
    .outputs = FL_OPERANDS({"buckets", FL_TYPE(Int64)}),
    .params_size = sizeof(fl_buckets_params),
    .shape = buckets_shape,
    .run = buckets_run,
};
