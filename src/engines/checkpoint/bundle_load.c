#include "engines/checkpoint/bundle.h"
#include "formats/crc32c.h"

struct loader {
    fl_checkpoint *checkpoint;
    fl_error *error;
    fl_sorted_table index;
    uint64_t shards;
};

static fl_status find_shard(struct loader *loader, uint64_t shard, fl_checkpoint_file **file) {
    fl_checkpoint *checkpoint = loader->checkpoint;
    size_t place = 1;
    while (place < checkpoint->file_count && checkpoint->files[place].shard != shard) {
        place++;
    }
    if (place == checkpoint->file_count) {
        fl_path path;
        FL_TRY(fl_bundle_data_path(loader->error, &checkpoint->path, shard, loader->shards, &path));
        FL_TRY(fl_checkpoint_add_file(checkpoint, &path));
        checkpoint->files[place].shard = shard;
    }
    *file = &checkpoint->files[place];
    return FL_OK;
}

// That of strings covers their lengths as 32-bit words, and not as they are stored.
static bool checksum(const fl_piece *piece, uint32_t *crc) {
    fl_bytes rest = piece->stored;
    *crc = 0;
    for (size_t left = piece->type == kTfLiteString ? fl_piece_count(piece) : 0; left > 0; left--) {
        uint64_t length;
        if (!fl_take_varint(&rest, &length)) {
            return false;
        }
        *crc = fl_crc32c(*crc, &length, sizeof(uint32_t));
    }
    *crc = fl_crc32c_mask(fl_crc32c(*crc, rest.data, rest.size));
    return true;
}

static fl_status load_piece(struct loader *loader, fl_bytes entry, fl_piece *piece) {
    const uint64_t offset = fl_proto_int(entry, FL_ENTRY_OFFSET);
    const uint64_t size = fl_proto_int(entry, FL_ENTRY_SIZE);
    piece->stored = (fl_bytes){0};
    if (piece->type == kTfLiteNoType || size == 0) {
        return fl_checkpoint_add_piece(loader->checkpoint, piece);
    }
    fl_checkpoint_file *file;
    FL_TRY(find_shard(loader, fl_proto_int(entry, FL_ENTRY_SHARD), &file));
    const fl_bytes data = {file->mapping.data, file->mapping.size};
    if (!fl_bytes_contain(data, offset, size, 1) || size > data.size - file->claimed_bytes) {
        return FL_FAIL(loader->error, "'%.1024s' is too short for %s", file->path,
                       fl_piece_text(piece).text);
    }
    file->claimed_bytes += (size_t)size;
    piece->stored = (fl_bytes){data.data + offset, (size_t)size};
    uint32_t crc;
    if (!checksum(piece, &crc) ||
        crc != fl_proto_find(entry, FL_ENTRY_CHECKSUM, FL_WIRE_FIXED32).bits) {
        return FL_FAIL(loader->error, "%s fails its checksum in '%.1024s'",
                       fl_piece_text(piece).text, file->path);
    }
    return fl_checkpoint_add_piece(loader->checkpoint, piece);
}

static fl_status load_tensor(struct loader *loader, const fl_table_entry *entry) {
    fl_piece piece = {.name = {(const char *)entry->key.data, entry->key.size}};
    FL_TRY(fl_piece_decode_whole(loader->error, fl_proto_int(entry->value, FL_ENTRY_TYPE),
                                 fl_proto_bytes(entry->value, FL_ENTRY_SHAPE), &piece));
    bool is_sliced = false;
    fl_proto_reader reader = {.rest = entry->value};
    for (fl_proto_field slice; fl_proto_seek(&reader, FL_ENTRY_SLICE, FL_WIRE_BYTES, &slice);) {
        fl_bytes slice_entry;
        FL_TRY(fl_piece_decode_slice(loader->error, slice.bytes, &piece));
        FL_TRY(fl_find_slice(loader->error, &loader->index, &piece, &slice_entry));
        FL_TRY(load_piece(loader, slice_entry, &piece));
        is_sliced = true;
    }
    return is_sliced ? FL_OK : load_piece(loader, entry->value, &piece);
}

fl_status fl_bundle_load(fl_checkpoint *checkpoint, const fl_path *index) {
    struct loader loader = {checkpoint, &checkpoint->env->error};
    fl_bytes header;
    FL_TRY(fl_checkpoint_add_table(checkpoint, index, &loader.index, &header));
    FL_TRY(fl_check_version(loader.error, fl_proto_bytes(header, FL_BUNDLE_VERSION)));
    if (fl_proto_int(header, FL_BUNDLE_BIG_ENDIAN)) {
        return FL_FAIL(loader.error, "it was written on a big-endian machine");
    }
    loader.shards = fl_proto_int(header, FL_BUNDLE_SHARDS);
    for (size_t i = 1; i < loader.index.count; i++) {
        const bool is_slice = loader.index.entries[i].key.data[0] == 0;
        FL_TRY(is_slice ? FL_OK : load_tensor(&loader, &loader.index.entries[i]));
    }
    return FL_OK;
}

static bool decode_strings(fl_bytes rest, size_t count, fl_string *cells) {
    for (size_t i = 0; i < count; i++) {
        uint64_t length;
        if (!fl_take_varint(&rest, &length) || length > rest.size) {
            return false;
        }
        cells[i].length = (size_t)length;
    }
    fl_bytes taken;
    bool is_whole = fl_take_bytes(&rest, sizeof(uint32_t), &taken);
    for (size_t i = 0; is_whole && i < count; i++) {
        is_whole = fl_take_bytes(&rest, cells[i].length, &taken);
        cells[i].data = (const char *)taken.data;
    }
    return is_whole;
}

bool fl_bundle_decode(const fl_piece *piece, void *cells) {
    const size_t count = fl_piece_count(piece);
    if (count == 0) {
        return true;
    }
    if (piece->type == kTfLiteString) {
        return decode_strings(piece->stored, count, cells);
    }
    const bool fits = piece->stored.size == count * fl_type_size(piece->type);
    if (fits) {
        memcpy(cells, piece->stored.data, piece->stored.size);
    }
    return fits;
}
