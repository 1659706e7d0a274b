#include "options.h"

#include "formats/flexbuffer.h"
#include "ops/table.h"

// Field numbers of TensorFlow's messages.
enum { NODE_OP = 2, NODE_ATTR = 5, ENTRY_KEY = 1, ENTRY_VALUE = 2, FUNCTION_NAME = 1 };
enum { SHAPE_DIM = 2, SHAPE_UNKNOWN_RANK = 3, DIM_SIZE = 1 };

// Types of FlexBuffers.
enum { INT = 1, FLOAT = 3, KEY = 4, STRING = 5, MAP = 9, VECTOR = 10, BOOL = 26 };

enum { MAX_ENTRIES = 32, WORD = sizeof(uint64_t), ENTRY_ROOM = 1024 };

static size_t pointee_size(const fl_option *option, const char *options, const void *pointee) {
    if (option->kind == FL_OPTION_STRING) {
        return strlen(pointee);
    }
    const void *count = options + option->count_offset;
    return option->kind == FL_OPTION_BYTES ? *(const size_t *)count
                                           : (size_t) * (const int *)count * sizeof(float);
}

void keep_builtin_options(node_sketch *node, const void *options) {
    const fl_option_table *table = fl_option_table_of(node->code);
    if (!table || !options) {
        node->options = sketch_copy(NULL, 0);
        return;
    }
    node->options = sketch_copy(options, table->struct_size);
    fl_bytes *kept = node->pointees;
    for (size_t i = 0; i < table->option_count; i++) {
        const fl_option *option = &table->options[i];
        if (is_pointer_option(option)) {
            const void **pointer = (const void **)(node->options.data + option->offset);
            *kept++ = sketch_copy(*pointer, *pointer ? pointee_size(option, options, *pointer) : 0);
            *pointer = NULL;
        }
    }
}

void *builtin_options_of(const node_sketch *node) {
    const fl_option_table *table = fl_option_table_of(node->code);
    if (!table || node->options.size != table->struct_size) {
        return NULL;
    }
    char *options = (char *)sketch_copy(node->options.data, node->options.size).data;
    const fl_bytes *kept = node->pointees;
    for (size_t i = 0; i < table->option_count; i++) {
        const fl_option *option = &table->options[i];
        if (!is_pointer_option(option)) {
            continue;
        }
        const fl_bytes pointee = *kept++;
        *(const char **)(options + option->offset) =
            pointee.size > 0 || option->required ? sketch_text(pointee) : NULL;
        if (option->kind == FL_OPTION_BYTES) {
            *(size_t *)(options + option->count_offset) = pointee.size;
        } else if (option->kind == FL_OPTION_FLOATS) {
            *(int *)(options + option->count_offset) = (int)(pointee.size / sizeof(float));
        }
    }
    return options;
}

fl_attr_value_kind item_kind_of(const fl_attr *attr) {
    switch (attr->kind) {
    case FL_ATTR_BOOL:
        return FL_ATTR_VALUE_BOOL;
    case FL_ATTR_FLOAT:
        return FL_ATTR_VALUE_FLOAT;
    case FL_ATTR_TYPE:
        return FL_ATTR_VALUE_TYPE;
    case FL_ATTR_TEXT:
    case FL_ATTR_CHOICE:
        return FL_ATTR_VALUE_STRING;
    case FL_ATTR_SHAPE:
        return FL_ATTR_VALUE_SHAPE;
    case FL_ATTR_SUBGRAPH:
        return FL_ATTR_VALUE_FUNCTION;
    default:
        return FL_ATTR_VALUE_INT;
    }
}

fl_bytes shape_message(const fl_shape *shape) {
    fl_proto_writer message = {sketch_alloc(ENTRY_ROOM)};
    fl_proto_write_int(&message, SHAPE_UNKNOWN_RANK, !fl_shape_is_known(shape));
    for (int axis = 0; axis < shape->rank; axis++) {
        const size_t start = message.size;
        fl_proto_write_int(&message, DIM_SIZE, (uint64_t)shape->dims[axis]);
        fl_proto_wrap(&message, start, SHAPE_DIM);
    }
    return (fl_bytes){message.data, message.size};
}

// A value of a FlexBuffer in which all is 8 bytes wide: its bits, or else where it lies.
typedef struct flex_item {
    unsigned type;
    uint64_t bits;
} flex_item;

static void put_word(fl_proto_writer *buffer, uint64_t word) {
    fl_put_bytes(buffer, &word, WORD);
}

