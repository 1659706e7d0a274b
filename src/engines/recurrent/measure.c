// Which operands make a layer.

#include "engines/activation.h"
#include "engines/recurrent/layer.h"

// Early converters labelled signed weights uint8.
enum { HYBRID_WEIGHTS = FL_TYPE(Int8) | FL_TYPE(UInt8) | FL_TYPE(Int4) };

fl_status fl_expect_types(fl_error *error, const fl_tensor *tensor, fl_types types) {
    if (tensor && !fl_type_in(tensor->type, types)) {
        return FL_FAIL(error, "'%s' has type %s, which does not suit the other operands",
                       tensor->name, fl_type_name(tensor->type));
    }
    return FL_OK;
}

fl_status fl_expect_shape(fl_error *error, const fl_tensor *tensor, const fl_shape *shape) {
    if (tensor && !fl_shape_equal(&tensor->shape, shape)) {
        return FL_FAIL(error, "%s must have shape %s", fl_tensor_text(tensor).text,
                       fl_shape_text(shape).text);
    }
    return FL_OK;
}

fl_status fl_choose_arithmetic(fl_error *error, const fl_tensor *input, const fl_tensor *weights,
                               fl_arithmetic *arithmetic) {
    *arithmetic = weights->type == kTfLiteFloat32 ? FL_ARITHMETIC_F32 : FL_ARITHMETIC_DYNAMIC;
    if (input->type != kTfLiteFloat32) {
        *arithmetic = FL_ARITHMETIC_Q8;
        FL_TRY(fl_check_tensor_quantized(error, input));
    }
    return fl_expect_weights(error, weights, *arithmetic);
}

fl_status fl_expect_weights(fl_error *error, const fl_tensor *weights, fl_arithmetic arithmetic) {
    if (!weights || arithmetic == FL_ARITHMETIC_F32) {
        return fl_expect_types(error, weights, FL_TYPE(Float32));
    }
    if (arithmetic == FL_ARITHMETIC_Q8) {
        FL_TRY(fl_expect_types(error, weights, FL_TYPE(Int8)));
        return fl_check_tensor_quantized(error, weights);
    }
    FL_TRY(fl_expect_types(error, weights, HYBRID_WEIGHTS));
    const fl_quant *quant = &weights->quant;
    if (quant->channels != 1 && (quant->channels != weights->shape.dims[0] || quant->axis != 0)) {
        return FL_FAIL(error, "weights '%s' need one scale, or one for each row", weights->name);
    }
    return FL_OK;
}

// What the checks of one layer share.
typedef struct survey {
    fl_error *error;
    const fl_recurrence_operands *operands;
    const fl_recurrence_sizes *sizes;
    fl_arithmetic arithmetic;
} survey;

static fl_status check_matrix(const survey *layer, const fl_tensor *matrix, size_t height,
                              size_t depth) {
    FL_TRY(
        fl_expect_shape(layer->error, matrix, &(fl_shape){2, {(int32_t)height, (int32_t)depth}}));
    return fl_expect_weights(layer->error, matrix, layer->arithmetic);
}

// `integer` is its type in an integer layer.
static fl_status check_vector(const survey *layer, const fl_tensor *vector, size_t length,
                              fl_types integer) {
    FL_TRY(fl_expect_shape(layer->error, vector, &(fl_shape){1, {(int32_t)length}}));
    return fl_expect_types(layer->error, vector,
                           layer->arithmetic == FL_ARITHMETIC_Q8 ? integer : FL_TYPE(Float32));
}

static fl_status check_recurrent(const survey *layer, const fl_tensor *weights) {
    const fl_recurrence_sizes *sizes = layer->sizes;
    if (weights && weights->shape.rank == 1 && sizes->cells == sizes->outputs) {
        return check_vector(layer, weights, sizes->cells, 0);
    }
    return check_matrix(layer, weights, sizes->cells, sizes->outputs);
}

static fl_status check_peephole(const survey *layer, const fl_tensor *weights) {
    if (layer->arithmetic != FL_ARITHMETIC_DYNAMIC) {
        return check_vector(layer, weights, layer->sizes->cells, FL_TYPE(Int16));
    }
    FL_TRY(fl_expect_shape(layer->error, weights, &(fl_shape){1, {(int32_t)layer->sizes->cells}}));
    return fl_expect_weights(layer->error, weights, layer->arithmetic);
}

static fl_status check_presence(const survey *layer, int gate, const char *part,
                                const fl_tensor *tensor, bool wanted) {
    static const char *const names[FL_GATE_COUNT] = {"input", "forget", "cell", "output"};
    if (wanted != (tensor != NULL)) {
        return FL_FAIL(layer->error, "with these other operands, the %s gate %s %s", names[gate],
                       wanted ? "needs" : "can have no", part);
    }
    return FL_OK;
}

