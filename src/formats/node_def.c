#include "formats/node_def.h"

#include "formats/flexbuffer.h"

// Field numbers. The items of a list have the numbers of single values, but for functions.
enum { NODE_NAME = 1, NODE_OP = 2, NODE_ATTR = 5 };
enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum {
    VALUE_LIST = 1,
    VALUE_STRING = 2,
    VALUE_INT = 3,
    VALUE_FLOAT = 4,
    VALUE_BOOL = 5,
    VALUE_TYPE = 6,
    VALUE_SHAPE = 7,
    VALUE_TENSOR = 8,
    VALUE_FUNCTION = 10,
    LIST_FUNCTION = 9,
};
enum { FUNCTION_NAME = 1, FUNCTION_ATTR = 2 };
enum { SHAPE_DIM = 2, SHAPE_UNKNOWN_RANK = 3, DIM_SIZE = 1 };
enum {
    TENSOR_SHAPE = 2,
    TENSOR_FLOATS = 5,
    TENSOR_DOUBLES = 6,
    TENSOR_INT32S = 7,
    TENSOR_COMPLEX64S = 9,
    TENSOR_INT64S = 10,
    TENSOR_BOOLS = 11,
    TENSOR_COMPLEX128S = 12,
    TENSOR_HALVES = 13,
    TENSOR_UINT32S = 16,
    TENSOR_UINT64S = 17,
};

static const fl_proto_rule dim_schema[] = {{0}};
static const fl_proto_rule shape_schema[] = {{SHAPE_DIM, .message = dim_schema}, {0}};

static const fl_proto_rule tensor_schema[] = {
    {TENSOR_SHAPE, .message = shape_schema},        {TENSOR_FLOATS, .packed = FL_WIRE_FIXED32},
    {TENSOR_DOUBLES, .packed = FL_WIRE_FIXED64},    {TENSOR_INT32S, .packed = FL_WIRE_VARINT},
    {TENSOR_COMPLEX64S, .packed = FL_WIRE_FIXED32}, {TENSOR_INT64S, .packed = FL_WIRE_VARINT},
    {TENSOR_BOOLS, .packed = FL_WIRE_VARINT},       {TENSOR_COMPLEX128S, .packed = FL_WIRE_FIXED64},
    {TENSOR_HALVES, .packed = FL_WIRE_VARINT},      {TENSOR_UINT32S, .packed = FL_WIRE_VARINT},
    {TENSOR_UINT64S, .packed = FL_WIRE_VARINT},     {0},
};

// A function has attributes of its own, which makes the schema recursive.
static const fl_proto_rule entry_schema[2];
static const fl_proto_rule function_schema[] = {{FUNCTION_ATTR, .message = entry_schema}, {0}};

static const fl_proto_rule list_schema[] = {
    {VALUE_INT, .packed = FL_WIRE_VARINT},       {VALUE_FLOAT, .packed = FL_WIRE_FIXED32},
    {VALUE_BOOL, .packed = FL_WIRE_VARINT},      {VALUE_TYPE, .packed = FL_WIRE_VARINT},
    {VALUE_SHAPE, .message = shape_schema},      {VALUE_TENSOR, .message = tensor_schema},
    {LIST_FUNCTION, .message = function_schema}, {0},
};

static const fl_proto_rule value_schema[] = {
    {VALUE_LIST, .message = list_schema},
    {VALUE_SHAPE, .message = shape_schema},
    {VALUE_TENSOR, .message = tensor_schema},
    {VALUE_FUNCTION, .message = function_schema},
    {0},
};

static const fl_proto_rule entry_schema[2] = {{ENTRY_VALUE, .message = value_schema}, {0}};
static const fl_proto_rule node_schema[] = {{NODE_ATTR, .message = entry_schema}, {0}};

