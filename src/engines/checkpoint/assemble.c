// Puts a wanted slice together from the pieces that a checkpoint holds.

#include "engines/checkpoint/checkpoint.h"
#include "engines/copy/copy.h"

// The first piece with the name, or NULL.
static const fl_piece *find_name(const fl_checkpoint *checkpoint, fl_string name) {
    size_t low = 0;
    for (size_t high = checkpoint->piece_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (fl_string_compare(checkpoint->pieces[middle].name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const bool found =
        low < checkpoint->piece_count && fl_string_equal(checkpoint->pieces[low].name, name);
    return found ? &checkpoint->pieces[low] : NULL;
}

// The view of `own` that `other` covers too, and how many elements that is.
static size_t overlap(const fl_piece *own, const fl_piece *other, fl_view *view) {
    const fl_shape shape = fl_piece_shape(own);
    fl_view_init(view, &shape);
    size_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        const int64_t offset = (int64_t)other->ranges[axis].start - own->ranges[axis].start;
        const int64_t start = fl_max_int(offset, 0);
        const int64_t end = fl_min_int(offset + fl_piece_length(other, axis), shape.dims[axis]);
        if (end <= start) {
            return 0;
        }
        fl_view_narrow(view, axis, start, end - start, 1);
        count *= (size_t)(end - start);
    }
    return count;
}

fl_status fl_checkpoint_find(const fl_checkpoint *checkpoint, fl_piece *wanted) {
    fl_error *error = &checkpoint->env->error;
    const fl_label name = fl_piece_text(wanted);
    const fl_piece *first = find_name(checkpoint, wanted->name);
    if (!first) {
        return FL_FAIL(error, "tensor %s is not found in it", name.text);
    }
    if (first->type != wanted->type) {
        return FL_FAIL(error, "it holds %s as %s, but the model wants %s", name.text,
                       first->type ? fl_type_name(first->type) : "an unknown type",
                       fl_type_name(wanted->type));
    }
    if (fl_shape_is_known(&wanted->whole) && !fl_shape_equal(&wanted->whole, &first->whole)) {
        return FL_FAIL(error, "it holds %s with shape %s, but the slice is of %s", name.text,
                       fl_shape_text(&first->whole).text, fl_shape_text(&wanted->whole).text);
    }
    wanted->whole = first->whole;
    size_t covered = 0;
    for (size_t i = 0; i < first->sibling_count; i++) {
        fl_view view;
        covered = fl_size_add(covered, overlap(wanted, &first[i], &view));
        for (size_t k = 0; k < i; k++) {
            if (overlap(&first[i], &first[k], &view) > 0) {
                return FL_FAIL(error, "its slices of %s overlap", name.text);
            }
        }
        FL_TRY(fl_env_poll(checkpoint->env));
    }
    if (covered != fl_piece_count(wanted)) {
        return FL_FAIL(error, "its slices of %s leave a gap", name.text);
    }
    return FL_OK;
}

static fl_status decode(const fl_checkpoint *checkpoint, const fl_piece *piece, void *cells) {
    if (!checkpoint->decode(piece, cells)) {
        return FL_FAIL(&checkpoint->env->error, "the elements of %s do not fit its shape",
                       fl_piece_text(piece).text);
    }
    return FL_OK;
}

static fl_status copy_overlap(const fl_checkpoint *checkpoint, const fl_piece *piece,
                              const fl_piece *wanted, const fl_tensor *result, size_t cell_size) {
    fl_view to;
    fl_view from;
    if (overlap(wanted, piece, &to) == 0 || overlap(piece, wanted, &from) == 0) {
        return FL_OK;
    }
    fl_env *env = checkpoint->env;
    const size_t bytes = fl_piece_count(piece) * cell_size;
    const fl_tensor decoded = {fl_alloc_data(&env->memory, bytes), bytes};
    fl_status status = decoded.data ? decode(checkpoint, piece, decoded.data) : FL_NO_MEMORY;
    if (status == FL_OK) {
        fl_copy copy;
        fl_copy_plan(&copy, &to, &from, cell_size);
        status = fl_copy_run(env, &copy, result, &decoded);
    }
    fl_free(&env->memory, decoded.data);
    return status == FL_OK ? fl_env_poll(env) : status;
}

fl_status fl_checkpoint_read(const fl_checkpoint *checkpoint, const fl_piece *wanted, void *cells) {
    const fl_piece *first = find_name(checkpoint, wanted->name);
    const size_t count = fl_piece_count(wanted);
    if (first->sibling_count == 1 && fl_piece_count(first) == count) {
        return decode(checkpoint, first, cells);
    }
    const size_t cell_size = fl_cell_size(wanted->type);
    const fl_tensor result = {cells, count * cell_size};
    for (size_t i = 0; i < first->sibling_count; i++) {
        FL_TRY(copy_overlap(checkpoint, &first[i], wanted, &result, cell_size));
    }
    return FL_OK;
}
