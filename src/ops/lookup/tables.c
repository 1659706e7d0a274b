// Reading and changing the entries of a table.

#include "engines/elements.h"
#include "ops/lookup/resource.h"

enum { HANDLE, KEYS, VALUES, DEFAULTS = VALUES };

// `keys` and `values` are the inputs as the table stores them. There may be no values.
typedef fl_status table_task(fl_call *call, fl_table_resource *table, const fl_tensor *keys,
                             const fl_tensor *values);

static fl_status with_entries(fl_call *call, table_task *task) {
    const fl_tensor *given = call->input_count > VALUES ? call->inputs[VALUES] : NULL;
    fl_table_resource *table;
    FL_TRY(fl_open_table(call->resources, call->inputs[HANDLE], &table));
    FL_TRY(fl_check_table_types(call->error, table, call->inputs[KEYS]->type,
                                given ? given->type : table->values.type));
    fl_tensor keys;
    fl_tensor values = {0};
    fl_status status = fl_store_side(call, &table->keys, call->inputs[KEYS], &keys);
    if (status == FL_OK && given) {
        status = fl_store_side(call, &table->values, given, &values);
    }
    status = status == FL_OK ? task(call, table, &keys, &values) : status;
    fl_tensor_release(&keys);
    fl_tensor_release(&values);
    return status;
}

static fl_status check_unreserved(fl_call *call, const fl_table_resource *table,
                                  const fl_tensor *keys) {
    for (size_t i = 0; table->reserved.set.count > 0 && i < fl_tensor_count(keys); i++) {
        if (fl_table_has(&table->reserved, keys, i)) {
            return FL_FAIL(call->error, "key %zu is the table's empty_key or deleted_key", i);
        }
    }
    return FL_OK;
}

static fl_status check_mutable(fl_call *call, const fl_table_resource *table,
                               const fl_tensor *keys) {
    if (table->sort != FL_TABLE_MUTABLE) {
        return FL_FAIL(call->error, "the table is not mutable");
    }
    return check_unreserved(call, table, keys);
}

// Only the table knows whether its keys or its values are vectors, but a scalar default rules out
// the latter. The former is so rare that the model must say so, by declaring an axis less.
static fl_status find_shape(fl_call *call) {
    const fl_shape *keys = &call->inputs[KEYS]->shape;
    const bool drops_axis =
        keys->rank == 2 && ((const fl_table_find_params *)call->params)->declared_rank == 1;
    if (call->function == FL_TABLE_BUILTIN ||
        (call->inputs[DEFAULTS]->shape.rank == 0 && !drops_axis)) {
        call->outputs[0]->shape = *keys;
    }
    return FL_OK;
}

// TFLite takes the first of any number of defaults.
static fl_status find_entries(fl_call *call, fl_table_resource *table, const fl_tensor *keys,
                              const fl_tensor *defaults) {
    const bool takes_first = call->function == FL_TABLE_BUILTIN && fl_tensor_count(defaults) > 0;
    const bool has_many = fl_shape_equal(&defaults->shape, &keys->shape);
    if (!takes_first && defaults->shape.rank > 0 && !has_many) {
        return FL_FAIL(call->error, "the default has shape %s, but must be a scalar or %s",
                       fl_shape_text(&defaults->shape).text, fl_shape_text(&keys->shape).text);
    }
    FL_TRY(fl_check_table_readable(call->error, table));
    FL_TRY(check_unreserved(call, table, keys));
    void *cells = fl_zeroed_scratch(call->env, fl_tensor_count(keys), fl_cell_size(defaults->type));
    if (!cells) {
        return FL_NO_MEMORY;
    }
    fl_table_find(&table->entries, keys, defaults, has_many && table->sort == FL_TABLE_MUTABLE,
                  cells);
    return fl_give_side(call, 0, &table->values, keys->shape, cells);
}

static fl_status check_pairs(fl_call *call, const fl_tensor *keys, const fl_tensor *values) {
    if (!fl_shape_equal(&keys->shape, &values->shape)) {
        return FL_FAIL(call->error, "the keys have shape %s, but the values %s",
                       fl_shape_text(&keys->shape).text, fl_shape_text(&values->shape).text);
    }
    return FL_OK;
}

