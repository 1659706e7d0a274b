#include "ops/table.h"

static const fl_binding *const families[] = {
    fl_conv_bindings,      fl_io_bindings,        fl_nn_bindings,       fl_quantized_bindings,
    fl_image_bindings,     fl_detection_bindings, fl_math_bindings,     fl_array_bindings,
    fl_recurrent_bindings, fl_ctc_bindings,       fl_dataset_bindings,  fl_reduce_bindings,
    fl_list_bindings,      fl_control_bindings,   fl_state_bindings,    fl_text_bindings,
    fl_lookup_bindings,    fl_index_bindings,     fl_order_bindings,    fl_ragged_bindings,
    fl_sparse_bindings,    fl_example_bindings,   fl_random_bindings,   fl_signal_bindings,
    fl_linalg_bindings,    fl_stablehlo_bindings, fl_language_bindings,
};

const char *fl_flex_op_name(const char *custom_name) {
    // "Eager" is what the converters of 2018 wrote.
    static const char *const prefixes[] = {"Flex", "Eager"};
    for (size_t i = 0; custom_name && i < FL_COUNT(prefixes); i++) {
        if (strncmp(custom_name, prefixes[i], strlen(prefixes[i])) == 0) {
            return custom_name + strlen(prefixes[i]);
        }
    }
    return NULL;
}

const char *fl_tensorflow_op_name(const TfLiteRegistration *registration) {
    if (registration->builtin_code != kTfLiteBuiltinCustom) {
        return NULL;
    }
    const char *flex_name = fl_flex_op_name(registration->custom_name);
    return flex_name ? flex_name : registration->custom_name;
}

static bool spells(const fl_binding *row, int32_t code, const char *name, bool is_flex) {
    if (row->name) {
        return name && !(row->is_custom && is_flex) && strcmp(row->name, name) == 0;
    }
    return (int32_t)row->builtin == code;
}

const fl_binding *fl_find_binding(const TfLiteRegistration *registration) {
    const int32_t code = registration->builtin_code;
    const char *name = fl_tensorflow_op_name(registration);
    const bool is_flex = name && name != registration->custom_name;
    for (size_t family = 0; family < FL_COUNT(families); family++) {
        for (const fl_binding *row = families[family]; row->op; row++) {
            if (spells(row, code, name, is_flex)) {
                return row;
            }
        }
    }
    return NULL;
}
