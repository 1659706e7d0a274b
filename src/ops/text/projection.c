// Locality-sensitive hashing. Each seed gives one bit: the sign of a weighted sum of the hashes of
// the input's rows.

#include "base/cancellation.h"
#include "engines/convert.h"
#include "ops/text/text.h"
#include "text/hash.h"

enum { SEEDS, INPUT, WEIGHTS };
enum { MAX_BITS = 32 };

static fl_status projection_shape(fl_call *call) {
    const fl_projection_params *params = call->params;
    const fl_shape *seeds = &call->inputs[SEEDS]->shape;
    const fl_tensor *weights = call->inputs[WEIGHTS];
    const int32_t rows = call->inputs[INPUT]->shape.dims[0];
    if (params->form != FL_PROJECTION_SPARSE && params->form != FL_PROJECTION_DENSE) {
        return FL_FAIL(call->error, "the projection must be sparse or dense");
    }
    if (seeds->dims[1] > MAX_BITS) {
        return FL_FAIL(call->error, "each hash has %d bits, and the limit is %d", seeds->dims[1],
                       MAX_BITS);
    }
    if (rows == 0) {
        return FL_FAIL(call->error, "the input has no rows");
    }
    if (weights && weights->shape.dims[0] != rows) {
        return FL_FAIL(call->error, "there are %d weights for %d rows", weights->shape.dims[0],
                       rows);
    }
    const int64_t per_hash = params->form == FL_PROJECTION_DENSE ? seeds->dims[1] : 1;
    call->outputs[0]->shape.rank = 0;
    return fl_shape_append(call->error, &call->outputs[0]->shape, seeds->dims[0] * per_hash);
}

// As in TFLite, a row is an equal share of the bytes, even of a string tensor's.
static size_t row_bytes(const fl_tensor *input) {
    return input->bytes / (size_t)input->shape.dims[0];
}

// `key` has room for a seed and a row.
static bool project(const fl_call *call, float seed, char *key) {
    const fl_tensor *input = call->inputs[INPUT];
    const float *weights = call->inputs[WEIGHTS] ? call->inputs[WEIGHTS]->data : NULL;
    const size_t bytes = row_bytes(input);
    memcpy(key, &seed, sizeof seed);
    double sum = 0;
    fl_pacer pacer = {call->env};
    for (size_t row = 0; row < (size_t)input->shape.dims[0] && !fl_pacer_stops(&pacer, bytes);
         row++) {
        memcpy(key + sizeof seed, (const char *)input->data + row * bytes, bytes);
        const double hash = (double)(int64_t)fl_fingerprint64(key, sizeof seed + bytes);
        sum += weights ? weights[row] * hash : hash;
    }
    return sum > 0;
}

// A sparse result has the bits of each hash in one word, below the number of that hash.
static fl_status project_all(fl_call *call, char *key) {
    const fl_projection_params *params = call->params;
    const fl_shape *shape = &call->inputs[SEEDS]->shape;
    const float *seed = call->inputs[SEEDS]->data;
    uint32_t *to = call->outputs[0]->data;
    for (int32_t hash = 0; hash < shape->dims[0]; hash++) {
        uint32_t bits = 0;
        for (int32_t bit = 0; bit < shape->dims[1]; bit++) {
            bits = bits << 1 | project(call, *seed++, key);
            if (params->form == FL_PROJECTION_DENSE) {
                *to++ = bits & 1;
            }
        }
        if (params->form == FL_PROJECTION_SPARSE) {
            *to++ = bits + ((uint32_t)hash << shape->dims[1] % MAX_BITS);
        }
        FL_TRY(fl_env_poll(call->env));
    }
    return FL_OK;
}

static fl_status projection_run(fl_call *call) {
    const size_t key_bytes = sizeof(float) + row_bytes(call->inputs[INPUT]);
    fl_buffer *key = fl_buffer_create(call->pool, key_bytes, NULL);
    const fl_status status = key ? project_all(call, fl_buffer_data(key)) : FL_NO_MEMORY;
    fl_buffer_release(key);
    return status;
}

const fl_op fl_op_projection = {
    .inputs = FL_OPERANDS({"seeds", FL_TYPE(Float32), 0, FL_RANK(2)},
                          {"input", FL_TYPES_CONVERTIBLE | FL_TYPE(String), 0, FL_RANK_AT_LEAST(1)},
                          {"weights", FL_TYPE(Float32), FL_OPTIONAL, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"output", FL_TYPE(Int32)}),
    .params_size = sizeof(fl_projection_params),
    .shape = projection_shape,
    .run = projection_run,
};