static fl_status check_gate(const survey *layer, int gate) {
    const fl_recurrence_operands *all = layer->operands;
    const size_t cells = layer->sizes->cells;
    const bool exists = all->input_weights[gate] != NULL;
    FL_TRY(check_presence(layer, gate, "recurrent weights", all->recurrent_weights[gate], exists));
    FL_TRY(check_presence(layer, gate, "bias", all->biases[gate], exists));
    if (!exists) {
        return FL_OK;
    }
    FL_TRY(check_presence(layer, gate, "auxiliary weights", all->aux_weights[gate],
                          all->aux_input != NULL));
    FL_TRY(check_presence(layer, gate, "peephole weights", all->peepholes[gate],
                          gate != FL_CELL_GATE && all->peepholes[FL_FORGET_GATE]));
    FL_TRY(check_presence(layer, gate, "normalisation weights", all->norms[gate],
                          all->norms[FL_FORGET_GATE] != NULL));
    FL_TRY(check_matrix(layer, all->input_weights[gate], cells, fl_width_of(all->input)));
    FL_TRY(check_matrix(layer, all->aux_weights[gate], cells, fl_width_of(all->aux_input)));
    FL_TRY(check_recurrent(layer, all->recurrent_weights[gate]));
    FL_TRY(check_peephole(layer, all->peepholes[gate]));
    FL_TRY(check_vector(layer, all->norms[gate], cells, FL_TYPE(Int16)));
    return check_vector(layer, all->biases[gate], cells, FL_TYPE(Int32));
}

static fl_status check_projection(const survey *layer) {
    const fl_recurrence_operands *all = layer->operands;
    const fl_recurrence_sizes *sizes = layer->sizes;
    if (!all->projection && all->projection_bias) {
        return FL_FAIL(layer->error, "the projection has a bias, but no weights");
    }
    if (!all->projection && sizes->outputs != sizes->cells) {
        return FL_FAIL(layer->error, "%zu cells cannot give %zu outputs without a projection",
                       sizes->cells, sizes->outputs);
    }
    FL_TRY(check_matrix(layer, all->projection, sizes->outputs, sizes->cells));
    return check_vector(layer, all->projection_bias, sizes->outputs, FL_TYPE(Int32));
}

static fl_status check_state(const survey *layer, const fl_tensor *state, size_t width,
                             fl_types integer) {
    const size_t batch = layer->sizes->batch;
    if (state && fl_tensor_count(state) != fl_size_mul(batch, width)) {
        return FL_FAIL(layer->error, "state %s must hold %zu values for each of %zu batch items",
                       fl_tensor_text(state).text, width, batch);
    }
    return fl_expect_types(layer->error, state,
                           layer->arithmetic == FL_ARITHMETIC_Q8 ? integer : FL_TYPE(Float32));
}

static fl_recurrence_sizes find_sizes(const fl_recurrence_operands *operands, bool time_major) {
    const fl_shape *input = &operands->input->shape;
    const bool is_sequence = input->rank == 3;
    fl_recurrence_sizes sizes = {
        .steps = is_sequence ? (size_t)input->dims[!time_major] : 1,
        .batch = (size_t)input->dims[is_sequence && time_major],
        .cells = (size_t)operands->input_weights[FL_CELL_GATE]->shape.dims[0],
        .outputs = fl_width_of(operands->recurrent_weights[FL_CELL_GATE]),
        .end_gate = operands->cell_state ? FL_GATE_COUNT : FL_CELL_GATE + 1,
    };
    while (!operands->input_weights[sizes.first_gate]) {
        sizes.first_gate++;
    }
    return sizes;
}

fl_status fl_recurrence_measure(fl_error *error, const fl_recurrence_options *options,
                                const fl_recurrence_operands *operands,
                                fl_recurrence_sizes *sizes) {
    if (!(options->cell_clip >= 0 && options->projection_clip >= 0)) {
        return FL_FAIL(error, "the clips are %g and %g, but must be 0 or more",
                       (double)options->cell_clip, (double)options->projection_clip);
    }
    *sizes = find_sizes(operands, options->time_major);
    survey layer = {error, operands, sizes};
    FL_TRY(fl_choose_arithmetic(error, operands->input, operands->input_weights[FL_CELL_GATE],
                                &layer.arithmetic));
    for (int gate = 0; gate < FL_GATE_COUNT; gate++) {
        FL_TRY(check_gate(&layer, gate));
    }
    FL_TRY(check_projection(&layer));
    FL_TRY(check_state(&layer, operands->output_state, sizes->outputs, FL_TYPE(Int8)));
    return check_state(&layer, operands->cell_state, sizes->cells, FL_TYPE(Int16));
}
