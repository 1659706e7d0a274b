// Mutations that add nodes of any kind.

#include "graph/call.h"
#include "mutations.h"
#include "options.h"

int add_source(graph_sketch *graph, tensor_sketch tensor, bool is_constant) {
    is_constant &= !fl_type_in(tensor.type, FL_TYPE(Resource) | FL_TYPE(Variant));
    tensor.role = is_constant ? CONSTANT : PLAIN;
    const int index = add_tensor(graph, &tensor);
    if (!is_constant) {
        add_index(&graph->inputs, index);
    }
    return index;
}

int add_int_constant(graph_sketch *graph, fl_shape shape, const double *numbers) {
    const fl_bytes copy = sketch_copy(numbers, fl_shape_count(&shape) * sizeof *numbers);
    return add_source(graph, (tensor_sketch){kTfLiteInt32, .shape = shape, .numbers = copy}, true);
}

static int add_result(graph_sketch *graph, tensor_sketch like) {
    like.role = PLAIN;
    like.numbers = like.strings = (fl_bytes){0};
    return add_tensor(graph, &like);
}

int add_builtin(graph_sketch *graph, int32_t code, indices inputs, const tensor_sketch *output,
                const void *options) {
    node_sketch node = {code, .inputs = inputs, .outputs = {1, {add_result(graph, *output)}}};
    keep_builtin_options(&node, options);
    add_node(graph, &node);
    return node.outputs.at[0];
}

// What the operands of a new node have in common.
typedef struct theme {
    tensor_sketch tensor;
    bool has_type;
} theme;

static int find_fitting(const graph_sketch *graph, fl_types types, unsigned ranks) {
    for (int index = graph->tensor_count - 1; index >= 0; index--) {
        const tensor_sketch *tensor = &graph->tensors[index];
        if (fl_type_in(tensor->type, types) && (!ranks || (ranks & FL_RANK(tensor->shape.rank))) &&
            !one_in(3)) {
            return index;
        }
    }
    return -1;
}

static fl_types types_for(const fl_operand *operand, const theme *common) {
    const bool follows = (operand->flags & FL_SAME_TYPE) || !one_in(4);
    return common->has_type && follows && fl_type_in(common->tensor.type, operand->types)
               ? (fl_types)1 << common->tensor.type
               : operand->types & FL_TYPES_ANY;
}

// Axes, sizes and the like are scalars, or have an item or two for each axis.
static fl_shape shape_for(const fl_operand *operand, const theme *common) {
    const fl_shape *main = &common->tensor.shape;
    const int32_t last = main->rank > 0 ? main->dims[main->rank - 1] : 1;
    const fl_shape lists[] = {{0}, {1, {main->rank}}, {1, {1}}, {2, {main->rank, 2}}, {1, {last}}};
    for (int tries = 0; common->has_type && tries < 4; tries++) {
        const fl_shape shape =
            (operand->flags & FL_DECIDES_SHAPE) || one_in(4) ? ONE_OF(lists) : *main;
        if (!operand->ranks || (operand->ranks & FL_RANK(shape.rank))) {
            return shape;
        }
    }
    fl_shape shape = some_shape(operand->ranks);
    for (int axis = 0; main->rank > 0 && axis < shape.rank; axis++) {
        shape.dims[axis] = main->dims[axis < main->rank && one_in(2) ? axis : below(main->rank)];
    }
    return shape;
}

static int choose_input(graph_sketch *graph, const fl_operand *operand, theme *common) {
    const fl_types types = types_for(operand, common);
    const bool is_handle = !(types & ~(FL_TYPE(Resource) | FL_TYPE(Variant)));
    int index = !common->has_type || is_handle || one_in(6)
                    ? find_fitting(graph, types, operand->ranks)
                    : -1;
    if (index < 0 && (operand->flags & FL_OPTIONAL) && one_in(2)) {
        return kTfLiteOptionalTensor;
    }
    if (index < 0) {
        const fl_shape shape = shape_for(operand, common);
        index = add_source(graph, some_tensor(some_type(types), &shape), one_in(2));
    }
    if (index >= 0 && !is_handle && !common->has_type) {
        *common = (theme){graph->tensors[index], true};
    }
    return index;
}

static int operand_count(const fl_operand *operands) {
    const int fixed = fl_operands_fixed_count(operands);
    return fixed + (fl_operand_at(operands, fixed) ? 1 + below(3) : 0);
}

static void insert_index(indices *list, int place, int index) {
    add_index(list, index);
    for (int i = list->count - 1; i > place; i--) {
        list->at[i] = list->at[i - 1];
        list->at[i - 1] = index;
    }
}

