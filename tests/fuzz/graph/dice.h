// Random choices, weighted towards what is valid and towards what is just beyond that.

#ifndef FL_TESTS_DICE_H
#define FL_TESTS_DICE_H

#include "sketch.h"

#define ONE_OF(array) ((array)[below((int)FL_COUNT(array))])

void seed_dice(uint64_t seed);
int below(int count);  // 0 if the count is.

static inline bool one_in(int count) {
    return below(count) == 0;
}

int32_t some_dim(void);
int32_t huge_dim(void);
int64_t some_int(void);
double some_number(void);
fl_bytes some_text(void);
TfLiteType some_type(fl_types among);
fl_shape some_shape(unsigned ranks);  // As in fl_operand.

// The values of a tensor_sketch. Tame ones suit most ops.
fl_bytes some_numbers(TfLiteType type, bool are_tame);
fl_bytes some_strings(void);

// With tame values, and quantised if that is usual for the type.
tensor_sketch some_tensor(TfLiteType type, const fl_shape *shape);

// libFuzzer's own mutations.
fl_bytes mutated_bytes(fl_bytes bytes);

#endif
