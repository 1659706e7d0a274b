// Reads single elements from the bytes of a tensor of any type.
#ifndef REPLAY_ELEMENTS_H
#define REPLAY_ELEMENTS_H

#include "steps.h"

// The lower half of a 64-bit integer is kept apart, since no double holds the whole.
typedef struct number {
    double real;
    double imaginary;
    double lower_half;
} number;

// Whether the bytes are well formed and hold exactly `count` elements.
bool holds_elements(TfLiteType type, byte_span bytes, size_t count);

// These take bytes that have passed that test.
number number_at(TfLiteType type, byte_span bytes, size_t index);
byte_span string_at(byte_span bytes, size_t index);

#endif
