#include "formats/flatbuffer.h"

#include <inttypes.h>

// A table starts with the distance back to its vtable. That holds its own size, the table's, and
// then the offset of each field within the table, or 0 for one that is absent.
enum { OFFSET_SIZE = 4, VTABLE_ENTRY_SIZE = 2, VTABLE_HEADER_SIZE = 2 * VTABLE_ENTRY_SIZE };

static void record_fault(fl_flatbuffer *buffer, fl_flat_fault fault, uint64_t position) {
    if (buffer->fault == FL_FLAT_SOUND) {
        buffer->fault = fault;
        buffer->fault_position = position;
    }
}

// The only way from a position to a pointer. NULL if the items are not all in the buffer.
static const uint8_t *reach(fl_flatbuffer *buffer, uint64_t position, uint64_t count,
                            size_t width) {
    if (!fl_bytes_contain(buffer->bytes, position, count, width)) {
        record_fault(buffer, FL_FLAT_OUT_OF_BOUNDS, position);
        return NULL;
    }
    return buffer->bytes.data + position;
}

static uint64_t follow(const fl_flatbuffer *buffer, const uint8_t *offset) {
    return (uint64_t)(offset - buffer->bytes.data) + fl_read_unsigned(offset, OFFSET_SIZE);
}

static fl_flat_table table_behind(fl_flatbuffer *buffer, const uint8_t *offset) {
    const fl_flat_table absent = {.buffer = buffer};
    if (!offset) {
        return absent;
    }
    const uint64_t position = follow(buffer, offset);
    const uint8_t *start = reach(buffer, position, 1, OFFSET_SIZE);
    if (!start || !fl_flatbuffer_spend(buffer, 1)) {
        return absent;
    }
    const int64_t vtable = (int64_t)position - fl_read_signed(start, OFFSET_SIZE);
    if (vtable < 0) {
        record_fault(buffer, FL_FLAT_MALFORMED, position);
        return absent;
    }
    const uint8_t *header = reach(buffer, (uint64_t)vtable, 1, VTABLE_HEADER_SIZE);
    if (!header) {
        return absent;
    }
    const size_t size = (size_t)fl_read_unsigned(header, VTABLE_ENTRY_SIZE);
    if (size < VTABLE_HEADER_SIZE) {
        record_fault(buffer, FL_FLAT_MALFORMED, position);
        return absent;
    }
    const size_t field_count = (size - VTABLE_HEADER_SIZE) / VTABLE_ENTRY_SIZE;
    const uint8_t *offsets =
        reach(buffer, (uint64_t)vtable + VTABLE_HEADER_SIZE, field_count, VTABLE_ENTRY_SIZE);
    return offsets ? (fl_flat_table){buffer, (size_t)position, offsets, field_count} : absent;
}

static const uint8_t *find_field(fl_flat_table table, int field, size_t width) {
    if ((size_t)field >= table.field_count) {
        return NULL;
    }
    const uint64_t offset =
        fl_read_unsigned(table.offsets + (size_t)field * VTABLE_ENTRY_SIZE, VTABLE_ENTRY_SIZE);
    return offset ? reach(table.buffer, table.position + offset, 1, width) : NULL;
}

static fl_flat_vector find_vector(fl_flat_table table, int field, size_t width) {
    fl_flat_vector vector = {.buffer = table.buffer, .width = width};
    const uint8_t *offset = find_field(table, field, OFFSET_SIZE);
    if (!offset) {
        return vector;
    }
    const uint64_t position = follow(table.buffer, offset);
    const uint8_t *length = reach(table.buffer, position, 1, OFFSET_SIZE);
    if (length) {
        const size_t count = (size_t)fl_read_unsigned(length, OFFSET_SIZE);
        vector.data = reach(table.buffer, position + OFFSET_SIZE, count, width);
        vector.count = vector.data ? count : 0;
    }
    return vector;
}

fl_flatbuffer fl_flatbuffer_open(fl_bytes bytes) {
    return (fl_flatbuffer){.bytes = bytes,
                           .budget = fl_size_mul(bytes.size, FL_MAX_ITEMS_PER_BYTE)};
}

