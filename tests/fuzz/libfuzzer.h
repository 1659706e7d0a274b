// The functions that libFuzzer calls in a target.

#ifndef FL_TESTS_LIBFUZZER_H
#define FL_TESTS_LIBFUZZER_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);  // Optional.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *child, size_t max_size,
                                 unsigned seed);

// libFuzzer's own mutations, for a custom mutator to call.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

#endif
