#include "ops/reduce/walk.h"

#include "engines/elements.h"

fl_wide fl_wide_at(const fl_tensor *tensor, size_t index) {
    if (fl_type_in(tensor->type, FL_TYPES_FLOAT)) {
        return (fl_wide){.real = fl_real_at(tensor, index)};
    }
    return (fl_wide){.integer = fl_tensor_int(tensor, index)};
}

// Replaces each tap by those of one more axis. They are listed from the end, to need no more room.
static size_t extend_taps(const fl_window *window, size_t output, fl_tap *taps, size_t count) {
    const int64_t start = fl_window_start(window, output);
    const int64_t step = window->dilation;
    const int64_t first = start < 0 ? (step - 1 - start) / step : 0;
    const int64_t end = fl_min_int(window->size, (window->input - start + step - 1) / step);
    const size_t width = (size_t)fl_max_int(end - first, 0);
    for (size_t i = count * width; i-- > 0;) {
        const fl_tap outer = taps[i / width];
        const int64_t tap = first + (int64_t)(i % width);
        taps[i] = (fl_tap){outer.input * (size_t)window->input + (size_t)(start + tap * step),
                           outer.filter * (size_t)window->size + (size_t)tap};
    }
    return count * width;
}

// Of channel 0. Returns their number.
static size_t list_taps(const fl_walk *walk, size_t pixel, fl_tap *taps) {
    size_t places[FL_WALK_AXES];
    for (int axis = FL_WALK_AXES - 1; axis >= 0; axis--) {
        places[axis] = pixel % (size_t)walk->axes[axis].output;
        pixel /= (size_t)walk->axes[axis].output;
    }
    size_t count = 1;
    taps[0] = (fl_tap){pixel, 0};
    for (int axis = 0; axis < FL_WALK_AXES; axis++) {
        count = extend_taps(&walk->axes[axis], places[axis], taps, count);
    }
    for (size_t i = 0; i < count; i++) {
        taps[i] = (fl_tap){taps[i].input * walk->channels, taps[i].filter * walk->channels};
    }
    return count;
}

fl_status fl_walk_windows(fl_call *call, const fl_walk *walk, fl_visitor *visitor) {
    size_t pixels = walk->images;
    size_t most_taps = 1;
    for (int axis = 0; axis < FL_WALK_AXES; axis++) {
        pixels *= (size_t)walk->axes[axis].output;
        most_taps = fl_size_mul(most_taps, fl_max_size(fl_window_most_taps(&walk->axes[axis]), 1));
    }
    const size_t count = fl_tensor_count(call->outputs[0]);
    fl_wide *sums = fl_zeroed_scratch(
        call->env, fl_size_add(count * sizeof(fl_wide), fl_size_mul(most_taps, sizeof(fl_tap))), 1);
    if (!sums) {
        return FL_NO_MEMORY;
    }
    fl_tap *taps = (fl_tap *)(sums + count);
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        FL_TRY(fl_env_poll(call->env));
        fl_visit visit = {taps, list_taps(walk, pixel, taps), pixel * walk->channels};
        for (size_t channel = 0; channel < walk->channels; channel++, visit.pooled++) {
            visitor(call, &visit, sums);
            for (size_t i = 0; i < visit.count; i++) {
                taps[i] = (fl_tap){taps[i].input + 1, taps[i].filter + 1};
            }
        }
    }
    fl_narrow(call->outputs[0]->type, call->outputs[0]->data, sums, count);
    return FL_OK;
}
