// Lookup tables as resources.

#include "ops/lookup/lookup.h"
#include "values/table.h"

enum { HANDLE, KEYS, VALUES, DEFAULTS = VALUES };

typedef struct table_resource {
    fl_table entries;
    fl_table_sort sort;
    bool is_filled;
} table_resource;

static void release_table(void *state) {
    table_resource *table = state;
    fl_table_clear(&table->entries);
}

static const fl_resource_kind table_kind = {"table", sizeof(table_resource), release_table};

static fl_status single_shape(fl_call *call) {
    call->outputs[0]->shape = (fl_shape){call->function == FL_TABLE_BUILTIN, {1}};
    return FL_OK;
}

static fl_status table_shape(fl_call *call) {
    const fl_table_params *params = call->params;
    if (!fl_type_in(params->key_type, FL_TYPES_TABLE_KEY) ||
        !fl_type_in(params->value_type, FL_TYPES_TABLE_VALUE)) {
        return FL_FAIL(call->error, "a table cannot map %s to %s", fl_type_name(params->key_type),
                       fl_type_name(params->value_type));
    }
    if (params->name.length > 0 && params->name.data[0] == '_') {
        return FL_FAIL(call->error, "`shared_name` must not start with '_'");
    }
    return single_shape(call);
}

static fl_string text_of(const char *literal) {
    return (fl_string){literal, strlen(literal)};
}

// The Flex delegate names each node after its op. A table with no name at all gets one in the
// empty container, which no model can name.
static fl_status open_table(fl_call *call, int32_t *id) {
    const fl_table_params *params = call->params;
    const int64_t own[] = {call->function, call->function == FL_TABLE_BUILTIN
                                               ? params->number
                                               : (int64_t)call->resources->count};
    fl_string name = params->name;
    if (name.length == 0 && params->shares_node_name) {
        name = text_of(call->function == FL_TABLE_FIXED ? "HashTableV2" : "MutableHashTableV2");
    }
    const fl_string container =
        params->container.length > 0 ? params->container : text_of("localhost");
    return name.length > 0 ? fl_resources_open(call->resources, &table_kind, container, name, id)
                           : fl_resources_open(call->resources, &table_kind, (fl_string){0},
                                               (fl_string){(const char *)own, sizeof own}, id);
}

static fl_status get_table(fl_call *call, int64_t id, table_resource **table) {
    void *state;
    FL_TRY(fl_resources_get(call->resources, &table_kind, id, &state));
    *table = state;
    return FL_OK;
}

static fl_status check_types(fl_call *call, const table_resource *table, TfLiteType key_type,
                             TfLiteType value_type) {
    const fl_table *entries = &table->entries;
    if (key_type != entries->key_type || value_type != entries->value_type) {
        return FL_FAIL(call->error, "the table maps %s to %s, not %s to %s",
                       fl_type_name(entries->key_type), fl_type_name(entries->value_type),
                       fl_type_name(key_type), fl_type_name(value_type));
    }
    return FL_OK;
}

static fl_status table_plan(fl_call *call) {
    const fl_table_params *params = call->params;
    int32_t *id = call->state;
    FL_TRY(*id ? FL_OK : open_table(call, id));
    table_resource *table;
    FL_TRY(get_table(call, *id, &table));
    if (!table->entries.memory) {
        table->entries = (fl_table){call->resources->memory, params->key_type, params->value_type};
        table->sort = (fl_table_sort)call->function;
    }
    return check_types(call, table, params->key_type, params->value_type);
}

static fl_status table_run(fl_call *call) {
    memcpy(call->outputs[0]->data, call->state, sizeof(int32_t));
    return FL_OK;
}

static fl_status find_table(fl_call *call, table_resource **table) {
    int64_t id;
    FL_TRY(fl_tensor_scalar(call->error, call->inputs[HANDLE], &id));
    FL_TRY(get_table(call, id, table));
    if (call->input_count == 1) {
        return FL_OK;
    }
    return check_types(call, *table, call->inputs[KEYS]->type, call->inputs[VALUES]->type);
}

// TFLite takes the first of any number of defaults.
static fl_status find_shape(fl_call *call) {
    const fl_shape *keys = &call->inputs[KEYS]->shape;
    const fl_shape *defaults = &call->inputs[DEFAULTS]->shape;
    const bool takes_first = call->function == FL_TABLE_BUILTIN && fl_shape_count(defaults) > 0;
    if (!takes_first && defaults->rank > 0 && !fl_shape_equal(defaults, keys)) {
        return FL_FAIL(call->error, "the default has shape %s, but must be a scalar or %s",
                       fl_shape_text(defaults).text, fl_shape_text(keys).text);
    }
    call->outputs[0]->shape = *keys;
    return FL_OK;
}

