#include "values/table.h"

#include <inttypes.h>

typedef union fl_table_value {
    fl_string text;
    uint64_t bits;  // The bytes of any other element, and then zeros.
} fl_table_value;

static fl_key key_at(const fl_tensor *keys, size_t index) {
    return keys->type == kTfLiteString ? fl_key_of_text(fl_strings_get(keys, index))
                                       : fl_key_of_integer((uint64_t)fl_tensor_int(keys, index));
}

// A large table outgrows the caches, so keys are hashed a block ahead, and their misses overlap.
enum { BLOCK = 32 };

typedef struct key_reader {
    const fl_key_set *set;
    const fl_tensor *keys;
    size_t count;
    fl_key block[BLOCK];
} key_reader;

static void start_reading(key_reader *reader, const fl_table *table, const fl_tensor *keys) {
    reader->set = &table->set;
    reader->keys = keys;
    reader->count = fl_tensor_count(keys);
}

// The keys must be asked for in order, and the set must have its memory.
static const fl_key *read_key(key_reader *reader, size_t index) {
    for (size_t i = 0; index % BLOCK == 0 && i < fl_min_size(BLOCK, reader->count - index); i++) {
        reader->block[i] = key_at(reader->keys, index + i);
        fl_key_set_prefetch(reader->set, &reader->block[i]);
    }
    return &reader->block[index % BLOCK];
}

static fl_table_value value_at(const fl_tensor *values, size_t index) {
    if (values->type == kTfLiteString) {
        return (fl_table_value){.text = fl_strings_get(values, index)};
    }
    const size_t size = fl_type_size(values->type);
    fl_table_value value = {.bits = 0};
    memcpy(&value.bits, (const char *)values->data + index * size, size);
    return value;
}

static fl_status reserve(fl_table *table, size_t extra) {
    const size_t needed = table->set.count + extra;
    if (needed <= table->capacity) {
        return FL_OK;
    }
    if (needed > INT32_MAX) {
        return FL_FAIL(table->memory->error, "a table cannot hold %zu keys", needed);
    }
    const size_t capacity = fl_min_size(fl_max_size(needed, 2 * table->capacity), INT32_MAX);
    fl_table_value *values = fl_grow(table->memory, table->values, capacity, sizeof *values);
    if (!values) {
        return FL_NO_MEMORY;
    }
    table->values = values;
    void *block = fl_alloc_data(table->memory, fl_key_set_bytes(capacity));
    if (!block) {
        return FL_NO_MEMORY;
    }
    const fl_key_set old = table->set;
    fl_key_set_init(&table->set, block, capacity);
    for (size_t i = 0; i < old.count; i++) {
        fl_key_set_add(&table->set, &old.keys[i]);
    }
    fl_free(table->memory, old.keys);
    table->capacity = capacity;
    return FL_OK;
}

// These two do nothing unless `type` is that of strings.
static fl_status own(fl_table *table, TfLiteType type, fl_string *text) {
    if (type != kTfLiteString) {
        return FL_OK;
    }
    text->data = fl_copy_text(table->memory, text->data, text->length);
    return text->data ? FL_OK : FL_NO_MEMORY;
}

static void disown(fl_table *table, TfLiteType type, const fl_string *text) {
    if (type == kTfLiteString) {
        fl_free(table->memory, (void *)text->data);
    }
}

static fl_status add_entry(fl_table *table, fl_key key, fl_table_value value) {
    FL_TRY(own(table, table->key_type, &key.text));
    if (own(table, table->value_type, &value.text) != FL_OK) {
        disown(table, table->key_type, &key.text);
        return FL_NO_MEMORY;
    }
    table->values[fl_key_set_add(&table->set, &key)] = value;
    return FL_OK;
}

static fl_status replace_value(fl_table *table, fl_table_value *held, fl_table_value value) {
    FL_TRY(own(table, table->value_type, &value.text));
    disown(table, table->value_type, &held->text);
    *held = value;
    return FL_OK;
}

static bool same_value(const fl_table *table, fl_table_value a, fl_table_value b) {
    return table->value_type == kTfLiteString ? fl_string_equal(a.text, b.text) : a.bits == b.bits;
}

static fl_status refuse_key(fl_error *error, const fl_tensor *keys, size_t index) {
    if (keys->type != kTfLiteString) {
        return FL_FAIL(error, "key %" PRId64 " has two different values",
                       fl_tensor_int(keys, index));
    }
    const fl_string text = fl_strings_get(keys, index);
    return FL_FAIL(error, "key '%.*s' has two different values", (int)fl_min_size(text.length, 64),
                   text.data);
}

