#include "compiler/lower.h"

#include "compiler/inlining.h"
#include "compiler/missing_ops.h"
#include "compiler/passes/passes.h"

enum { SPARE_STEPS = 8 };

static bool declares_fixed_shape(const TfLiteTensor *tensor) {
    const TfLiteIntArray *signature = tensor->dims_signature;
    bool fixed = true;
    for (int axis = 0; signature && axis < signature->size; axis++) {
        fixed &= signature->data[axis] >= 0;
    }
    return fixed;
}

// No step has these among its inputs, so any that are computed are kept to the end of a run.
static const fl_tensor *hold_numbers(fl_value *value) {
    value->is_kept |= value->tensor.constancy != FL_CONSTANT;
    return &value->tensor;
}

static void link_blocks(fl_value *values, const TfLiteQuantization *quantization, fl_quant *quant) {
    if (quantization->type == kTfLiteBlockwiseQuantizationV2) {
        const TfLiteBlockwiseQuantizationV2 *blocks = quantization->params;
        quant->block_scales = hold_numbers(&values[blocks->scale]);
        quant->block_zero_points =
            blocks->zero_point < 0 ? NULL : hold_numbers(&values[blocks->zero_point]);
    } else if (quantization->type == kTfLiteBlockwiseQuantization) {
        // A file that leaves the zero points out names tensor 0, which LiteRT never reads.
        const TfLiteBlockwiseQuantization *runs = quantization->params;
        quant->block_scales = hold_numbers(&values[runs->scale]);
        quant->block_zero_points =
            runs->zero_point <= 0 ? NULL : hold_numbers(&values[runs->zero_point]);
    }
}

// Appends a value for each tensor. The caller frees `scope->values`.
static fl_status declare_values(fl_program *program, fl_scope *scope) {
    const fl_graph *graph = scope->graph;
    const int count = fl_graph_tensor_count(graph);
    scope->values = fl_alloc(&fl_program_env(program)->memory, (size_t)count, sizeof(fl_value *));
    if (!scope->values) {
        return FL_NO_MEMORY;
    }
    fl_value *values = program->values + program->value_count;
    program->value_count += count;
    for (int i = 0; i < count; i++) {
        scope->values[i] = &values[i];
        values[i] = (fl_value){
            .tensor = graph->extras[i].declared,
            .index = -1,
            .producer = FL_NO_STEP,
            .is_variable = graph->context.tensors[i].is_variable,
        };
        values[i].tensor.declares_fixed_shape = declares_fixed_shape(&graph->context.tensors[i]);
    }
    for (int i = 0; i < count; i++) {
        link_blocks(values, &graph->context.tensors[i].quantization, &values[i].tensor.quant);
    }
    return FL_OK;
}

static fl_tensor *declare_output(fl_program *program, int index) {
    fl_value *output = &program->values[index];
    output->is_output = true;
    output->is_kept = true;
    return &output->tensor;
}

static void declare_boundary(fl_program *program) {
    const fl_graph *graph = program->graph;
    fl_callee *callee = &program->callee;
    for (int i = 0; i < callee->input_count; i++) {
        fl_value *input = &program->values[graph->inputs->data[i]];
        // A client can neither write a constant nor make a variant, so those keep their values.
        input->is_input =
            program->is_callee || (!input->tensor.data && input->tensor.type != kTfLiteVariant);
        if (input->is_input) {
            input->tensor.data = NULL;
            input->tensor.constancy = FL_VARYING;
        }
        input->is_variable &= !program->is_callee;
        callee->inputs[i] = &input->tensor;
    }
    for (int i = 0; i < callee->output_count; i++) {
        callee->outputs[i] = declare_output(program, graph->outputs->data[i]);
    }
    for (int i = 0; i < fl_graph_tensor_count(graph) && !program->is_callee; i++) {
        if (graph->extras[i].is_signature_output) {
            declare_output(program, i);
        }
    }
}

static bool is_embedding(const fl_tensor *tensor) {
    const size_t batch = tensor->shape.rank > 1 ? (size_t)tensor->shape.dims[0] : 1;
    return fl_type_in(tensor->type, FL_TYPES_NUMBER) &&
           tensor->bytes <= fl_size_mul(batch, FL_MAX_EMBEDDING_BYTES);
}

// Large weights that are dequantised on their way to the last node are no embedding.
static bool is_weights(const fl_program *program, fl_value *value) {
    const fl_call *source = fl_producer_of(program, &value->tensor);
    return value->tensor.bytes > FL_MAX_EMBEDDING_BYTES && source->input_count == 1 &&
           source->inputs[0] && source->inputs[0]->constancy == FL_CONSTANT;
}

