#include "engines/ragged.h"

#include <inttypes.h>

fl_status fl_check_ascending(fl_error *error, const fl_tensor *tensor, int64_t most) {
    if (!fl_type_in(tensor->type, FL_TYPES_INDEX) || tensor->shape.rank != 1) {
        return FL_FAIL(error, "%s must be a vector of int32 or int64", fl_tensor_text(tensor).text);
    }
    int64_t least = 0;
    for (size_t i = 0; i < (size_t)tensor->shape.dims[0]; i++) {
        const int64_t value = fl_tensor_int(tensor, i);
        if (value < least || value > most) {
            return FL_FAIL(error,
                           "element %zu of '%s' is %" PRId64 ", but must be from %" PRId64
                           " to %" PRId64,
                           i, tensor->name, value, least, most);
        }
        least = value;
    }
    return FL_OK;
}

fl_status fl_check_splits(fl_error *error, const fl_tensor *splits, int64_t count) {
    if (fl_tensor_count(splits) == 0) {
        return FL_FAIL(error, "the row splits '%s' are empty", splits->name);
    }
    return fl_check_ascending(error, splits, count);
}

fl_status fl_check_full_splits(fl_error *error, const fl_tensor *splits, int64_t count) {
    FL_TRY(fl_check_splits(error, splits, count));
    if (fl_row_start(splits, 0) != 0 || fl_row_start(splits, fl_row_count(splits)) != count) {
        return FL_FAIL(error, "the row splits must run from 0 to the %" PRId64 " values", count);
    }
    return FL_OK;
}

fl_status fl_check_level_count(fl_error *error, int levels) {
    if (levels > FL_MAX_RANK) {
        return FL_FAIL(error, "%d ragged axes pass the limit of %d", levels, FL_MAX_RANK);
    }
    return FL_OK;
}

fl_status fl_check_nested_splits(fl_error *error, fl_tensor *const *tensors, int levels) {
    FL_TRY(fl_check_level_count(error, levels));
    if (levels > 0 && tensors[levels]->shape.rank == 0) {
        return FL_FAIL(error, "the values of a ragged tensor cannot be a scalar");
    }
    for (int level = levels - 1; level >= 0; level--) {
        const int64_t count = tensors[level + 1]->shape.dims[0] - (level + 1 < levels);
        FL_TRY(fl_check_full_splits(error, tensors[level], count));
    }
    return FL_OK;
}
