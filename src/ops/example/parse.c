// Finding the features that are asked for, in one pass over each example.

#include <inttypes.h>

#include "ops/example/example.h"
#include "values/key_set.h"
#include "values/list.h"

enum { EXAMPLES, NAMES };
enum { SPARSE = FL_SPARSE_FEATURE, DENSE = FL_DENSE_FEATURE, RAGGED = FL_RAGGED_FEATURE };
enum { PLAIN_FORMS = FL_SPARSE_SEQUENCE, FORMS = FL_FEATURE_FORMS };

// The inputs end with the keys, unless those are attributes, and then the defaults.
typedef struct spelling {
    enum { IN_ATTRIBUTES, IN_SCALARS, IN_VECTORS } keys;
    int forms;
    int first_key;
    int optional_input;  // Says which dense sequences may be absent. 0 if an attribute does.
    bool is_single;      // There is no batch, and a dense sequence has no lengths.
} spelling;

static const spelling spellings[] = {
    [FL_PARSE_EXAMPLE] = {IN_SCALARS, PLAIN_FORMS, 2},
    [FL_PARSE_EXAMPLE_V2] = {IN_VECTORS, PLAIN_FORMS, 2},
    [FL_PARSE_SINGLE_EXAMPLE] = {IN_ATTRIBUTES, PLAIN_FORMS, 1, .is_single = true},
    [FL_PARSE_SEQUENCE] = {IN_ATTRIBUTES, FORMS, 2},
    [FL_PARSE_SEQUENCE_V2] = {IN_VECTORS, FORMS, 2, 2 + FORMS},
    [FL_PARSE_SINGLE_SEQUENCE] = {IN_SCALARS, FORMS, 3, 2, true},
};

// The outputs of a form are the first part of each of its features, then the second, and so on.
typedef struct parse_state {
    int counts[FORMS];
    int first_keys[FORMS];
    int first_outputs[FORMS];
    int first_fallback;
} parse_state;

// A letter for each part: its type is int64, that of the values, or any for splits.
static const char *parts_of(const fl_call *call, int form) {
    static const char *const parts[FORMS] = {"ivi", "v", "vs", "ivi", "vi", "vss"};
    return parts[form == FL_DENSE_SEQUENCE && spellings[call->function].is_single ? DENSE : form];
}

static int output_of(const parse_state *state, int form, int index, int part) {
    return state->first_outputs[form] + part * state->counts[form] + index;
}

// Of the plain features or of the sequences, whichever are more.
static size_t key_count(const parse_state *state) {
    size_t counts[2] = {0, 0};
    for (int form = 0; form < FORMS; form++) {
        counts[form / PLAIN_FORMS] += (size_t)state->counts[form];
    }
    return fl_max_size(counts[0], counts[1]);
}

static fl_string key_at(const fl_call *call, int form, int index) {
    const int first = ((const parse_state *)call->state)->first_keys[form];
    switch (spellings[call->function].keys) {
    case IN_ATTRIBUTES:
        return (
            (const fl_string *)((const fl_parse_params *)call->params)->keys[form].items)[index];
    case IN_SCALARS:
        return fl_strings_get(call->inputs[first + index], 0);
    default:
        return fl_strings_get(call->inputs[first], (size_t)index);
    }
}

static fl_status check_keys(fl_call *call, int input, int64_t count) {
    const fl_tensor *keys = call->inputs[input];
    if (keys->type != kTfLiteString || (int64_t)fl_tensor_count(keys) != count) {
        return FL_FAIL(call->error, "%s must hold %" PRId64 " keys", fl_tensor_text(keys).text,
                       count);
    }
    return FL_OK;
}

