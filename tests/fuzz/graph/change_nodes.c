#include "engines/convert.h"
#include "mutations.h"
#include "options.h"
#include "values/type_codes.h"

static float some_float(void) {
    float number;
    fl_convert(kTfLiteFloat32, &number, kTfLiteFloat64, &(double){some_number()}, 1);
    return number;
}

static int64_t some_option(bool is_tame) {
    return is_tame ? 1 + below(below(3) + 1) : some_int();
}

static void store(uint8_t *options, size_t offset, size_t size, int64_t value) {
    memcpy(options + offset, &value, size);
}

static void change_array(uint8_t *options, const fl_option *option, bool is_tame) {
    const size_t width = option->kind == FL_OPTION_INT32_ARRAY ? sizeof(int32_t) : sizeof(int64_t);
    const int capacity = (int)(option->size / width);
    if (option->count_offset && (is_tame || one_in(4))) {
        store(options, option->count_offset, sizeof(int), below(is_tame ? 4 : capacity + 1));
    }
    const int chosen = below(below(capacity) + 1);
    for (int i = 0; i < capacity; i++) {
        if (is_tame || i == chosen) {
            store(options, option->offset + (size_t)i * width, width, some_option(is_tame));
        }
    }
}

static void change_member(uint8_t *options, const fl_option *option, fl_bytes *pointee,
                          bool is_tame) {
    int64_t value = some_option(is_tame);
    switch (option->kind) {
    case FL_OPTION_INT32:
    case FL_OPTION_INT64:
        break;
    case FL_OPTION_FLOAT:
        memcpy(options + option->offset, &(float){is_tame ? 1 : some_float()}, sizeof(float));
        return;
    case FL_OPTION_TYPE:
        value = is_tame ? kTfLiteNoType : some_type(FL_TYPES_ANY);
        break;
    case FL_OPTION_INT32_ARRAY:
    case FL_OPTION_INT64_ARRAY:
        change_array(options, option, is_tame);
        return;
    case FL_OPTION_STRING:
    case FL_OPTION_FLOATS:
    case FL_OPTION_BYTES:
        *pointee = is_tame ? (fl_bytes){0} : mutated_bytes(*pointee);
        return;
    case FL_OPTION_PADDING:
    case FL_OPTION_MIRROR_MODE:
        value = 1 + below(2);
        break;
    case FL_OPTION_ACTIVATION:
    case FL_OPTION_WINDOW_FUNCTION:
        value = below(is_tame ? 4 : kTfLiteActSignBit + 1);
        break;
    default:
        value = is_tame ? 0 : below(option->kind == FL_OPTION_BOOL ? 2 : 3);
    }
    store(options, option->offset, option->size, value);
}

// Sets every member to a tame value, or one to any.
static void change_builtin_options(node_sketch *node, bool is_tame) {
    const fl_option_table *table = fl_option_table_of(node->code);
    if (!table) {
        return;
    }
    uint8_t *options = sketch_alloc(table->struct_size);
    if (node->options.data && node->options.size == table->struct_size) {
        memcpy(options, node->options.data, node->options.size);
    }
    node->options = (fl_bytes){options, table->struct_size};
    const int chosen = below(table->option_count);
    fl_bytes *pointee = node->pointees;
    for (int i = 0; i < table->option_count; i++) {
        if (is_tame || i == chosen) {
            change_member(options, &table->options[i], pointee, is_tame);
        }
        pointee += is_pointer_option(&table->options[i]);
    }
}

static fl_bytes some_choice(const char *choices) {
    const char *choice = choices + below((int)strlen(choices));
    while (choice > choices && choice[-1] != '|') {
        choice--;
    }
    return sketch_copy(choice, *choice == '\'' ? 0 : strcspn(choice, "|"));
}

