// Philox 4x32 with ten rounds (Salmon et al., 2011), the generator behind TensorFlow's random ops.
// Each block of four words is a function of a key and a counter, so any thread can start anywhere.

#ifndef FL_ENGINES_RANDOM_PHILOX_H
#define FL_ENGINES_RANDOM_PHILOX_H

#include "base/error.h"

enum { FL_PHILOX_WORDS = 4 };

typedef struct fl_philox {
    uint64_t key;
    uint64_t counter[2];  // The low half first.
} fl_philox;

// The stream of a stateful op. Two seeds of 0 ask the system for one that nobody can repeat.
fl_status fl_philox_seed(fl_error *error, fl_philox *stream, uint64_t seed, uint64_t seed2);

// The stream of a stateless op, for which any two seeds are scrambled alike.
fl_philox fl_philox_scramble(uint64_t seed, uint64_t seed2);

static inline void fl_philox_skip(fl_philox *stream, uint64_t blocks) {
    stream->counter[0] += blocks;
    stream->counter[1] += stream->counter[0] < blocks;
}

// Writes the next `blocks` blocks, and moves past them.
void fl_philox_draw(fl_philox *stream, uint32_t *words, size_t blocks);

static inline uint64_t fl_join_words(uint32_t low, uint32_t high) {
    return (uint64_t)high << 32 | low;
}

#endif
