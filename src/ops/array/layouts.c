// Translating axes, and lists with an item for each axis, between layouts such as NHWC and NCHW.

#include "ops/array/array.h"

enum { LEAST_AXES = 4, MOST_AXES = 5 };

// Where each axis of the source is in the destination.
typedef struct axis_map {
    int32_t count;
    int32_t places[MOST_AXES];
} axis_map;

static bool is_kept(char letter, bool spatial_only) {
    return !spatial_only || letter == 'D' || letter == 'H' || letter == 'W';
}

static fl_status map_axes(fl_call *call, bool spatial_only, axis_map *map) {
    const fl_layouts_params *params = call->params;
    const fl_string from = params->source;
    const fl_string to = params->destination;
    bool fits = from.length == to.length && from.length >= LEAST_AXES && from.length <= MOST_AXES;
    map->count = 0;
    for (size_t i = 0; fits && i < from.length; i++) {
        const char *match = memchr(to.data, from.data[i], to.length);
        fits = match && !memchr(from.data, from.data[i], i);
        if (fits && is_kept(from.data[i], spatial_only)) {
            int32_t place = 0;
            for (const char *letter = to.data; letter < match; letter++) {
                place += is_kept(*letter, spatial_only);
            }
            map->places[map->count++] = place;
        }
    }
    if (!fits) {
        return FL_FAIL(call->error, "the two formats must have the same 4 or 5 distinct letters");
    }
    return FL_OK;
}

static fl_status map_axes_run(fl_call *call) {
    axis_map map;
    FL_TRY(map_axes(call, false, &map));
    for (size_t i = 0, count = fl_tensor_count(call->inputs[0]); i < count; i++) {
        int axis;
        FL_TRY(fl_resolve_axis(call->error, fl_tensor_int(call->inputs[0], i), map.count, &axis));
        FL_TRY(fl_tensor_set_index(call->error, call->outputs[0], i, map.places[axis]));
    }
    return FL_OK;
}

// The list may leave out the batch and the channels, and its items may be pairs.
static fl_status map_list(fl_call *call, axis_map *map) {
    const fl_shape *list = &call->inputs[0]->shape;
    const fl_layouts_params *params = call->params;
    FL_TRY(map_axes(call, (size_t)list->dims[0] + 2 == params->source.length, map));
    if (list->dims[0] != map->count || (list->rank == 2 && list->dims[1] != 2)) {
        return FL_FAIL(call->error, "shape %s has no number or pair for each of %d axes",
                       fl_shape_text(list).text, map->count);
    }
    return FL_OK;
}

static fl_status permute_list_shape(fl_call *call) {
    axis_map map;
    FL_TRY(map_list(call, &map));
    return fl_shape_like_input(call);
}

static fl_status permute_list_run(fl_call *call) {
    const fl_tensor *input = call->inputs[0];
    axis_map map;
    FL_TRY(map_list(call, &map));
    const size_t bytes = input->bytes / (size_t)map.count;
    for (size_t i = 0; i < (size_t)map.count; i++) {
        memcpy((char *)call->outputs[0]->data + (size_t)map.places[i] * bytes,
               (const char *)input->data + i * bytes, bytes);
    }
    return FL_OK;
}

const fl_op fl_op_map_axes = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_INDEX, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"y", FL_TYPES_INDEX, FL_SAME_TYPE}),
    .params_size = sizeof(fl_layouts_params),
    .shape = fl_shape_like_input,
    .run = map_axes_run,
};

const fl_op fl_op_permute_axis_list = {
    .inputs = FL_OPERANDS({"x", FL_TYPES_INDEX, FL_SAME_TYPE, FL_RANK(1) | FL_RANK(2)}),
    .outputs = FL_OPERANDS({"y", FL_TYPES_INDEX, FL_SAME_TYPE}),
    .params_size = sizeof(fl_layouts_params),
    .shape = permute_list_shape,
    .run = permute_list_run,
};
