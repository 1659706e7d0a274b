#include "mutations.h"

static int index_of(const site *at) {
    return (int)(at->tensor - at->graph->tensors);
}

static size_t number_count(const tensor_sketch *tensor) {
    return tensor->numbers.size / sizeof(double);
}

// An aligned copy, for the caller to change.
static double *own_numbers(tensor_sketch *tensor) {
    tensor->numbers = sketch_copy(tensor->numbers.data, tensor->numbers.size);
    return (double *)tensor->numbers.data;
}

void replace_dim(sketch *self, int32_t from, int32_t to, bool in_values_too) {
    for (graph_sketch *graph = self->graphs; graph < self->graphs + self->graph_count; graph++) {
        for (int i = 0; i < graph->tensor_count; i++) {
            tensor_sketch *tensor = &graph->tensors[i];
            const bool spells_shape = fl_type_in(tensor->type, FL_TYPES_INDEX) &&
                                      number_count(tensor) <= 8 && tensor->shape.rank <= 1;
            if (spells_shape && in_values_too) {
                double *numbers = own_numbers(tensor);
                for (size_t k = 0; k < number_count(tensor); k++) {
                    numbers[k] = numbers[k] == from ? to : numbers[k];
                }
                continue;
            }
            for (int axis = 0; axis < tensor->shape.rank; axis++) {
                int32_t *dim = &tensor->shape.dims[axis];
                *dim = *dim == from ? to : *dim;
            }
        }
    }
}

static int32_t any_dim_of(const tensor_sketch *tensor) {
    return tensor->shape.rank > 0 ? tensor->shape.dims[below(tensor->shape.rank)] : 1;
}

void change_dim_everywhere(const site *at) {
    replace_dim(at->sketch, any_dim_of(at->tensor), some_dim(), !one_in(3));
}

static void replace_shape(graph_sketch *graph, fl_shape from, const fl_shape *to) {
    for (int i = 0; i < graph->tensor_count; i++) {
        if (fl_shape_equal(&graph->tensors[i].shape, &from)) {
            graph->tensors[i].shape = *to;
        }
    }
}

// Such a tensor takes no memory, but loops over its other axes take for ever.
void make_empty_and_huge(const site *at) {
    if (one_in(2)) {
        fl_shape shape = at->tensor->shape;
        shape.rank = (int32_t)fl_max_int(shape.rank, 2);
        const int empty = below(shape.rank);
        shape.dims[empty] = 0;
        shape.dims[(empty + 1 + below(shape.rank - 1)) % shape.rank] = INT32_MAX;
        replace_shape(at->graph, at->tensor->shape, &shape);
        return;
    }
    replace_dim(at->sketch, any_dim_of(at->tensor), 0, !one_in(3));
    for (int left = 1 + below(2); left > 0; left--) {
        const int32_t dim = any_dim_of(at->tensor);
        if (dim != 0) {
            replace_dim(at->sketch, dim, huge_dim(), !one_in(3));
        }
    }
}

void change_rank(const site *at) {
    fl_error error;
    const int rank = at->tensor->shape.rank;
    const int axis = one_in(2) ? 0 : below(rank + 1);
    const bool removes = axis < rank && one_in(2);
    const bool is_alone = one_in(3);
    const int32_t dim = 1 + below(3);
    for (int left = one_in(8) ? below(FL_MAX_RANK) : 0; left >= 0; left--) {
        const int old_rank = at->tensor->shape.rank;
        for (int i = 0; i < at->graph->tensor_count; i++) {
            fl_shape *shape = &at->graph->tensors[i].shape;
            if (shape->rank != old_rank || (is_alone && i != index_of(at))) {
                continue;
            }
            if (!removes) {
                fl_shape_insert(&error, shape, axis, dim);
            } else if (axis < shape->rank) {
                fl_shape_remove(shape, axis);
            }
        }
    }
}

// Of one tensor, or of all that are shaped like it.
void change_shape(const site *at) {
    const fl_shape old = at->tensor->shape;
    fl_shape *shape = &at->tensor->shape;
    if (shape->rank == 0 || one_in(8)) {
        *shape = some_shape(0);
    } else {
        int32_t *dim = &shape->dims[below(shape->rank)];
        const int32_t dims[] = {some_dim(), some_dim(), 1, 0, *dim - (*dim > 0), *dim | 1};
        *dim = ONE_OF(dims);
    }
    if (one_in(2)) {
        replace_shape(at->graph, old, shape);
    }
}

static void convert(tensor_sketch *tensor, const tensor_sketch *like) {
    tensor->type = like->type;
    tensor->numbers = tensor->numbers.size > 0 ? tensor->numbers : like->numbers;
    tensor->strings = tensor->strings.size > 0 ? tensor->strings : like->strings;
    tensor->zero_point = like->zero_point;
    if (tensor->quantization == UNQUANTIZED || like->quantization == UNQUANTIZED) {
        tensor->quantization = like->quantization;
        tensor->scale = like->scale;
    }
}

void replace_type(sketch *self, TfLiteType from, TfLiteType to) {
    const tensor_sketch like = some_tensor(to, &(fl_shape){0});
    for (graph_sketch *graph = self->graphs; graph < self->graphs + self->graph_count; graph++) {
        for (int i = 0; from != to && i < graph->tensor_count; i++) {
            if (graph->tensors[i].type == from) {
                convert(&graph->tensors[i], &like);
            }
        }
    }
}

