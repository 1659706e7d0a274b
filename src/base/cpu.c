#include "base/cpu.h"

#include <stdatomic.h>

enum {
    UP_TO_AVX2 = FL_ISA_V128 | FL_ISA_AVX2,
    UP_TO_AVX512 = UP_TO_AVX2 | FL_ISA_AVX512,
    UP_TO_NEON = FL_ISA_V128 | FL_ISA_NEON,
    UP_TO_DOT = UP_TO_NEON | FL_ISA_DOT,
};

const fl_isa_level fl_isa_levels[] = {
    {"reference", FL_ISA_REFERENCE, FL_ISA_REFERENCE},
    {"v128", FL_ISA_V128, FL_ISA_V128},
#if defined(__x86_64__)
    {"avx2", FL_ISA_AVX2, UP_TO_AVX2},
    {"avxvnni", FL_ISA_AVXVNNI, UP_TO_AVX2 | FL_ISA_AVXVNNI},
    {"avx512", FL_ISA_AVX512, UP_TO_AVX512},
    {"avx512vnni", FL_ISA_AVX512VNNI, UP_TO_AVX512 | FL_ISA_AVX512VNNI},
#elif defined(__aarch64__) || defined(__arm__)
    {"neon", FL_ISA_NEON, UP_TO_NEON},
    {"dot", FL_ISA_DOT, UP_TO_DOT},
    {"i8mm", FL_ISA_I8MM, UP_TO_DOT | FL_ISA_I8MM},
#endif
    {0},
};

const char *fl_isa_name(fl_isa isa) {
    const char *name = fl_isa_levels[0].name;
    for (const fl_isa_level *level = fl_isa_levels; level->name; level++) {
        if (isa & level->own) {
            name = level->name;
        }
    }
    return name;
}

#if defined(__x86_64__)

#include <cpuid.h>
#include <xmmintrin.h>

typedef struct cpuid_leaf {
    unsigned a, b, c, d;
} cpuid_leaf;

// Zeros if the processor has no such leaf.
static cpuid_leaf ask(unsigned leaf, unsigned part) {
    cpuid_leaf answer = {0};
    __get_cpuid_count(leaf, part, &answer.a, &answer.b, &answer.c, &answer.d);
    return answer;
}

static bool has_all(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

// Which registers the operating system saves.
static unsigned saved_state(void) {
    unsigned state;
    __asm__ volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
    return state;
}

// Not __builtin_cpu_supports, which finds nothing when zig cc links the library.
static fl_isa probe(void) {
    enum { YMM_STATE = 0x06, ZMM_STATE = 0xe6, AVXVNNI = 1 << 4 };
    const cpuid_leaf extended = ask(7, 0);
    if (!has_all(ask(1, 0).c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C) ||
        !has_all(extended.b, bit_AVX2) || !has_all(saved_state(), YMM_STATE)) {
        return FL_ISA_V128;
    }
    fl_isa isa = UP_TO_AVX2 | (extended.a >= 1 && (ask(7, 1).a & AVXVNNI) ? FL_ISA_AVXVNNI : 0);
    if (has_all(extended.b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) &&
        has_all(saved_state(), ZMM_STATE)) {
        isa |= FL_ISA_AVX512 | (extended.c & bit_AVX512VNNI ? FL_ISA_AVX512VNNI : 0);
    }
    return isa;
}

// The old unit's control word counts too, since printf and strtod round as that says.
enum { X87_SHIFT = 32, X87_DEFAULT = 0x37f };

static void load_x87_control(uint16_t word) {
    __asm__ volatile("fldcw %0" : : "m"(word));
}

uint64_t fl_cpu_flush_denormals(void) {
    enum {
        RAISED = 0x3f,
        DENORMALS_ARE_ZERO = 1 << 6,
        NO_TRAPS = 0x3f << 7,
        FLUSH_TO_ZERO = 1 << 15
    };
    const unsigned mode = _mm_getcsr();
    _mm_setcsr((mode & RAISED) | NO_TRAPS | DENORMALS_ARE_ZERO | FLUSH_TO_ZERO);
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    if (x87 != X87_DEFAULT) {
        load_x87_control(X87_DEFAULT);
    }
    return mode | (uint64_t)x87 << X87_SHIFT;
}

void fl_cpu_restore_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
    if (mode >> X87_SHIFT != X87_DEFAULT) {
        __asm__ volatile("fnclex");  // Or a flag raised meanwhile would trap once it is unmasked.
        load_x87_control((uint16_t)(mode >> X87_SHIFT));
    }
}

#elif defined(__aarch64__)

#if defined(__APPLE__)

#include <sys/sysctl.h>

static bool has_feature(const char *name) {
    int value = 0;
    size_t size = sizeof value;
    return sysctlbyname(name, &value, &size, NULL, 0) == 0 && value;
}

static fl_isa probe(void) {
    if (!has_feature("hw.optional.arm.FEAT_DotProd")) {
        return UP_TO_NEON;
    }
    return UP_TO_DOT | (has_feature("hw.optional.arm.FEAT_I8MM") ? FL_ISA_I8MM : 0);
}

#else

#include <sys/auxv.h>

// The kernel reports what all the cores have. Older C libraries do not name these bits.
static fl_isa probe(void) {
    enum { ASIMDDP = 1 << 20, I8MM = 1 << 13 };
    if (!(getauxval(AT_HWCAP) & ASIMDDP)) {
        return UP_TO_NEON;
    }
    return UP_TO_DOT | (getauxval(AT_HWCAP2) & I8MM ? FL_ISA_I8MM : 0);
}

#endif

uint64_t fl_cpu_flush_denormals(void) {
    enum { FLUSH_TO_ZERO = 1 << 24 };
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    fl_cpu_restore_mode(FLUSH_TO_ZERO);
    return mode;
}

void fl_cpu_restore_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

#elif defined(__arm__) && defined(__ARM_FP)

#include <sys/auxv.h>

// Here the portable vector kernels are built for NEON as well.
static fl_isa probe(void) {
    enum { NEON = 1 << 12 };
    return getauxval(AT_HWCAP) & NEON ? UP_TO_NEON : FL_ISA_REFERENCE;
}

// NEON always flushes. This makes the scalar unit agree with it.
uint64_t fl_cpu_flush_denormals(void) {
    enum { FLUSH_TO_ZERO = 1 << 24 };
    uint32_t mode;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(mode));
    fl_cpu_restore_mode(FLUSH_TO_ZERO);
    return mode;
}

void fl_cpu_restore_mode(uint64_t mode) {
    __asm__ volatile("vmsr fpscr, %0" : : "r"((uint32_t)mode));
}

#else

static fl_isa probe(void) {
    return FL_ISA_V128;
}

uint64_t fl_cpu_flush_denormals(void) {
    return 0;
}

void fl_cpu_restore_mode(uint64_t mode) {
    (void)mode;
}

#endif

// In a virtual machine, asking the processor takes tens of microseconds.
fl_isa fl_cpu_isa(void) {
    static _Atomic fl_isa known;
    if (!known) {
        known = probe() & FL_ISA_BUILT;
    }
    return known;
}
