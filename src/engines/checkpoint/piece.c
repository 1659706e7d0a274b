#include "engines/checkpoint/piece.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/node_def.h"
#include "values/type_codes.h"

// Field numbers.
enum { SHAPE_DIM = 2, DIM_SIZE = 1 };
enum { SLICE_EXTENT = 1, EXTENT_START = 1, EXTENT_LENGTH = 2 };
enum { VERSION_PRODUCER = 1, VERSION_MIN_CONSUMER = 2 };

enum { FORMAT_VERSION = 1 };

fl_shape fl_piece_shape(const fl_piece *piece) {
    fl_shape shape = {piece->whole.rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = fl_piece_length(piece, axis);
    }
    return shape;
}

size_t fl_piece_count(const fl_piece *piece) {
    const fl_shape shape = fl_piece_shape(piece);
    return fl_shape_count(&shape);
}

fl_label fl_piece_text(const fl_piece *piece) {
    fl_label label;
    snprintf(label.text, sizeof label.text, "'%.*s'", (int)fl_min_size(piece->name.length, 200),
             piece->name.data);
    return label;
}

static fl_status check_size(fl_error *error, const fl_piece *piece) {
    size_t bytes;
    return fl_tensor_size(error, kTfLiteComplex128, &piece->whole, &bytes);
}

static fl_status set_range(fl_error *error, fl_piece *piece, int axis, int64_t start,
                           int64_t length) {
    if (axis >= piece->whole.rank || start < 0 || length < 0 ||
        start > piece->whole.dims[axis] - length) {
        return FL_FAIL(error, "the slice %" PRId64 ",%" PRId64 " on axis %d does not fit shape %s",
                       start, length, axis, fl_shape_text(&piece->whole).text);
    }
    piece->ranges[axis] = (fl_axis_range){true, (int32_t)start, (int32_t)length};
    return FL_OK;
}

static fl_status check_rank(fl_error *error, const fl_piece *piece, int rank) {
    if (rank != piece->whole.rank) {
        return FL_FAIL(error, "the slice has %d axes, but the shape is %s", rank,
                       fl_shape_text(&piece->whole).text);
    }
    return FL_OK;
}

// Reads a number that one of `ends`, or the end of the text, follows.
static bool take_number(const char **text, const char *ends, int64_t *value) {
    char *end;
    *value = strtoll(*text, &end, 10);
    const bool is_number = **text >= '0' && **text <= '9' && strchr(ends, *end);
    *text = end + (*end != 0);
    return is_number;
}

static fl_status parse_slice(fl_error *error, const char *text, fl_piece *piece) {
    static const char form[] = "it must be dimensions and then ranges, as in '5 3 0,2:-'";
    piece->whole.rank = 0;
    for (int64_t dim; strchr(text, ' ');) {
        if (!take_number(&text, " ", &dim)) {
            return FL_FAIL(error, form);
        }
        FL_TRY(fl_shape_append(error, &piece->whole, dim));
    }
    int axis = 0;
    for (; *text; axis++) {
        int64_t start;
        int64_t length;
        if (text[0] == '-' && strchr(":", text[1])) {
            text += text[1] ? 2 : 1;
        } else if (take_number(&text, ",", &start) && take_number(&text, ":", &length) &&
                   length > 0) {
            FL_TRY(set_range(error, piece, axis, start, length));
        } else {
            return FL_FAIL(error, form);
        }
    }
    FL_TRY(check_rank(error, piece, axis));
    return check_size(error, piece);
}

fl_status fl_piece_parse_slice(fl_error *error, fl_string text, fl_piece *piece) {
    if (text.length == 0) {
        return FL_OK;
    }
    char copy[FL_MAX_RANK * 40];
    snprintf(copy, sizeof copy, "%.*s", (int)fl_min_size(text.length, sizeof copy), text.data);
    const fl_status status = strlen(copy) == text.length ? parse_slice(error, copy, piece)
                                                         : FL_FAIL(error, "it is malformed");
    if (status != FL_OK) {
        fl_error_locate(error, "slice '%s' of %s", copy, fl_piece_text(piece).text);
    }
    return status;
}

static int compare_pieces(const void *a, const void *b) {
    return fl_string_compare(((const fl_piece *)a)->name, ((const fl_piece *)b)->name);
}

fl_status fl_pieces_sort(fl_error *error, fl_piece *pieces, size_t count) {
    if (count > 0) {
        qsort(pieces, count, sizeof *pieces, compare_pieces);
    }
    for (size_t first = 0, i = 0; i < count; i++) {
        first = fl_string_equal(pieces[i].name, pieces[first].name) ? first : i;
        if (pieces[i].type != pieces[first].type ||
            !fl_shape_equal(&pieces[i].whole, &pieces[first].whole)) {
            return FL_FAIL(error, "the slices of %s disagree on its type or shape",
                           fl_piece_text(&pieces[i]).text);
        }
        pieces[i].sibling_count = 0;
        pieces[first].sibling_count++;
    }
    return FL_OK;
}

const fl_tensor_field fl_tensor_fields[kTfLiteBFloat16 + 1] = {
    [kTfLiteFloat32] = {5, FL_WIRE_FIXED32},   [kTfLiteFloat64] = {6, FL_WIRE_FIXED64},
    [kTfLiteInt32] = {7, FL_WIRE_VARINT},      [kTfLiteInt16] = {7, FL_WIRE_VARINT},
    [kTfLiteInt8] = {7, FL_WIRE_VARINT},       [kTfLiteUInt16] = {7, FL_WIRE_VARINT},
    [kTfLiteUInt8] = {7, FL_WIRE_VARINT},      [kTfLiteString] = {8, FL_WIRE_BYTES},
    [kTfLiteComplex64] = {9, FL_WIRE_FIXED32}, [kTfLiteInt64] = {10, FL_WIRE_VARINT},
    [kTfLiteBool] = {11, FL_WIRE_VARINT},      [kTfLiteComplex128] = {12, FL_WIRE_FIXED64},
    [kTfLiteFloat16] = {13, FL_WIRE_VARINT},
};

