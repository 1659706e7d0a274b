#include "engines/random/philox.h"

#include <errno.h>
#include <sys/random.h>

// So many blocks go through the rounds side by side, in a loop that compilers vectorise.
enum { ROUNDS = 10, LANES = 16 };

static const uint64_t multipliers[2] = {0xd2511f53, 0xcd9e8d57};
static const uint32_t key_steps[2] = {0x9e3779b9, 0xbb67ae85};

FL_ALWAYS_INLINE void draw_lanes(fl_philox *stream, uint32_t *words, const size_t lanes) {
    uint32_t state[FL_PHILOX_WORDS][LANES];
    for (size_t lane = 0; lane < lanes; lane++) {
        for (size_t word = 0; word < FL_PHILOX_WORDS; word++) {
            state[word][lane] = (uint32_t)(stream->counter[word / 2] >> (word % 2 * 32));
        }
        fl_philox_skip(stream, 1);
    }
    uint32_t key[2] = {(uint32_t)stream->key, (uint32_t)(stream->key >> 32)};
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t lane = 0; lane < lanes; lane++) {
            const uint64_t first = multipliers[0] * state[0][lane];
            const uint64_t second = multipliers[1] * state[2][lane];
            state[0][lane] = (uint32_t)(second >> 32) ^ state[1][lane] ^ key[0];
            state[1][lane] = (uint32_t)second;
            state[2][lane] = (uint32_t)(first >> 32) ^ state[3][lane] ^ key[1];
            state[3][lane] = (uint32_t)first;
        }
        key[0] += key_steps[0];
        key[1] += key_steps[1];
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        for (size_t word = 0; word < FL_PHILOX_WORDS; word++) {
            words[lane * FL_PHILOX_WORDS + word] = state[word][lane];
        }
    }
}

void fl_philox_draw(fl_philox *stream, uint32_t *words, size_t blocks) {
    size_t done = 0;
    for (; done + LANES <= blocks; done += LANES) {
        draw_lanes(stream, words + done * FL_PHILOX_WORDS, LANES);
    }
    for (; done < blocks; done++) {
        draw_lanes(stream, words + done * FL_PHILOX_WORDS, 1);
    }
}

fl_status fl_philox_seed(fl_error *error, fl_philox *stream, uint64_t seed, uint64_t seed2) {
    *stream = (fl_philox){seed, {0, seed2}};
    if (seed == 0 && seed2 == 0 && getentropy(stream, sizeof *stream) != 0) {
        return FL_FAIL(error, "the system gives no random seed (error %d)", errno);
    }
    return FL_OK;
}

fl_philox fl_philox_scramble(uint64_t seed, uint64_t seed2) {
    fl_philox scrambler = {UINT64_C(0x02461e293ec8f720), {seed, seed2}};
    uint32_t words[FL_PHILOX_WORDS];
    fl_philox_draw(&scrambler, words, 1);
    return (fl_philox){fl_join_words(words[0], words[1]), {0, fl_join_words(words[2], words[3])}};
}