// TensorFlow's dense tables are saved with their empty buckets, and each scalar in a row.
static fl_status import_entries(fl_call *call, fl_table_resource *table, const fl_tensor *keys,
                                const fl_tensor *values) {
    const bool is_dense = table->reserved.set.count > 0;
    FL_TRY(is_dense && fl_tensor_count(keys) == fl_tensor_count(values)
               ? FL_OK
               : check_pairs(call, keys, values));
    FL_TRY(fl_fill_table(call->error, table, keys, values));
    fl_table_subtract(&table->entries, &table->reserved);
    return FL_OK;
}

static fl_status insert_entries(fl_call *call, fl_table_resource *table, const fl_tensor *keys,
                                const fl_tensor *values) {
    FL_TRY(check_pairs(call, keys, values));
    FL_TRY(check_mutable(call, table, keys));
    return fl_table_insert(&table->entries, keys, values, FL_KEEP_LAST_VALUE);
}

static fl_status remove_entries(fl_call *call, fl_table_resource *table, const fl_tensor *keys,
                                const fl_tensor *values) {
    (void)values;
    FL_TRY(check_mutable(call, table, keys));
    fl_table_remove(&table->entries, keys);
    return FL_OK;
}

static fl_status find_run(fl_call *call) {
    return with_entries(call, find_entries);
}

static fl_status import_run(fl_call *call) {
    return with_entries(call, import_entries);
}

static fl_status insert_run(fl_call *call) {
    return with_entries(call, insert_entries);
}

static fl_status remove_run(fl_call *call) {
    return with_entries(call, remove_entries);
}

static fl_status export_run(fl_call *call) {
    fl_table_resource *table;
    FL_TRY(fl_open_table(call->resources, call->inputs[HANDLE], &table));
    FL_TRY(
        fl_check_table_types(call->error, table, call->outputs[0]->type, call->outputs[1]->type));
    FL_TRY(fl_check_table_readable(call->error, table));
    const fl_shape shape = {1, {(int32_t)table->entries.set.count}};
    void *cells = fl_zeroed_scratch(call->env, table->entries.set.count,
                                    fl_max_size(sizeof(fl_string), sizeof(int64_t)));
    if (!cells) {
        return FL_NO_MEMORY;
    }
    fl_table_list_keys(&table->entries, cells);
    FL_TRY(fl_give_side(call, 0, &table->keys, shape, cells));
    fl_table_list_values(&table->entries, cells);
    return fl_give_side(call, 1, &table->values, shape, cells);
}

static fl_status size_shape(fl_call *call) {
    call->outputs[0]->shape = (fl_shape){call->function == FL_TABLE_BUILTIN, {1}};
    return FL_OK;
}

static fl_status size_run(fl_call *call) {
    fl_table_resource *table;
    FL_TRY(fl_open_table(call->resources, call->inputs[HANDLE], &table));
    return fl_tensor_set_index(call->error, call->outputs[0], 0, (int64_t)table->entries.set.count);
}

const fl_op fl_op_table_find = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"keys", FL_TYPES_TABLE_KEY},
                          {"default", FL_TYPES_TABLE_VALUE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"values", FL_TYPES_TABLE_VALUE, FL_SAME_TYPE}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_table_find_params),
    .shape = find_shape,
    .run = find_run,
};

static const fl_operand entry_inputs[] = {
    {"handle", FL_TYPE(Resource)},
    {"keys", FL_TYPES_TABLE_KEY},
    {"values", FL_TYPES_TABLE_VALUE},
    {0},
};

const fl_op fl_op_table_import = {
    .inputs = entry_inputs,
    .flags = FL_OP_STATEFUL,
    .run = import_run,
};

const fl_op fl_op_table_insert = {
    .inputs = entry_inputs,
    .flags = FL_OP_STATEFUL,
    .run = insert_run,
};

const fl_op fl_op_table_remove = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"keys", FL_TYPES_TABLE_KEY}),
    .flags = FL_OP_STATEFUL,
    .run = remove_run,
};

const fl_op fl_op_table_export = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .outputs = FL_OPERANDS({"keys", FL_TYPES_TABLE_KEY}, {"values", FL_TYPES_TABLE_VALUE}),
    .flags = FL_OP_STATEFUL | FL_OP_PROVIDES_OUTPUTS,
    .run = export_run,
};

const fl_op fl_op_table_size = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .outputs = FL_OPERANDS({"size", FL_TYPE(Int64)}),
    .flags = FL_OP_STATEFUL,
    .shape = size_shape,
    .run = size_run,
};
