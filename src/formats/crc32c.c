#include "formats/crc32c.h"

#include "base/locks.h"
#include "formats/bytes.h"

enum { STRIDE = sizeof(uint64_t) };

// The remainder of each byte, when k zero bytes follow it.
static uint32_t remainders[STRIDE][256];

static void fill_remainders(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int k = 0; k < STRIDE; k++) {
            for (int bit = 0; bit < 8; bit++) {
                crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78U : 0);
            }
            remainders[k][byte] = crc;
        }
    }
}

uint32_t fl_crc32c(uint32_t crc, const void *data, size_t bytes) {
    static fl_once once = FL_NOT_YET;
    fl_do_once(&once, fill_remainders);
    const uint8_t *next = data;
    crc = ~crc;
    for (; bytes >= STRIDE; bytes -= STRIDE, next += STRIDE) {
        const uint64_t word = fl_read_unsigned(next, STRIDE) ^ crc;
        crc = 0;
        for (int k = 0; k < STRIDE; k++) {
            crc ^= remainders[STRIDE - 1 - k][word >> 8 * k & 0xff];
        }
    }
    for (; bytes > 0; bytes--) {
        crc = crc >> 8 ^ remainders[0][(crc ^ *next++) & 0xff];
    }
    return ~crc;
}