// People read a classifier's embedding from the input of its last node, without asking first. What
// passes between Flex nodes is hidden in TensorFlow too, and in training that is every gradient.
static void keep_embeddings(const fl_program *program, const fl_step *step) {
    const fl_call *call = &step->call;
    bool yields_output = false;
    for (int i = 0; i < call->output_count; i++) {
        yields_output |= fl_value_of(call->outputs[i])->is_output;
    }
    for (int i = 0; yields_output && i < call->input_count; i++) {
        fl_value *input = fl_value_of(call->inputs[i]);
        if (input && input->index >= 0 && input->producer != FL_NO_STEP &&
            !(step->is_flex && program->steps[input->producer].is_flex) &&
            is_embedding(&input->tensor) && !is_weights(program, input)) {
            input->is_kept = true;
        }
    }
}

static void keep_for_inspection(fl_program *program) {
    for (int i = 0; i < program->step_count; i++) {
        keep_embeddings(program, &program->steps[i]);
    }
    for (int i = 0; i < program->value_count; i++) {
        fl_value *value = &program->values[i];
        const bool asked = value->index >= 0 && (program->options->keep_all ||
                                                 program->graph->extras[value->index].custom.data);
        value->is_kept |= asked && value->producer != FL_NO_STEP;
    }
}

static bool is_undefined(const fl_value *value) {
    return value->producer == FL_NO_STEP && !value->is_input && !value->is_variable &&
           value->tensor.constancy != FL_CONSTANT;
}

// Converters leave tensors that nobody produces. They read as zeros.
static fl_status finish_values(fl_program *program) {
    for (int i = 0; i < program->value_count; i++) {
        fl_value *value = &program->values[i];
        if (is_undefined(value) && (value->readers > 0 || value->is_kept)) {
            FL_TRY(fl_tensor_allocate_zeros(program->options->host.pool, &value->tensor));
            value->tensor.constancy = FL_CONSTANT;
        }
        if (value->is_input || value->is_variable || value->is_kept) {
            program->boundary[program->boundary_count++] = value;
        }
    }
    return FL_OK;
}

fl_status fl_check_expansion(const fl_module *module, size_t bulk) {
    if (bulk >
        fl_size_add(fl_size_mul(module->bulk, FL_MAX_LOAD_GROWTH), FL_MAX_LOAD_EXTRA_BYTES)) {
        return FL_FAIL(module->memory->error,
                       "with its calls expanded, the model passes the limit of %d times its size",
                       FL_MAX_LOAD_GROWTH);
    }
    return FL_OK;
}

static fl_status admit(fl_lowering *lowering, const fl_module *module, const fl_graph_size *size) {
    lowering->size += 1 + size->tensors + size->nodes;
    lowering->bulk = fl_size_add(lowering->bulk, size->bulk);
    if (lowering->size > FL_MAX_PROGRAM_SIZE) {
        return FL_FAIL(module->memory->error,
                       "with its calls expanded, the model passes the limit of %d "
                       "tensors and nodes",
                       FL_MAX_PROGRAM_SIZE);
    }
    return fl_check_expansion(module, lowering->bulk);
}

static fl_status create_program(fl_lowering *lowering, fl_graph *graph, fl_program **result) {
    fl_memory *memory = &lowering->options->host.env->memory;
    fl_graph_size size = {0};
    fl_measure_graph(lowering->options, graph, lowering->depth, &size);
    FL_TRY(admit(lowering, graph->module, &size));
    fl_program *program = *result = fl_alloc(memory, 1, sizeof *program);
    if (!program) {
        return FL_NO_MEMORY;
    }
    program->graph = graph;
    program->options = lowering->options;
    program->is_callee = lowering->depth > 0 || lowering->options->as_callee;
    program->callee = (fl_callee){
        .methods = lowering->options->callee_methods,
        .graph_index = graph->index,
        .input_count = graph->inputs->size,
        .output_count = graph->outputs->size,
        .inputs = fl_alloc(memory, (size_t)graph->inputs->size, sizeof(fl_tensor *)),
        .outputs = fl_alloc(memory, (size_t)graph->outputs->size, sizeof(fl_tensor *)),
    };
    // Steps point at values, so there is room from the start for an attribute of each node, and
    // for what the passes add.
    const size_t spare = lowering->options->optimize ? size.nodes + SPARE_STEPS : 0;
    program->value_capacity = (int)(size.tensors + size.nodes + spare);
    program->step_capacity = (int)(size.nodes + spare);
    program->values = fl_alloc(memory, (size_t)program->value_capacity, sizeof(fl_value));
    program->steps = fl_alloc(memory, (size_t)program->step_capacity, sizeof(fl_step));
    program->boundary = fl_alloc(memory, size.tensors, sizeof(fl_value *));
    const bool complete = program->callee.inputs && program->callee.outputs && program->values &&
                          program->steps && program->boundary;
    return complete ? FL_OK : FL_NO_MEMORY;
}

