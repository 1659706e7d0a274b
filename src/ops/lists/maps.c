// Tensor maps, from tensors to tensors. Like lists, they behave as values.

#include "engines/convert.h"
#include "ops/lists/handles.h"
#include "values/strings.h"

enum { HANDLE, KEY, VALUE };
enum { PAIR = 2 };
enum { KEY_TYPES = FL_TYPES_CONVERTIBLE | FL_TYPE(String) };

static fl_status open_map(fl_call *call, const fl_list **map) {
    return fl_holder_open(call->error, FL_HOLDS_MAP, *fl_handles(call->inputs[HANDLE]), map);
}

// Any order will do. Keys are equal if they have the same type, shape and bits.
static int compare_keys(const fl_tensor *a, const fl_tensor *b) {
    if (a->type != b->type || a->shape.rank != b->shape.rank) {
        return a->type != b->type ? (int)a->type - (int)b->type : a->shape.rank - b->shape.rank;
    }
    int order = memcmp(a->shape.dims, b->shape.dims, (size_t)a->shape.rank * sizeof(int32_t));
    if (order == 0 && a->type != kTfLiteString) {
        return memcmp(a->data, b->data, a->bytes);
    }
    for (size_t i = 0; order == 0 && i < fl_tensor_count(a); i++) {
        order = fl_string_compare(fl_strings_get(a, i), fl_strings_get(b, i));
    }
    return order;
}

// Finds the item that is the key, or before which it belongs.
static bool find_key(const fl_list *map, const fl_tensor *key, size_t *place) {
    size_t low = 0;
    for (size_t high = map->length / PAIR; low < high;) {
        const size_t middle = (low + high) / 2;
        if (compare_keys(&map->items[middle * PAIR], key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    *place = low * PAIR;
    return *place < map->length && compare_keys(&map->items[*place], key) == 0;
}

static fl_status find_present_key(fl_call *call, const fl_list **map, size_t *place) {
    FL_TRY(open_map(call, map));
    return find_key(*map, call->inputs[KEY], place)
               ? FL_OK
               : FL_FAIL(call->error, "the map does not have that key");
}

// The map takes over both items, and leaves in them what it no longer needs.
static fl_status insert_pair(fl_call *call, fl_tensor pair[PAIR]) {
    const fl_list *old;
    FL_TRY(open_map(call, &old));
    FL_TRY(fl_item_keep(call->pool, &pair[0], call->inputs[KEY]));
    FL_TRY(fl_item_keep(call->pool, &pair[1], call->inputs[VALUE]));
    size_t place;
    const bool is_new = !find_key(old, pair, &place);
    const size_t length = old->length;
    fl_list *map;
    FL_TRY(fl_call_edit_list(call, length + (is_new ? PAIR : 0), &map));
    fl_tensor *items = &map->items[place];
    if (is_new) {
        memmove(items + PAIR, items, (length - place) * sizeof *items);
        memset(items, 0, PAIR * sizeof *items);
    }
    for (int i = 0; i < PAIR; i++) {
        const fl_tensor replaced = items[i];
        items[i] = pair[i];
        pair[i] = replaced;
    }
    return FL_OK;
}

static fl_status insert_run(fl_call *call) {
    fl_tensor pair[PAIR] = {{0}};
    const fl_status status = insert_pair(call, pair);
    fl_tensor_release(&pair[0]);
    fl_tensor_release(&pair[1]);
    return status;
}

static fl_status erase_run(fl_call *call) {
    const fl_list *old;
    size_t place;
    FL_TRY(find_present_key(call, &old, &place));
    fl_list *map;
    FL_TRY(fl_call_edit_list(call, old->length, &map));
    fl_tensor *items = &map->items[place];
    fl_tensor_release(&items[0]);
    fl_tensor_release(&items[1]);
    map->length -= PAIR;
    memmove(items, items + PAIR, (map->length - place) * sizeof *items);
    memset(&map->items[map->length], 0, PAIR * sizeof *items);
    return FL_OK;
}

static fl_status lookup_run(fl_call *call) {
    const fl_list *map;
    size_t place;
    FL_TRY(find_present_key(call, &map, &place));
    return fl_call_forward(call, 0, &map->items[place + 1]);
}

static fl_status has_key_run(fl_call *call) {
    const fl_list *map;
    size_t place;
    FL_TRY(open_map(call, &map));
    *(bool *)call->outputs[0]->data = find_key(map, call->inputs[KEY], &place);
    return FL_OK;
}

static fl_status size_run(fl_call *call) {
    const fl_list *map;
    FL_TRY(open_map(call, &map));
    return fl_tensor_set_index(call->error, call->outputs[0], 0, (int64_t)(map->length / PAIR));
}

static fl_status keys_run(fl_call *call) {
    const fl_list *map;
    FL_TRY(open_map(call, &map));
    if (map->length == 0) {
        return FL_FAIL(call->error, "the map is empty, so its keys have no shape");
    }
    fl_shape shape = map->items[0].shape;
    for (size_t i = 0; i < map->length; i += PAIR) {
        if (map->items[i].type != call->outputs[0]->type ||
            !fl_shape_equal(&map->items[i].shape, &shape)) {
            return FL_FAIL(call->error, "the keys must all be %s, and have one shape",
                           fl_type_name(call->outputs[0]->type));
        }
    }
    FL_TRY(fl_shape_insert(call->error, &shape, 0, (int64_t)(map->length / PAIR)));
    return fl_call_join(call, &(fl_selection){map->items, PAIR, map->length / PAIR}, &shape);
}

static const fl_operand handle_alone[] = {{"handle", FL_TYPE(Variant), 0, FL_RANK(0)}, {0}};
static const fl_operand handle_and_key[] = {
    {"handle", FL_TYPE(Variant), 0, FL_RANK(0)}, {"key", KEY_TYPES}, {0}};

const fl_op fl_op_map_insert = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Variant), 0, FL_RANK(0)}, {"key", KEY_TYPES},
                          {"value", FL_TYPES_MOVABLE}),
    .outputs = handle_alone,
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .shape = fl_shape_scalar,
    .run = insert_run,
};

const fl_op fl_op_map_erase = {
    .inputs = handle_and_key,
    .outputs = handle_alone,
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .shape = fl_shape_scalar,
    .run = erase_run,
};

const fl_op fl_op_map_lookup = {
    .inputs = handle_and_key,
    .outputs = FL_OPERANDS({"value", FL_TYPES_MOVABLE}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = lookup_run,
};

const fl_op fl_op_map_has_key = {
    .inputs = handle_and_key,
    .outputs = FL_OPERANDS({"has_key", FL_TYPE(Bool)}),
    .shape = fl_shape_scalar,
    .run = has_key_run,
};

const fl_op fl_op_map_size = {
    .inputs = handle_alone,
    .outputs = FL_OPERANDS({"size", FL_TYPE(Int32)}),
    .shape = fl_shape_scalar,
    .run = size_run,
};

const fl_op fl_op_map_keys = {
    .inputs = handle_alone,
    .outputs = FL_OPERANDS({"keys", KEY_TYPES}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .run = keys_run,
};
