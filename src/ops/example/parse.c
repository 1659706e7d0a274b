// Finding the features that are asked for, in one pass over each example.

#include "ops/example/example.h"
#include "values/key_set.h"

enum { EXAMPLES, NAMES, KEYS };
enum { SPARSE, DENSE, RAGGED, FORMS };

// The outputs are the points of all sparse features, their values, their shapes, the dense ones,
// the values of the ragged ones, and their splits.
typedef struct parse_state {
    int counts[FORMS];
    int first_fallback;
} parse_state;

static size_t key_count(const parse_state *state) {
    return (size_t)state->counts[SPARSE] + (size_t)state->counts[DENSE] +
           (size_t)state->counts[RAGGED];
}

static int values_output(const parse_state *state, int form, int index) {
    const int sparse = state->counts[SPARSE];
    return index +
           (form == SPARSE ? sparse : 3 * sparse + (form == RAGGED ? state->counts[DENSE] : 0));
}

static fl_string key_at(const fl_call *call, int form, int index) {
    const parse_state *state = call->state;
    if (call->function == FL_KEY_VECTORS) {
        return fl_strings_get(call->inputs[KEYS + form], (size_t)index);
    }
    return fl_strings_get(call->inputs[KEYS + index + (form == DENSE ? state->counts[SPARSE] : 0)],
                          0);
}

static fl_status count_features(fl_call *call, parse_state *state) {
    const fl_parse_params *params = call->params;
    const bool has_vectors = call->function == FL_KEY_VECTORS;
    const int64_t sparse = params->sparse_count;
    const int64_t dense = has_vectors ? call->input_count - KEYS - FORMS : params->dense_count;
    const int64_t ragged = has_vectors ? (call->output_count - 3 * sparse - dense) / 2 : 0;
    const int64_t key_inputs = has_vectors ? FORMS : sparse + dense;
    if (sparse < 0 || dense < 0 || ragged < 0 || call->input_count != KEYS + key_inputs + dense ||
        call->output_count != 3 * sparse + dense + 2 * ragged) {
        return FL_FAIL(call->error,
                       "its %d inputs and %d outputs do not fit its numbers of features",
                       call->input_count, call->output_count);
    }
    *state = (parse_state){{(int)sparse, (int)dense, (int)ragged}, KEYS + (int)key_inputs};
    for (int i = KEYS; i < state->first_fallback; i++) {
        const fl_tensor *keys = call->inputs[i];
        const int count = has_vectors ? state->counts[i - KEYS] : 1;
        if (keys->type != kTfLiteString || fl_tensor_count(keys) != (size_t)count) {
            return FL_FAIL(call->error, "%s must hold %d keys", fl_tensor_text(keys).text, count);
        }
    }
    return FL_OK;
}

static fl_status check_output_types(fl_call *call, const parse_state *state) {
    const int sparse = state->counts[SPARSE];
    for (int i = 0; i < call->output_count; i++) {
        fl_types types = FL_TYPE(Float32) | FL_TYPE(Int64) | FL_TYPE(String);
        if (i < 3 * sparse && i / sparse != 1) {
            types = FL_TYPE(Int64);
        } else if (i >= call->output_count - state->counts[RAGGED]) {
            types = FL_TYPES_INDEX;
        }
        if (!fl_type_in(call->outputs[i]->type, types)) {
            return FL_FAIL(call->error, "output %d, '%s', cannot be %s", i, call->outputs[i]->name,
                           fl_type_name(call->outputs[i]->type));
        }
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
    fl_tensor *output = call->outputs[values_output(state, DENSE, index)];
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
    const fl_tensor *names = call->inputs[NAMES];
    FL_TRY(count_features(call, state));
    FL_TRY(check_output_types(call, state));
    if (fl_tensor_count(names) > 0 &&
        !fl_shape_equal(&names->shape, &call->inputs[EXAMPLES]->shape)) {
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
static fl_status find_features(fl_call *call, const fl_key_set *keys, fl_found_feature *found) {
    const size_t rows = fl_tensor_count(call->inputs[EXAMPLES]);
    for (size_t row = 0; row < rows; row++) {
        const fl_string text = fl_strings_get(call->inputs[EXAMPLES], row);
        fl_example_reader reader = {.example = {.rest = {(const uint8_t *)text.data, text.length}}};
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

static fl_status measure(fl_error *error, TfLiteType type, fl_found_feature *found,
                         fl_column *column) {
    static const TfLiteType types[] = {[FL_FEATURE_BYTES] = kTfLiteString,
                                       [FL_FEATURE_FLOATS] = kTfLiteFloat32,
                                       [FL_FEATURE_INTS] = kTfLiteInt64};
    for (size_t row = 0; row < column->rows; row++) {
        const fl_feature *feature = &found[row].feature;
        if (feature->kind != FL_FEATURE_NONE && types[feature->kind] != type) {
            return FL_FAIL(error, "example %zu has it as %s, but it must be %s", row,
                           fl_type_name(types[feature->kind]), fl_type_name(type));
        }
        if (!fl_feature_count(feature, &found[row].count)) {
            return FL_FAIL(error, "its list in example %zu is malformed", row);
        }
        column->total += found[row].count;
        column->longest = fl_max_size(column->longest, found[row].count);
    }
    return FL_OK;
}

static fl_status write_feature(fl_call *call, int form, int index, fl_found_feature *found) {
    const parse_state *state = call->state;
    const fl_tensor *examples = call->inputs[EXAMPLES];
    const int values = values_output(state, form, index);
    fl_column column = {examples->shape.rank > 0, fl_tensor_count(examples), found};
    FL_TRY(fl_env_poll(call->env));
    FL_TRY(measure(call->error, call->outputs[values]->type, found, &column));
    if (form == SPARSE) {
        return fl_write_sparse_column(call, &column, index, values, values + state->counts[SPARSE]);
    }
    if (form == RAGGED) {
        return fl_write_ragged_column(call, &column, values, values + state->counts[RAGGED]);
    }
    const fl_shape *shape;
    FL_TRY(find_dense_shape(call, index, &shape));
    return fl_write_dense_column(call, &column, shape, call->inputs[state->first_fallback + index],
                                 values);
}

static fl_status parse_run(fl_call *call) {
    const parse_state *state = call->state;
    const size_t rows = fl_tensor_count(call->inputs[EXAMPLES]);
    fl_found_feature *found = memset(call->env->scratch, 0, found_bytes(call));
    fl_key_set keys;
    fl_key_set_init(&keys, found + key_count(state) * rows, key_count(state));
    for (int form = SPARSE; form < FORMS; form++) {
        for (int index = 0; index < state->counts[form]; index++) {
            const fl_key key = fl_key_of_text(key_at(call, form, index));
            fl_key_set_add(&keys, &key);
        }
    }
    FL_TRY(find_features(call, &keys, found));
    for (int form = SPARSE; form < FORMS; form++) {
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

enum { TYPES = FL_TYPE(Float32) | FL_TYPES_INDEX | FL_TYPE(String) };

const fl_op fl_op_parse_example = {
    .inputs = FL_OPERANDS({"serialized", FL_TYPE(String), 0, FL_RANK(0) | FL_RANK(1)},
                          {"names", FL_TYPE(String)}, {"keys_and_defaults", TYPES, FL_VARIADIC}),
    .outputs = FL_OPERANDS({"features", TYPES, FL_VARIADIC}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_parse_params),
    .state_size = sizeof(parse_state),
    .shape = parse_shape,
    .plan = parse_plan,
    .run = parse_run,
};