static fl_status count_features(fl_call *call, parse_state *state) {
    const fl_parse_params *params = call->params;
    const spelling *way = &spellings[call->function];
    int64_t input = way->first_key;
    int64_t output = 0;
    for (int form = 0;
         form < way->forms && input <= call->input_count && output <= call->output_count; form++) {
        int64_t count =
            way->keys == IN_SCALARS ? params->counts[form] : (int64_t)params->keys[form].count;
        const int64_t key_inputs = way->keys == IN_SCALARS ? count : way->keys == IN_VECTORS;
        if (count < 0 || input + key_inputs > call->input_count) {
            output = INT32_MAX;
            break;
        }
        if (way->keys == IN_VECTORS) {
            count = (int64_t)fl_tensor_count(call->inputs[input]);
        }
        state->counts[form] = (int)count;
        state->first_keys[form] = (int)input;
        state->first_outputs[form] = (int)output;
        for (const int64_t end = input + key_inputs; input < end; input++) {
            FL_TRY(check_keys(call, (int)input, way->keys == IN_VECTORS ? count : 1));
        }
        output += count * (int64_t)strlen(parts_of(call, form));
    }
    state->first_fallback = (int)fl_max_int(input, way->optional_input + 1);
    if (output != call->output_count ||
        call->input_count - state->first_fallback != state->counts[DENSE]) {
        return FL_FAIL(call->error,
                       "its %d inputs and %d outputs do not fit its numbers of features",
                       call->input_count, call->output_count);
    }
    return FL_OK;
}

static fl_status check_output_types(fl_call *call, const parse_state *state) {
    for (int form = 0, i = 0; form < FORMS; form++) {
        for (const char *part = parts_of(call, form); *part; part++) {
            fl_types types = *part == 's' ? FL_TYPES_INDEX : FL_TYPE(Int64);
            types |= *part == 'v' ? FL_TYPE(Float32) | FL_TYPE(String) : 0;
            for (const int end = i + state->counts[form]; i < end; i++) {
                if (!fl_type_in(call->outputs[i]->type, types)) {
                    return FL_FAIL(call->error, "output %d, '%s', cannot be %s", i,
                                   call->outputs[i]->name, fl_type_name(call->outputs[i]->type));
                }
            }
        }
    }
    return FL_OK;
}

static fl_status check_sequences(fl_call *call, const parse_state *state) {
    const spelling *way = &spellings[call->function];
    const fl_attr_list *shapes = &((const fl_parse_params *)call->params)->step_shapes;
    const size_t count = (size_t)state->counts[FL_DENSE_SEQUENCE];
    bool fits = shapes->count == count;
    for (size_t i = 0; fits && i < count; i++) {
        fits = fl_partial_shape_is_complete((const fl_shape *)shapes->items + i);
    }
    if (!fits) {
        return FL_FAIL(call->error, "`feature_list_dense_shapes` must be %zu complete shapes",
                       count);
    }
    const fl_tensor *optional = call->inputs[way->optional_input];
    if (way->optional_input &&
        (way->is_single ? optional->type != kTfLiteString
                        : optional->type != kTfLiteBool || optional->bytes != count)) {
        return FL_FAIL(call->error, "%s cannot tell which sequences may be absent",
                       fl_tensor_text(optional).text);
    }
    return FL_OK;
}

// A node under its bare name has lost its shapes, and a default value then shows its own.
static fl_status find_dense_shape(fl_call *call, int index, const fl_shape **shape) {
    const fl_attr_list *shapes = &((const fl_parse_params *)call->params)->dense_shapes;
    const parse_state *state = call->state;
    const fl_tensor *fallback = call->inputs[state->first_fallback + index];
    if (shapes->count == (size_t)state->counts[DENSE]) {
        *shape = (const fl_shape *)shapes->items + index;
    } else if (shapes->count == 0 && fl_tensor_count(fallback) > 0) {
        *shape = &fallback->shape;
    } else {
        return FL_FAIL(call->error, "`dense_shapes` has %zu shapes for %d dense features",
                       shapes->count, state->counts[DENSE]);
    }
    return FL_OK;
}

