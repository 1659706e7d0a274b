// What the processor can run, and its floating-point mode.

#ifndef FL_BASE_CPU_H
#define FL_BASE_CPU_H

#include "base/common.h"

// A set of kernel variants. The empty set selects the plain C reference kernels.
typedef uint32_t fl_isa;

enum {
    FL_ISA_REFERENCE = 0,
    FL_ISA_V128 = 1 << 0,  // The portable vector kernels: SSE2, NEON or the compiler's stand-in.

    FL_ISA_AVX2 = 1 << 1,  // With FMA and F16C.
    FL_ISA_AVXVNNI = 1 << 2,
    FL_ISA_AVX512 = 1 << 3,  // F, BW, DQ and VL.
    FL_ISA_AVX512VNNI = 1 << 4,

    FL_ISA_NEON = 1 << 5,
    FL_ISA_DOT = 1 << 6,
    FL_ISA_I8MM = 1 << 7,
};

typedef struct fl_isa_level {
    const char *name;
    fl_isa own;
    fl_isa isa;  // With every lesser set that it builds on.
} fl_isa_level;

// In rising order, ended by a row without a name.
extern const fl_isa_level fl_isa_levels[];

// The sets that this processor runs, of those in FL_ISA_BUILT, which the build defines.
fl_isa fl_cpu_isa(void);
const char *fl_isa_name(fl_isa isa);

// Makes this thread treat denormals as zero, and returns the mode to restore.
uint64_t fl_cpu_flush_denormals(void);
void fl_cpu_restore_mode(uint64_t mode);

// Tells the processor that the thread is spinning.
static inline void fl_cpu_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
