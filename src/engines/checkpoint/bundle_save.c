// Two files cannot be replaced at once, but an index names its data files by their number. So a
// save goes by way of an interim bundle, whose data file has another name, and at every moment the
// index on the disk is whole and leads to its own data, for TensorFlow's reader as for ours.

#include <stdio.h>

#include "engines/checkpoint/bundle.h"
#include "formats/crc32c.h"
#include "values/type_codes.h"

enum { INTERIM, FINAL, STAGE_COUNT };

// Only the first shard of either exists.
static const uint64_t shard_counts[STAGE_COUNT] = {[INTERIM] = 99999, [FINAL] = 1};

struct saver {
    fl_env *env;
    fl_piece *pieces;
    size_t count;
    fl_table_row *rows;
    fl_path index_path;
    fl_path data_paths[STAGE_COUNT];
    fl_staged_file indexes[STAGE_COUNT];
    fl_staged_file data[STAGE_COUNT];
};

static void encode_strings(fl_proto_writer *writer, const fl_tensor *tensor, uint32_t *crc) {
    const size_t count = fl_tensor_count(tensor);
    *crc = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t length = (uint32_t)fl_strings_get(tensor, i).length;
        fl_put_varint(writer, length);
        *crc = fl_crc32c(*crc, &length, sizeof length);
    }
    const size_t start = writer->size;
    fl_put_bytes(writer, &(uint32_t){fl_crc32c_mask(*crc)}, sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        const fl_string item = fl_strings_get(tensor, i);
        fl_put_bytes(writer, item.data, item.length);
    }
    if (writer->data) {
        *crc = fl_crc32c(*crc, writer->data + start, writer->size - start);
    }
}

static fl_status write_strings(fl_memory *memory, fl_staged_file *file, fl_piece *piece) {
    fl_proto_writer writer = {0};
    encode_strings(&writer, piece->tensor, &piece->checksum);
    writer = (fl_proto_writer){fl_alloc_data(memory, writer.size)};
    if (!writer.data) {
        return FL_NO_MEMORY;
    }
    encode_strings(&writer, piece->tensor, &piece->checksum);
    const fl_status status = fl_staged_write(file, writer.data, writer.size);
    fl_free(memory, writer.data);
    return status;
}

static fl_status write_data(struct saver *saver, int stage) {
    fl_staged_file *file = &saver->data[stage];
    FL_TRY(fl_staged_create(&saver->env->error, &saver->data_paths[stage], file));
    for (fl_piece *piece = saver->pieces; piece < saver->pieces + saver->count; piece++) {
        const fl_tensor *tensor = piece->tensor;
        piece->offset = file->size;
        if (tensor->type == kTfLiteString) {
            FL_TRY(write_strings(&saver->env->memory, file, piece));
        } else {
            piece->checksum = fl_crc32c(0, tensor->data, tensor->bytes);
            FL_TRY(fl_staged_write(file, tensor->data, tensor->bytes));
        }
        piece->size = file->size - piece->offset;
    }
    return fl_staged_close(file);
}

static void encode_header(fl_proto_writer *writer, const void *shard_count) {
    fl_proto_write_int(writer, FL_BUNDLE_SHARDS, *(const uint64_t *)shard_count);
    fl_encode_version(writer, FL_BUNDLE_VERSION);
}

static void encode_name(fl_proto_writer *writer, const void *subject) {
    const fl_piece *piece = subject;
    fl_put_bytes(writer, piece->name.data, piece->name.length);
}

static void encode_location(fl_proto_writer *writer, const void *subject) {
    const fl_piece *piece = subject;
    fl_proto_write_int(writer, FL_ENTRY_TYPE, (uint64_t)fl_type_to_tensorflow(piece->type));
    fl_encode_shape(writer, FL_ENTRY_SHAPE, &piece->tensor->shape);
    fl_proto_write_int(writer, FL_ENTRY_OFFSET, piece->offset);
    fl_proto_write_int(writer, FL_ENTRY_SIZE, piece->size);
    fl_proto_write(writer, &(fl_proto_field){FL_ENTRY_CHECKSUM, FL_WIRE_FIXED32,
                                             fl_crc32c_mask(piece->checksum)});
}

static void encode_slice_list(fl_proto_writer *writer, const void *subject) {
    const fl_piece *first = subject;
    fl_proto_write_int(writer, FL_ENTRY_TYPE, (uint64_t)fl_type_to_tensorflow(first->type));
    fl_encode_shape(writer, FL_ENTRY_SHAPE, &first->whole);
    for (size_t i = 0; i < first->sibling_count; i++) {
        fl_encode_slice(writer, FL_ENTRY_SLICE, &first[i]);
    }
}

