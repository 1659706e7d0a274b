// Random bytes from the system.

#ifndef FL_BASE_ENTROPY_H
#define FL_BASE_ENTROPY_H

#include "base/common.h"

// At most 256 bytes. Returns 0, or the system's error number.
int fl_draw_entropy(void *to, size_t bytes);

#endif
