#include "delegates/tensorflow/op_def.h"

// Field numbers.
enum { OP_INPUT = 2, OP_OUTPUT = 3, OP_ATTR = 4, OP_IS_STATEFUL = 17 };
enum { ARG_TYPE = 3, ARG_TYPE_ATTR = 4, ARG_NUMBER_ATTR = 5, ARG_LIST_ATTR = 6, ARG_IS_REF = 16 };
enum { ATTR_NAME = 1, ATTR_TYPE = 2, ATTR_DEFAULT = 3 };

TF_Buffer *fl_op_def_find(const fl_tf_library *tf, const char *name) {
    TF_Graph *graph = tf->TF_NewGraph();
    TF_Status *status = tf->TF_NewStatus();
    TF_Buffer *buffer = tf->TF_NewBuffer();
    tf->TF_GraphGetOpDef(graph, name, buffer, status);
    if (tf->TF_GetCode(status) != 0) {
        tf->TF_DeleteBuffer(buffer);
        buffer = NULL;
    }
    tf->TF_DeleteStatus(status);
    tf->TF_DeleteGraph(graph);
    return buffer;
}

bool fl_op_def_next_arg(fl_proto_reader *reader, bool of_outputs, fl_arg_def *arg) {
    fl_proto_field field;
    if (!fl_proto_seek(reader, of_outputs ? OP_OUTPUT : OP_INPUT, FL_WIRE_BYTES, &field)) {
        return false;
    }
    *arg = (fl_arg_def){
        .type = (int)fl_proto_int(field.bytes, ARG_TYPE),
        .type_attr = fl_proto_bytes(field.bytes, ARG_TYPE_ATTR),
        .number_attr = fl_proto_bytes(field.bytes, ARG_NUMBER_ATTR),
        .type_list_attr = fl_proto_bytes(field.bytes, ARG_LIST_ATTR),
        .is_ref = fl_proto_int(field.bytes, ARG_IS_REF) != 0,
    };
    return true;
}

bool fl_op_def_next_attr(fl_proto_reader *reader, fl_attr_def *attr) {
    fl_proto_field field;
    if (!fl_proto_seek(reader, OP_ATTR, FL_WIRE_BYTES, &field)) {
        return false;
    }
    *attr = (fl_attr_def){
        .name = fl_proto_bytes(field.bytes, ATTR_NAME),
        .type = fl_proto_bytes(field.bytes, ATTR_TYPE),
        .default_value = fl_proto_bytes(field.bytes, ATTR_DEFAULT),
    };
    return true;
}

bool fl_op_def_is_stateful(fl_bytes message) {
    return fl_proto_int(message, OP_IS_STATEFUL) != 0;
}