static fl_bytes some_partial_shape(bool is_tame) {
    fl_shape shape = some_shape(0);
    if (shape.rank > 0 && one_in(2)) {
        shape.dims[below(shape.rank)] = is_tame || one_in(2) ? -1 : some_dim();
    }
    shape.rank = one_in(4) ? FL_UNKNOWN_RANK : shape.rank;
    return shape_message(&shape);
}

static void change_item(const sketch *self, const fl_attr *attr, bool is_tame,
                        fl_attr_value *item) {
    const fl_bytes old = item->bytes;
    *item = (fl_attr_value){item_kind_of(attr)};
    switch (attr->kind) {
    case FL_ATTR_BOOL:
        item->integer = below(2);
        break;
    case FL_ATTR_FLOAT:
        item->real = is_tame ? 0.5F : some_float();
        break;
    case FL_ATTR_TYPE:
        item->integer = fl_type_to_tensorflow(some_type(FL_TYPES_MOVABLE));
        break;
    case FL_ATTR_TEXT:
        item->bytes = old.size == 0 || one_in(4) ? some_text() : mutated_bytes(old);
        break;
    case FL_ATTR_CHOICE:
        item->bytes = some_choice(attr->choices);
        break;
    case FL_ATTR_SHAPE:
        item->bytes = some_partial_shape(is_tame);
        break;
    case FL_ATTR_SUBGRAPH:
        item->bytes = self->graphs[below(self->graph_count)].name;
        break;
    default:
        item->integer = some_option(is_tame);
    }
}

static void change_attr(const sketch *self, node_sketch *node, const fl_binding *row,
                        const fl_attr *attr, bool is_tame) {
    attr_sketch value = get_attr(node, attr);
    const size_t old_count = value.count;
    value.is_list = attr->is_list || attr->kind == FL_ATTR_INTS;
    if (!value.is_list) {
        value.count = is_tame || !one_in(16);
    } else if (value.count == 0 || one_in(6)) {
        value.count = (size_t)(one_in(2) ? 4 : below(6));
    }
    const size_t chosen = (size_t)below((int)value.count);
    for (size_t i = 0; i < value.count; i++) {
        if (i == chosen || i >= old_count) {
            change_item(self, attr, is_tame || i != chosen, &value.items[i]);
        }
    }
    set_attr(node, row, attr->name, &value);
}

static void change_struct_word(node_sketch *node, bool is_tame, size_t word) {
    node->options = sketch_copy(node->options.data, node->options.size);
    if ((word + 1) * sizeof(int32_t) <= node->options.size) {
        store((uint8_t *)node->options.data, word * sizeof(int32_t), sizeof(int32_t),
              some_option(is_tame));
    }
}

void change_option(const site *at) {
    const fl_binding *row = at->node ? row_of(at->node) : NULL;
    if (!row) {
        return;
    }
    int count = 0;
    while (row->attrs && row->attrs[count].name) {
        count++;
    }
    if (!row->name) {
        change_builtin_options(at->node, false);
    } else if (row->options_size > 0) {
        change_struct_word(at->node, false, (size_t)below(row->options_size) / sizeof(int32_t));
    } else if (count > 0) {
        change_attr(at->sketch, at->node, row, &row->attrs[below(count)], one_in(4));
    }
}

static fl_bytes name_of(const fl_binding *row) {
    const char *prefix = row->is_custom ? "" : "Flex";
    fl_proto_writer name = {sketch_alloc(strlen(prefix) + strlen(row->name))};
    fl_put_bytes(&name, prefix, strlen(prefix));
    fl_put_bytes(&name, row->name, strlen(row->name));
    return (fl_bytes){name.data, name.size};
}