fl_status fl_table_insert(fl_table *table, const fl_tensor *keys, const fl_tensor *values,
                          fl_repeated_key rule) {
    const size_t count = fl_tensor_count(keys);
    FL_TRY(reserve(table, count));
    key_reader reader;
    start_reading(&reader, table, keys);
    for (size_t i = 0; i < count; i++) {
        const fl_key key = *read_key(&reader, i);
        const fl_table_value value = value_at(values, i);
        const size_t number = fl_key_set_find(&table->set, &key);
        if (number == FL_NO_KEY) {
            FL_TRY(add_entry(table, key, value));
        } else if (rule == FL_KEEP_FIRST_VALUE || same_value(table, table->values[number], value)) {
            continue;
        } else if (rule == FL_KEEP_LAST_VALUE) {
            FL_TRY(replace_value(table, &table->values[number], value));
        } else {
            return refuse_key(table->memory->error, keys, i);
        }
    }
    return FL_OK;
}

void fl_table_find(const fl_table *table, const fl_tensor *keys, const fl_tensor *defaults,
                   size_t default_step, void *cells) {
    const size_t count = fl_tensor_count(keys);
    const size_t size =
        table->value_type == kTfLiteString ? sizeof(fl_string) : fl_type_size(table->value_type);
    key_reader reader;
    start_reading(&reader, table, keys);
    for (size_t i = 0; i < count; i++) {
        const size_t number =
            table->set.count > 0 ? fl_key_set_find(&table->set, read_key(&reader, i)) : FL_NO_KEY;
        const fl_table_value value =
            number == FL_NO_KEY ? value_at(defaults, i * default_step) : table->values[number];
        memcpy((char *)cells + i * size, &value, size);
    }
}

// Until a set has had a key, another thread may be drawing the secret of the hashes.
bool fl_table_has(const fl_table *table, const fl_tensor *keys, size_t index) {
    if (table->set.count == 0) {
        return false;
    }
    const fl_key key = key_at(keys, index);
    return fl_key_set_find(&table->set, &key) != FL_NO_KEY;
}

int64_t fl_table_find_number(const fl_table *table, fl_string key, int64_t absent) {
    if (table->set.count == 0) {
        return absent;
    }
    const fl_key hashed = fl_key_of_text(key);
    const size_t number = fl_key_set_find(&table->set, &hashed);
    return number == FL_NO_KEY ? absent : (int64_t)table->values[number].bits;
}

static void remove_key(fl_table *table, fl_key key) {
    const size_t number = table->set.count > 0 ? fl_key_set_find(&table->set, &key) : FL_NO_KEY;
    if (number != FL_NO_KEY) {
        const fl_string held = table->set.keys[number].text;
        fl_key_set_remove(&table->set, number);
        disown(table, table->key_type, &held);
        disown(table, table->value_type, &table->values[number].text);
        table->values[number] = table->values[table->set.count];
    }
}

void fl_table_remove(fl_table *table, const fl_tensor *keys) {
    for (size_t i = 0, count = fl_tensor_count(keys); i < count && table->set.count > 0; i++) {
        remove_key(table, key_at(keys, i));
    }
}

void fl_table_subtract(fl_table *table, const fl_table *other) {
    for (size_t i = 0; i < other->set.count; i++) {
        remove_key(table, other->set.keys[i]);
    }
}

void fl_table_list_keys(const fl_table *table, void *cells) {
    const size_t size = fl_cell_size(table->key_type);
    for (size_t i = 0; i < table->set.count; i++) {
        const uint64_t integer = fl_integer_of_key(&table->set.keys[i]);
        const void *cell =
            table->key_type == kTfLiteString ? (const void *)&table->set.keys[i].text : &integer;
        memcpy((char *)cells + i * size, cell, size);
    }
}

void fl_table_list_values(const fl_table *table, void *cells) {
    const size_t size = fl_cell_size(table->value_type);
    for (size_t i = 0; i < table->set.count; i++) {
        memcpy((char *)cells + i * size, &table->values[i], size);
    }
}

void fl_table_clear(fl_table *table) {
    for (size_t i = 0; i < table->set.count; i++) {
        disown(table, table->key_type, &table->set.keys[i].text);
        disown(table, table->value_type, &table->values[i].text);
    }
    fl_free(table->memory, table->set.keys);
    fl_free(table->memory, table->values);
    *table = (fl_table){table->memory, table->key_type, table->value_type};
}