fl_flat_table fl_flatbuffer_root(fl_flatbuffer *buffer) {
    return table_behind(buffer, reach(buffer, 0, 1, OFFSET_SIZE));
}

fl_status fl_flatbuffer_status(fl_error *error, const fl_flatbuffer *buffer) {
    switch (buffer->fault) {
    case FL_FLAT_OUT_OF_BOUNDS:
        return FL_FAIL(error,
                       "the file is truncated or corrupt: it has %zu bytes, but the data at byte "
                       "%" PRIu64 " ends beyond them",
                       buffer->bytes.size, buffer->fault_position);
    case FL_FLAT_MALFORMED:
        return FL_FAIL(error,
                       "the file is corrupt: the table or string at byte %" PRIu64 " is malformed",
                       buffer->fault_position);
    case FL_FLAT_OVER_BUDGET:
        return FL_FAIL(error, "the file reuses its parts to describe more than %d items per byte",
                       FL_MAX_ITEMS_PER_BYTE);
    default:
        return FL_OK;
    }
}

bool fl_flatbuffer_spend(fl_flatbuffer *buffer, size_t items) {
    if (items > buffer->budget) {
        record_fault(buffer, FL_FLAT_OVER_BUDGET, 0);
        return false;
    }
    buffer->budget -= items;
    return true;
}

fl_bytes fl_flatbuffer_range(fl_flatbuffer *buffer, uint64_t position, uint64_t size) {
    const uint8_t *data = reach(buffer, position, size, 1);
    return (fl_bytes){data, data ? (size_t)size : 0};
}

int64_t fl_flat_signed(fl_flat_table table, int field, size_t width, int64_t fallback) {
    const uint8_t *data = find_field(table, field, width);
    return data ? fl_read_signed(data, width) : fallback;
}

uint64_t fl_flat_unsigned(fl_flat_table table, int field, size_t width) {
    const uint8_t *data = find_field(table, field, width);
    return data ? fl_read_unsigned(data, width) : 0;
}

float fl_flat_float(fl_flat_table table, int field) {
    return fl_float_from_bits((uint32_t)fl_flat_unsigned(table, field, sizeof(float)));
}

fl_flat_table fl_flat_child(fl_flat_table table, int field) {
    return table_behind(table.buffer, find_field(table, field, OFFSET_SIZE));
}

const char *fl_flat_string(fl_flat_table table, int field) {
    const fl_flat_vector text = fl_flat_scalars(table, field, 1);
    if (!text.data) {
        return NULL;
    }
    const uint64_t position = (uint64_t)(text.data - table.buffer->bytes.data);
    if (!reach(table.buffer, position, text.count + 1, 1)) {
        return NULL;
    }
    if (text.data[text.count] != '\0') {
        record_fault(table.buffer, FL_FLAT_MALFORMED, position);
        return NULL;
    }
    return (const char *)text.data;
}

fl_bytes fl_flat_bytes(fl_flat_table table, int field) {
    const fl_flat_vector vector = find_vector(table, field, 1);
    return (fl_bytes){vector.data, vector.count};
}

fl_flat_vector fl_flat_scalars(fl_flat_table table, int field, size_t width) {
    const fl_flat_vector vector = find_vector(table, field, width);
    if (!fl_flatbuffer_spend(table.buffer, vector.count)) {
        return (fl_flat_vector){.buffer = table.buffer, .width = width};
    }
    return vector;
}

fl_flat_table fl_flat_table_at(fl_flat_vector vector, size_t index) {
    return table_behind(vector.buffer, vector.data + index * OFFSET_SIZE);
}

fl_bytes fl_flat_string_at(fl_flat_vector vector, size_t index) {
    const uint64_t position = (uint64_t)(vector.data - vector.buffer->bytes.data) +
                              index * OFFSET_SIZE + fl_flat_unsigned_at(vector, index);
    const fl_bytes length = fl_flatbuffer_range(vector.buffer, position, OFFSET_SIZE);
    return length.data ? fl_flatbuffer_range(vector.buffer, position + OFFSET_SIZE,
                                             fl_read_unsigned(length.data, OFFSET_SIZE))
                       : length;
}
