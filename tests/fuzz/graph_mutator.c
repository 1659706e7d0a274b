// Chooses among the mutations, for libFuzzer.

#include "graph/mutations.h"
#include "libfuzzer.h"

static void change_run(const site *at) {
    run_sketch *run = &at->sketch->run;
    switch (below(8)) {
    case 0:
        run->is_unoptimized = one_in(3);
        run->keeps_all = one_in(2);
        break;
    case 1:
        run->extra_threads = !run->extra_threads;
        break;
    case 2:
        run->failing_request = (uint16_t)(one_in(3) ? below(below(100)) : 0);
        run->cancelling_poll = (uint16_t)(one_in(2) ? below(below(24)) : 0);
        break;
    case 3:
    case 4:
        run->isa_cap = (uint8_t)below(8);
        break;
    default:
        run->resized_from = at->tensor->shape.dims[below(at->tensor->shape.rank)];
        run->resized_to = some_dim();
    }
}

static const struct {
    mutation *apply;
    int weight;
} mutations[] = {
    {change_dim_everywhere, 14},
    {make_empty_and_huge, 7},
    {change_rank, 4},
    {change_shape, 8},
    {change_type_everywhere, 8},
    {change_type, 3},
    {change_quantization, 6},
    {change_value, 14},
    {change_values, 8},
    {change_role, 4},
    {change_all_roles, 2},
    {change_option, 16},
    {change_op, 6},
    {change_operands, 5},
    {remove_node, 2},
    {add_any_node, 5},
    {add_layers, 6},
    {hide_shape, 2},
    {wrap_in_call, 2},
    {change_run, 10},
};

static mutation *some_mutation(void) {
    int total = 0;
    for (size_t i = 0; i < FL_COUNT(mutations); i++) {
        total += mutations[i].weight;
    }
    size_t chosen = 0;
    for (int left = below(total); left >= mutations[chosen].weight; chosen++) {
        left -= mutations[chosen].weight;
    }
    return mutations[chosen].apply;
}

static void mutate(sketch *self) {
    graph_sketch *graph = &self->graphs[one_in(3) ? 0 : below(self->graph_count)];
    if (graph->tensor_count == 0) {
        add_tensor(graph, &(tensor_sketch){kTfLiteFloat32});
    }
    site at = {self, graph, NULL, &graph->tensors[below(graph->tensor_count)]};
    if (graph->node_count > 0) {
        at.node = &graph->nodes[below(graph->node_count)];
        const indices *operands = one_in(6) ? &at.node->outputs : &at.node->inputs;
        const int index = operands->count > 0 ? operands->at[below(operands->count)] : -1;
        at.tensor = index >= 0 ? &graph->tensors[index] : at.tensor;
    }
    some_mutation()(&at);
}

static sketch parent;

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    enum { MOST_TRIES = 8 };
    seed_dice(seed);
    sketch_forget();
    const fl_bytes before = sketch_copy(data, size);
    // Many a mutation finds nothing to change.
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (!sketch_read(&parent, before.data, before.size)) {
            parent.run = (run_sketch){0};
            parent.graph_count = 0;
            add_graph(&parent);
        }
        mutate(&parent);
        const size_t new_size = sketch_write(&parent, data, max_size);
        if (new_size > 0 && !fl_bytes_equal(before, (fl_bytes){data, new_size})) {
            return new_size;
        }
    }
    return size;
}

static bool can_be_joined(const graph_sketch *first, const graph_sketch *second) {
    if (first->outputs.count == 0 || second->inputs.count == 0 ||
        first->tensor_count + second->tensor_count > MAX_TENSORS / 2) {
        return false;
    }
    const tensor_sketch *result = &first->tensors[first->outputs.at[0]];
    const tensor_sketch *input = &second->tensors[second->inputs.at[0]];
    return (result->type == input->type || one_in(8)) &&
           (result->shape.rank == input->shape.rank || one_in(4));
}

// libFuzzer mutates instead when this declines.
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *child, size_t max_size,
                                 unsigned seed) {
    static sketch other;
    seed_dice(seed);
    sketch_forget();
    if (!sketch_read(&parent, first, first_size) || !sketch_read(&other, second, second_size) ||
        other.graph_count > 1 || !can_be_joined(parent.graphs, other.graphs)) {
        return 0;
    }
    append_sketch(&parent, &other);
    return sketch_write(&parent, child, max_size);
}