// A dense feature of a fixed shape lets the steps after it be planned.
static fl_status shape_dense(fl_call *call, int index) {
    const parse_state *state = call->state;
    const fl_tensor *fallback = call->inputs[state->first_fallback + index];
    fl_tensor *output = call->outputs[output_of(state, DENSE, index, 0)];
    const fl_shape *shape;
    FL_TRY(find_dense_shape(call, index, &shape));
    const bool varies = shape->rank > 0 && shape->dims[0] < 0;
    const size_t count = fl_tensor_count(fallback);
    if (!fl_shape_is_known(shape) || fallback->type != output->type ||
        (varies ? count != 1 : count > 0 && !fl_shape_equal(shape, &fallback->shape))) {
        return FL_FAIL(call->error, "%s is no default for a feature of type %s and shape %s",
                       fl_tensor_text(fallback).text, fl_type_name(output->type),
                       fl_shape_text(shape).text);
    }
    fl_shape batch = call->inputs[EXAMPLES]->shape;
    for (int axis = varies; axis < shape->rank; axis++) {
        FL_TRY(fl_shape_append(call->error, &batch, shape->dims[axis]));
    }
    if (!varies) {
        output->shape = batch;
    }
    size_t bytes;
    return fl_tensor_size(call->error, output->type, &batch, &bytes);
}

static fl_status parse_shape(fl_call *call) {
    parse_state *state = call->state;
    const spelling *way = &spellings[call->function];
    const fl_shape *batch = &call->inputs[EXAMPLES]->shape;
    FL_TRY(count_features(call, state));
    FL_TRY(check_output_types(call, state));
    FL_TRY(check_sequences(call, state));
    if (way->is_single && batch->rank > 0) {
        return FL_FAIL(call->error, "`serialized` must be a scalar");
    }
    if (way->first_key > NAMES && fl_tensor_count(call->inputs[NAMES]) > 0 &&
        !fl_shape_equal(&call->inputs[NAMES]->shape, batch)) {
        return FL_FAIL(call->error, "`names` must be empty, or have the shape of the examples");
    }
    for (int index = 0; index < state->counts[DENSE]; index++) {
        FL_TRY(shape_dense(call, index));
    }
    return FL_OK;
}

// The scratch holds what is found, by key and then by example, and after that the set of keys.
static size_t found_bytes(const fl_call *call) {
    const size_t count =
        fl_size_mul(key_count(call->state), fl_tensor_count(call->inputs[EXAMPLES]));
    return fl_size_mul(count, sizeof(fl_found_feature));
}

static fl_status parse_plan(fl_call *call) {
    return fl_env_reserve_scratch(
        call->env, fl_size_add(found_bytes(call), fl_key_set_bytes(key_count(call->state))));
}

// Of features with one name, the last counts.
static fl_status find_features(fl_call *call, bool of_sequences, const fl_key_set *keys,
                               fl_found_feature *found) {
    const size_t rows = fl_tensor_count(call->inputs[EXAMPLES]);
    for (size_t row = 0; row < rows; row++) {
        const fl_string text = fl_strings_get(call->inputs[EXAMPLES], row);
        fl_example_reader reader = {.example = {.rest = {(const uint8_t *)text.data, text.length}},
                                    .reads_sequences = of_sequences};
        fl_bytes name;
        for (fl_feature feature; fl_example_next(&reader, &name, &feature);) {
            const fl_key key = fl_key_of_text((fl_string){(const char *)name.data, name.size});
            const size_t number = fl_key_set_find(keys, &key);
            if (number != FL_NO_KEY) {
                found[number * rows + row].feature = feature;
            }
        }
        if (reader.example.malformed) {
            return FL_FAIL(call->error, "example %zu is no tf.Example message", row);
        }
    }
    return FL_OK;
}

static bool may_be_absent(const fl_call *call, int index) {
    const spelling *way = &spellings[call->function];
    const fl_attr_list *names = &((const fl_parse_params *)call->params)->optional_names;
    const fl_tensor *given = way->optional_input ? call->inputs[way->optional_input] : NULL;
    if (given && given->type == kTfLiteBool) {
        return fl_tensor_int(given, (size_t)index);
    }
    const fl_string key = key_at(call, FL_DENSE_SEQUENCE, index);
    bool is_named = false;
    for (size_t i = 0; !is_named && i < (given ? fl_tensor_count(given) : names->count); i++) {
        is_named = fl_string_equal(
            key, given ? fl_strings_get(given, i) : ((const fl_string *)names->items)[i]);
    }
    return is_named;
}