static void put_item(fl_proto_writer *buffer, flex_item item) {
    const bool is_inline = item.type == INT || item.type == FLOAT || item.type == BOOL;
    put_word(buffer, is_inline ? item.bits : buffer->size - item.bits);
}

static void put_type(fl_proto_writer *buffer, flex_item item) {
    fl_put_bytes(buffer, &(uint8_t){(uint8_t)(item.type << 2 | 3)}, 1);
}

static flex_item put_string(fl_proto_writer *buffer, unsigned type, fl_bytes text) {
    put_word(buffer, text.size);
    const flex_item item = {type, buffer->size};
    fl_put_bytes(buffer, sketch_text(text), text.size + 1);
    return item;
}

static flex_item put_vector(fl_proto_writer *buffer, const flex_item *items, size_t count) {
    put_word(buffer, count);
    const flex_item vector = {VECTOR, buffer->size};
    for (size_t i = 0; i < count; i++) {
        put_item(buffer, items[i]);
    }
    for (size_t i = 0; i < count; i++) {
        put_type(buffer, items[i]);
    }
    return vector;
}

static fl_bytes finish(fl_proto_writer *buffer, flex_item root) {
    put_item(buffer, root);
    put_type(buffer, root);
    fl_put_bytes(buffer, &(uint8_t){WORD}, 1);
    return (fl_bytes){buffer->data, buffer->size};
}

static flex_item put_value(fl_proto_writer *buffer, const fl_attr_value *value) {
    if (value->kind == FL_ATTR_VALUE_STRING) {
        return put_string(buffer, STRING, value->bytes);
    }
    flex_item item = {value->kind == FL_ATTR_VALUE_BOOL ? BOOL : INT, (uint64_t)value->integer};
    if (value->kind == FL_ATTR_VALUE_FLOAT) {
        item.type = FLOAT;
        memcpy(&item.bits, &(double){value->real}, WORD);
    }
    return item;
}

static fl_bytes bytes_of(const char *text) {
    return (fl_bytes){(const uint8_t *)text, strlen(text)};
}

static size_t room_for(const attr_sketch *value) {
    size_t room = ENTRY_ROOM;
    for (size_t i = 0; i < value->count; i++) {
        room += value->items[i].bytes.size;
    }
    return room;
}

// A map has its keys in order.
static const fl_attr *attr_after(const fl_binding *row, const char *name) {
    const fl_attr *next = NULL;
    for (const fl_attr *attr = row->attrs; attr && attr->name; attr++) {
        if (strcmp(attr->name, name) > 0 && (!next || strcmp(attr->name, next->name) < 0)) {
            next = attr;
        }
    }
    return next;
}

// Writes the attributes of the row, with one of them changed.
static fl_bytes rewrite_map(const node_sketch *node, const fl_binding *row, const char *name,
                            const attr_sketch *changed) {
    size_t room = room_for(changed);
    for (const fl_attr *attr = row->attrs; attr && attr->name; attr++) {
        const attr_sketch value = get_attr(node, attr);
        room += room_for(&value);
    }
    fl_proto_writer buffer = {sketch_alloc(room)};
    flex_item keys[MAX_ENTRIES];
    flex_item values[MAX_ENTRIES];
    size_t count = 0;
    for (const fl_attr *attr = attr_after(row, ""); attr && count < MAX_ENTRIES;
         attr = attr_after(row, attr->name)) {
        const attr_sketch value = strcmp(attr->name, name) == 0 ? *changed : get_attr(node, attr);
        flex_item items[MAX_ITEMS];
        for (size_t i = 0; i < value.count; i++) {
            items[i] = put_value(&buffer, &value.items[i]);
        }
        if (value.is_list || value.count > 0) {
            values[count] = value.is_list ? put_vector(&buffer, items, value.count) : items[0];
            keys[count++] = put_string(&buffer, KEY, bytes_of(attr->name));
        }
    }
    put_item(&buffer, put_vector(&buffer, keys, count));
    put_word(&buffer, WORD);
    return finish(&buffer, (flex_item){MAP, put_vector(&buffer, values, count).bits});
}

static void write_entry(fl_proto_writer *message, const char *name, attr_sketch value) {
    for (size_t i = 0; i < value.count; i++) {
        fl_bytes *bytes = &value.items[i].bytes;
        if (value.items[i].kind == FL_ATTR_VALUE_FUNCTION) {
            fl_proto_writer function = {sketch_alloc(bytes->size + WORD)};
            fl_proto_write_bytes(&function, FUNCTION_NAME, bytes->data, bytes->size);
            *bytes = (fl_bytes){function.data, function.size};
        }
    }
    const size_t entry = message->size;
    fl_proto_write_bytes(message, ENTRY_KEY, name, strlen(name));
    const size_t start = message->size;
    message->size +=
        fl_attr_value_encode(value.items, value.count, value.is_list, message->data + start);
    fl_proto_wrap(message, start, ENTRY_VALUE);
    fl_proto_wrap(message, entry, NODE_ATTR);
}