// The alternatives of an AttrValue, by field number.
static const struct {
    fl_attr_value_kind kind;
    fl_wire_type type;
} alternatives[] = {
    [VALUE_LIST] = {FL_ATTR_VALUE_LIST, FL_WIRE_BYTES},
    [VALUE_STRING] = {FL_ATTR_VALUE_STRING, FL_WIRE_BYTES},
    [VALUE_INT] = {FL_ATTR_VALUE_INT, FL_WIRE_VARINT},
    [VALUE_FLOAT] = {FL_ATTR_VALUE_FLOAT, FL_WIRE_FIXED32},
    [VALUE_BOOL] = {FL_ATTR_VALUE_BOOL, FL_WIRE_VARINT},
    [VALUE_TYPE] = {FL_ATTR_VALUE_TYPE, FL_WIRE_VARINT},
    [VALUE_SHAPE] = {FL_ATTR_VALUE_SHAPE, FL_WIRE_BYTES},
    [VALUE_TENSOR] = {FL_ATTR_VALUE_TENSOR, FL_WIRE_BYTES},
    [VALUE_FUNCTION] = {FL_ATTR_VALUE_FUNCTION, FL_WIRE_BYTES},
};

// The data is never NULL, so that even an absent string may go to printf or memcpy.
static fl_bytes find_bytes(fl_bytes message, uint32_t number) {
    const fl_bytes bytes = fl_proto_bytes(message, number);
    return bytes.data ? bytes : (fl_bytes){(const uint8_t *)"", 0};
}

static int printed_length(fl_bytes name) {
    return (int)fl_min_size(name.size, 96);
}

fl_status fl_node_def_parse(fl_error *error, const void *options, size_t size, fl_node_def *node) {
    if (size == 0) {
        return FL_FAIL(error, "the NodeDef is missing, since the node has no custom options");
    }
    const fl_flexbuffer root = fl_flexbuffer_root((fl_bytes){options, size});
    const fl_flexbuffer name = fl_flexbuffer_at(&root, 0);
    const fl_flexbuffer message = fl_flexbuffer_at(&root, 1);
    if (root.kind != FL_FLEXBUFFER_VECTOR || name.kind != FL_FLEXBUFFER_STRING ||
        (message.kind != FL_FLEXBUFFER_STRING && message.kind != FL_FLEXBUFFER_BLOB)) {
        return FL_FAIL(
            error, "the custom options are not a FlexBuffer vector of an op name and a NodeDef");
    }
    if (message.bytes.size == 0) {
        return FL_FAIL(error, "the NodeDef is missing from the custom options");
    }
    if (!fl_proto_is_valid(message.bytes, node_schema)) {
        return FL_FAIL(error, "the NodeDef is malformed, or nested more than %d deep",
                       FL_MAX_NESTING);
    }
    const fl_bytes op = find_bytes(message.bytes, NODE_OP);
    if (!fl_bytes_equal(op, name.bytes)) {
        return FL_FAIL(error, "the custom options name the op '%.*s', but their NodeDef '%.*s'",
                       printed_length(name.bytes), (const char *)name.bytes.data,
                       printed_length(op), (const char *)op.data);
    }
    *node = (fl_node_def){.op = op, .message = message.bytes};
    return FL_OK;
}

static fl_attr_value decode_alternative(fl_attr_value_kind kind, const fl_proto_field *field) {
    switch (kind) {
    case FL_ATTR_VALUE_FLOAT:
        return (fl_attr_value){.kind = kind, .real = fl_float_from_bits((uint32_t)field->bits)};
    case FL_ATTR_VALUE_BOOL:
        return (fl_attr_value){.kind = kind, .integer = field->bits != 0};
    case FL_ATTR_VALUE_FUNCTION:
        return (fl_attr_value){.kind = kind, .bytes = find_bytes(field->bytes, FUNCTION_NAME)};
    default:
        return (fl_attr_value){
            .kind = kind, .integer = (int64_t)field->bits, .bytes = field->bytes};
    }
}

fl_attr_value fl_attr_value_decode(fl_bytes message) {
    fl_attr_value value = {.kind = FL_ATTR_VALUE_NONE};
    fl_proto_reader reader = {.rest = message};
    fl_proto_field field;
    while (fl_proto_next(&reader, &field)) {
        if (field.number < FL_COUNT(alternatives) &&
            alternatives[field.number].kind != FL_ATTR_VALUE_NONE &&
            alternatives[field.number].type == field.type) {
            value = decode_alternative(alternatives[field.number].kind, &field);
        }
    }
    return value;
}

