// What a checkpoint is made of: named tensors, each stored whole or as several slices.

#ifndef FL_ENGINES_CHECKPOINT_PIECE_H
#define FL_ENGINES_CHECKPOINT_PIECE_H

#include "formats/protobuf.h"
#include "values/strings.h"

enum { FL_TYPES_SAVED = FL_TYPES_NUMBER | FL_TYPE(Bool) | FL_TYPE(String) };

// Zeroed, it is all of its axis. Files tell that apart from a range that happens to be.
typedef struct fl_axis_range {
    bool is_partial;
    int32_t start;
    int32_t length;
} fl_axis_range;

typedef struct fl_piece {
    fl_string name;
    TfLiteType type;  // kTfLiteNoType for one that cannot be read.
    fl_shape whole;
    fl_axis_range ranges[FL_MAX_RANK];

    fl_bytes stored;          // When read: its elements, as its format encodes them.
    const fl_tensor *tensor;  // When written, and so are the rest.
    size_t sibling_count;     // In the first piece of each name: how many have it.
    uint64_t offset;
    uint64_t size;
    uint32_t checksum;
} fl_piece;

static inline int32_t fl_piece_length(const fl_piece *piece, int axis) {
    return piece->ranges[axis].is_partial ? piece->ranges[axis].length : piece->whole.dims[axis];
}

fl_shape fl_piece_shape(const fl_piece *piece);
size_t fl_piece_count(const fl_piece *piece);

// As in "'dense/kernel'".
fl_label fl_piece_text(const fl_piece *piece);

// Takes the whole shape and the slice from a text such as "5 3 0,2:-". An empty one sets nothing.
fl_status fl_piece_parse_slice(fl_error *error, fl_string text, fl_piece *piece);

// Sorts by name, checks that the pieces of each agree, and counts them.
fl_status fl_pieces_sort(fl_error *error, fl_piece *pieces, size_t count);

// What both formats store alike. Each message is written as field `number`.
fl_status fl_piece_decode_whole(fl_error *error, uint64_t type, fl_bytes shape, fl_piece *piece);
fl_status fl_piece_decode_slice(fl_error *error, fl_bytes slice, fl_piece *piece);
void fl_encode_shape(fl_proto_writer *writer, uint32_t number, const fl_shape *shape);
void fl_encode_slice(fl_proto_writer *writer, uint32_t number, const fl_piece *piece);
void fl_encode_version(fl_proto_writer *writer, uint32_t number);
fl_status fl_check_version(fl_error *error, fl_bytes version);

// The field of a TensorProto for each type that checkpoints have there, or zeros. A complex element
// is two items.
typedef struct fl_tensor_field {
    uint32_t number;
    fl_wire_type wire;
} fl_tensor_field;

extern const fl_tensor_field fl_tensor_fields[kTfLiteBFloat16 + 1];

// The keys of a table: the empty one of its header, and that of a slice.
fl_proto_encoder fl_encode_header_key;
fl_proto_encoder fl_encode_slice_key;

#endif
