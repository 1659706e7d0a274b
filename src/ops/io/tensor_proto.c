// Tensors as TensorProto messages: the constant in an attribute, and serialising.

#include "engines/checkpoint/piece.h"
#include "engines/elements.h"
#include "engines/text.h"
#include "ops/io/io.h"
#include "values/type_codes.h"

// Field numbers.
enum { TYPE = 1, SHAPE = 2, CONTENT = 4, UINT32_ITEMS = 16, UINT64_ITEMS = 17 };

static fl_bytes message_of(const fl_call *call) {
    const fl_string message = ((const fl_constant_params *)call->params)->message;
    return (fl_bytes){(const uint8_t *)message.data, message.length};
}

static fl_status constant_shape(fl_call *call) {
    const fl_bytes message = message_of(call);
    fl_piece piece = {.name = {"value", 5}};
    FL_TRY(fl_piece_decode_whole(call->error, fl_proto_int(message, TYPE),
                                 fl_proto_bytes(message, SHAPE), &piece));
    if (piece.type != call->outputs[0]->type) {
        return FL_FAIL(call->error, "its value is not of type %s",
                       fl_type_name(call->outputs[0]->type));
    }
    call->outputs[0]->shape = piece.whole;
    return FL_OK;
}

static fl_tensor_field field_of(TfLiteType type) {
    if (type == kTfLiteUInt32 || type == kTfLiteUInt64) {
        return (fl_tensor_field){type == kTfLiteUInt32 ? UINT32_ITEMS : UINT64_ITEMS,
                                 FL_WIRE_VARINT};
    }
    return fl_tensor_fields[type == kTfLiteBFloat16 ? kTfLiteFloat16 : type];
}

// A list that is too short repeats its last element, and an empty one stands for zeros.
static void read_items(fl_bytes message, TfLiteType type, char *cells, size_t count) {
    const fl_tensor_field field = field_of(type);
    const size_t size = fl_cell_size(type);
    const size_t item_size = fl_type_in(type, FL_TYPES_COMPLEX) ? size / 2 : size;
    fl_proto_scalars items = fl_proto_scalars_of(message, field.number, field.wire);
    fl_proto_field item;
    size_t done = 0;
    for (; done < count * size; done += item_size) {
        if (type == kTfLiteString &&
            fl_proto_seek(&items.message, field.number, field.wire, &item)) {
            *(fl_string *)(cells + done) =
                (fl_string){(const char *)item.bytes.data, item.bytes.size};
        } else if (type != kTfLiteString && fl_proto_next_scalar(&items, &item.bits)) {
            memcpy(cells + done, &item.bits, item_size);
        } else {
            break;
        }
    }
    for (; done < count * size; done++) {
        cells[done] = (char)(done >= size ? cells[done - size] : 0);
    }
}

static fl_status constant_run(fl_call *call) {
    const fl_bytes content = fl_proto_bytes(message_of(call), CONTENT);
    fl_tensor *output = call->outputs[0];
    const size_t count = fl_tensor_count(output);
    if (content.size > 0 && content.size != output->bytes) {
        return FL_FAIL(call->error, "its value has %zu bytes of content, but needs %zu",
                       content.size, output->bytes);
    }
    if (output->type == kTfLiteString) {
        fl_string *cells = fl_zeroed_scratch(call->env, count, sizeof *cells);
        if (!cells) {
            return FL_NO_MEMORY;
        }
        read_items(message_of(call), output->type, (char *)cells, count);
        return fl_strings_pack(call->pool, output, cells);
    }
    if (content.size > 0) {
        memcpy(output->data, content.data, content.size);
    } else {
        read_items(message_of(call), output->type, output->data, count);
    }
    for (size_t i = 0; output->type == kTfLiteBool && i < count; i++) {
        ((uint8_t *)output->data)[i] = ((uint8_t *)output->data)[i] != 0;
    }
    return FL_OK;
}

static void encode_tensor(fl_proto_writer *writer, const void *subject) {
    const fl_tensor *tensor = subject;
    fl_proto_write_int(writer, TYPE, (uint64_t)fl_type_to_tensorflow(tensor->type));
    fl_encode_shape(writer, SHAPE, &tensor->shape);
    if (tensor->type != kTfLiteString && tensor->bytes > 0) {
        fl_proto_write_bytes(writer, CONTENT, tensor->data, tensor->bytes);
    }
    for (size_t i = 0; tensor->type == kTfLiteString && i < fl_tensor_count(tensor); i++) {
        const fl_string item = fl_strings_get(tensor, i);
        fl_proto_write_bytes(writer, field_of(kTfLiteString).number, item.data, item.length);
    }
}

static fl_status write_serialized(void *tensor, size_t index, fl_text *text) {
    (void)index;
    char *place;
    FL_TRY(fl_text_extend(text, fl_proto_measure(encode_tensor, tensor), &place));
    encode_tensor(&(fl_proto_writer){(uint8_t *)place}, tensor);
    return FL_OK;
}

static fl_status serialize_run(fl_call *call) {
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_serialized,
                            call->inputs[0]);
}

const fl_op fl_op_constant = {
    .outputs = FL_OPERANDS({"output", FL_TYPES_SAVED}),
    .params_size = sizeof(fl_constant_params),
    .shape = constant_shape,
    .run = constant_run,
};

const fl_op fl_op_serialize = {
    .inputs = FL_OPERANDS({"tensor", FL_TYPES_SAVED}),
    .outputs = FL_OPERANDS({"serialized", FL_TYPE(String)}),
    .shape = fl_shape_scalar,
    .run = serialize_run,
};
