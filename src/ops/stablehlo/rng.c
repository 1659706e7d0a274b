// STABLEHLO_RNG_BIT_GENERATOR. The state is a key and a counter, which each block of words
// advances.

#include "engines/random/philox.h"
#include "ops/stablehlo/stablehlo.h"

enum { STATE, BITS };
enum { KEY, COUNTER, COUNTER_HIGH };
enum { THREEFRY_WORDS = 2 };

static bool is_threefry(const fl_call *call) {
    return ((const fl_rng_params *)call->params)->algorithm == kTfLiteRngAlgorithmThreefry;
}

static size_t block_bytes(const fl_call *call) {
    return sizeof(uint32_t) * (is_threefry(call) ? THREEFRY_WORDS : FL_PHILOX_WORDS);
}

static fl_status rng_shape(fl_call *call) {
    const int32_t length = call->inputs[STATE]->shape.dims[0];
    if (length != 2 && (length != 3 || is_threefry(call))) {
        return FL_FAIL(call->error, "the state has %d elements, but must have %s", length,
                       is_threefry(call) ? "2" : "2 or 3");
    }
    call->outputs[BITS]->shape = ((const fl_rng_params *)call->params)->shape;
    return fl_shape_like_input(call);
}

// Threefry 2x32 with twenty rounds (Salmon et al., 2011).
static void threefry(uint64_t key, uint64_t counter, uint32_t *words) {
    static const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
    const uint32_t keys[] = {(uint32_t)key, (uint32_t)(key >> 32),
                             (uint32_t)(key ^ key >> 32) ^ 0x1bd11bda};
    uint32_t low = (uint32_t)counter + keys[0];
    uint32_t high = (uint32_t)(counter >> 32) + keys[1];
    for (uint32_t injection = 1; injection <= 5; injection++) {
        for (uint32_t round = 0; round < 4; round++) {
            const int rotation = rotations[(injection + 1) % 2 * 4 + round];
            low += high;
            high = (high << rotation | high >> (32 - rotation)) ^ low;
        }
        low += keys[injection % 3];
        high += keys[(injection + 1) % 3] + injection;
    }
    words[0] = low;
    words[1] = high;
}

static void draw(const fl_call *call, uint32_t *words, size_t first, size_t blocks) {
    const uint64_t *state = call->inputs[STATE]->data;
    if (is_threefry(call)) {
        for (size_t i = 0; i < blocks; i++) {
            threefry(state[KEY], state[COUNTER] + first + i, words + i * THREEFRY_WORDS);
        }
        return;
    }
    // A state of two elements has the key as the high half of the counter, into which none carries.
    const uint64_t high = state[call->inputs[STATE]->shape.dims[0] == 3 ? COUNTER_HIGH : KEY];
    for (size_t done = 0; done < blocks;) {
        fl_philox stream = {state[KEY], {state[COUNTER] + first + done, high}};
        const uint64_t before_carry = UINT64_MAX - stream.counter[0];
        const size_t count =
            before_carry < blocks - done ? (size_t)before_carry + 1 : blocks - done;
        fl_philox_draw(&stream, words + done * FL_PHILOX_WORDS, count);
        done += count;
    }
}

static void draw_blocks(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fl_call *call = context;
    void *words = (char *)call->outputs[BITS]->data + begin * block_bytes(call);
    draw(call, words, begin, end - begin);
}

static fl_status rng_run(fl_call *call) {
    enum { BLOCK_CYCLES = 30 };
    const fl_tensor *bits = call->outputs[BITS];
    const size_t whole = bits->bytes / block_bytes(call);
    const size_t rest = bits->bytes % block_bytes(call);
    fl_parallel(call->env, whole, fl_grain(BLOCK_CYCLES), draw_blocks, call);
    uint32_t last[FL_PHILOX_WORDS];
    draw(call, last, whole, 1);
    memcpy((char *)bits->data + bits->bytes - rest, last, rest);

    uint64_t *state = call->outputs[STATE]->data;
    memcpy(state, call->inputs[STATE]->data, call->outputs[STATE]->bytes);
    state[COUNTER] += whole + (rest > 0);
    return FL_OK;
}

const fl_op fl_op_rng_bit_generator = {
    .inputs = FL_OPERANDS({"initial_state", FL_TYPE(UInt64), 0, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"state", FL_TYPE(UInt64)},
                           {"bits", FL_TYPES_INDEX | FL_TYPE(UInt32) | FL_TYPE(UInt64)}),
    .params_size = sizeof(fl_rng_params),
    .shape = rng_shape,
    .run = rng_run,
};