static indices choose_inputs(graph_sketch *graph, const fl_binding *row, theme *common) {
    enum { SOURCES = FL_COUNT(row->sources) };
    indices inputs = {0};
    int placed[SOURCES] = {0};
    for (int i = 0, count = operand_count(row->op->inputs); i < count; i++) {
        const int source = i < SOURCES ? row->sources[i] : FL_NEXT_INPUT;
        if (source == FL_NEXT_INPUT) {
            add_index(&inputs, choose_input(graph, fl_operand_at(row->op->inputs, i), common));
        } else if (source != FL_ATTRIBUTE) {
            placed[i] = choose_input(graph, fl_operand_at(row->op->inputs, i), common);
        }
    }
    for (int place = 0; place <= 2 * SOURCES; place++) {
        for (int i = 0; i < SOURCES; i++) {
            if (row->sources[i] == (place < 2 * SOURCES ? FL_INPUT(place) : FL_LAST_INPUT)) {
                insert_index(&inputs, place < 2 * SOURCES ? place : inputs.count, placed[i]);
            }
        }
    }
    return inputs;
}

// Rows that have yet to run come up more often.
static const fl_binding *some_row(void) {
    size_t index = (size_t)below((int)row_count());
    for (int left = one_in(2) ? 64 : 0; left > 0 && has_run(index); left--) {
        index = (size_t)below((int)row_count());
    }
    return row_at(index);
}

void add_any_node(const site *at) {
    graph_sketch *graph = at->sketch->graphs;
    if (one_in(2)) {
        at->sketch->graph_count = 0;
        add_graph(at->sketch);
    } else {
        sketch_infer_shapes(at->sketch);
    }
    const fl_binding *row = some_row();
    theme common = {0};
    node_sketch node = {.inputs = choose_inputs(graph, row, &common)};
    assign_row(at->sketch, &node, row);
    for (int i = 0, count = operand_count(row->op->outputs); i < count; i++) {
        const TfLiteType type = some_type(types_for(fl_operand_at(row->op->outputs, i), &common));
        const tensor_sketch like =
            type == common.tensor.type ? common.tensor : some_tensor(type, &common.tensor.shape);
        add_index(&node.outputs, add_result(graph, like));
        add_index(&graph->outputs, node.outputs.at[i]);
    }
    add_node(graph, &node);
}

// Has a node read an operand through a reshape whose shape is an input, which makes it dynamic.
void hide_shape(const site *at) {
    sketch_infer_shapes(at->sketch);
    graph_sketch *graph = at->sketch->graphs;
    const int place = below(graph->node_count);
    indices *inputs = &graph->nodes[place].inputs;
    int32_t *input = &inputs->at[below(inputs->count)];
    if (graph->node_count == 0 || graph->node_count == MAX_NODES || !inputs->count || *input < 0) {
        return;
    }
    const tensor_sketch hidden = graph->tensors[*input];
    double dims[FL_MAX_RANK];
    for (int axis = 0; axis < hidden.shape.rank; axis++) {
        dims[axis] = axis == 0 ? -1 : hidden.shape.dims[axis];
    }
    const tensor_sketch list = {
        kTfLiteInt32,
        .shape = {1, {hidden.shape.rank}},
        .numbers = sketch_copy(dims, (size_t)hidden.shape.rank * sizeof(double)),
    };
    *input = add_builtin(graph, kTfLiteBuiltinReshape,
                         (indices){2, {*input, add_source(graph, list, false)}}, &hidden, NULL);
    const node_sketch reshape = graph->nodes[graph->node_count - 1];
    memmove(&graph->nodes[place + 1], &graph->nodes[place],
            (size_t)(graph->node_count - 1 - place) * sizeof reshape);
    graph->nodes[place] = reshape;
}

static void shift(indices *list, int by, int from, int to) {
    for (int i = 0; i < list->count; i++) {
        list->at[i] = list->at[i] < 0 ? -1 : list->at[i] == from ? to : list->at[i] + by;
    }
}

static void fit(sketch *other, const tensor_sketch *input, const tensor_sketch *given) {
    const fl_shape shape = input->shape;
    replace_type(other, input->type, given->type);
    // In two turns, since a new size may be another axis's old one.
    for (int turn = 0; turn < 2 && shape.rank == given->shape.rank; turn++) {
        for (int axis = shape.rank - 1; axis >= 0; axis--) {
            const int32_t mark = INT32_MIN + axis;
            if (turn == 1) {
                replace_dim(other, mark, given->shape.dims[axis], false);
            } else if (shape.dims[axis] != 1) {
                replace_dim(other, shape.dims[axis], mark, false);
            }
        }
    }
}

