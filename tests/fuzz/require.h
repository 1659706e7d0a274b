// What a fuzzer holds the code to, beyond not crashing.

#ifndef FL_TESTS_REQUIRE_H
#define FL_TESTS_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

#include "formats/bytes.h"

#define REQUIRE(condition) require(condition, #condition)

static inline void require(bool holds, const char *condition) {
    if (!holds) {
        fprintf(stderr, "ERROR: it is not so that %s\n", condition);
        abort();
    }
}

static inline bool lies_within(fl_bytes part, fl_bytes whole) {
    return part.size == 0 ||
           fl_bytes_contain(whole, (uintptr_t)part.data - (uintptr_t)whole.data, part.size, 1);
}

#endif