void assign_row(const sketch *self, node_sketch *node, const fl_binding *row) {
    const fl_option_table *old_table = fl_option_table_of(node->code);
    node->code = row->name ? kTfLiteBuiltinCustom : (int32_t)row->builtin;
    node->name = row->name ? name_of(row) : (fl_bytes){0};
    const fl_option_table *table = fl_option_table_of(node->code);
    if (row->options_size > 0) {
        node->options = (fl_bytes){sketch_alloc(row->options_size), row->options_size};
        for (size_t word = 0; word < row->options_size / sizeof(int32_t); word++) {
            change_struct_word(node, true, word);
        }
    } else if (row->name) {
        set_attr(node, row, "", &(attr_sketch){0});
        for (const fl_attr *attr = row->attrs; attr && attr->name; attr++) {
            const bool is_needed = attr->required || (attr->positive && attr->fallback < 1);
            if ((is_needed || one_in(6)) && get_attr(node, attr).count == 0) {
                change_attr(self, node, row, attr, true);
            }
        }
    } else if (!table || !old_table || table->options != old_table->options) {
        node->options = (fl_bytes){0};
        change_builtin_options(node, true);
    }
}

// For another spelling or function of the op, or else for a neighbour in the table.
void change_op(const site *at) {
    enum { NEIGHBOURS = 6 };
    const fl_binding *old = at->node ? row_of(at->node) : NULL;
    const int count = (int)row_count();
    const int start = below(count);
    for (int i = 0; old && i < count; i++) {
        int index = (start + i) % count;
        if (row_at((size_t)index)->op == old->op) {
            if (row_at((size_t)index) == old) {
                index = (index + count + below(2 * NEIGHBOURS) - NEIGHBOURS) % count;
            }
            assign_row(at->sketch, at->node, row_at((size_t)index));
            return;
        }
    }
}

// One that the node may read, and of that type if there is any.
static int earlier_tensor(const site *at, TfLiteType type) {
    int chosen = kTfLiteOptionalTensor;
    for (int tries = 0; tries < 8; tries++) {
        const int index = below(at->graph->tensor_count);
        bool is_later = false;
        for (const node_sketch *node = at->node; node < at->graph->nodes + at->graph->node_count;
             node++) {
            is_later |= find_index(&node->outputs, index) >= 0;
        }
        if (!is_later && (chosen < 0 || at->graph->tensors[index].type == type)) {
            chosen = index;
        }
    }
    return chosen;
}

void change_operands(const site *at) {
    node_sketch *node = at->node;
    if (!node) {
        return;
    }
    indices *inputs = &node->inputs;
    const int place = below(inputs->count);
    const int index = (int)(at->tensor - at->graph->tensors);
    switch (below(10)) {
    case 0:
        remove_index(inputs, one_in(2) ? place : inputs->count - 1);
        break;
    case 1:
        add_index(inputs, inputs->count > 0 ? inputs->at[place] : kTfLiteOptionalTensor);
        break;
    case 2:
        inputs->at[place] = kTfLiteOptionalTensor;
        break;
    case 3:
        remove_index(&node->outputs, node->outputs.count - 1);
        break;
    case 4:
        add_index(&node->outputs, add_tensor(at->graph, &(tensor_sketch){at->tensor->type}));
        break;
    case 5:
        remove_index(&at->graph->outputs, below(at->graph->outputs.count));
        break;
    case 6:
        add_index(&at->graph->outputs, index);
        break;
    case 7:
        at->graph->outputs.at[below(at->graph->outputs.count)] = index;
        break;
    default:
        if (inputs->count > 0 && inputs->at[place] >= 0) {
            inputs->at[place] = earlier_tensor(at, at->graph->tensors[inputs->at[place]].type);
        }
    }
}

// Its results become constants.
void remove_node(const site *at) {
    graph_sketch *graph = at->graph;
    if (!at->node || graph->node_count < 2) {
        return;
    }
    for (int i = 0; i < at->node->outputs.count; i++) {
        tensor_sketch *result = &graph->tensors[at->node->outputs.at[i]];
        if (!fl_type_in(result->type, FL_TYPE(Resource) | FL_TYPE(Variant))) {
            result->role = CONSTANT;
            result->numbers = some_numbers(result->type, true);
        }
    }
    graph->node_count--;
    memmove(at->node, at->node + 1,
            (size_t)(graph->nodes + graph->node_count - at->node) * sizeof *at->node);
}