static fl_status find_plan(fl_call *call) {
    const fl_tensor *output = call->outputs[0];
    const size_t cells = output->type == kTfLiteString ? fl_tensor_count(output) : 0;
    return fl_env_reserve_scratch(call->env, fl_size_mul(cells, sizeof(fl_string)));
}

static fl_status find_run(fl_call *call) {
    const fl_tensor *keys = call->inputs[KEYS];
    const fl_tensor *defaults = call->inputs[DEFAULTS];
    fl_tensor *output = call->outputs[0];
    table_resource *table;
    FL_TRY(find_table(call, &table));
    if (table->sort != FL_TABLE_MUTABLE && !table->is_filled) {
        return FL_FAIL(call->error, "the table is read before it was initialised");
    }
    const bool has_many_defaults =
        table->sort == FL_TABLE_MUTABLE && fl_shape_equal(&defaults->shape, &keys->shape);
    const bool is_text = output->type == kTfLiteString;
    void *cells = is_text ? call->env->scratch : output->data;
    fl_table_find(&table->entries, keys, defaults, has_many_defaults, cells);
    return is_text ? fl_strings_pack(call->pool, output, cells) : FL_OK;
}

static fl_status entries_shape(fl_call *call) {
    const fl_shape *keys = &call->inputs[KEYS]->shape;
    const fl_shape *values = &call->inputs[VALUES]->shape;
    if (!fl_shape_equal(keys, values)) {
        return FL_FAIL(call->error, "the keys have shape %s, but the values %s",
                       fl_shape_text(keys).text, fl_shape_text(values).text);
    }
    return FL_OK;
}

// TensorFlow takes a second import of the same size to be the same.
static fl_status check_fixed_import(fl_call *call, const table_resource *table) {
    const size_t count = fl_tensor_count(call->inputs[KEYS]);
    if (count == 0) {
        return FL_FAIL(call->error, "the keys are empty");
    }
    if (table->is_filled && count != table->entries.set.count) {
        return FL_FAIL(call->error, "the table is already initialised, with %zu keys and not %zu",
                       table->entries.set.count, count);
    }
    return FL_OK;
}

static fl_status import_run(fl_call *call) {
    static const fl_repeated_key rules[] = {
        [FL_TABLE_FIXED] = FL_REFUSE_OTHER_VALUE,
        [FL_TABLE_MUTABLE] = FL_KEEP_LAST_VALUE,
        [FL_TABLE_BUILTIN] = FL_KEEP_FIRST_VALUE,
    };
    table_resource *table;
    FL_TRY(find_table(call, &table));
    FL_TRY(table->sort == FL_TABLE_FIXED ? check_fixed_import(call, table) : FL_OK);
    if (table->is_filled && table->sort != FL_TABLE_MUTABLE) {
        return FL_OK;
    }
    fl_table_clear(&table->entries);
    const fl_status status = fl_table_insert(&table->entries, call->inputs[KEYS],
                                             call->inputs[VALUES], rules[table->sort]);
    table->is_filled = status == FL_OK;
    if (!table->is_filled) {
        fl_table_clear(&table->entries);
    }
    return status;
}

static fl_status insert_run(fl_call *call) {
    table_resource *table;
    FL_TRY(find_table(call, &table));
    if (table->sort != FL_TABLE_MUTABLE) {
        return FL_FAIL(call->error, "the table is not mutable");
    }
    return fl_table_insert(&table->entries, call->inputs[KEYS], call->inputs[VALUES],
                           FL_KEEP_LAST_VALUE);
}

static fl_status size_run(fl_call *call) {
    table_resource *table;
    FL_TRY(find_table(call, &table));
    return fl_tensor_set_index(call->error, call->outputs[0], 0, (int64_t)table->entries.set.count);
}

const fl_op fl_op_table = {
    .outputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_table_params),
    .state_size = sizeof(int32_t),
    .shape = table_shape,
    .plan = table_plan,
    .run = table_run,
};

const fl_op fl_op_table_find = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}, {"keys", FL_TYPES_TABLE_KEY},
                          {"default", FL_TYPES_TABLE_VALUE, FL_SAME_TYPE}),
    .outputs = FL_OPERANDS({"values", FL_TYPES_TABLE_VALUE, FL_SAME_TYPE}),
    .flags = FL_OP_STATEFUL,
    .shape = find_shape,
    .plan = find_plan,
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
    .shape = entries_shape,
    .run = import_run,
};

const fl_op fl_op_table_insert = {
    .inputs = entry_inputs,
    .flags = FL_OP_STATEFUL,
    .shape = entries_shape,
    .run = insert_run,
};

const fl_op fl_op_table_size = {
    .inputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .outputs = FL_OPERANDS({"size", FL_TYPE(Int64)}),
    .flags = FL_OP_STATEFUL,
    .shape = single_shape,
    .run = size_run,
};
