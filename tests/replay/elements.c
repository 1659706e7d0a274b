#include "elements.h"

#include <math.h>
#include <string.h>

typedef union element {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32[2];
    double f64[2];
} element;

// 0 for a type that no case has.
static size_t element_size(TfLiteType type) {
    switch (type) {
    case kTfLiteBool:
    case kTfLiteInt8:
    case kTfLiteUInt8:
        return 1;
    case kTfLiteInt16:
    case kTfLiteUInt16:
    case kTfLiteFloat16:
        return 2;
    case kTfLiteInt32:
    case kTfLiteUInt32:
    case kTfLiteFloat32:
        return 4;
    case kTfLiteInt64:
    case kTfLiteUInt64:
    case kTfLiteFloat64:
    case kTfLiteComplex64:
        return 8;
    case kTfLiteComplex128:
        return 16;
    default:
        return 0;
    }
}

static double half_value(uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double sign = bits >> 15 ? -1 : 1;
    if (exponent == 31) {
        return fraction ? NAN : sign * INFINITY;
    }
    return sign * (exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24));
}

number number_at(TfLiteType type, byte_span bytes, size_t index) {
    element value = {.f64 = {0, 0}};
    memcpy(&value, bytes.data + index * element_size(type), element_size(type));
    switch (type) {
    case kTfLiteBool:
        return (number){value.u8 != 0, 0};
    case kTfLiteInt8:
        return (number){value.i8, 0};
    case kTfLiteInt16:
        return (number){value.i16, 0};
    case kTfLiteInt32:
        return (number){value.i32, 0};
    case kTfLiteInt64:
        return (number){(double)(value.i64 - (uint32_t)value.u64), 0, (uint32_t)value.u64};
    case kTfLiteUInt8:
        return (number){value.u8, 0};
    case kTfLiteUInt16:
        return (number){value.u16, 0};
    case kTfLiteUInt32:
        return (number){value.u32, 0};
    case kTfLiteUInt64:
        return (number){(double)(value.u64 - (uint32_t)value.u64), 0, (uint32_t)value.u64};
    case kTfLiteFloat16:
        return (number){half_value(value.u16), 0};
    case kTfLiteFloat32:
    case kTfLiteComplex64:
        return (number){value.f32[0], value.f32[1]};
    default:
        return (number){value.f64[0], value.f64[1]};
    }
}

// A string tensor begins with 32-bit words: the count, then count + 1 offsets.
static size_t word_at(byte_span bytes, size_t index) {
    uint32_t word;
    memcpy(&word, bytes.data + index * sizeof word, sizeof word);
    return word;
}

byte_span string_at(byte_span bytes, size_t index) {
    const size_t begin = word_at(bytes, index + 1);
    return (byte_span){bytes.data + begin, word_at(bytes, index + 2) - begin};
}

static bool holds_strings(byte_span bytes, size_t count) {
    const size_t words = bytes.size / sizeof(uint32_t);
    if (count == 0) {
        return bytes.size == 0 || (words > 0 && word_at(bytes, 0) == 0);
    }
    if (words < 2 || words - 2 < count || word_at(bytes, 0) != count) {
        return false;
    }
    for (size_t i = 1; i <= count; i++) {
        if (word_at(bytes, i) > word_at(bytes, i + 1)) {
            return false;
        }
    }
    return word_at(bytes, count + 1) <= bytes.size;
}

bool holds_elements(TfLiteType type, byte_span bytes, size_t count) {
    if (type == kTfLiteString) {
        return holds_strings(bytes, count);
    }
    const size_t size = element_size(type);
    return size != 0 && bytes.size % size == 0 && bytes.size / size == count;
}