static fl_status lower_nodes(fl_lowering *lowering, fl_program *program, fl_scope *scope);

// The inputs and outputs of `graph` are the very values that `node` has.
static fl_status inline_graph(fl_lowering *lowering, fl_program *program, const fl_scope *outer,
                              const TfLiteNode *node, fl_graph *graph) {
    fl_scope scope = {graph, .site = outer->site};
    FL_TRY(declare_values(program, &scope));
    for (int i = 0; i < graph->inputs->size; i++) {
        scope.values[graph->inputs->data[i]] = outer->values[node->inputs->data[i]];
    }
    for (int i = 0; i < graph->outputs->size; i++) {
        scope.values[graph->outputs->data[i]] = outer->values[node->outputs->data[i]];
    }
    lowering->depth++;
    const fl_status status = lower_nodes(lowering, program, &scope);
    lowering->depth--;
    fl_free(&fl_program_env(program)->memory, scope.values);
    return status;
}

static fl_status lower_node(fl_lowering *lowering, fl_program *program, const fl_scope *scope,
                            int index) {
    const fl_node *node = &scope->graph->nodes[index];
    fl_graph *inlined;
    FL_TRY(fl_env_poll(fl_program_env(program)));
    FL_TRY(fl_find_inlined(lowering, scope->graph, node, &inlined));
    return inlined ? inline_graph(lowering, program, scope, &node->node, inlined)
                   : fl_bind_node(lowering, program, scope, index);
}

static fl_status lower_nodes(fl_lowering *lowering, fl_program *program, fl_scope *scope) {
    const TfLiteIntArray *plan = fl_plan_to_compile(scope->graph, lowering->options);
    for (int i = 0; i < plan->size; i++) {
        const int node = plan->data[i];
        scope->site = scope->graph == program->graph ? node : scope->site;
        const fl_status status = lower_node(lowering, program, scope, node);
        if (status != FL_OK) {
            scope->graph->blamed_node = node;
            fl_error_locate(&fl_program_env(program)->error, "%s",
                            fl_node_text(scope->graph, node).text);
            return status;
        }
    }
    return FL_OK;
}

static fl_status lower_graph(fl_lowering *lowering, fl_graph *graph, fl_program **result) {
    FL_TRY(create_program(lowering, graph, result));
    fl_program *program = *result;
    fl_scope scope = {graph};
    FL_TRY(declare_values(program, &scope));
    // Only these have public tensors, and not those of the graphs that are inlined.
    for (int i = 0; i < program->value_count; i++) {
        program->values[i].index = i;
    }
    declare_boundary(program);
    const fl_status status = lower_nodes(lowering, program, &scope);
    fl_free(&fl_program_env(program)->memory, scope.values);
    FL_TRY(status);
    if (!program->is_callee) {
        keep_for_inspection(program);
    }
    if (program->options->optimize) {
        FL_TRY(fl_run_passes(program));
    }
    FL_TRY(fl_defer_assignments(program));
    return finish_values(program);
}

fl_status fl_program_compile(fl_graph *graph, const fl_compile_options *options,
                             fl_program **program) {
    *program = NULL;
    FL_TRY(options->shapes_only ? FL_OK : fl_check_missing_ops(options->host.env, graph, true));
    const fl_status status = lower_graph(&(fl_lowering){.options = options}, graph, program);
    if (status != FL_OK) {
        fl_program_destroy(*program);
        *program = NULL;
    }
    return status;
}

fl_status fl_lower_callee(fl_lowering *lowering, fl_program *caller, fl_graph *graph,
                          fl_callee **callee) {
    const int limit = fl_program_env(caller)->limits.call_depth;
    if (lowering->depth >= limit) {
        return FL_FAIL(&fl_program_env(caller)->error,
                       "subgraphs call each other more than %d deep", limit);
    }
    fl_program *program = NULL;
    lowering->depth++;
    const fl_status status = lower_graph(lowering, graph, &program);
    lowering->depth--;
    if (program) {
        *(caller->last_child ? &caller->last_child->next_sibling : &caller->first_child) = program;
        caller->last_child = program;
        *callee = &program->callee;
    }
    return status;
}
