// Usage: kernel_harness [SEED]

#include "harness.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BUFFERS = 64, FILL_BYTE = 0xa5 };

typedef struct mapping {
    void *start;
    size_t bytes;
} mapping;

static uint64_t random_state;
static mapping mappings[MOST_BUFFERS];
static size_t mapping_count;
static const char *isa_name;
static char trial_name[256];
static int trial_count;
static int failure_count;

static uint64_t random_bits(void) {
    uint64_t bits = random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

size_t random_size(size_t low, size_t high) {
    const size_t count = high - low + 1;  // 0 if every value may come.
    return low + (size_t)(count ? random_bits() % count : random_bits());
}

int32_t random_int(int32_t low, int32_t high) {
    return (int32_t)(low + (int64_t)(random_bits() % (uint64_t)((int64_t)high - low + 1)));
}

float random_float(float low, float high) {
    return low + (high - low) * (float)(random_bits() >> 40) * 0x1p-24F;
}

void begin_trial(const char *format, ...) {
    while (mapping_count > 0) {
        mapping_count--;
        munmap(mappings[mapping_count].start, mappings[mapping_count].bytes);
    }
    va_list args;
    va_start(args, format);
    vsnprintf(trial_name, sizeof trial_name, format, args);
    va_end(args);
    trial_count++;
}

void *guarded(size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t usable = fl_round_up(fl_max_size(bytes, 1), page);
    char *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping_count == MOST_BUFFERS || start == MAP_FAILED ||
        mprotect(start + page, usable, PROT_READ | PROT_WRITE) != 0) {
        fprintf(stderr, "%s: cannot map a guarded buffer\n", trial_name);
        exit(EXIT_FAILURE);
    }
    mappings[mapping_count++] = (mapping){start, usable + 2 * page};
    char *buffer = start + page + (trial_count % 4 ? usable - bytes : 0);
    return memset(buffer, FILL_BYTE, bytes);
}

void *random_bytes(size_t bytes) {
    static const uint8_t extremes[] = {0x00, 0x7f, 0x80, 0xff};
    uint8_t *buffer = guarded(bytes);
    const size_t first = random_size(0, 3);
    const size_t spread = random_size(0, 7);  // From 4 up, any byte may come.
    for (size_t i = 0; i < bytes; i++) {
        buffer[i] =
            spread < 4 ? extremes[(first + random_size(0, spread)) % 4] : (uint8_t)random_bits();
    }
    return buffer;
}

float *random_floats(size_t count, float low, float high, bool special) {
    static const float specials[] = {NAN, INFINITY, -INFINITY, 0.0F, -0.0F, 1e30F, -1e30F};
    float *buffer = guarded(count * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        buffer[i] = random_float(low, high);
    }
    for (size_t i = 0; special && count > 0 && i <= count / 64; i++) {
        buffer[random_size(0, count - 1)] = specials[random_size(0, FL_COUNT(specials) - 1)];
    }
    return buffer;
}

void *random_bias(fl_arithmetic arithmetic, size_t count) {
    void *bias = random_bytes(count * fl_bias_size(arithmetic));
    for (size_t i = 0; fl_bias_size(arithmetic) == sizeof(int32_t) && i < count; i++) {
        if (random_int(0, 15) > 0) {
            ((int32_t *)bias)[i] = random_int(-20000, 20000);
        }
    }
    return bias;
}

fl_epilogue random_epilogue(void) {
    fl_epilogue epilogue = {.clamp = FL_NO_CLAMP, .is_unsigned = random_int(0, 1)};
    const int32_t least = epilogue.is_unsigned ? 0 : -128;
    epilogue.quant = (fl_quant_clamp){random_int(least, least + 255), least, least + 255};
    if (random_int(0, 1)) {
        epilogue.clamp = (fl_clamp){random_float(-2, 0), random_float(0, 2)};
        epilogue.quant.min += random_int(0, 127);
        epilogue.quant.max -= random_int(0, 127);
    }
    return epilogue;
}

static void report(size_t index, double got, double want) {
    fprintf(stderr, "%s %s: item %zu is %.9g, expected %.9g\n", isa_name, trial_name, index, got,
            want);
    failure_count++;
}

void expect_same_bytes(const void *got, const void *want, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        if (((const uint8_t *)got)[i] != ((const uint8_t *)want)[i]) {
            report(i, ((const uint8_t *)got)[i], ((const uint8_t *)want)[i]);
            return;
        }
    }
}

void expect_close(const float *got, const float *want, size_t count, float absolute,
                  float relative) {
    for (size_t i = 0; i < count; i++) {
        const bool same = got[i] == want[i] || (isnan(got[i]) && isnan(want[i]));
        const bool close =
            isfinite(want[i]) && fabsf(got[i] - want[i]) <= absolute + relative * fabsf(want[i]);
        if (!same && !close) {
            report(i, got[i], want[i]);
            return;
        }
    }
}

int main(int argc, char **argv) {
    static void (*const families[])(fl_isa) = {
        check_channels,  check_compact,  check_depthwise, check_dot,       check_elementwise,
        check_fft,       check_gemm,     check_normalize, check_optimizer, check_pooling,
        check_recurrent, check_reduce,   check_resize,    check_sifted,    check_thin,
        check_wide_gemm, check_winograd,
    };
    const uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    fl_cpu_flush_denormals();
    for (const fl_isa_level *level = fl_isa_levels; level->name; level++) {
        // NEON adds to the portable kernels and replaces none, and emulation is slow.
        const bool is_covered = level->own == FL_ISA_V128 && (fl_cpu_isa() & FL_ISA_NEON);
        if (!(level->own & fl_cpu_isa()) || is_covered) {
            continue;
        }
        isa_name = level->name;
        const int before = trial_count;
        for (size_t family = 0; family < FL_COUNT(families); family++) {
            random_state = seed;
            families[family](level->isa);
        }
        printf("%s: %d trials\n", isa_name, trial_count - before);
    }
    return failure_count > 0 || trial_count == 0;
}
