// How TensorFlow makes samples from the words of a Philox stream.

#ifndef FL_ENGINES_RANDOM_DISTRIBUTIONS_H
#define FL_ENGINES_RANDOM_DISTRIBUTIONS_H

#include "base/env.h"
#include "engines/random/philox.h"
#include "values/tensor.h"

typedef enum fl_distribution {
    // Of any float type.
    FL_RANDOM_UNIFORM,  // From 0 up to 1.
    FL_RANDOM_NORMAL,
    FL_RANDOM_TRUNCATED_NORMAL,  // Less than two deviations from the mean.

    // Of the integer types with 32 or 64 bits.
    FL_RANDOM_BITS,
    FL_RANDOM_BOUNDED,
} fl_distribution;

typedef struct fl_sampler {
    fl_distribution distribution;
    fl_philox stream;
    int64_t low;  // For FL_RANDOM_BOUNDED, where low <= sample < high.
    int64_t high;
} fl_sampler;

// A block of the stream makes two samples of 64 bits, or four of any narrower type.
static inline size_t fl_samples_per_block(TfLiteType type) {
    return fl_type_size(type) == sizeof(uint64_t) ? FL_PHILOX_WORDS / 2 : FL_PHILOX_WORDS;
}

// From 0 up to 1, out of two words.
static inline double fl_uniform_double(const uint32_t *words) {
    return (double)(int64_t)fl_join_words(words[1], words[0] & 0xfffff) * 0x1p-52;
}

void fl_random_fill(fl_env *env, const fl_sampler *sampler, const fl_tensor *output);

// One sample, from the start of `stream`. A parameter that is out of range gives NaN.
double fl_draw_gamma(fl_philox stream, double alpha);
double fl_draw_poisson(fl_philox stream, double rate);

// Hands out the words of a stream one at a time. Starts zeroed but for the stream.
typedef struct fl_words {
    fl_philox stream;
    uint32_t block[FL_PHILOX_WORDS];
    size_t taken;
} fl_words;

uint32_t fl_next_word(fl_words *words);

#endif