static fl_status write_index(struct saver *saver, int stage) {
    fl_table_row *row = saver->rows;
    *row++ = (fl_table_row){fl_encode_header_key, encode_header, &shard_counts[stage]};
    for (const fl_piece *piece = saver->pieces; piece < saver->pieces + saver->count; piece++) {
        if (piece->name.length > 0 && piece->name.data[0] == 0) {
            return FL_FAIL(&saver->env->error, "a name may not begin with a NUL byte");
        }
        if (piece->sibling_count == 1 && fl_shape_equal(&piece->whole, &piece->tensor->shape)) {
            *row++ = (fl_table_row){encode_name, encode_location, piece};
            continue;
        }
        if (piece->sibling_count > 0) {
            *row++ = (fl_table_row){encode_name, encode_slice_list, piece};
        }
        *row++ = (fl_table_row){fl_encode_slice_key, encode_location, piece};
    }
    fl_staged_file *file = &saver->indexes[stage];
    FL_TRY(fl_staged_create(&saver->env->error, &saver->index_path, file));
    FL_TRY(
        fl_sorted_table_write(&saver->env->memory, file, saver->rows, (size_t)(row - saver->rows)));
    return fl_staged_close(file);
}

// Of the index that is there, or 0.
static uint64_t present_shard_count(const struct saver *saver) {
    fl_checkpoint present = {saver->env, .is_given = true};
    fl_sorted_table table;
    fl_bytes header;
    const bool is_read =
        fl_checkpoint_add_table(&present, &saver->index_path, &table, &header) == FL_OK;
    const uint64_t count = is_read ? fl_proto_int(header, FL_BUNDLE_SHARDS) : 0;
    fl_checkpoint_close(&present);
    return count;
}

static fl_status claim_files(struct saver *saver, const fl_path *prefix) {
    fl_env *env = saver->env;
    const bool is_given = fl_path_was_given(&env->files, prefix);
    fl_path path;
    FL_TRY(fl_path_format(&env->error, &path, "%s.index", prefix->text));
    FL_TRY(fl_claim_table(env, path.text, is_given, &saver->index_path));
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        FL_TRY(fl_bundle_data_path(&env->error, prefix, 0, shard_counts[stage], &path));
        FL_TRY(fl_path_permit(&env->error, &env->files, path.text, is_given,
                              &saver->data_paths[stage]));
    }
    if (fl_path_is_vacant(&saver->index_path) && !fl_path_is_vacant(&saver->data_paths[FINAL])) {
        return FL_FAIL(&env->error, "'%.1024s' belongs to no checkpoint, so it is not replaced",
                       path.text);
    }
    return fl_path_make_parents(&env->error, &saver->index_path);
}

// All is written before anything is replaced, so a full disk changes nothing.
static fl_status save(struct saver *saver, const fl_path *prefix) {
    FL_TRY(claim_files(saver, prefix));
    // A save that was cut off may have left the interim bundle as the checkpoint.
    const int first = present_shard_count(saver) == shard_counts[INTERIM] ? FINAL : INTERIM;
    for (int stage = first; stage < STAGE_COUNT; stage++) {
        FL_TRY(write_data(saver, stage));
    }
    FL_TRY(fl_pieces_sort(&saver->env->error, saver->pieces, saver->count));
    for (int stage = first; stage < STAGE_COUNT; stage++) {
        FL_TRY(write_index(saver, stage));
    }
    for (int stage = first; stage < STAGE_COUNT; stage++) {
        FL_TRY(fl_staged_commit(&saver->data[stage]));
        FL_TRY(fl_staged_commit(&saver->indexes[stage]));
    }
    remove(saver->data_paths[INTERIM].text);
    return FL_OK;
}

fl_status fl_bundle_save(fl_env *env, const fl_path *prefix, fl_piece *pieces, size_t count) {
    struct saver *saver = fl_alloc(&env->memory, 1, sizeof *saver);
    if (!saver) {
        return FL_NO_MEMORY;
    }
    saver->env = env;
    saver->pieces = pieces;
    saver->count = count;
    saver->rows = fl_alloc(&env->memory, 2 * count + 1, sizeof *saver->rows);
    const fl_status status = saver->rows ? save(saver, prefix) : FL_NO_MEMORY;
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        fl_staged_discard(&saver->data[stage]);
        fl_staged_discard(&saver->indexes[stage]);
    }
    fl_free(&env->memory, saver->rows);
    fl_free(&env->memory, saver);
    return status;
}
