// The checksum of TensorFlow's files: CRC-32 with Castagnoli's polynomial.

#ifndef FL_FORMATS_CRC32C_H
#define FL_FORMATS_CRC32C_H

#include "base/common.h"

// Continues `crc`, which is 0 at first.
uint32_t fl_crc32c(uint32_t crc, const void *data, size_t bytes);

// The form that files store, since the CRC of data that holds its own CRC is weak.
static inline uint32_t fl_crc32c_mask(uint32_t crc) {
    return (crc >> 15 | crc << 17) + 0xa282ead8U;
}

#endif
