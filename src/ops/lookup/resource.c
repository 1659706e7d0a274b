#include "ops/lookup/resource.h"

#include "engines/text.h"

enum { EMPTY_KEY, DELETED_KEY };

fl_status fl_check_table_types(fl_error *error, const fl_table_resource *table, TfLiteType key_type,
                               TfLiteType value_type) {
    if (key_type != table->keys.type || value_type != table->values.type) {
        return FL_FAIL(error, "the table maps %s to %s, not %s to %s",
                       fl_type_name(table->keys.type), fl_type_name(table->values.type),
                       fl_type_name(key_type), fl_type_name(value_type));
    }
    return FL_OK;
}

// A vector is stored as its bytes. If it holds strings, each comes after its length.
static fl_status write_vector(void *context, size_t index, fl_text *text) {
    const fl_tensor *tensor = context;
    const size_t width = (size_t)tensor->shape.dims[tensor->shape.rank - 1];
    if (tensor->type != kTfLiteString) {
        const size_t bytes = width * fl_type_size(tensor->type);
        return fl_text_append(text, (fl_string){(const char *)tensor->data + index * bytes, bytes});
    }
    for (size_t i = index * width; i < (index + 1) * width; i++) {
        const fl_string item = fl_strings_get(tensor, i);
        FL_TRY(fl_text_append(text, (fl_string){(const char *)&item.length, sizeof item.length}));
        FL_TRY(fl_text_append(text, item));
    }
    return FL_OK;
}

fl_status fl_store_side(fl_call *call, const fl_table_side *side, const fl_tensor *tensor,
                        fl_tensor *stored) {
    *stored = *tensor;
    stored->owner = NULL;
    if (side->shape.rank == 0) {
        return FL_OK;
    }
    if (tensor->shape.rank == 0 ||
        tensor->shape.dims[tensor->shape.rank - 1] != side->shape.dims[0]) {
        return FL_FAIL(call->error, "the shape of %s must end with %d", fl_tensor_text(tensor).text,
                       side->shape.dims[0]);
    }
    *stored = (fl_tensor){.type = kTfLiteString, .shape = tensor->shape, .name = tensor->name};
    stored->shape.rank--;
    return fl_write_strings(call->env, call->pool, stored, write_vector, (void *)tensor);
}

typedef struct vector_reader {
    const fl_string *vectors;
    size_t width;
    const char *next;
} vector_reader;

static fl_status write_item(void *context, size_t index, fl_text *text) {
    vector_reader *reader = context;
    const char *at =
        index % reader->width == 0 ? reader->vectors[index / reader->width].data : reader->next;
    fl_string item = {at + sizeof item.length};
    memcpy(&item.length, at, sizeof item.length);
    reader->next = item.data + item.length;
    return fl_text_append(text, item);
}

fl_status fl_give_side(fl_call *call, int index, const fl_table_side *side, fl_shape shape,
                       const void *cells) {
    fl_tensor *output = call->outputs[index];
    const bool is_vector = side->shape.rank > 0;
    const size_t count = fl_shape_count(&shape);
    FL_TRY(is_vector ? fl_shape_append(call->error, &shape, side->shape.dims[0]) : FL_OK);
    FL_TRY(fl_call_allocate(call, index, &shape));
    if (output->type == kTfLiteString) {
        return is_vector ? fl_write_strings(call->env, call->pool, output, write_item,
                                            &(vector_reader){cells, fl_shape_count(&side->shape)})
                         : fl_strings_pack(call->pool, output, cells);
    }
    if (!is_vector) {
        memcpy(output->data, cells, output->bytes);
    }
    for (size_t i = 0; is_vector && i < count; i++) {
        const fl_string vector = ((const fl_string *)cells)[i];
        memcpy((char *)output->data + i * vector.length, vector.data, vector.length);
    }
    return FL_OK;
}

fl_status fl_fill_table(fl_error *error, fl_table_resource *table, const fl_tensor *keys,
                        const fl_tensor *values) {
    static const fl_repeated_key rules[] = {
        [FL_TABLE_FIXED] = FL_REFUSE_OTHER_VALUE,
        [FL_TABLE_MUTABLE] = FL_KEEP_LAST_VALUE,
        [FL_TABLE_BUILTIN] = FL_KEEP_FIRST_VALUE,
    };
    const size_t count = fl_tensor_count(keys);
    if (table->sort == FL_TABLE_FIXED && count == 0) {
        return FL_FAIL(error, "the keys are empty");
    }
    // TensorFlow takes a second import of the same size to be the same.
    if (table->sort == FL_TABLE_FIXED && table->is_filled && count != table->entries.set.count) {
        return FL_FAIL(error, "the table is already initialised, with %zu keys and not %zu",
                       table->entries.set.count, count);
    }
    if (table->is_filled && table->sort != FL_TABLE_MUTABLE) {
        return FL_OK;
    }
    fl_table_clear(&table->entries);
    const fl_status status = fl_table_insert(&table->entries, keys, values, rules[table->sort]);
    table->is_filled = status == FL_OK;
    if (!table->is_filled) {
        fl_table_clear(&table->entries);
    }
    return status;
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
    if (params->value_shape.rank > 1 ||
        (params->value_shape.rank == 1 && params->value_shape.dims[0] < 0)) {
        return FL_FAIL(call->error, "`value_shape` must be that of a scalar or a vector");
    }
    const fl_tensor *empty = call->inputs[EMPTY_KEY];
    const fl_tensor *deleted = call->inputs[DELETED_KEY];
    if ((empty || deleted) &&
        (!empty || !deleted || empty->type != params->key_type || deleted->type != empty->type ||
         !fl_shape_equal(&empty->shape, &deleted->shape))) {
        return FL_FAIL(call->error, "`empty_key` and `deleted_key` must be keys of one shape");
    }
    call->outputs[0]->shape = (fl_shape){call->function == FL_TABLE_BUILTIN, {1}};
    return FL_OK;
}

