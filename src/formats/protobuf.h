// Reads and writes the wire format of protocol buffers, one field at a time.

#ifndef FL_FORMATS_PROTOBUF_H
#define FL_FORMATS_PROTOBUF_H

#include "formats/bytes.h"

// Groups, which no TensorFlow message has, count as malformed.
typedef enum fl_wire_type {
    FL_WIRE_VARINT = 0,
    FL_WIRE_FIXED64 = 1,
    FL_WIRE_BYTES = 2,  // A string, a nested message or packed scalars.
    FL_WIRE_FIXED32 = 5,
} fl_wire_type;

typedef struct fl_proto_field {
    uint32_t number;
    fl_wire_type type;
    uint64_t bits;   // Of a scalar.
    fl_bytes bytes;  // With FL_WIRE_BYTES.
} fl_proto_field;

// Starts as {.rest = message}.
typedef struct fl_proto_reader {
    fl_bytes rest;
    bool malformed;
} fl_proto_reader;

// False at the end of the message, and at a field that is malformed.
bool fl_proto_next(fl_proto_reader *reader, fl_proto_field *field);

// Skips to the next field of this number and type. One of another type is an unknown field.
bool fl_proto_seek(fl_proto_reader *reader, uint32_t number, fl_wire_type type,
                   fl_proto_field *field);

// A field that is not repeated: its last occurrence, or zeros if it has none.
fl_proto_field fl_proto_find(fl_bytes message, uint32_t number, fl_wire_type type);

static inline fl_bytes fl_proto_bytes(fl_bytes message, uint32_t number) {
    return fl_proto_find(message, number, FL_WIRE_BYTES).bytes;
}

static inline uint64_t fl_proto_int(fl_bytes message, uint32_t number) {
    return fl_proto_find(message, number, FL_WIRE_VARINT).bits;
}

// Goes through the items of a repeated scalar field, whether packed, unpacked or both.
typedef struct fl_proto_scalars {
    fl_proto_reader message;
    fl_bytes packed;
    uint32_t number;
    fl_wire_type type;
} fl_proto_scalars;

static inline fl_proto_scalars fl_proto_scalars_of(fl_bytes message, uint32_t number,
                                                   fl_wire_type type) {
    return (fl_proto_scalars){.message = {.rest = message}, .number = number, .type = type};
}

// False after the last item, and with message.malformed set at a fault.
bool fl_proto_next_scalar(fl_proto_scalars *scalars, uint64_t *bits);

// What a field holds, for the fields whose bytes have a structure. A schema is an array of these
// that ends with the number 0.
typedef struct fl_proto_rule {
    uint32_t number;
    fl_wire_type packed;                  // The type of the items, if there is no `message`.
    const struct fl_proto_rule *message;  // The schema of a nested message.
} fl_proto_rule;

// Whether the message and all that is nested in it can be read.
bool fl_proto_is_valid(fl_bytes message, const fl_proto_rule *schema);

// Without `data` it only measures, so a message is written in two passes.
typedef struct fl_proto_writer {
    uint8_t *data;
    size_t size;
} fl_proto_writer;

void fl_proto_write(fl_proto_writer *writer, const fl_proto_field *field);
void fl_proto_write_int(fl_proto_writer *writer, uint32_t number, uint64_t value);
void fl_proto_write_bytes(fl_proto_writer *writer, uint32_t number, const void *data, size_t size);

// Makes a nested message of all that was written since the size was `start`.
void fl_proto_wrap(fl_proto_writer *writer, size_t start, uint32_t number);

typedef void fl_proto_encoder(fl_proto_writer *writer, const void *subject);
size_t fl_proto_measure(fl_proto_encoder *encode, const void *subject);

// Without a tag, for the formats that are made of the same parts. Reading shortens `rest`.
bool fl_take_bytes(fl_bytes *rest, uint64_t size, fl_bytes *taken);
bool fl_take_varint(fl_bytes *rest, uint64_t *value);
void fl_put_bytes(fl_proto_writer *writer, const void *data, size_t size);
void fl_put_varint(fl_proto_writer *writer, uint64_t value);

#endif
