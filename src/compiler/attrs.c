#include "compiler/attrs.h"

#include <inttypes.h>

#include "values/type_codes.h"

// What a NodeDef must hold for each kind of attribute.
static const struct {
    fl_attr_value_kind kind;
    const char *name;
    size_t size;  // Of a parameter.
} kinds[] = {
    [FL_ATTR_INT] = {FL_ATTR_VALUE_INT, "an integer", sizeof(int32_t)},
    [FL_ATTR_INT64] = {FL_ATTR_VALUE_INT, "an integer", sizeof(int64_t)},
    [FL_ATTR_BOOL] = {FL_ATTR_VALUE_BOOL, "a bool", sizeof(bool)},
    [FL_ATTR_FLOAT] = {FL_ATTR_VALUE_FLOAT, "a float", sizeof(float)},
    [FL_ATTR_TYPE] = {FL_ATTR_VALUE_TYPE, "a type", sizeof(TfLiteType)},
    [FL_ATTR_TEXT] = {FL_ATTR_VALUE_STRING, "a string", sizeof(fl_string)},
    [FL_ATTR_CHOICE] = {FL_ATTR_VALUE_STRING, "a string", sizeof(int32_t)},
    [FL_ATTR_INTS] = {FL_ATTR_VALUE_LIST, "a list", sizeof(fl_shape)},
    [FL_ATTR_SHAPE] = {FL_ATTR_VALUE_SHAPE, "a shape", sizeof(fl_shape)},
    [FL_ATTR_TENSOR] = {FL_ATTR_VALUE_TENSOR, "a tensor", sizeof(fl_string)},
    [FL_ATTR_POINTER] = {.size = sizeof(void *)},
};

struct fl_attr_block {
    fl_attr_block *previous;
    max_align_t items[];
};

static fl_status store_int(fl_error *error, int64_t value, int32_t *param) {
    if (value < INT32_MIN || value > INT32_MAX) {
        return FL_FAIL(error, "%" PRId64 " is out of range", value);
    }
    *param = (int32_t)value;
    return FL_OK;
}

static fl_status check_length(fl_error *error, int64_t count) {
    if (count < 0 || count > FL_MAX_RANK) {
        return FL_FAIL(error, "it has %" PRId64 " items, and the limit is %d", count, FL_MAX_RANK);
    }
    return FL_OK;
}

static fl_string string_of(const char *text) {
    return text ? (fl_string){text, strlen(text)} : (fl_string){"", 0};
}

static void read_fallback(const fl_attr *attr, void *param) {
    switch (attr->kind) {
    case FL_ATTR_BOOL:
        *(bool *)param = attr->fallback != 0;
        break;
    case FL_ATTR_FLOAT:
        *(float *)param = (float)attr->fallback;
        break;
    case FL_ATTR_INT64:
        *(int64_t *)param = (int64_t)attr->fallback;
        break;
    case FL_ATTR_TEXT:
    case FL_ATTR_TENSOR:
        *(fl_string *)param = string_of(attr->fallback_text);
        break;
    case FL_ATTR_POINTER:
        *(const void **)param = NULL;
        break;
    case FL_ATTR_INTS:
    case FL_ATTR_SHAPE:
        ((fl_shape *)param)->rank = FL_UNKNOWN_RANK;
        break;
    default:
        *(int32_t *)param = (int32_t)attr->fallback;
        break;
    }
}

static fl_status read_option(fl_error *error, const void *options, const fl_attr *attr,
                             void *param) {
    const void *field = (const char *)options + attr->option - 1;
    if (attr->kind == FL_ATTR_BOOL) {
        *(bool *)param = *(const uint8_t *)field != 0;
    } else if (attr->kind == FL_ATTR_TEXT) {
        *(fl_string *)param = string_of(*(const char *const *)field);
    } else if (attr->kind == FL_ATTR_INTS) {
        fl_shape *list = param;
        list->rank = fl_attr_option_int(options, attr->option_count);
        FL_TRY(check_length(error, list->rank));
        memcpy(list->dims, field, (size_t)list->rank * sizeof(int32_t));
    } else {
        memcpy(param, field, kinds[attr->kind].size);
    }
    return FL_OK;
}

static fl_status read_choice(fl_error *error, fl_bytes text, const char *choices, int32_t *param) {
    const char *choice = choices;
    text = text.size > 0 ? text : (fl_bytes){(const uint8_t *)"''", 2};
    for (*param = 0; *choice; ++*param) {
        const size_t length = strcspn(choice, "|");
        if (length == text.size && memcmp(choice, text.data, length) == 0) {
            return FL_OK;
        }
        choice += length + (choice[length] == '|');
    }
    return FL_FAIL(error, "'%.*s' is not one of %s", (int)fl_min_size(text.size, 64),
                   (const char *)text.data, choices + strspn(choices, "|"));
}

