#include "ops/lookup/lookup.h"
#include "ops/table.h"

static const fl_attr builtin_table_attrs[] = {
    {"table_id", FL_ATTR_INT, FL_PARAM(fl_table_params, number),
     FL_OPTION(TfLiteHashtableParams, table_id)},
    {"key_dtype", FL_ATTR_TYPE, FL_PARAM(fl_table_params, key_type),
     FL_OPTION(TfLiteHashtableParams, key_dtype)},
    {"value_dtype", FL_ATTR_TYPE, FL_PARAM(fl_table_params, value_type),
     FL_OPTION(TfLiteHashtableParams, value_dtype)},
    {0},
};

// Tables of scalars have all but the first.
static const fl_attr table_attrs[] = {
    {"value_shape", FL_ATTR_SHAPE, FL_PARAM(fl_table_params, value_shape)},
    {"key_dtype", FL_ATTR_TYPE, FL_PARAM(fl_table_params, key_type), .required = true},
    {"value_dtype", FL_ATTR_TYPE, FL_PARAM(fl_table_params, value_type), .required = true},
    {"container", FL_ATTR_TEXT, FL_PARAM(fl_table_params, container)},
    {"shared_name", FL_ATTR_TEXT, FL_PARAM(fl_table_params, name)},
    {"use_node_name_sharing", FL_ATTR_BOOL, FL_PARAM(fl_table_params, shares_node_name)},
    {0},
};

static const fl_attr text_file_attrs[] = {
    {"key_index", FL_ATTR_INT, FL_PARAM(fl_text_table_params, sources[0]), .required = true},
    {"value_index", FL_ATTR_INT, FL_PARAM(fl_text_table_params, sources[1]), .required = true},
    {"vocab_size", FL_ATTR_INT64, FL_PARAM(fl_text_table_params, most_lines), .fallback = -1},
    {"offset", FL_ATTR_INT64, FL_PARAM(fl_text_table_params, offset)},
    {"delimiter", FL_ATTR_TEXT, FL_PARAM(fl_text_table_params, delimiter), .fallback_text = "\t"},
    {0},
};

static fl_status note_declared_rank(fl_call *call) {
    ((fl_table_find_params *)call->params)->declared_rank = call->outputs[0]->shape.rank;
    return FL_OK;
}

const fl_binding fl_lookup_bindings[] = {
    {FL_BUILTIN(Hashtable, 1, &fl_op_table), .function = FL_TABLE_BUILTIN,
     .attrs = builtin_table_attrs},
    {FL_TENSORFLOW("HashTableV2", &fl_op_table), .function = FL_TABLE_FIXED,
     .attrs = table_attrs + 1},
    {FL_TENSORFLOW("MutableHashTableV2", &fl_op_table), .function = FL_TABLE_MUTABLE,
     .attrs = table_attrs + 1},
    {FL_BUILTIN(HashtableFind, 1, &fl_op_table_find), .function = FL_TABLE_BUILTIN},
    {FL_TENSORFLOW("LookupTableFindV2", &fl_op_table_find), .adapt = note_declared_rank},
    {FL_BUILTIN(HashtableImport, 1, &fl_op_table_import)},
    {FL_TENSORFLOW("LookupTableImportV2", &fl_op_table_import)},
    {FL_TENSORFLOW("InitializeTableV2", &fl_op_table_import)},
    {FL_TENSORFLOW("LookupTableInsertV2", &fl_op_table_insert)},
    {FL_BUILTIN(HashtableSize, 1, &fl_op_table_size), .function = FL_TABLE_BUILTIN},
    {FL_TENSORFLOW("LookupTableSizeV2", &fl_op_table_size)},
    {FL_BUILTIN(HashtableLookup, 1, &fl_op_sorted_lookup)},
    {FL_TENSORFLOW("MutableHashTableOfTensorsV2", &fl_op_table), .function = FL_TABLE_MUTABLE,
     .attrs = table_attrs},
    {FL_TENSORFLOW("MutableDenseHashTableV2", &fl_op_table), .function = FL_TABLE_MUTABLE,
     .attrs = table_attrs},
    {FL_TENSORFLOW("LookupTableRemoveV2", &fl_op_table_remove)},
    {FL_TENSORFLOW("LookupTableExportV2", &fl_op_table_export)},
    {FL_TENSORFLOW("InitializeTableFromTextFileV2", &fl_op_table_from_file),
     .attrs = text_file_attrs, .sources = {FL_LAST_INPUT}},
    {0},
};
