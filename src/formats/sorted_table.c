#include "formats/sorted_table.h"

#include <stdlib.h>

#include "formats/crc32c.h"

enum { WORD = 4, TRAILER_SIZE = 1 + WORD, FOOTER_SIZE = 48, UNCOMPRESSED = 0 };

static const uint64_t magic = UINT64_C(0xdb4775248b80fb57);

bool fl_is_sorted_table(fl_bytes file) {
    return file.size >= FOOTER_SIZE &&
           fl_read_unsigned(file.data + file.size - sizeof magic, sizeof magic) == magic;
}

// A first pass, without `entries`, only measures.
struct reader {
    fl_error *error;
    fl_bytes file;
    uint64_t end;  // Of the last data block.
    fl_table_entry *entries;
    size_t count;
    uint8_t *keys;
    size_t key_bytes;
    size_t last_key_size;
};

// Takes the place of a block from `handle`, and gives the entries of that block.
static fl_status open_block(struct reader *reader, fl_bytes *handle, uint64_t *end,
                            fl_bytes *entries) {
    uint64_t offset;
    uint64_t size;
    if (!fl_take_varint(handle, &offset) || !fl_take_varint(handle, &size) || offset < *end ||
        size < WORD || !fl_bytes_contain(reader->file, offset, size, 1) ||
        !fl_bytes_contain(reader->file, offset + size, TRAILER_SIZE, 1)) {
        return FL_FAIL(reader->error, "a block is out of place");
    }
    const uint8_t *block = reader->file.data + offset;
    const uint8_t *trailer = block + size;
    if (!reader->entries && fl_crc32c_mask(fl_crc32c(0, block, (size_t)size + 1)) !=
                                fl_read_unsigned(trailer + 1, WORD)) {
        return FL_FAIL(reader->error, "the block at byte %zu fails its checksum", (size_t)offset);
    }
    if (trailer[0] != UNCOMPRESSED) {
        return FL_FAIL(reader->error, "a block is compressed, which TensorFlow's are not");
    }
    // The entries are followed by places to start a search from, and the number of those.
    const uint64_t restarts = fl_read_unsigned(trailer - WORD, WORD);
    if (restarts >= size / WORD) {
        return FL_FAIL(reader->error, "a block is malformed");
    }
    *entries = (fl_bytes){block, (size_t)(size - (restarts + 1) * WORD)};
    *end = offset + size;
    return FL_OK;
}

// Gives the entry without the `shared` bytes that its key has in common with the last.
static fl_status take_entry(fl_error *error, fl_bytes *rest, uint64_t *shared,
                            fl_table_entry *entry) {
    uint64_t key_size;
    uint64_t value_size;
    const bool is_whole = fl_take_varint(rest, shared) && fl_take_varint(rest, &key_size) &&
                          fl_take_varint(rest, &value_size) &&
                          fl_take_bytes(rest, key_size, &entry->key) &&
                          fl_take_bytes(rest, value_size, &entry->value);
    return is_whole ? FL_OK : FL_FAIL(error, "an entry is cut short");
}

static fl_status add_entry(struct reader *reader, uint64_t shared, fl_table_entry entry) {
    if (shared > reader->last_key_size || shared + entry.key.size > FL_MAX_CHECKPOINT_KEY) {
        return FL_FAIL(reader->error, "a key is malformed, or longer than %d bytes",
                       FL_MAX_CHECKPOINT_KEY);
    }
    const size_t size = (size_t)shared + entry.key.size;
    if (reader->entries) {
        uint8_t *key = reader->keys + reader->key_bytes;
        memcpy(key, key - reader->last_key_size, (size_t)shared);
        memcpy(key + shared, entry.key.data, entry.key.size);
        entry.key = (fl_bytes){key, size};
        if (reader->count > 0 &&
            fl_bytes_compare(reader->entries[reader->count - 1].key, entry.key) >= 0) {
            return FL_FAIL(reader->error, "its keys are out of order");
        }
        reader->entries[reader->count] = entry;
    }
    reader->count++;
    reader->key_bytes = fl_size_add(reader->key_bytes, size);
    reader->last_key_size = size;
    return FL_OK;
}

static fl_status read_blocks(struct reader *reader) {
    fl_bytes footer = {reader->file.data + reader->file.size - FOOTER_SIZE, FOOTER_SIZE};
    fl_bytes index;
    uint64_t end = 0;
    FL_TRY(open_block(reader, &footer, &end, &index));  // That of the filters, which is empty.
    FL_TRY(open_block(reader, &footer, &end, &index));
    while (index.size > 0) {
        uint64_t shared;
        fl_table_entry entry;
        fl_bytes block;
        FL_TRY(take_entry(reader->error, &index, &shared, &entry));
        FL_TRY(open_block(reader, &entry.value, &reader->end, &block));
        while (block.size > 0) {
            FL_TRY(take_entry(reader->error, &block, &shared, &entry));
            FL_TRY(add_entry(reader, shared, entry));
        }
    }
    return FL_OK;
}

fl_status fl_sorted_table_read(fl_memory *memory, fl_bytes file, fl_sorted_table *table) {
    *table = (fl_sorted_table){0};
    if (!fl_is_sorted_table(file)) {
        return FL_FAIL(memory->error, "it is cut short, or no checkpoint at all");
    }
    struct reader sizes = {memory->error, file};
    FL_TRY(read_blocks(&sizes));
    const size_t entry_bytes = fl_size_mul(sizes.count, sizeof(fl_table_entry));
    table->entries = fl_alloc(memory, fl_size_add(entry_bytes, sizes.key_bytes), 1);
    if (!table->entries) {
        return FL_NO_MEMORY;
    }
    struct reader reader = {memory->error, file, .entries = table->entries,
                            .keys = (uint8_t *)table->entries + entry_bytes};
    FL_TRY(read_blocks(&reader));
    table->count = reader.count;
    return FL_OK;
}