static fl_status write_feature(fl_call *call, int form, int index, fl_found_feature *found) {
    const parse_state *state = call->state;
    const fl_tensor *examples = call->inputs[EXAMPLES];
    fl_column column = {examples->shape.rank > 0, fl_tensor_count(examples), found};
    fl_sequence_request request = {(fl_feature_form)form, {-1, -1, -1}};
    int *outputs = request.outputs;
    for (int part = 0; parts_of(call, form)[part]; part++) {
        outputs[part] = output_of(state, form, index, part);
    }
    FL_TRY(fl_env_poll(call->env));
    if (form == FL_DENSE_SEQUENCE) {
        request.step_shape =
            (const fl_shape *)((const fl_parse_params *)call->params)->step_shapes.items + index;
        request.is_optional = may_be_absent(call, index);
    }
    if (form >= PLAIN_FORMS) {
        return fl_write_sequences(call, &column, &request);
    }
    FL_TRY(fl_measure_column(call->error, call->outputs[outputs[form == SPARSE]]->type, &column));
    if (form == SPARSE) {
        return fl_write_sparse_column(call, &column, outputs[0], outputs[1], outputs[2]);
    }
    if (form == RAGGED) {
        return fl_write_ragged_column(call, &column, outputs[0], outputs[1]);
    }
    const fl_shape *shape;
    FL_TRY(find_dense_shape(call, index, &shape));
    return fl_write_dense_column(call, &column, shape, call->inputs[state->first_fallback + index],
                                 outputs[0]);
}

// The plain features or the sequences, as their first form says.
static fl_status parse_forms(fl_call *call, int first) {
    const parse_state *state = call->state;
    const size_t rows = fl_tensor_count(call->inputs[EXAMPLES]);
    fl_found_feature *found = memset(call->env->scratch, 0, found_bytes(call));
    fl_key_set keys;
    fl_key_set_init(&keys, found + key_count(state) * rows, key_count(state));
    for (int form = first; form < first + PLAIN_FORMS; form++) {
        for (int index = 0; index < state->counts[form]; index++) {
            const fl_key key = fl_key_of_text(key_at(call, form, index));
            fl_key_set_add(&keys, &key);
        }
    }
    FL_TRY(find_features(call, first == PLAIN_FORMS, &keys, found));
    for (int form = first; form < first + PLAIN_FORMS; form++) {
        for (int index = 0; index < state->counts[form]; index++) {
            const fl_key key = fl_key_of_text(key_at(call, form, index));
            const fl_status status =
                write_feature(call, form, index, found + fl_key_set_find(&keys, &key) * rows);
            if (status != FL_OK) {
                fl_error_locate(call->error, "feature '%.*s'",
                                (int)fl_min_size(key.text.length, 64), key.text.data);
                return status;
            }
        }
    }
    return FL_OK;
}

static fl_status parse_run(fl_call *call) {
    FL_TRY(parse_forms(call, 0));
    return spellings[call->function].forms == FORMS ? parse_forms(call, PLAIN_FORMS) : FL_OK;
}

enum { TYPES = FL_TYPE(Float32) | FL_TYPES_INDEX | FL_TYPE(String) };

const fl_op fl_op_parse_example = {
    .inputs = FL_OPERANDS({"serialized", FL_TYPE(String), 0, FL_RANK(0) | FL_RANK(1)},
                          {"keys_and_defaults", TYPES | FL_TYPE(Bool), FL_VARIADIC}),
    .outputs = FL_OPERANDS({"features", TYPES, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_parse_params),
    .state_size = sizeof(parse_state),
    .shape = parse_shape,
    .plan = parse_plan,
    .run = parse_run,
};
