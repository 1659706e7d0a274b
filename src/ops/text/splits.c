#include <inttypes.h>

#include "ops/text/text.h"

fl_status fl_check_text_splits(fl_error *error, const fl_tensor *splits, size_t value_count) {
    const size_t count = fl_tensor_count(splits);
    if (count == 0 || fl_tensor_int(splits, 0) != 0 ||
        fl_tensor_int(splits, count - 1) != (int64_t)value_count) {
        return FL_FAIL(error, "the splits must run from 0 to %zu", value_count);
    }
    for (size_t i = 1; i < count; i++) {
        if (fl_tensor_int(splits, i) < fl_tensor_int(splits, i - 1)) {
            return FL_FAIL(error, "split %zu is %" PRId64 ", which is less than the one before", i,
                           fl_tensor_int(splits, i));
        }
    }
    return FL_OK;
}