static fl_string text_of(const char *literal) {
    return (fl_string){literal, strlen(literal)};
}

static const char *op_name(const fl_call *call) {
    if (call->inputs[EMPTY_KEY]) {
        return "MutableDenseHashTableV2";
    }
    if (((const fl_table_params *)call->params)->value_shape.rank > 0) {
        return "MutableHashTableOfTensorsV2";
    }
    return call->function == FL_TABLE_FIXED ? "HashTableV2" : "MutableHashTableV2";
}

// The Flex delegate names each node after its op. A table with no name at all gets one in the
// empty container, which no model can name.
static fl_status open_named(fl_call *call, int32_t *id) {
    const fl_table_params *params = call->params;
    const int64_t own[] = {call->function, call->function == FL_TABLE_BUILTIN
                                               ? params->number
                                               : (int64_t)call->resources->count};
    fl_string name = params->name;
    if (name.length == 0 && params->shares_node_name) {
        name = text_of(op_name(call));
    }
    const fl_string container =
        params->container.length > 0 ? params->container : text_of("localhost");
    return name.length > 0 ? fl_resources_open(call->resources, &fl_table_kind, container, name, id)
                           : fl_resources_open(call->resources, &fl_table_kind, (fl_string){0},
                                               (fl_string){(const char *)own, sizeof own}, id);
}

static TfLiteType stored_type(const fl_table_side *side) {
    return side->shape.rank > 0 ? kTfLiteString : side->type;
}

static fl_status table_plan(fl_call *call) {
    const fl_table_params *params = call->params;
    int32_t *id = call->state;
    FL_TRY(*id ? FL_OK : open_named(call, id));
    fl_table_resource *table;
    FL_TRY(fl_get_table(call->resources, *id, &table));
    if (!table->entries.memory) {
        const fl_tensor *empty = call->inputs[EMPTY_KEY];
        table->sort = (fl_table_sort)call->function;
        table->keys = (fl_table_side){params->key_type, empty ? empty->shape : (fl_shape){0}};
        table->values = (fl_table_side){
            params->value_type, params->value_shape.rank > 0 ? params->value_shape : (fl_shape){0}};
        table->entries = (fl_table){call->resources->memory, stored_type(&table->keys),
                                    stored_type(&table->values)};
        table->reserved = (fl_table){call->resources->memory, stored_type(&table->keys),
                                     stored_type(&table->keys)};
    }
    return fl_check_table_types(call->error, table, params->key_type, params->value_type);
}

static fl_status reserve_keys(fl_call *call, fl_table_resource *table) {
    fl_status status = FL_OK;
    for (int i = EMPTY_KEY; i <= DELETED_KEY && status == FL_OK; i++) {
        fl_tensor key;
        status = fl_store_side(call, &table->keys, call->inputs[i], &key);
        status = status == FL_OK
                     ? fl_table_insert(&table->reserved, &key, &key, FL_KEEP_FIRST_VALUE)
                     : status;
        fl_tensor_release(&key);
    }
    if (status == FL_OK && table->reserved.set.count < 2) {
        status = FL_FAIL(call->error, "`empty_key` and `deleted_key` must differ");
    }
    if (status != FL_OK) {
        fl_table_clear(&table->reserved);
    }
    return status;
}

static fl_status table_run(fl_call *call) {
    fl_table_resource *table;
    FL_TRY(fl_get_table(call->resources, *(const int32_t *)call->state, &table));
    memcpy(call->outputs[0]->data, call->state, sizeof(int32_t));
    return call->inputs[EMPTY_KEY] && table->reserved.set.count == 0 ? reserve_keys(call, table)
                                                                     : FL_OK;
}

const fl_op fl_op_table = {
    .inputs = FL_OPERANDS({"empty_key", FL_TYPES_TABLE_KEY, FL_OPTIONAL, FL_RANK(0) | FL_RANK(1)},
                          {"deleted_key", FL_TYPES_TABLE_KEY, FL_OPTIONAL}),
    .outputs = FL_OPERANDS({"handle", FL_TYPE(Resource)}),
    .flags = FL_OP_STATEFUL,
    .params_size = sizeof(fl_table_params),
    .state_size = sizeof(int32_t),
    .shape = table_shape,
    .plan = table_plan,
    .run = table_run,
};