void append_sketch(sketch *self, sketch *other) {
    graph_sketch *graph = self->graphs;
    graph_sketch *added = other->graphs;
    sketch_infer_shapes(self);
    const int place = below(graph->outputs.count);
    const int joint = graph->outputs.at[place];
    const int input = added->inputs.at[0];
    const int offset = graph->tensor_count;
    fit(other, &added->tensors[input], &graph->tensors[joint]);
    remove_index(&added->inputs, 0);
    remove_index(&graph->outputs, one_in(6) ? -1 : place);
    for (int i = 0; i < added->tensor_count; i++) {
        added->tensors[i].block_scales += offset;
        add_tensor(graph, &added->tensors[i]);
    }
    for (node_sketch *node = added->nodes; node < added->nodes + added->node_count; node++) {
        shift(&node->inputs, offset, input, joint);
        shift(&node->outputs, offset, input, joint);
        shift(&node->intermediates, offset, input, joint);
        add_node(graph, node);
    }
    shift(&added->inputs, offset, input, joint);
    shift(&added->outputs, offset, input, joint);
    for (int i = 0; i < added->inputs.count; i++) {
        add_index(&graph->inputs, added->inputs.at[i]);
    }
    for (int i = 0; i < added->outputs.count; i++) {
        add_index(&graph->outputs, added->outputs.at[i]);
    }
}

static void add_counting_condition(graph_sketch *condition, const graph_sketch *body) {
    for (int i = 0; i < body->inputs.count; i++) {
        add_index(&condition->inputs, add_result(condition, body->tensors[body->inputs.at[i]]));
    }
    const int limit = add_int_constant(condition, (fl_shape){0}, &(double){below(4)});
    add_index(&condition->outputs, add_builtin(condition, kTfLiteBuiltinLess,
                                               (indices){2, {body->inputs.count - 1, limit}},
                                               &(tensor_sketch){kTfLiteBool}, NULL));
}

// A result takes the place of an input of its type, or else is carried besides. A counter is last.
static void make_loop_body(graph_sketch *body) {
    indices carried = body->inputs;
    for (int i = 0; i < body->outputs.count; i++) {
        const tensor_sketch *result = &body->tensors[body->outputs.at[i]];
        if (i < carried.count && body->tensors[carried.at[i]].type == result->type && one_in(2)) {
            carried.at[i] = body->outputs.at[i];
        } else {
            add_index(&body->inputs, add_result(body, *result));
            add_index(&carried, body->outputs.at[i]);
        }
    }
    const tensor_sketch scalar = {kTfLiteInt32};
    const indices terms = {
        2, {add_source(body, scalar, false), add_int_constant(body, (fl_shape){0}, &(double){1})}};
    add_index(&carried, add_builtin(body, kTfLiteBuiltinAdd, terms, &scalar, NULL));
    body->outputs = carried;
}

// Moves the main graph into a loop, a branch or a composite.
void wrap_in_call(const site *at) {
    sketch *self = at->sketch;
    graph_sketch *main = self->graphs;
    const int index = self->graph_count;
    if (index + 2 > MAX_GRAPHS || main->tensor_count + MAX_INDICES + 4 > MAX_TENSORS) {
        return;
    }
    sketch_infer_shapes(self);
    graph_sketch *callee = add_graph(self);
    *callee = *main;
    callee->is_signature = false;
    memset(main, 0, offsetof(graph_sketch, tensors));
    node_sketch call = {0};
    if (one_in(2)) {
        call.code = kTfLiteBuiltinWhile;
        keep_builtin_options(&call, &(TfLiteWhileParams){index + 1, index});
        make_loop_body(callee);
        add_counting_condition(add_graph(self), callee);
    } else if (one_in(2)) {
        call.code = kTfLiteBuiltinIf;
        keep_builtin_options(&call, &(TfLiteIfParams){index, index});
        add_index(&call.inputs,
                  add_source(main, some_tensor(kTfLiteBool, &(fl_shape){0}), one_in(2)));
    } else {
        call.code = kTfLiteBuiltinStablehloComposite;
        keep_builtin_options(&call, &(TfLiteStablehloCompositeParams){
                                        "a", index, .attributes = (const uint8_t *)"", 1});
    }
    for (int i = 0; i < callee->inputs.count; i++) {
        add_index(&call.inputs, add_source(main, callee->tensors[callee->inputs.at[i]], one_in(3)));
    }
    for (int i = 0; i < callee->outputs.count; i++) {
        add_index(&call.outputs, add_result(main, callee->tensors[callee->outputs.at[i]]));
    }
    main->outputs = call.outputs;
    add_node(main, &call);
}
