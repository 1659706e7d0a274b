#include "engines/random/philox.h"

#include "base/entropy.h"

enum { ROUNDS = 10 };

// The low word of the counter does not wrap within a run, which lets the compiler vectorise it.
static void draw_run(fl_philox stream, uint32_t *words, uint32_t blocks) {
    static const uint32_t multipliers[2] = {0xd2511f53, 0xcd9e8d57};
    static const uint32_t key_steps[2] = {0x9e3779b9, 0xbb67ae85};
    for (uint32_t block = 0; block < blocks; block++, words += FL_PHILOX_WORDS) {
        uint32_t key[2] = {(uint32_t)stream.key, (uint32_t)(stream.key >> 32)};
        uint32_t state[FL_PHILOX_WORDS] = {
            (uint32_t)stream.counter[0] + block,
            (uint32_t)(stream.counter[0] >> 32),
            (uint32_t)stream.counter[1],
            (uint32_t)(stream.counter[1] >> 32),
        };
        for (int round = 0; round < ROUNDS; round++) {
            const uint64_t first = (uint64_t)multipliers[0] * state[0];
            const uint64_t second = (uint64_t)multipliers[1] * state[2];
            state[0] = (uint32_t)(second >> 32) ^ state[1] ^ key[0];
            state[1] = (uint32_t)second;
            state[2] = (uint32_t)(first >> 32) ^ state[3] ^ key[1];
            state[3] = (uint32_t)first;
            key[0] += key_steps[0];
            key[1] += key_steps[1];
        }
        for (int word = 0; word < FL_PHILOX_WORDS; word++) {
            words[word] = state[word];
        }
    }
}

void fl_philox_draw(fl_philox *stream, uint32_t *words, size_t blocks) {
    while (blocks > 0) {
        const uint32_t before_wrapping = UINT32_MAX - (uint32_t)stream->counter[0];
        const size_t run = fl_min_size(blocks, fl_max_size(before_wrapping, 1));
        draw_run(*stream, words, (uint32_t)run);
        fl_philox_skip(stream, run);
        words += run * FL_PHILOX_WORDS;
        blocks -= run;
    }
}

fl_status fl_philox_seed(fl_error *error, fl_philox *stream, uint64_t seed, uint64_t seed2) {
    *stream = (fl_philox){seed, {0, seed2}};
    const int cause = seed == 0 && seed2 == 0 ? fl_draw_entropy(stream, sizeof *stream) : 0;
    return cause ? FL_FAIL(error, "the system gives no random seed (error %d)", cause) : FL_OK;
}

fl_philox fl_philox_scramble(uint64_t seed, uint64_t seed2) {
    fl_philox scrambler = {UINT64_C(0x02461e293ec8f720), {seed, seed2}};
    uint32_t words[FL_PHILOX_WORDS];
    fl_philox_draw(&scrambler, words, 1);
    return (fl_philox){fl_join_words(words[0], words[1]), {0, fl_join_words(words[2], words[3])}};
}