fl_status fl_piece_decode_whole(fl_error *error, uint64_t type, fl_bytes shape, fl_piece *piece) {
    // A checkpoint may also hold what no model of ours asks for, such as the state of an iterator.
    if (fl_type_from_tensorflow(error, (int64_t)type, &piece->type) != FL_OK ||
        !fl_type_in(piece->type, FL_TYPES_SAVED)) {
        piece->type = kTfLiteNoType;
    }
    int64_t dims[FL_MAX_RANK + 1];
    const ptrdiff_t rank =
        fl_attr_value_dims(&(fl_attr_value){.bytes = shape}, dims, FL_COUNT(dims));
    piece->whole.rank = 0;
    for (ptrdiff_t axis = 0; axis < rank && axis < (ptrdiff_t)FL_COUNT(dims); axis++) {
        FL_TRY(fl_shape_append(error, &piece->whole, dims[axis]));
    }
    return check_size(error, piece);
}

fl_status fl_piece_decode_slice(fl_error *error, fl_bytes slice, fl_piece *piece) {
    memset(piece->ranges, 0, sizeof piece->ranges);
    fl_proto_reader reader = {.rest = slice};
    int axis = 0;
    for (fl_proto_field extent;
         axis <= FL_MAX_RANK && fl_proto_seek(&reader, SLICE_EXTENT, FL_WIRE_BYTES, &extent);
         axis++) {
        const fl_proto_field start = fl_proto_find(extent.bytes, EXTENT_START, FL_WIRE_VARINT);
        const fl_proto_field length = fl_proto_find(extent.bytes, EXTENT_LENGTH, FL_WIRE_VARINT);
        if (length.number == EXTENT_LENGTH) {
            FL_TRY(set_range(error, piece, axis, (int64_t)start.bits, (int64_t)length.bits));
        }
    }
    return check_rank(error, piece, axis);
}

void fl_encode_shape(fl_proto_writer *writer, uint32_t number, const fl_shape *shape) {
    const size_t message = writer->size;
    for (int axis = 0; axis < shape->rank; axis++) {
        const size_t dim = writer->size;
        if (shape->dims[axis] != 0) {
            fl_proto_write_int(writer, DIM_SIZE, (uint64_t)shape->dims[axis]);
        }
        fl_proto_wrap(writer, dim, SHAPE_DIM);
    }
    fl_proto_wrap(writer, message, number);
}

void fl_encode_slice(fl_proto_writer *writer, uint32_t number, const fl_piece *piece) {
    const size_t message = writer->size;
    for (int axis = 0; axis < piece->whole.rank; axis++) {
        const size_t extent = writer->size;
        if (piece->ranges[axis].is_partial) {
            fl_proto_write_int(writer, EXTENT_START, (uint64_t)piece->ranges[axis].start);
            fl_proto_write_int(writer, EXTENT_LENGTH, (uint64_t)piece->ranges[axis].length);
        }
        fl_proto_wrap(writer, extent, SLICE_EXTENT);
    }
    fl_proto_wrap(writer, message, number);
}

void fl_encode_version(fl_proto_writer *writer, uint32_t number) {
    const size_t message = writer->size;
    fl_proto_write_int(writer, VERSION_PRODUCER, FORMAT_VERSION);
    fl_proto_wrap(writer, message, number);
}

fl_status fl_check_version(fl_error *error, fl_bytes version) {
    const uint64_t needed = fl_proto_int(version, VERSION_MIN_CONSUMER);
    if (needed > FORMAT_VERSION) {
        return FL_FAIL(error, "it needs a reader of version %" PRIu64, needed);
    }
    return FL_OK;
}

void fl_encode_header_key(fl_proto_writer *writer, const void *subject) {
    (void)writer;
    (void)subject;
}

static void put_byte(fl_proto_writer *writer, uint64_t byte) {
    fl_put_bytes(writer, &byte, 1);
}

// Big-endian in n bytes, with the top n bits inverted, so that the bytes sort as the numbers do.
static void put_ordered(fl_proto_writer *writer, int32_t value) {
    const uint64_t magnitude = (uint32_t)(value < 0 ? ~value : value);
    unsigned count = 1;
    while (magnitude >> (7 * count - 1) != 0) {
        count++;
    }
    const uint64_t bits = (uint64_t)(int64_t)value ^ ((UINT64_C(1) << count) - 1) << 7 * count;
    while (count-- > 0) {
        put_byte(writer, bits >> 8 * count);
    }
}

// A zero, the escaped name, the rank, and then each start and length.
void fl_encode_slice_key(fl_proto_writer *writer, const void *subject) {
    const fl_piece *piece = subject;
    put_byte(writer, 0);
    for (size_t i = 0; i < piece->name.length; i++) {
        const uint8_t byte = (uint8_t)piece->name.data[i];
        put_byte(writer, byte);
        if (byte == 0 || byte == UINT8_MAX) {
            put_byte(writer, UINT8_MAX - byte);
        }
    }
    fl_put_bytes(writer, "\0\1", 2);
    put_byte(writer, piece->whole.rank > 0);
    if (piece->whole.rank > 0) {
        put_byte(writer, (uint64_t)piece->whole.rank);
    }
    for (int axis = 0; axis < piece->whole.rank; axis++) {
        const fl_axis_range *range = &piece->ranges[axis];
        put_ordered(writer, range->start);
        put_ordered(writer, range->is_partial ? range->length : -1);
    }
}
