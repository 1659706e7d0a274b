#include "base/selection.h"
#include "engines/conv/winograd.h"
#include "engines/elementwise/recode.h"

static const fl_conv_driver *driver_of(const fl_conv *conv) {
    if (conv->is_compact || conv->is_thin) {
        return conv->is_compact ? &fl_compact_driver : &fl_thin_driver;
    }
    if (!FL_HAS_CONVOLUTIONS) {
        return conv->problem.form == FL_CONV_MATRICES ? &fl_matrices_driver : &fl_dense_driver;
    }
    if (conv->uses_winograd) {
        return &fl_winograd_driver;
    }
    if (conv->problem.form != FL_CONV_PLANAR) {
        return conv->problem.form == FL_CONV_MATRICES ? &fl_matrices_driver : &fl_volume_driver;
    }
    return conv->problem.is_depthwise ? &fl_depthwise_driver : &fl_dense_driver;
}

// The operands as a driver sees them. Activations that no kernel takes have float32 stand-ins, at
// the start of the scratch.
typedef struct driver_operands {
    fl_conv_operands operands;
    fl_tensor input;
    fl_tensor output;
    size_t scratch_bytes;
} driver_operands;

static void view_operands(const fl_conv *conv, const fl_conv_operands *operands,
                          driver_operands *view) {
    view->operands = *operands;
    view->scratch_bytes = 0;
    if (conv->converts_activations) {
        view->input = fl_floats_like(operands->input, NULL);
        view->output = fl_floats_like(operands->output, NULL);
        view->operands.input = &view->input;
        view->operands.output = &view->output;
        view->scratch_bytes = fl_size_add(fl_scratch_size(view->input.bytes, 1),
                                          fl_scratch_size(view->output.bytes, 1));
    }
}

static fl_status reserve_scratch(fl_env *env, const fl_conv *conv, const driver_operands *view) {
    const size_t threads = (size_t)fl_threads_count(env->threads);
    const size_t input = fl_conv_input_scratch(conv, view->operands.input);
    const size_t running =
        fl_size_add(fl_size_add(view->scratch_bytes, input), conv->shared_scratch);
    return fl_env_reserve_scratch(env,
                                  fl_size_add(running, fl_size_mul(threads, conv->thread_scratch)));
}

// A layer whose images are now large and now tiny packs its weights once for each algorithm.
static void choose_algorithm(const fl_env *env, fl_conv *conv, const fl_tensor *filter) {
    if (FL_HAS_CONVOLUTIONS && conv->uses_winograd != fl_conv_suits_winograd(conv, env, filter)) {
        conv->uses_winograd = !conv->uses_winograd;
        const fl_packed weights = conv->weights;
        conv->weights = conv->idle_weights;
        conv->idle_weights = weights;
    }
}

fl_status fl_conv_plan(fl_env *env, fl_conv *conv, const fl_conv_problem *problem,
                       const fl_conv_operands *operands) {
    conv->problem = *problem;
    // Not every driver sets these two, and the last plan may have had another.
    conv->panels = (fl_panels){0};
    conv->packing = 0;
    FL_TRY(fl_conv_check_types(&env->error, conv, operands));
    choose_algorithm(env, conv, operands->filter);
    fl_stage_init(&conv->stage, env->isa);
    driver_operands view;
    view_operands(conv, operands, &view);
    driver_of(conv)->plan(conv, env, &view.operands);
    FL_TRY(reserve_scratch(env, conv, &view));
    return conv->is_thin ? FL_OK : fl_conv_plan_packed(env, conv, driver_of(conv), operands);
}

static void compute(fl_env *env, const fl_conv *conv, const fl_conv_operands *operands,
                    char *scratch) {
    const fl_conv_input input = fl_conv_read_input(env, conv, operands->input, scratch);
    driver_of(conv)->run(conv, env, operands, &input,
                         scratch + fl_conv_input_scratch(conv, operands->input));
}

static fl_status recode(fl_env *env, fl_tensor to, const fl_tensor *from) {
    const bool is_scaled = fl_tensor_is_quantized(&to) || fl_tensor_is_quantized(from);
    fl_recode_plan plan;
    FL_TRY(fl_plan_recode(env, &plan, is_scaled, from, &to));
    fl_run_recode(env, &plan, from, &to);
    return FL_OK;
}

static uint64_t count_multiply_adds(const fl_conv_problem *problem,
                                    const fl_conv_operands *operands) {
    if (problem->form == FL_CONV_MATRICES) {
        return (uint64_t)fl_tensor_count(operands->output) * problem->input_channels;
    }
    // Each weight meets each pixel of the smaller image once.
    const uint64_t pixels =
        problem->form == FL_CONV_TRANSPOSED
            ? fl_tensor_count(operands->input) / fl_max_size(problem->input_channels, 1)
            : fl_tensor_count(operands->output) / fl_max_size(problem->output_channels, 1);
    return pixels * fl_tensor_count(operands->filter);
}

fl_status fl_conv_run(fl_env *env, fl_conv *conv, const fl_conv_operands *operands) {
    if (env->is_profiling) {
        fl_env_note_work(env, conv->kernel_name, count_multiply_adds(&conv->problem, operands));
    }
    if (!conv->weights.is_constant && !conv->is_thin) {
        FL_TRY(fl_conv_refresh_packed(env, conv, driver_of(conv), operands));
    }
    conv->has_odd_runs = !conv->has_odd_runs;
    char *scratch = env->scratch;
    if (!conv->converts_activations) {
        compute(env, conv, operands, scratch);
        return FL_OK;
    }
    driver_operands view;
    view_operands(conv, operands, &view);
    view.input.data = scratch;
    view.output.data = scratch + fl_scratch_size(view.input.bytes, 1);
    FL_TRY(recode(env, view.input, operands->input));
    compute(env, conv, &view.operands, scratch + view.scratch_bytes);
    return recode(env, *operands->output, &view.output);
}

bool fl_conv_band_rule(const fl_conv *conv, const fl_conv_operands *operands, fl_band_rule *rule) {
    if (!driver_of(conv)->run_band || !conv->weights.is_constant || conv->converts_activations ||
        fl_conv_input_scratch(conv, operands->input) > 0) {
        return false;
    }
    rule->inputs = 1;
    rule->y = conv->problem.y;
    rule->least_rows = driver_of(conv)->least_band_rows(conv);
    rule->row_multiple = conv->uses_winograd ? fl_tile_period(&conv->problem.y) : 1;
    rule->weight_bytes = conv->packed_bytes;
    rule->scratch_bytes = fl_size_add(conv->shared_scratch, conv->thread_scratch);
    rule->kernel = conv->kernel_name;
    rule->multiply_adds = count_multiply_adds(&conv->problem, operands);
    return rule->least_rows > 0;
}

void fl_conv_run_band(const fl_conv *conv, const fl_conv_operands *operands, const fl_band *band) {
    const fl_conv_input input = fl_conv_plain_input(operands->input, band->inputs[0]);
    driver_of(conv)->run_band(conv, operands, &input, band);
}

void fl_conv_release(fl_env *env, fl_conv *conv) {
    fl_packed_release(env, &conv->weights);
    fl_packed_release(env, &conv->idle_weights);
}
