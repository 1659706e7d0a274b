// When a convolution packs its weights, and which others it can share them with.

#include "engines/conv/drivers.h"
#include "kernels/half.h"

enum { MOST_KEPT_SCRATCH = 1 << 20 };

typedef struct pack_call {
    fl_env *env;
    fl_conv *conv;
    const fl_conv_driver *driver;
    const fl_conv_operands *operands;
} pack_call;

static size_t scratch_bytes(const pack_call *call) {
    const size_t threads = (size_t)fl_threads_count(call->env->threads);
    return fl_size_add(fl_conv_weights_scratch(call->conv, call->operands),
                       fl_size_mul(threads, call->conv->thread_scratch));
}

static fl_status pack(const pack_call *call, void *to, char *scratch) {
    call->conv->packed = to;
    fl_conv_weights weights;
    FL_TRY(fl_conv_read_weights(call->env, call->conv, call->operands, scratch, &weights));
    call->driver->pack(call->conv, call->env, call->operands, &weights);
    return fl_env_poll(call->env);
}

// The room in which a large filter is converted is not kept.
static fl_status pack_constants(void *context, void *to) {
    const pack_call *call = context;
    fl_env *env = call->env;
    if (fl_conv_weights_scratch(call->conv, call->operands) <= MOST_KEPT_SCRATCH) {
        FL_TRY(fl_env_reserve_scratch(env, scratch_bytes(call)));
        return pack(call, to, env->scratch);
    }
    char *scratch = fl_alloc_data(&env->memory, scratch_bytes(call));
    const fl_status status = scratch ? pack(call, to, scratch) : FL_NO_MEMORY;
    fl_free(&env->memory, scratch);
    return status;
}

static uint64_t join(int32_t high, int32_t low) {
    return (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
}

static uint64_t encoding_of(const fl_tensor *tensor) {
    return join(tensor->quant.zero_point, (int32_t)fl_float_bits(tensor->quant.scale));
}

// All of the problem, but for the sizes of the activations and their padding.
static fl_layout describe_layout(const pack_call *call) {
    const fl_conv *conv = call->conv;
    const fl_conv_problem *problem = &conv->problem;
    const fl_tensor *input = call->operands->input;
    const fl_tensor *output = call->operands->output;
    return (fl_layout){
        .packer = call->driver,
        .kernel = conv->kernel_name,
        .bytes = conv->packed_bytes,
        .words = {
            conv->packing,
            join((int32_t)call->env->isa, (int32_t)conv->arithmetic),
            join((int32_t)input->type, (int32_t)output->type),
            encoding_of(input),
            encoding_of(output),
            problem->input_channels,
            problem->output_channels,
            problem->groups,
            join((int32_t)problem->form, problem->is_depthwise),
            join((int32_t)problem->rounding, problem->is_shuffled),
            join(problem->symmetric_inputs, (int32_t)fl_float_bits(problem->weight_offset)),
            join(problem->x.size, problem->x.stride),
            join(problem->y.size, problem->y.stride),
            join(problem->z.size, problem->z.stride),
            join(problem->x.dilation, problem->y.dilation),
            join(problem->z.dilation, problem->filter.output_axis),
            problem->filter.output_stride,
            problem->filter.input_stride,
            problem->filter.tap_stride,
            problem->stack.right_count,
        }};
}

fl_status fl_conv_plan_packed(fl_env *env, fl_conv *conv, const fl_conv_driver *driver,
                              const fl_conv_operands *operands) {
    pack_call call = {env, conv, driver, operands};
    const fl_tensor *sources[] = {operands->filter, operands->bias};
    const fl_packing packing = {describe_layout(&call), sources, FL_COUNT(sources), pack_constants,
                                &call};
    FL_TRY(fl_packed_plan(env, &conv->weights, &packing));
    conv->packed = conv->weights.data;
    conv->packed_editions = 0;
    return conv->weights.is_constant ? FL_OK : fl_env_reserve_scratch(env, scratch_bytes(&call));
}

fl_status fl_conv_refresh_packed(fl_env *env, fl_conv *conv, const fl_conv_driver *driver,
                                 const fl_conv_operands *operands) {
    const uint64_t editions =
        fl_add_edition(fl_add_edition(FL_FIRST_EDITION, operands->filter), operands->bias);
    if (editions == 0 || editions != conv->packed_editions) {
        conv->packed_editions = 0;
        FL_TRY(pack(&(pack_call){env, conv, driver, operands}, conv->weights.data, env->scratch));
        conv->packed_editions = editions;
    }
    return FL_OK;
}
