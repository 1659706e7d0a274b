#include "base/entropy.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>

int fl_draw_entropy(void *to, size_t bytes) {
    return getentropy(to, bytes) == 0 ? 0 : errno;
}
