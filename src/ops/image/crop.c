// Cutting boxes out of images, and resizing them all to one size.

#include <math.h>

#include "engines/convert.h"
#include "engines/elementwise/recode.h"
#include "ops/image/image.h"

enum { IMAGES, BOXES, BOX_INDEX, CROP_SIZE };
enum { CORNERS = 4 };

typedef struct crop_state {
    fl_resize_kernels kernels;
    fl_recode_plan converter;
    size_t thread_bytes;
} crop_state;

// What a thread works in.
typedef struct crop_cache {
    size_t box;
    size_t first;  // The output columns that lie within the image, and their taps.
    size_t count;
    fl_resize_tap *taps;
    float *stretched[2];
    float *converted;  // An input row of another type.
} crop_cache;

static fl_status crop_shape(fl_call *call) {
    const int32_t *boxes = call->inputs[BOXES]->shape.dims;
    const int32_t count = call->inputs[BOX_INDEX]->shape.dims[0];
    if (boxes[0] != count || (boxes[1] != CORNERS && count > 0)) {
        return FL_FAIL(call->error, "%d indices need boxes of shape [%d,4]", count, count);
    }
    FL_TRY(fl_resized_shape(call, call->inputs[CROP_SIZE]));
    call->outputs[0]->shape.dims[0] = count;
    return FL_OK;
}

// A row of the input may be converted for each row of a crop.
static size_t converted_length(const fl_call *call) {
    const fl_tensor *images = call->inputs[IMAGES];
    return images->type == kTfLiteFloat32 ? 0 : fl_shape_span(&images->shape, 2, 4);
}

static fl_status crop_plan(fl_call *call) {
    crop_state *state = call->state;
    const fl_tensor *images = call->inputs[IMAGES];
    const fl_shape *output = &call->outputs[0]->shape;
    const size_t floats = 2 * fl_shape_span(output, 2, 4) + converted_length(call);
    fl_resize_init(&state->kernels, call->env->isa);
    FL_TRY(fl_plan_recode(call->env, &state->converter, false, images, call->outputs[0]));
    state->thread_bytes = fl_round_up(
        (size_t)output->dims[2] * sizeof(fl_resize_tap) + floats * sizeof(float), FL_CACHE_LINE);
    const size_t threads = (size_t)fl_threads_count(call->env->threads);
    return fl_env_reserve_scratch(call->env, fl_size_mul(threads, state->thread_bytes));
}

float fl_crop_place(float begin, float end, int32_t inputs, int32_t outputs, size_t output) {
    const float last = (float)(inputs - 1);
    float place = 0.5F * (begin + end) * last;
    if (outputs > 1) {
        place = begin * last + (float)output * ((end - begin) * last / (float)(outputs - 1));
    }
    return place >= 0 && place <= (double)inputs - 1 ? place : -1;
}

// Returns whether the output lies within the image.
static bool find_tap(const fl_call *call, size_t box, int axis, size_t output, fl_resize_tap *tap) {
    const float *corners = (const float *)call->inputs[BOXES]->data + box * CORNERS;
    float place =
        fl_crop_place(corners[axis - 1], corners[axis + 1], call->inputs[IMAGES]->shape.dims[axis],
                      call->outputs[0]->shape.dims[axis], output);
    if (place < 0) {
        return false;
    }
    if (((const fl_crop_params *)call->params)->method == FL_CROP_NEAREST) {
        place = roundf(place);
    }
    const uint32_t before = (uint32_t)place;
    const float weight = place - (float)before;
    *tap = (fl_resize_tap){before, before + (weight > 0), weight};
    return true;
}

static void find_columns(const fl_call *call, crop_cache *cache, size_t box) {
    cache->box = box;
    cache->count = 0;
    for (size_t x = 0; x < (size_t)call->outputs[0]->shape.dims[2]; x++) {
        if (find_tap(call, box, 2, x, &cache->taps[cache->count])) {
            cache->first = x - cache->count++;
        }
    }
}

// Of another type than float32, only the part under the box is converted.
static const float *read_row(const fl_call *call, const crop_cache *cache, size_t y) {
    const fl_tensor *images = call->inputs[IMAGES];
    const size_t image = (size_t)((const int32_t *)call->inputs[BOX_INDEX]->data)[cache->box];
    const size_t size = fl_type_size(images->type);
    const size_t row = image * (size_t)images->shape.dims[1] + y;
    const char *from =
        (const char *)images->data + row * fl_shape_span(&images->shape, 2, 4) * size;
    if (images->type == kTfLiteFloat32) {
        return (const float *)from;
    }
    const size_t channels = (size_t)images->shape.dims[3];
    const fl_resize_tap ends[] = {cache->taps[0], cache->taps[cache->count - 1]};
    const size_t begin = fl_min_size(ends[0].before, ends[1].before) * channels;
    const size_t end = (fl_max_size(ends[0].after, ends[1].after) + 1) * channels;
    const fl_map *map = &((const crop_state *)call->state)->converter.map;
    if (map->kernel) {
        map->kernel(cache->converted + begin, from + begin * size, end - begin, map->params);
    } else {
        fl_convert(kTfLiteFloat32, cache->converted + begin, images->type, from + begin * size,
                   end - begin);
    }
    return cache->converted;
}