fl_bytes fl_node_def_attr_message(const fl_node_def *node, const char *name) {
    fl_bytes value = {0};
    fl_proto_reader reader = {.rest = node->message};
    fl_proto_field entry;
    while (fl_proto_seek(&reader, NODE_ATTR, FL_WIRE_BYTES, &entry)) {
        if (fl_bytes_equal_text(find_bytes(entry.bytes, ENTRY_KEY), name)) {
            value = find_bytes(entry.bytes, ENTRY_VALUE);
        }
    }
    return value;
}

fl_attr_value fl_node_def_attr(const fl_node_def *node, const char *name) {
    return fl_attr_value_decode(fl_node_def_attr_message(node, name));
}

static uint32_t field_number(fl_attr_value_kind kind) {
    uint32_t number = 0;
    while (alternatives[number].kind != kind) {
        number++;
    }
    return number;
}

fl_attr_items fl_attr_items_of(const fl_attr_value *list, fl_attr_value_kind kind) {
    const uint32_t single = field_number(kind);
    const uint32_t number = single == VALUE_FUNCTION ? LIST_FUNCTION : single;
    return (fl_attr_items){kind,
                           fl_proto_scalars_of(list->bytes, number, alternatives[single].type)};
}

bool fl_attr_next_item(fl_attr_items *items, fl_attr_value *item) {
    fl_proto_scalars *fields = &items->fields;
    fl_proto_field field = {0};
    const bool found = fields->type == FL_WIRE_BYTES
                           ? fl_proto_seek(&fields->message, fields->number, FL_WIRE_BYTES, &field)
                           : fl_proto_next_scalar(fields, &field.bits);
    if (found) {
        *item = decode_alternative(items->kind, &field);
    }
    return found;
}

static void encode_items(fl_proto_writer *writer, const fl_attr_value *items, size_t count) {
    for (const fl_attr_value *item = items; item < items + count; item++) {
        fl_proto_field field = {field_number(item->kind), .bits = (uint64_t)item->integer,
                                .bytes = item->bytes};
        field.type = alternatives[field.number].type;
        if (item->kind == FL_ATTR_VALUE_FLOAT) {
            memcpy(&field.bits, &item->real, sizeof item->real);
        }
        fl_proto_write(writer, &field);
    }
}

size_t fl_attr_value_encode(const fl_attr_value *items, size_t count, bool as_list,
                            uint8_t *message) {
    fl_proto_writer writer = {0};
    writer.data = message;
    encode_items(&writer, items, count);
    if (as_list) {
        fl_proto_wrap(&writer, 0, VALUE_LIST);
    }
    return writer.size;
}

fl_bytes fl_node_def_name(const fl_node_def *node) {
    return find_bytes(node->message, NODE_NAME);
}

size_t fl_attr_value_ints(const fl_attr_value *list, int64_t *items, size_t capacity) {
    static const fl_attr_value_kind kinds[] = {FL_ATTR_VALUE_INT, FL_ATTR_VALUE_BOOL,
                                               FL_ATTR_VALUE_TYPE};
    size_t count = 0;
    for (size_t i = 0; i < FL_COUNT(kinds) && count == 0; i++) {
        fl_attr_items all = fl_attr_items_of(list, kinds[i]);
        for (fl_attr_value item; fl_attr_next_item(&all, &item); count++) {
            if (count < capacity) {
                items[count] = item.integer;
            }
        }
    }
    return count;
}

ptrdiff_t fl_attr_value_dims(const fl_attr_value *shape, int64_t *dims, size_t capacity) {
    if (fl_proto_int(shape->bytes, SHAPE_UNKNOWN_RANK) != 0) {
        return -1;
    }
    size_t rank = 0;
    fl_proto_reader reader = {.rest = shape->bytes};
    for (fl_proto_field dim; fl_proto_seek(&reader, SHAPE_DIM, FL_WIRE_BYTES, &dim); rank++) {
        if (rank < capacity) {
            dims[rank] = (int64_t)fl_proto_int(dim.bytes, DIM_SIZE);
        }
    }
    return (ptrdiff_t)rank;
}
