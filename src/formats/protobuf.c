#include "formats/protobuf.h"

#include "base/limits.h"

enum { LONGEST_VARINT = 10 };

bool fl_take_bytes(fl_bytes *rest, uint64_t size, fl_bytes *taken) {
    if (size > rest->size) {
        return false;
    }
    *taken = (fl_bytes){rest->data, (size_t)size};
    *rest = (fl_bytes){rest->data + size, rest->size - (size_t)size};
    return true;
}

bool fl_take_varint(fl_bytes *rest, uint64_t *value) {
    *value = 0;
    fl_bytes byte;
    for (unsigned shift = 0; shift < 64 && fl_take_bytes(rest, 1, &byte); shift += 7) {
        *value |= (uint64_t)(byte.data[0] & 0x7f) << shift;
        if (byte.data[0] < 0x80) {
            return true;
        }
    }
    return false;
}

static bool take_scalar(fl_bytes *rest, fl_wire_type type, uint64_t *bits) {
    if (type == FL_WIRE_VARINT) {
        return fl_take_varint(rest, bits);
    }
    const size_t width = type == FL_WIRE_FIXED64 ? sizeof(uint64_t) : sizeof(uint32_t);
    fl_bytes word;
    if ((type != FL_WIRE_FIXED64 && type != FL_WIRE_FIXED32) ||
        !fl_take_bytes(rest, width, &word)) {
        return false;
    }
    *bits = fl_read_unsigned(word.data, width);
    return true;
}

static bool take_field(fl_bytes *rest, fl_proto_field *field) {
    uint64_t tag;
    if (!fl_take_varint(rest, &tag) || tag > UINT32_MAX || tag >> 3 == 0) {
        return false;
    }
    *field = (fl_proto_field){.number = (uint32_t)(tag >> 3), .type = (fl_wire_type)(tag & 7)};
    if (field->type != FL_WIRE_BYTES) {
        return take_scalar(rest, field->type, &field->bits);
    }
    uint64_t size;
    return fl_take_varint(rest, &size) && fl_take_bytes(rest, size, &field->bytes);
}

bool fl_proto_next(fl_proto_reader *reader, fl_proto_field *field) {
    if (reader->malformed || reader->rest.size == 0) {
        return false;
    }
    reader->malformed = !take_field(&reader->rest, field);
    return !reader->malformed;
}

bool fl_proto_seek(fl_proto_reader *reader, uint32_t number, fl_wire_type type,
                   fl_proto_field *field) {
    while (fl_proto_next(reader, field)) {
        if (field->number == number && field->type == type) {
            return true;
        }
    }
    return false;
}

fl_proto_field fl_proto_find(fl_bytes message, uint32_t number, fl_wire_type type) {
    fl_proto_reader reader = {.rest = message};
    fl_proto_field last = {0};
    fl_proto_field field;
    while (fl_proto_seek(&reader, number, type, &field)) {
        last = field;
    }
    return last;
}

bool fl_proto_next_scalar(fl_proto_scalars *scalars, uint64_t *bits) {
    while (scalars->packed.size == 0) {
        fl_proto_field field;
        if (!fl_proto_next(&scalars->message, &field)) {
            return false;
        }
        if (field.number != scalars->number) {
            continue;
        }
        if (field.type == scalars->type) {
            *bits = field.bits;
            return true;
        }
        scalars->packed = field.bytes;
    }
    if (!take_scalar(&scalars->packed, scalars->type, bits)) {
        scalars->packed.size = 0;
        scalars->message.malformed = true;
    }
    return !scalars->message.malformed;
}

static bool is_valid_packed(fl_bytes packed, fl_wire_type type) {
    uint64_t bits;
    while (packed.size > 0) {
        if (!take_scalar(&packed, type, &bits)) {
            return false;
        }
    }
    return true;
}

static bool is_valid_message(fl_bytes message, const fl_proto_rule *schema, int depth) {
    if (depth >= FL_MAX_NESTING) {
        return false;
    }
    fl_proto_reader reader = {.rest = message};
    fl_proto_field field;
    while (fl_proto_next(&reader, &field)) {
        const fl_proto_rule *rule = schema;
        while (rule->number != 0 && rule->number != field.number) {
            rule++;
        }
        if (rule->number == 0 || field.type != FL_WIRE_BYTES) {
            continue;
        }
        const bool valid = rule->message ? is_valid_message(field.bytes, rule->message, depth + 1)
                                         : is_valid_packed(field.bytes, rule->packed);
        if (!valid) {
            return false;
        }
    }
    return !reader.malformed;
}

bool fl_proto_is_valid(fl_bytes message, const fl_proto_rule *schema) {
    return is_valid_message(message, schema, 0);
}

void fl_put_bytes(fl_proto_writer *writer, const void *data, size_t size) {
    if (writer->data && size > 0) {
        memcpy(writer->data + writer->size, data, size);
    }
    writer->size = fl_size_add(writer->size, size);
}

void fl_put_varint(fl_proto_writer *writer, uint64_t value) {
    uint8_t bytes[LONGEST_VARINT];
    size_t count = 0;
    for (; value >= 0x80; value >>= 7) {
        bytes[count++] = (uint8_t)(value | 0x80);
    }
    bytes[count++] = (uint8_t)value;
    fl_put_bytes(writer, bytes, count);
}

static void write_header(fl_proto_writer *writer, uint32_t number, size_t size) {
    fl_put_varint(writer, (uint64_t)number << 3 | FL_WIRE_BYTES);
    fl_put_varint(writer, size);
}

void fl_proto_write(fl_proto_writer *writer, const fl_proto_field *field) {
    if (field->type == FL_WIRE_BYTES) {
        write_header(writer, field->number, field->bytes.size);
        fl_put_bytes(writer, field->bytes.data, field->bytes.size);
        return;
    }
    fl_put_varint(writer, (uint64_t)field->number << 3 | field->type);
    if (field->type == FL_WIRE_VARINT) {
        fl_put_varint(writer, field->bits);
    } else {
        fl_put_bytes(writer, &field->bits, field->type == FL_WIRE_FIXED32 ? 4 : 8);
    }
}

void fl_proto_write_int(fl_proto_writer *writer, uint32_t number, uint64_t value) {
    fl_proto_write(writer, &(fl_proto_field){number, FL_WIRE_VARINT, value});
}

void fl_proto_write_bytes(fl_proto_writer *writer, uint32_t number, const void *data, size_t size) {
    fl_proto_write(writer, &(fl_proto_field){number, FL_WIRE_BYTES, .bytes = {data, size}});
}

void fl_proto_wrap(fl_proto_writer *writer, size_t start, uint32_t number) {
    const size_t size = writer->size - start;
    uint8_t bytes[2 * LONGEST_VARINT];
    fl_proto_writer header = {bytes};
    write_header(&header, number, size);
    if (writer->data) {
        memmove(writer->data + start + header.size, writer->data + start, size);
        memcpy(writer->data + start, bytes, header.size);
    }
    writer->size = fl_size_add(writer->size, header.size);
}

size_t fl_proto_measure(fl_proto_encoder *encode, const void *subject) {
    fl_proto_writer writer = {0};
    encode(&writer, subject);
    return writer.size;
}
