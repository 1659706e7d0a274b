#include "ops/table.h"

const fl_family fl_families[] = {
    {"Convolutions and matrix products", fl_conv_bindings},
    {"Layers and their gradients", fl_nn_bindings},
    {"Recurrent layers", fl_recurrent_bindings},
    {"Language models", fl_language_bindings},
    {"Element-wise arithmetic", fl_math_bindings},
    {"Quantisation", fl_quantized_bindings},
    {"Reductions and pooling", fl_reduce_bindings},
    {"Order", fl_order_bindings},
    {"Shapes and moving data", fl_array_bindings},
    {"Indices", fl_index_bindings},
    {"Images", fl_image_bindings},
    {"Detection", fl_detection_bindings},
    {"Signals", fl_signal_bindings},
    {"Linear algebra", fl_linalg_bindings},
    {"Random numbers", fl_random_bindings},
    {"Text", fl_text_bindings},
    {"Tables", fl_lookup_bindings},
    {"Ragged tensors", fl_ragged_bindings},
    {"Sparse tensors", fl_sparse_bindings},
    {"tf.Example", fl_example_bindings},
    {"CTC decoders", fl_ctc_bindings},
    {"Control flow", fl_control_bindings},
    {"Lists and arrays of tensors", fl_list_bindings},
    {"Datasets", fl_dataset_bindings},
    {"Variables and optimisers", fl_state_bindings},
    {"Files", fl_io_bindings},
    {"StableHLO", fl_stablehlo_bindings},
    {0},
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
    for (const fl_family *family = fl_families; family->rows; family++) {
        for (const fl_binding *row = family->rows; row->op; row++) {
            if (spells(row, code, name, is_flex)) {
                return row;
            }
        }
    }
    return NULL;
}