static fl_status read_dims(fl_error *error, const fl_attr_value *value, fl_shape *list) {
    int64_t items[FL_MAX_RANK];
    const bool is_shape = value->kind == FL_ATTR_VALUE_SHAPE;
    const int64_t count = is_shape ? fl_attr_value_dims(value, items, FL_MAX_RANK)
                                   : (int64_t)fl_attr_value_ints(value, items, FL_MAX_RANK);
    if (count != FL_UNKNOWN_RANK) {
        FL_TRY(check_length(error, count));
    }
    list->rank = (int32_t)count;
    for (int i = 0; i < list->rank; i++) {
        if (is_shape && items[i] < -1) {
            return FL_FAIL(error, "dimension %d is %" PRId64, i, items[i]);
        }
        FL_TRY(store_int(error, items[i], &list->dims[i]));
    }
    return FL_OK;
}

static fl_status read_node_def_value(fl_error *error, const fl_attr_value *value,
                                     const fl_attr *attr, void *param) {
    if (value->kind != kinds[attr->kind].kind) {
        return FL_FAIL(error, "it must be %s", kinds[attr->kind].name);
    }
    switch (attr->kind) {
    case FL_ATTR_INT64:
        *(int64_t *)param = value->integer;
        return FL_OK;
    case FL_ATTR_BOOL:
        *(bool *)param = value->integer != 0;
        return FL_OK;
    case FL_ATTR_FLOAT:
        *(float *)param = value->real;
        return FL_OK;
    case FL_ATTR_TEXT:
    case FL_ATTR_TENSOR:
        *(fl_string *)param = (fl_string){(const char *)value->bytes.data, value->bytes.size};
        return FL_OK;
    case FL_ATTR_TYPE:
        return fl_type_from_tensorflow(error, value->integer, param);
    case FL_ATTR_CHOICE:
        return read_choice(error, value->bytes, attr->choices, param);
    case FL_ATTR_INTS:
    case FL_ATTR_SHAPE:
        return read_dims(error, value, param);
    default:
        return store_int(error, value->integer, param);
    }
}

static fl_status read_map_dims(fl_error *error, const fl_flexbuffer *vector, fl_shape *list) {
    FL_TRY(check_length(error, (int64_t)vector->count));
    list->rank = (int32_t)vector->count;
    for (int i = 0; i < list->rank; i++) {
        const fl_flexbuffer item = fl_flexbuffer_at(vector, (size_t)i);
        if (item.kind != FL_FLEXBUFFER_INT) {
            return FL_FAIL(error, "item %d must be an integer", i);
        }
        FL_TRY(store_int(error, item.integer, &list->dims[i]));
    }
    return FL_OK;
}

// The converter writes no shapes into a map, and gives types the numbers of the .tflite schema.
static fl_status read_map_value(fl_error *error, const fl_flexbuffer *item, const fl_attr *attr,
                                void *param) {
    if (attr->kind == FL_ATTR_INTS && item->kind == FL_FLEXBUFFER_VECTOR) {
        return read_map_dims(error, item, param);
    }
    if (attr->kind == FL_ATTR_TYPE && item->kind == FL_FLEXBUFFER_INT) {
        return fl_type_from_schema(error, item->integer, param);
    }
    static const fl_attr_value_kind scalar_kinds[FL_FLEXBUFFER_MAP + 1] = {
        [FL_FLEXBUFFER_INT] = FL_ATTR_VALUE_INT,
        [FL_FLEXBUFFER_FLOAT] = FL_ATTR_VALUE_FLOAT,
        [FL_FLEXBUFFER_BOOL] = FL_ATTR_VALUE_BOOL,
        [FL_FLEXBUFFER_STRING] = FL_ATTR_VALUE_STRING,
    };
    fl_attr_value value = {scalar_kinds[item->kind], item->integer, (float)item->real, item->bytes};
    // Whoever writes a map by hand may give an integer for a float or a bool.
    if (item->kind == FL_FLEXBUFFER_INT &&
        (attr->kind == FL_ATTR_FLOAT || attr->kind == FL_ATTR_BOOL)) {
        value = (fl_attr_value){kinds[attr->kind].kind, item->integer, (float)item->integer};
    }
    return read_node_def_value(error, &value, attr, param);
}