// One that the op table allows wherever it allows the present one, if the node has a say.
static TfLiteType other_type(const site *at) {
    const fl_binding *row = at->node ? row_of(at->node) : NULL;
    fl_types types = FL_TYPES_ANY;
    for (const fl_operand *operand = row && !one_in(8) ? row->op->inputs : NULL;
         operand && operand->name; operand++) {
        if (fl_type_in(at->tensor->type, operand->types) && (types == FL_TYPES_ANY || one_in(2))) {
            types = operand->types;
        }
    }
    const fl_types others = types & FL_TYPES_ANY & ~((fl_types)1 << at->tensor->type);
    return some_type(others ? others : FL_TYPES_ANY);
}

void change_type_everywhere(const site *at) {
    replace_type(at->sketch, at->tensor->type, other_type(at));
}

void change_type(const site *at) {
    const tensor_sketch like = some_tensor(other_type(at), &at->tensor->shape);
    convert(at->tensor, &like);
}

static void quantize_in_blocks(const site *at) {
    tensor_sketch *tensor = at->tensor;
    const int rank = tensor->shape.rank;
    fl_shape shape = tensor->shape;
    tensor->block_size = one_in(4) ? some_dim() : 8 << below(3);
    if (rank > 0 && tensor->block_size > 0) {
        shape.dims[rank - 1] /= tensor->block_size;
    }
    tensor->quantization = IN_BLOCKS;
    tensor->block_scales =
        one_in(4)
            ? below(at->graph->tensor_count)
            : add_source(at->graph, some_tensor(some_type(FL_TYPES_FLOAT), &shape), !one_in(4));
}

void change_quantization(const site *at) {
    static const float scales[] = {0, 1e-38F, 1e-20F, 1e-9F, 1e-4F, 1, 300, 1e9F, 1e20F, 3e38F};
    tensor_sketch *tensor = at->tensor;
    const TfLiteType type = tensor->type;
    const int64_t zero_points[] = {0, 1, -1, below(128), fl_type_min(type), fl_type_max(type)};
    switch (tensor->quantization == UNQUANTIZED ? below(3) : below(10)) {
    case 0:
        tensor->quantization = tensor->quantization == PER_TENSOR ? UNQUANTIZED : PER_TENSOR;
        tensor->scale = tensor->scale > 0 ? tensor->scale : 0.125F;
        break;
    case 1:
        tensor->quantization = PER_CHANNEL;
        tensor->axis = (int8_t)below(tensor->shape.rank);
        tensor->scale = tensor->scale > 0 ? tensor->scale : 0.125F;
        break;
    case 2:
        quantize_in_blocks(at);
        break;
    case 3:
    case 4:
    case 5:
        tensor->zero_point = (int32_t)fl_clamp_int(ONE_OF(zero_points), INT32_MIN, INT32_MAX);
        break;
    default:
        tensor->scale = ONE_OF(scales);
    }
}

static void change_string(tensor_sketch *tensor) {
    enum { ROOM = 64 };
    int count = 0;
    fl_proto_field text;
    for (fl_proto_reader reader = {tensor->strings}; fl_proto_next(&reader, &text);) {
        count++;
    }
    int chosen = below(count);
    fl_proto_writer writer = {sketch_alloc(tensor->strings.size + ROOM)};
    for (fl_proto_reader reader = {tensor->strings}; fl_proto_next(&reader, &text);) {
        if (chosen-- == 0) {
            text.bytes = !is_blob(tensor) && one_in(6) ? some_text() : mutated_bytes(text.bytes);
        }
        fl_proto_write(&writer, &text);
    }
    tensor->strings = (fl_bytes){writer.data, writer.size};
}

void change_value(const site *at) {
    tensor_sketch *tensor = at->tensor;
    if (tensor->type == kTfLiteString || is_blob(tensor)) {
        change_string(tensor);
    } else if (number_count(tensor) > 0) {
        double *number = own_numbers(tensor) + below((int)number_count(tensor));
        *number = one_in(4) ? *number + below(2) * 2 - 1 : some_number();
    }
}

void change_values(const site *at) {
    if (at->tensor->type == kTfLiteString) {
        at->tensor->strings = some_strings();
    } else if (is_blob(at->tensor)) {
        for (int left = 1 + below(16); left > 0; left--) {
            change_string(at->tensor);
        }
    } else {
        at->tensor->numbers = some_numbers(at->tensor->type, one_in(3));
    }
}

// Only the main graph may gain or lose an input.
static void set_constant(const site *at, int index, bool is_constant) {
    graph_sketch *graph = at->graph;
    tensor_sketch *tensor = &graph->tensors[index];
    const int place = find_index(&graph->inputs, index);
    if (graph != at->sketch->graphs || (place < 0 && tensor->role != CONSTANT)) {
        return;
    }
    remove_index(&graph->inputs, place);
    tensor->role = is_constant ? CONSTANT : PLAIN;
    if (!is_constant) {
        add_index(&graph->inputs, index);
    }
}

void change_role(const site *at) {
    if (one_in(8)) {
        at->tensor->role = at->tensor->role == VARIABLE ? PLAIN : VARIABLE;
    } else {
        set_constant(at, index_of(at), at->tensor->role != CONSTANT);
    }
}

void change_all_roles(const site *at) {
    const bool is_constant = one_in(2);
    for (int i = 0; i < at->graph->tensor_count; i++) {
        set_constant(at, i, is_constant);
    }
}