static void sample_row(const fl_call *call, const crop_cache *cache, fl_resize_tap tap, float *to) {
    const fl_resize_kernels *kernels = &((const crop_state *)call->state)->kernels;
    const size_t channels = (size_t)call->outputs[0]->shape.dims[3];
    const float *upper = read_row(call, cache, tap.before);
    if (((const fl_crop_params *)call->params)->method == FL_CROP_NEAREST) {
        for (size_t x = 0; x < cache->count; x++) {
            memcpy(to + x * channels, upper + cache->taps[x].before * channels,
                   channels * sizeof(float));
        }
        return;
    }
    kernels->stretch(cache->stretched[0], upper, cache->taps, cache->count, channels);
    kernels->stretch(cache->stretched[1], read_row(call, cache, tap.after), cache->taps,
                     cache->count, channels);
    kernels->blend(to, cache->stretched[0], cache->stretched[1], tap.weight,
                   cache->count * channels);
}

static void crop_rows(void *context, size_t begin, size_t end, int thread) {
    const fl_call *call = context;
    const crop_state *state = call->state;
    const fl_shape *shape = &call->outputs[0]->shape;
    const size_t height = (size_t)shape->dims[1];
    const size_t length = fl_shape_span(shape, 2, 4);
    const float outside = ((const fl_crop_params *)call->params)->extrapolation_value;
    fl_resize_tap *taps =
        (fl_resize_tap *)((char *)call->env->scratch + (size_t)thread * state->thread_bytes);
    float *rows = (float *)(taps + shape->dims[2]);
    crop_cache cache = {SIZE_MAX, 0, 0, taps, {rows, rows + length}, rows + 2 * length};
    for (size_t row = begin; row < end; row++) {
        if (cache.box != row / height) {
            find_columns(call, &cache, row / height);
        }
        float *to = (float *)call->outputs[0]->data + row * length;
        fl_resize_tap tap;
        const bool meets_image =
            cache.count > 0 && find_tap(call, cache.box, 1, row % height, &tap);
        if (!meets_image || cache.count < (size_t)shape->dims[2]) {
            for (size_t i = 0; i < length; i++) {
                to[i] = outside;
            }
        }
        if (meets_image) {
            sample_row(call, &cache, tap, to + cache.first * (size_t)shape->dims[3]);
        }
    }
}

static fl_status check_boxes(const fl_call *call) {
    const int32_t images = call->inputs[IMAGES]->shape.dims[0];
    const int32_t *indices = call->inputs[BOX_INDEX]->data;
    const float *corners = call->inputs[BOXES]->data;
    for (size_t box = 0; box < fl_tensor_count(call->inputs[BOX_INDEX]); box++) {
        if (indices[box] < 0 || indices[box] >= images) {
            return FL_FAIL(call->error, "box %zu is in image %d, but there are %d", box,
                           indices[box], images);
        }
        for (size_t i = box * CORNERS; i < (box + 1) * CORNERS; i++) {
            if (!isfinite(corners[i])) {
                return FL_FAIL(call->error, "box %zu has a corner at %g", box, corners[i]);
            }
        }
    }
    return FL_OK;
}

static fl_status crop_run(fl_call *call) {
    const fl_shape *shape = &call->outputs[0]->shape;
    FL_TRY(check_boxes(call));
    const size_t cycles = fl_shape_span(shape, 2, 4) + converted_length(call);
    fl_parallel(call->env, fl_shape_span(shape, 0, 2), fl_grain(cycles), crop_rows, call);
    return FL_OK;
}

const fl_op fl_op_crop_and_resize = {
    .inputs = FL_OPERANDS({"image", FL_TYPES_REAL, 0, FL_RANK(4)},
                          {"boxes", FL_TYPE(Float32), 0, FL_RANK(2)},
                          {"box_index", FL_TYPE(Int32), 0, FL_RANK(1)},
                          {"crop_size", FL_TYPE(Int32), FL_DECIDES_SHAPE, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"crops", FL_TYPE(Float32)}),
    .params_size = sizeof(fl_crop_params),
    .state_size = sizeof(crop_state),
    .shape = crop_shape,
    .plan = crop_plan,
    .run = crop_run,
};
