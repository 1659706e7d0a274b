// How a family fills its table: the plain C kernels first, and then each instruction set in rising
// order overrides those that it has.

#ifndef FL_KERNELS_DISPATCH_H
#define FL_KERNELS_DISPATCH_H

#include "base/cpu.h"
#include "base/selection.h"

// For a set that the build leaves out this is constant, so the call behind it is never linked.
#define FL_USES_VECTORS(isa, set) ((FL_ISA_BUILT & (set)) && ((isa) & (set)))

// The same for the kernels in a set's own intrinsics, which are those of the quantised types.
#define FL_USES(isa, set) (FL_TUNES_QUANTIZED && FL_USES_VECTORS(isa, set))

// Declares, and calls, the builds of the function that a *_vector.c names by FL_VECTOR_NAME.
#define FL_DECLARE_VECTORS(name, ...) \
    void name##_v128(__VA_ARGS__), name##_avx2(__VA_ARGS__), name##_avx512(__VA_ARGS__)

#define FL_INIT_VECTORS(name, isa, ...)            \
    do {                                           \
        if (FL_USES_VECTORS(isa, FL_ISA_V128)) {   \
            name##_v128(__VA_ARGS__);              \
        }                                          \
        if (FL_USES_VECTORS(isa, FL_ISA_AVX2)) {   \
            name##_avx2(__VA_ARGS__);              \
        }                                          \
        if (FL_USES_VECTORS(isa, FL_ISA_AVX512)) { \
            name##_avx512(__VA_ARGS__);            \
        }                                          \
    } while (0)

#endif