static int compare_with_entry(const void *key, const void *entry) {
    return fl_bytes_compare(*(const fl_bytes *)key, ((const fl_table_entry *)entry)->key);
}

const fl_table_entry *fl_sorted_table_find(const fl_sorted_table *table, fl_bytes key) {
    return bsearch(&key, table->entries, table->count, sizeof *table->entries, compare_with_entry);
}

// We write each row as a data block of its own, and no key borrows from another.
struct rows {
    fl_table_row *items;
    size_t count;
};

static void encode_handle(fl_proto_writer *writer, const void *subject) {
    const fl_table_row *row = subject;
    fl_put_varint(writer, row->offset);
    fl_put_varint(writer, row->size);
}

static void encode_entry(fl_proto_writer *writer, fl_bytes key, fl_proto_encoder *encode_value,
                         const void *subject) {
    fl_put_varint(writer, 0);
    fl_put_varint(writer, key.size);
    fl_put_varint(writer, fl_proto_measure(encode_value, subject));
    fl_put_bytes(writer, key.data, key.size);
    encode_value(writer, subject);
}

static void put_word(fl_proto_writer *writer, size_t value) {
    fl_put_bytes(writer, &value, WORD);
}

static void encode_data_block(fl_proto_writer *writer, const void *subject) {
    const fl_table_row *row = subject;
    encode_entry(writer, row->key, row->encode_value, row->subject);
    put_word(writer, 0);
    put_word(writer, 1);
}

static void encode_index_block(fl_proto_writer *writer, const void *subject) {
    const struct rows *rows = subject;
    for (size_t i = 0; i < rows->count; i++) {
        encode_entry(writer, rows->items[i].key, encode_handle, &rows->items[i]);
    }
    fl_proto_writer restart = {0};
    put_word(writer, 0);
    for (size_t i = 1; i < rows->count; i++) {
        encode_entry(&restart, rows->items[i - 1].key, encode_handle, &rows->items[i - 1]);
        put_word(writer, restart.size);
    }
    put_word(writer, fl_max_size(rows->count, 1));
}

// Leaves the place of the block in `handle`.
static fl_status write_block(fl_memory *memory, fl_staged_file *file, fl_proto_encoder *encode,
                             const void *subject, fl_table_row *handle) {
    const size_t size = fl_proto_measure(encode, subject);
    if (size > INT32_MAX) {
        return FL_FAIL(memory->error, "a tensor passes the 2 GB that this format holds");
    }
    fl_proto_writer writer = {fl_alloc_data(memory, size + TRAILER_SIZE)};
    if (!writer.data) {
        return FL_NO_MEMORY;
    }
    encode(&writer, subject);
    fl_put_varint(&writer, UNCOMPRESSED);
    put_word(&writer, fl_crc32c_mask(fl_crc32c(0, writer.data, writer.size)));
    handle->offset = file->size;
    handle->size = size;
    const fl_status status = fl_staged_write(file, writer.data, writer.size);
    fl_free(memory, writer.data);
    return status;
}

static fl_status write_blocks(fl_memory *memory, fl_staged_file *file, struct rows rows) {
    for (size_t i = 0; i < rows.count; i++) {
        fl_table_row *row = &rows.items[i];
        if (row->key.size > FL_MAX_CHECKPOINT_KEY) {
            return FL_FAIL(memory->error, "a name is longer than %d bytes", FL_MAX_CHECKPOINT_KEY);
        }
        if (i > 0 && fl_bytes_equal(row[-1].key, row->key)) {
            return FL_FAIL(memory->error, "a name is empty, or a tensor or slice is saved twice");
        }
        FL_TRY(write_block(memory, file, encode_data_block, row, row));
    }
    fl_table_row filters;
    fl_table_row index;
    FL_TRY(write_block(memory, file, encode_index_block, &(struct rows){0}, &filters));
    FL_TRY(write_block(memory, file, encode_index_block, &rows, &index));
    uint8_t footer[FOOTER_SIZE] = {0};
    fl_proto_writer writer = {footer};
    encode_handle(&writer, &filters);
    encode_handle(&writer, &index);
    memcpy(footer + FOOTER_SIZE - sizeof magic, &magic, sizeof magic);
    return fl_staged_write(file, footer, sizeof footer);
}

static int compare_rows(const void *a, const void *b) {
    return fl_bytes_compare(((const fl_table_row *)a)->key, ((const fl_table_row *)b)->key);
}

fl_status fl_sorted_table_write(fl_memory *memory, fl_staged_file *file, fl_table_row *rows,
                                size_t count) {
    size_t key_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        key_bytes = fl_size_add(key_bytes, fl_proto_measure(rows[i].encode_key, rows[i].subject));
    }
    fl_proto_writer keys = {fl_alloc(memory, key_bytes, 1)};
    if (!keys.data) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t start = keys.size;
        rows[i].encode_key(&keys, rows[i].subject);
        rows[i].key = (fl_bytes){keys.data + start, keys.size - start};
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    const fl_status status = write_blocks(memory, file, (struct rows){rows, count});
    fl_free(memory, keys.data);
    return status;
}
