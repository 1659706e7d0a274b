// Random numbers, in TensorFlow's streams.

#ifndef FL_OPS_RANDOM_RANDOM_H
#define FL_OPS_RANDOM_RANDOM_H

#include "engines/random/distributions.h"
#include "graph/binding.h"

typedef struct fl_random_params {
    int64_t seed;
    int64_t seed2;

    // TFLite's options hold narrower seeds. Its ops start afresh when they are prepared.
    bool is_builtin;
    int32_t builtin_seed;
    int32_t builtin_seed2;
} fl_random_params;

typedef struct fl_random_crop_params {
    fl_random_params random;  // First, where the streams expect it.
    fl_attr_list ratios;      // Two floats, or none for the usual ones. Likewise the next.
    fl_attr_list areas;
    float least_covered;
    int32_t attempts;
    bool may_lack_objects;
} fl_random_crop_params;

// The function of these three is an fl_distribution. Their stream is kept from run to run, is made
// from two seeds, or is given as a key and a counter.
extern const fl_op fl_op_random;
extern const fl_op fl_op_random_from_seeds;
extern const fl_op fl_op_random_from_key;

extern const fl_op fl_op_multinomial;
extern const fl_op fl_op_multinomial_from_seeds;

extern const fl_op fl_op_random_key;
extern const fl_op fl_op_random_algorithm;
extern const fl_op fl_op_random_key_and_algorithm;

// The function of these three is one of the following.
enum { FL_DRAW_GAMMA, FL_DRAW_POISSON };
extern const fl_op fl_op_parametric;
extern const fl_op fl_op_parametric_from_seeds;
extern const fl_op fl_op_parametric_from_key;

extern const fl_op fl_op_shuffle;
extern const fl_op fl_op_random_crop;
extern const fl_op fl_op_random_crop_from_seeds;

#endif