static fl_status read_attr(fl_error *error, const fl_attr_source *source, const fl_attr *attr,
                           void *param) {
    read_fallback(attr, param);
    if (source->kind == FL_FROM_NODE_DEF) {
        const fl_attr_value value = fl_node_def_attr(&source->node_def, attr->name);
        if (value.kind != FL_ATTR_VALUE_NONE) {
            FL_TRY(read_node_def_value(error, &value, attr, param));
        } else if (attr->required) {
            return FL_FAIL(error, "the NodeDef lacks it");
        }
    } else if (source->kind == FL_FROM_MAP) {
        const fl_flexbuffer item = fl_flexbuffer_find(&source->map, attr->name);
        if (item.kind != FL_FLEXBUFFER_NONE) {
            FL_TRY(read_map_value(error, &item, attr, param));
        } else if (attr->required) {
            return FL_FAIL(error, "the options lack it");
        }
    } else if (source->options && attr->option) {
        FL_TRY(read_option(error, source->options, attr, param));
    }
    if (attr->positive && *(const int32_t *)param < 1) {
        return FL_FAIL(error, "it is %d, but must be positive", *(const int32_t *)param);
    }
    return FL_OK;
}

static fl_status located(fl_error *error, const fl_attr *attr, fl_status status) {
    if (status != FL_OK) {
        fl_error_locate(error, "attribute `%s`", attr->name);
    }
    return status;
}

fl_status fl_attr_read(fl_error *error, const fl_attr_source *source, const fl_attr *attr,
                       void *param) {
    if (attr->kind == FL_ATTR_OPTIONS) {
        *(const void **)param = source->options;
        return source->options ? FL_OK : FL_FAIL(error, "its options are missing");
    }
    return located(error, attr, read_attr(error, source, attr, param));
}

// Counts the items, and stores them too unless `items` is NULL.
static fl_status read_items(fl_error *error, const fl_attr_source *source, const fl_attr *attr,
                            char *items, size_t *count) {
    const size_t size = kinds[attr->kind].size;
    *count = 0;
    if (source->kind == FL_FROM_MAP) {
        const fl_flexbuffer vector = fl_flexbuffer_find(&source->map, attr->name);
        if (vector.kind != FL_FLEXBUFFER_VECTOR &&
            (vector.kind != FL_FLEXBUFFER_NONE || attr->required)) {
            return FL_FAIL(error, "the options must have it as a list");
        }
        for (*count = items ? 0 : vector.count; *count < vector.count; ++*count) {
            const fl_flexbuffer item = fl_flexbuffer_at(&vector, *count);
            FL_TRY(read_map_value(error, &item, attr, items + *count * size));
        }
        return FL_OK;
    }
    const fl_attr_value list = fl_node_def_attr(&source->node_def, attr->name);
    if (list.kind != FL_ATTR_VALUE_LIST && (list.kind != FL_ATTR_VALUE_NONE || attr->required)) {
        return FL_FAIL(error, "the NodeDef must have it as a list");
    }
    fl_attr_items all = fl_attr_items_of(&list, kinds[attr->kind].kind);
    for (fl_attr_value item; fl_attr_next_item(&all, &item); ++*count) {
        FL_TRY(items ? read_node_def_value(error, &item, attr, items + *count * size) : FL_OK);
    }
    return FL_OK;
}

fl_status fl_attr_read_list(fl_memory *memory, const fl_attr_source *source, const fl_attr *attr,
                            fl_attr_block **blocks, fl_attr_list *list) {
    *list = (fl_attr_list){0};
    if (source->kind == FL_FROM_OPTIONS) {
        if (source->options && attr->option) {
            memcpy(&list->items, (const char *)source->options + attr->option - 1, sizeof(void *));
            const int32_t count = fl_attr_option_int(source->options, attr->option_count);
            list->count = list->items && count > 0 ? (size_t)count : 0;
        }
        return FL_OK;
    }
    fl_error *error = memory->error;
    FL_TRY(located(error, attr, read_items(error, source, attr, NULL, &list->count)));
    const size_t bytes = fl_size_mul(list->count, kinds[attr->kind].size);
    fl_attr_block *block = fl_alloc(memory, fl_size_add(sizeof *block, bytes), 1);
    if (!block) {
        return FL_NO_MEMORY;
    }
    block->previous = *blocks;
    *blocks = block;
    list->items = block->items;
    return located(error, attr,
                   read_items(error, source, attr, (char *)block->items, &list->count));
}

void fl_attr_free_blocks(fl_memory *memory, fl_attr_block *blocks) {
    while (blocks) {
        fl_attr_block *previous = blocks->previous;
        fl_free(memory, blocks);
        blocks = previous;
    }
}
