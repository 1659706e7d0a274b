// Where a random op finds its stream.

#ifndef FL_OPS_RANDOM_STREAMS_H
#define FL_OPS_RANDOM_STREAMS_H

#include "ops/random/random.h"

// TensorFlow moves this many blocks on for each sample, however few it takes.
enum { FL_BLOCKS_PER_SAMPLE = 256 };

// The state of a stateful op.
typedef struct fl_stream_state {
    fl_philox stream;
    bool is_seeded;
    unsigned preparations;  // Those of the call, when it was.
} fl_stream_state;

// The `plan` of a stateful op.
fl_status fl_stream_plan(fl_call *call);

// Gives the stream as it stands, and moves the op's own `blocks` on.
fl_philox fl_stream_take(fl_call *call, uint64_t blocks);

fl_status fl_check_seeds(fl_error *error, const fl_tensor *seeds);
fl_philox fl_stream_from_seeds(const fl_tensor *seeds);

// `operands` are a key, a counter and the number of an algorithm.
fl_status fl_check_key(fl_error *error, fl_tensor *const *operands);
fl_status fl_stream_from_key(fl_error *error, fl_tensor *const *operands, fl_philox *stream);

#endif
