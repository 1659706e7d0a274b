// The format of Save: one table, whose header lists the tensors and their slices, and whose other
// values each hold a slice as a TensorProto.

#include "engines/checkpoint/formats.h"
#include "values/type_codes.h"

// Field numbers.
enum { VALUE_HEADER = 1, VALUE_SLICE = 2 };
enum { HEADER_TENSOR = 1, HEADER_VERSION = 2 };
enum { TENSOR_NAME = 1, TENSOR_SHAPE = 2, TENSOR_TYPE = 3, TENSOR_SLICE = 4 };
enum { SLICE_NAME = 1, SLICE_RANGES = 2, SLICE_ELEMENTS = 3 };

// `*unlisted` counts the values that no slice has claimed yet, which bounds the work.
static fl_status load_tensor(fl_checkpoint *checkpoint, const fl_sorted_table *table,
                             fl_bytes tensor, size_t *unlisted) {
    fl_error *error = &checkpoint->env->error;
    const fl_bytes name = fl_proto_bytes(tensor, TENSOR_NAME);
    fl_piece piece = {.name = {name.size ? (const char *)name.data : "", name.size}};
    FL_TRY(fl_piece_decode_whole(error, fl_proto_int(tensor, TENSOR_TYPE),
                                 fl_proto_bytes(tensor, TENSOR_SHAPE), &piece));
    fl_proto_reader reader = {.rest = tensor};
    for (fl_proto_field slice; fl_proto_seek(&reader, TENSOR_SLICE, FL_WIRE_BYTES, &slice);) {
        if ((*unlisted)-- == 0) {
            return FL_FAIL(error, "it lists more slices than it holds");
        }
        fl_bytes value;
        FL_TRY(fl_piece_decode_slice(error, slice.bytes, &piece));
        FL_TRY(fl_find_slice(error, table, &piece, &value));
        piece.stored = fl_proto_bytes(fl_proto_bytes(value, VALUE_SLICE), SLICE_ELEMENTS);
        FL_TRY(fl_checkpoint_add_piece(checkpoint, &piece));
    }
    return FL_OK;
}

fl_status fl_single_file_load(fl_checkpoint *checkpoint, const fl_path *path) {
    fl_error *error = &checkpoint->env->error;
    fl_sorted_table table;
    fl_bytes value;
    FL_TRY(fl_checkpoint_add_table(checkpoint, path, &table, &value));
    const fl_bytes header = fl_proto_bytes(value, VALUE_HEADER);
    if (!header.data) {
        return FL_FAIL(error, "it is not in the format of Save. Give RestoreV2 a bundle's prefix");
    }
    FL_TRY(fl_check_version(error, fl_proto_bytes(header, HEADER_VERSION)));
    size_t unlisted = table.count - 1;
    fl_proto_reader reader = {.rest = header};
    for (fl_proto_field tensor; fl_proto_seek(&reader, HEADER_TENSOR, FL_WIRE_BYTES, &tensor);) {
        FL_TRY(load_tensor(checkpoint, &table, tensor.bytes, &unlisted));
    }
    return FL_OK;
}

static bool decode_strings(const fl_piece *piece, fl_string *cells) {
    const size_t count = fl_piece_count(piece);
    fl_proto_reader reader = {.rest = piece->stored};
    size_t found = 0;
    for (fl_proto_field item;
         fl_proto_seek(&reader, fl_tensor_fields[kTfLiteString].number, FL_WIRE_BYTES, &item);
         found++) {
        if (found < count) {
            cells[found] = (fl_string){(const char *)item.bytes.data, item.bytes.size};
        }
    }
    return found == count;
}

bool fl_single_file_decode(const fl_piece *piece, void *cells) {
    if (piece->type == kTfLiteString) {
        return decode_strings(piece, cells);
    }
    const uint32_t number = fl_tensor_fields[piece->type].number;
    const fl_wire_type wire = fl_tensor_fields[piece->type].wire;
    const size_t size = fl_type_size(piece->type);
    const size_t bytes = fl_piece_count(piece) * size;
    const fl_bytes packed = fl_proto_bytes(piece->stored, number);
    if (wire != FL_WIRE_VARINT) {
        if (packed.size == bytes && bytes > 0) {
            memcpy(cells, packed.data, bytes);
        }
        return packed.size == bytes;
    }
    fl_proto_scalars items = fl_proto_scalars_of(piece->stored, number, wire);
    size_t done = 0;
    for (uint64_t bits; fl_proto_next_scalar(&items, &bits); done += size) {
        if (done < bytes) {
            memcpy((char *)cells + done, &bits, size);
        }
    }
    return done == bytes;
}

