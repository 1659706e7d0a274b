#include "engines/tables.h"

static void release_table(void *state) {
    fl_table_resource *table = state;
    if (table->entries.memory) {
        fl_table_clear(&table->entries);
        fl_table_clear(&table->reserved);
    }
}

const fl_resource_kind fl_table_kind = {"table", sizeof(fl_table_resource), release_table};

fl_status fl_get_table(const fl_resources *resources, int64_t id, fl_table_resource **table) {
    void *state;
    FL_TRY(fl_resources_get(resources, &fl_table_kind, id, &state));
    *table = state;
    return FL_OK;
}

fl_status fl_open_table(const fl_resources *resources, const fl_tensor *handle,
                        fl_table_resource **table) {
    int64_t id;
    FL_TRY(fl_tensor_scalar(resources->memory->error, handle, &id));
    return fl_get_table(resources, id, table);
}

fl_status fl_check_table_readable(fl_error *error, const fl_table_resource *table) {
    if (table->sort != FL_TABLE_MUTABLE && !table->is_filled) {
        return FL_FAIL(error, "the table is read before it was initialised");
    }
    return FL_OK;
}
