// Holds the copy engine to a plain walk over random views, and both engines to their bounds.

#include "engines/copy/copy.h"

#include <stdlib.h>

#include "check.h"
#include "engines/copy/gather.h"

static uint32_t random_bits(void) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(state >> 33);
}

static int64_t random_below(int64_t limit) {
    return random_bits() % (uint32_t)limit;
}

static fl_tensor random_tensor(size_t bytes) {
    uint8_t *data = malloc(bytes);
    for (size_t i = 0; data && i < bytes; i++) {
        data[i] = (uint8_t)random_bits();
    }
    return (fl_tensor){.data = data, .bytes = bytes, .name = "random"};
}

// Gives `view` these lengths, within a tensor whose axes lie in any order and may be walked
// backwards, with gaps or, if it `repeats`, not at all. Returns the cells of that tensor.
static size_t random_view(fl_view *view, const fl_shape *shape, bool repeats) {
    static const int64_t steps[] = {1, 1, 1, 1, 1, -1, 2, -2, 0};
    int order[FL_MAX_RANK] = {0};
    const bool shuffles = random_below(2);
    for (int i = 0; i < shape->rank; i++) {
        const int64_t other = shuffles ? random_below(i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    *view = (fl_view){.rank = shape->rank};
    int64_t cells = 1;
    for (int i = shape->rank - 1; i >= 0; i--) {
        const int64_t length = shape->dims[order[i]];
        const int64_t step = steps[random_below((int64_t)FL_COUNT(steps) - !repeats)];
        view->axes[order[i]] = (fl_view_axis){length, step * cells};
        view->offset += step < 0 ? (length - 1) * -step * cells : 0;
        cells *= (length - 1) * llabs(step) + 1;
    }
    return (size_t)cells;
}

static size_t cell_at(const fl_view *view, size_t index) {
    int64_t cell = view->offset;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        const size_t length = (size_t)view->axes[axis].length;
        cell += (int64_t)(index % length) * view->axes[axis].stride;
        index /= length;
    }
    return (size_t)cell;
}

static fl_shape random_shape(int64_t most_cells) {
    fl_shape shape = {.rank = (int32_t)random_below(6)};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = 1 + (int32_t)random_below(fl_min_int(most_cells, 300 / shape.rank));
        most_cells /= shape.dims[axis];
    }
    return shape;
}

static void check_random_copy(fl_env *env, size_t cell, int64_t most_cells) {
    const fl_shape shape = random_shape(most_cells);
    fl_view to_view;
    fl_view from_view;
    fl_tensor to = random_tensor(random_view(&to_view, &shape, false) * cell);
    fl_tensor from = random_tensor(random_view(&from_view, &shape, true) * cell);
    char *want = malloc(to.bytes);
    if (CHECK(want && to.data && from.data)) {
        memcpy(want, to.data, to.bytes);
        for (size_t i = 0; i < fl_shape_count(&shape); i++) {
            memcpy(want + cell_at(&to_view, i) * cell,
                   (char *)from.data + cell_at(&from_view, i) * cell, cell);
        }
        fl_copy copy;
        fl_copy_plan(&copy, &to_view, &from_view, cell);
        CHECK_EQUAL(fl_copy_run(env, &copy, &to, &from), FL_OK);
        CHECK(memcmp(to.data, want, to.bytes) == 0);

        // Each view reaches both ends of its tensor, so neither has a byte to spare.
        fl_tensor *shortened = random_below(2) ? &to : &from;
        shortened->bytes--;
        CHECK_EQUAL(fl_copy_run(env, &copy, &to, &from), FL_INVALID);
        shortened->bytes++;
        from_view.offset--;
        fl_copy_plan(&copy, &to_view, &from_view, cell);
        CHECK_EQUAL(fl_copy_run(env, &copy, &to, &from), FL_INVALID);
    }
    free(want);
    free(to.data);
    free(from.data);
}

static void check_row_bounds(fl_env *env) {
    char target[6];
    char source[] = "ab.cd.ef";
    const fl_tensor to = {.data = target, .bytes = sizeof target};
    const fl_tensor from = {.data = source, .bytes = strlen(source), .name = "source"};
    CHECK_EQUAL(fl_copy_rows(env, (fl_rows){&to, 0, 2}, (fl_rows){&from, 0, 3}, 3, 2), FL_OK);
    CHECK(memcmp(target, "abcdef", sizeof target) == 0);
    CHECK_EQUAL(fl_copy_rows(env, (fl_rows){&to, 0, 2}, (fl_rows){&from, 1, 3}, 3, 2), FL_INVALID);
    CHECK_CONTAINS(env->error.text, "a copy would reach outside 'source'");
    CHECK_EQUAL(fl_copy_rows(env, (fl_rows){&to, 0, SIZE_MAX}, (fl_rows){&from, 0, 3}, 3, 2),
                FL_INVALID);
}

static void check_gather_bounds(fl_env *env) {
    char target[2];
    char source[] = "abc";
    int32_t picks[] = {2, 0};
    const fl_tensor to = {.data = target, .bytes = sizeof target};
    const fl_tensor from = {.data = source, .bytes = strlen(source)};
    const fl_tensor indices = {.data = picks, .type = kTfLiteInt32, .shape = {1, {2}}};
    fl_gather gather = {.batches = 1, .tables = 1, .length = 3, .picks = 2, .slice_bytes = 1};
    CHECK_EQUAL(fl_gather_plan(env, &gather), FL_OK);
    CHECK_EQUAL(fl_gather_run(env, &gather, &to, &from, &indices), FL_OK);
    CHECK(memcmp(target, "ca", sizeof target) == 0);
    gather.length++;
    CHECK_EQUAL(fl_gather_run(env, &gather, &to, &from, &indices), FL_INVALID);
    CHECK_CONTAINS(env->error.text, "would reach outside");
}

int main(void) {
    static const size_t cells[] = {1, 2, 3, 4, 8, 12, 16};
    fl_env env;
    if (CHECK_EQUAL(fl_env_init(&env, 3, (fl_isa)0), FL_OK)) {
        for (size_t trial = 0; trial < 2000; trial++) {
            check_random_copy(&env, cells[trial % FL_COUNT(cells)], trial % 8 ? 2000 : 60000);
        }
        check_row_bounds(&env);
        check_gather_bounds(&env);
    }
    fl_env_destroy(&env);
    return check_status();
}
