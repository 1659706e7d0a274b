// The products of four unsigned bytes by four signed ones. FL_DOT_PRODUCT is defined with VNNI.

#ifndef FL_KERNELS_DOT_X86_H
#define FL_KERNELS_DOT_X86_H

#include "kernels/requantize_x86.h"

#if defined(__AVX512VNNI__)
#define FL_DOT_PRODUCT "vpdpbusd"
#elif defined(__AVXVNNI__)
#define FL_DOT_PRODUCT "%{vex%} vpdpbusd"
#endif

// Four bytes, in every lane.
FL_ALWAYS_INLINE fl_sums fl_load_group(const uint8_t *from) {
    uint32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes + (fl_sums){0};
}

#if defined(FL_DOT_PRODUCT)

// With the intrinsic, GCC copies each sum to another register and back.
FL_ALWAYS_INLINE fl_sums fl_add_products(fl_sums sums, fl_sums left, fl_sums weights) {
    __asm__(FL_DOT_PRODUCT " %2, %1, %0" : "+v"(sums) : "v"(left), "v"(weights));
    return sums;
}

// The signed field at `shift` in each byte, raised to the top of the byte.
FL_ALWAYS_INLINE fl_sums fl_raise_fields(fl_sums bytes, const size_t shift, const size_t bits) {
    const uint32_t top = (0xFF00U >> bits & 0xFF) * 0x01010101;
    return bytes << (uint32_t)(8 - bits - shift) & top;
}

#endif

#endif