static void encode_elements(fl_proto_writer *writer, const fl_tensor *tensor) {
    const uint32_t number = fl_tensor_fields[tensor->type].number;
    const size_t count = fl_tensor_count(tensor);
    if (tensor->type == kTfLiteString) {
        for (size_t i = 0; i < count; i++) {
            const fl_string item = fl_strings_get(tensor, i);
            fl_proto_write_bytes(writer, number, item.data, item.length);
        }
    } else if (fl_tensor_fields[tensor->type].wire != FL_WIRE_VARINT) {
        fl_proto_write_bytes(writer, number, tensor->data, tensor->bytes);
    } else {
        const size_t start = writer->size;
        const size_t size = fl_type_size(tensor->type);
        const bool is_signed = fl_type_in(tensor->type, FL_TYPES_SIGNED);
        for (const uint8_t *item = tensor->data; item < (uint8_t *)tensor->data + tensor->bytes;
             item += size) {
            fl_put_varint(writer, is_signed ? (uint64_t)fl_read_signed(item, size)
                                            : fl_read_unsigned(item, size));
        }
        fl_proto_wrap(writer, start, number);
    }
}

static void encode_slice(fl_proto_writer *writer, const void *subject) {
    const fl_piece *piece = subject;
    const size_t slice = writer->size;
    fl_proto_write_bytes(writer, SLICE_NAME, piece->name.data, piece->name.length);
    fl_encode_slice(writer, SLICE_RANGES, piece);
    const size_t elements = writer->size;
    encode_elements(writer, piece->tensor);
    fl_proto_wrap(writer, elements, SLICE_ELEMENTS);
    fl_proto_wrap(writer, slice, VALUE_SLICE);
}

struct contents {
    const fl_piece *pieces;
    size_t count;
};

static void encode_header(fl_proto_writer *writer, const void *subject) {
    const struct contents *contents = subject;
    const size_t header = writer->size;
    for (size_t i = 0; i < contents->count; i += contents->pieces[i].sibling_count) {
        const fl_piece *first = &contents->pieces[i];
        const size_t tensor = writer->size;
        fl_proto_write_bytes(writer, TENSOR_NAME, first->name.data, first->name.length);
        fl_encode_shape(writer, TENSOR_SHAPE, &first->whole);
        fl_proto_write_int(writer, TENSOR_TYPE, (uint64_t)fl_type_to_tensorflow(first->type));
        for (size_t k = 0; k < first->sibling_count; k++) {
            fl_encode_slice(writer, TENSOR_SLICE, &first[k]);
        }
        fl_proto_wrap(writer, tensor, HEADER_TENSOR);
    }
    fl_encode_version(writer, HEADER_VERSION);
    fl_proto_wrap(writer, header, VALUE_HEADER);
}

static fl_status write_file(fl_env *env, const fl_path *target, struct contents contents,
                            fl_table_row *rows, fl_staged_file *file) {
    for (size_t i = 0; i < contents.count; i++) {
        const fl_piece *piece = &contents.pieces[i];
        if (fl_tensor_fields[piece->type].number == 0) {
            return FL_FAIL(&env->error, "%s is %s, which only SaveV2 can store",
                           fl_piece_text(piece).text, fl_type_name(piece->type));
        }
        rows[i] = (fl_table_row){fl_encode_slice_key, encode_slice, piece};
    }
    rows[contents.count] = (fl_table_row){fl_encode_header_key, encode_header, &contents};
    FL_TRY(fl_staged_create(&env->error, target, file));
    FL_TRY(fl_sorted_table_write(&env->memory, file, rows, contents.count + 1));
    FL_TRY(fl_staged_close(file));
    return fl_staged_commit(file);
}

fl_status fl_single_file_save(fl_env *env, const fl_path *path, fl_piece *pieces, size_t count) {
    fl_path target;
    FL_TRY(fl_claim_table(env, path->text, fl_path_was_given(&env->files, path), &target));
    FL_TRY(fl_pieces_sort(&env->error, pieces, count));
    fl_table_row *rows = fl_alloc(&env->memory, count + 1, sizeof *rows);
    if (!rows) {
        return FL_NO_MEMORY;
    }
    fl_staged_file file = {0};
    const fl_status status =
        write_file(env, &target, (struct contents){pieces, count}, rows, &file);
    fl_staged_discard(&file);
    fl_free(&env->memory, rows);
    return status;
}