static fl_node_def node_def_of(const node_sketch *node) {
    fl_error error;
    fl_node_def parsed = {0};
    const fl_status status =
        fl_node_def_parse(&error, node->options.data, node->options.size, &parsed);
    return status == FL_OK ? parsed : (fl_node_def){0};
}

// The name of the op is the row's, whatever it was.
static fl_bytes rewrite_node_def(const node_sketch *node, const fl_binding *row, const char *name,
                                 const attr_sketch *changed) {
    fl_proto_writer message = {sketch_alloc(node->options.size + room_for(changed))};
    fl_proto_write_bytes(&message, NODE_OP, row->name, strlen(row->name));
    fl_proto_reader old = {node_def_of(node).message};
    for (fl_proto_field entry; fl_proto_seek(&old, NODE_ATTR, FL_WIRE_BYTES, &entry);) {
        if (!fl_bytes_equal_text(fl_proto_bytes(entry.bytes, ENTRY_KEY), name)) {
            fl_proto_write(&message, &entry);
        }
    }
    if (changed->is_list || changed->count > 0) {
        write_entry(&message, name, *changed);
    }
    fl_proto_writer buffer = {sketch_alloc(message.size + ENTRY_ROOM)};
    flex_item items[2];
    items[0] = put_string(&buffer, STRING, bytes_of(row->name));
    items[1] = put_string(&buffer, STRING, (fl_bytes){message.data, message.size});
    return finish(&buffer, put_vector(&buffer, items, FL_COUNT(items)));
}

static bool has_node_def(const node_sketch *node) {
    return fl_flex_op_name(sketch_text(node->name)) != NULL;
}

void set_attr(node_sketch *node, const fl_binding *row, const char *name,
              const attr_sketch *value) {
    node->options = (has_node_def(node) ? rewrite_node_def : rewrite_map)(node, row, name, value);
}

static fl_attr_value value_of(const fl_flexbuffer *item) {
    static const fl_attr_value_kind kinds[FL_FLEXBUFFER_MAP + 1] = {
        [FL_FLEXBUFFER_INT] = FL_ATTR_VALUE_INT,     [FL_FLEXBUFFER_FLOAT] = FL_ATTR_VALUE_FLOAT,
        [FL_FLEXBUFFER_BOOL] = FL_ATTR_VALUE_BOOL,   [FL_FLEXBUFFER_STRING] = FL_ATTR_VALUE_STRING,
        [FL_FLEXBUFFER_BLOB] = FL_ATTR_VALUE_STRING,
    };
    return (fl_attr_value){kinds[item->kind], item->integer, (float)item->real, item->bytes};
}

static attr_sketch get_from_map(const node_sketch *node, const fl_attr *attr) {
    const fl_flexbuffer map = fl_flexbuffer_root(node->options);
    const fl_flexbuffer found = fl_flexbuffer_find(&map, attr->name);
    if (found.kind != FL_FLEXBUFFER_VECTOR) {
        return (attr_sketch){false, found.kind != FL_FLEXBUFFER_NONE, {value_of(&found)}};
    }
    attr_sketch list = {true, fl_min_size(found.count, MAX_ITEMS)};
    for (size_t i = 0; i < list.count; i++) {
        const fl_flexbuffer item = fl_flexbuffer_at(&found, i);
        list.items[i] = value_of(&item);
    }
    return list;
}

attr_sketch get_attr(const node_sketch *node, const fl_attr *attr) {
    if (!has_node_def(node)) {
        return get_from_map(node, attr);
    }
    const fl_node_def node_def = node_def_of(node);
    const fl_attr_value found = fl_node_def_attr(&node_def, attr->name);
    if (found.kind != FL_ATTR_VALUE_LIST) {
        return (attr_sketch){false, found.kind != FL_ATTR_VALUE_NONE, {found}};
    }
    attr_sketch list = {true};
    fl_attr_items all = fl_attr_items_of(&found, item_kind_of(attr));
    while (list.count < MAX_ITEMS && fl_attr_next_item(&all, &list.items[list.count])) {
        list.count++;
    }
    return list;
}
