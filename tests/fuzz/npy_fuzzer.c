// Has flexlite-run read bytes as a .npy file.

#include <sys/mman.h>
#include <unistd.h>

#include "../../tools/run/run.h"
#include "libfuzzer.h"
#include "require.h"
#include "values/strings.h"

// Takes the place of the tool's, and drops the message.
bool complain(const char *format, ...) {
    (void)format;
    return false;
}

static void check_array(const array *result) {
    size_t count = 1;
    for (int axis = 0; axis < result->rank; axis++) {
        count = fl_size_mul(count, (size_t)result->dims[axis]);
    }
    fl_error error;
    if (result->type == kTfLiteString) {
        REQUIRE(fl_strings_check(&error, result->data, result->bytes, count) == FL_OK);
    } else {
        REQUIRE(result->bytes == fl_size_mul(count, fl_type_size(result->type)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int file = memfd_create("array", 0);
    REQUIRE(write(file, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    array result;
    if (read_npy(path, &result)) {
        check_array(&result);
        free(result.data);
    }
    return close(file);
}
