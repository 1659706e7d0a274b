#include "ops/table.h"

#include "base/locks.h"
#include "text/hash.h"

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
    {"Tokenisers of TensorFlow Text", fl_tokenize_bindings},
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

// Hash tables of the rows, each with room for twice as many. The builtins and the names are entered
// apart, so that a model without names never pays for them.
enum { CODE_SLOTS = 512, NAME_SLOTS = 2048 };

static const fl_binding *by_code[CODE_SLOTS];
static const fl_binding *by_name[NAME_SLOTS];

static size_t hash_of(const char *name) {
    return (size_t)fl_hash64(name, strlen(name));
}

static void enter(const fl_binding **slots, size_t count, size_t hash, const fl_binding *row) {
    while (slots[hash % count]) {
        hash++;
    }
    slots[hash % count] = row;
}

static void enter_rows(bool are_named) {
    for (const fl_family *family = fl_families; family->rows; family++) {
        for (const fl_binding *row = family->rows; row->op; row++) {
            if (row->name && are_named) {
                enter(by_name, NAME_SLOTS, hash_of(row->name), row);
            } else if (!row->name && !are_named) {
                enter(by_code, CODE_SLOTS, (size_t)row->builtin, row);
            }
        }
    }
}

static void enter_codes(void) {
    enter_rows(false);
}

static void enter_names(void) {
    enter_rows(true);
}

static const fl_binding *find_code(int32_t code) {
    static fl_once once = FL_NOT_YET;
    fl_do_once(&once, enter_codes);
    for (size_t hash = (size_t)code;; hash++) {
        const fl_binding *row = by_code[hash % CODE_SLOTS];
        if (!row || (int32_t)row->builtin == code) {
            return row;
        }
    }
}

static const fl_binding *find_name(const char *name, bool is_flex) {
    static fl_once once = FL_NOT_YET;
    fl_do_once(&once, enter_names);
    for (size_t hash = hash_of(name);; hash++) {
        const fl_binding *row = by_name[hash % NAME_SLOTS];
        if (!row || (!(row->is_custom && is_flex) && strcmp(row->name, name) == 0)) {
            return row;
        }
    }
}

const fl_binding *fl_find_binding(const TfLiteRegistration *registration) {
    const char *name = fl_tensorflow_op_name(registration);
    return name ? find_name(name, name != registration->custom_name)
                : find_code(registration->builtin_code);
}
