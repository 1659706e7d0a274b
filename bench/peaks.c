// Measures what one core can do at best, and prints it as JSON. It is built for this very machine.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(__AVX512BW__)
#include <immintrin.h>
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX2__)
#include <immintrin.h>
enum { VECTOR_BYTES = 32 };
#elif defined(__aarch64__)
#include <arm_neon.h>
enum { VECTOR_BYTES = 16 };
#else
#include <emmintrin.h>
enum { VECTOR_BYTES = 16 };
#endif

// Enough independent sums to hide the latency of a multiply-add, and few enough for registers.
enum { SUMS = 12, ROUNDS = 100000, TURNS = 200, MEMORY_BYTES = 256 << 20, MEMORY_TURNS = 8 };

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));

// Makes the compiler believe that a register has been read and changed.
#if defined(__aarch64__)
#define OBSCURE(value) __asm__ volatile("" : "+w"(value))
#else
#define OBSCURE(value) __asm__ volatile("" : "+x"(value))
#endif

// The fastest way to add products of 8-bit integers to 32-bit sums, and how many it adds.
#if defined(__AVX512VNNI__)
enum { BYTE_PRODUCTS = 64 };
static ints add_byte_products(ints sums, ints a, ints b) {
    return (ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}
#elif defined(__AVX512BW__)
enum { BYTE_PRODUCTS = 64 };
static ints add_byte_products(ints sums, ints a, ints b) {
    const __m512i pairs = _mm512_maddubs_epi16((__m512i)a, (__m512i)b);
    return sums + (ints)_mm512_madd_epi16(pairs, _mm512_set1_epi16(1));
}
#elif defined(__AVXVNNI__)
enum { BYTE_PRODUCTS = 32 };
static ints add_byte_products(ints sums, ints a, ints b) {
    return (ints)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)a, (__m256i)b);
}
#elif defined(__AVX2__)
enum { BYTE_PRODUCTS = 32 };
static ints add_byte_products(ints sums, ints a, ints b) {
    const __m256i pairs = _mm256_maddubs_epi16((__m256i)a, (__m256i)b);
    return sums + (ints)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}
#elif defined(__ARM_FEATURE_DOTPROD)
enum { BYTE_PRODUCTS = 16 };
static ints add_byte_products(ints sums, ints a, ints b) {
    return (ints)vdotq_s32((int32x4_t)sums, (int8x16_t)a, (int8x16_t)b);
}
#elif defined(__aarch64__)
enum { BYTE_PRODUCTS = 8 };
static ints add_byte_products(ints sums, ints a, ints b) {
    const int16x8_t products = vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b));
    return (ints)vpadalq_s16((int32x4_t)sums, products);
}
#else
enum { BYTE_PRODUCTS = 8 };
static ints add_byte_products(ints sums, ints a, ints b) {
    return sums + (ints)_mm_madd_epi16((__m128i)a, (__m128i)b);
}
#endif

// Each of these returns how many multiply-adds it has done, or how many bytes it has read.

static double multiply_floats(const void *unused) {
    (void)unused;
    floats sums[SUMS] = {{0}};
    floats a = {0};
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 12
        for (int i = 0; i < SUMS; i++) {
            OBSCURE(a);
            sums[i] += a * a;
            OBSCURE(sums[i]);
        }
    }
    return (double)ROUNDS * SUMS * VECTOR_BYTES / sizeof(float);
}

static double multiply_bytes(const void *unused) {
    (void)unused;
    ints sums[SUMS] = {{0}};
    ints a = {0};
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 12
        for (int i = 0; i < SUMS; i++) {
            OBSCURE(a);
            sums[i] = add_byte_products(sums[i], a, a);
            OBSCURE(sums[i]);
        }
    }
    return (double)ROUNDS * SUMS * BYTE_PRODUCTS;
}

static double read_memory(const void *memory) {
    ints seen = {0};
    for (size_t i = 0; i < MEMORY_BYTES / sizeof seen; i++) {
        seen |= ((const ints *)memory)[i];
    }
    OBSCURE(seen);
    return MEMORY_BYTES;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double best_rate(double (*work)(const void *), const void *memory, int turns) {
    double best = 0;
    for (int turn = 0; turn < turns; turn++) {
        const double began = seconds();
        const double amount = work(memory);
        const double rate = amount / (seconds() - began);
        best = rate > best ? rate : best;
    }
    return best;
}

int main(void) {
    void *memory = aligned_alloc(VECTOR_BYTES, MEMORY_BYTES);
    if (!memory) {
        perror("peaks");
        return 1;
    }
    memset(memory, 1, MEMORY_BYTES);
    printf("{\"compiler\": \"%s\", \"vector_bits\": %d, ",
#if defined(__clang__)
           __VERSION__,
#else
           "GCC " __VERSION__,
#endif
           8 * VECTOR_BYTES);
    printf("\"float\": %.0f, ", best_rate(multiply_floats, NULL, TURNS));
    printf("\"integer\": %.0f, ", best_rate(multiply_bytes, NULL, TURNS));
    printf("\"bandwidth\": %.0f}\n", best_rate(read_memory, memory, MEMORY_TURNS));
    free(memory);
    return 0;
}
