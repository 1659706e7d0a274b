#include "engines/fft/fft.h"

enum { LAST = FL_FFT_AXES - 1 };

// An element is `parts` real numbers.
static fl_fft_layout lay_out(const fl_shape *shape, int rank, size_t parts) {
    fl_fft_layout layout = {.dims = {fl_shape_span(shape, 0, shape->rank - rank)}};
    for (int axis = LAST; axis >= 0; axis--) {
        const int back = FL_FFT_AXES - axis;
        if (axis > 0) {
            layout.dims[axis] = back <= rank ? (size_t)shape->dims[shape->rank - back] : 1;
        }
        layout.strides[axis] = parts;
        parts = fl_size_mul(parts, layout.dims[axis]);
    }
    return layout;
}

// `source` is where the data lies before the sweep, and afterwards.
static fl_status add_sweep(fl_env *env, fl_fft *fft, int axis, size_t length, fl_fft_layout *source,
                           const fl_fft_layout *to) {
    fl_fft_sweep *sweep = &fft->sweeps[fft->sweep_count++];
    *sweep = (fl_fft_sweep){.axis = axis, .from = *source, .to = *to, .lines = 1};
    for (int other = 0; other < FL_FFT_AXES; other++) {
        sweep->counts[other] =
            other == axis ? 1 : fl_min_size(source->dims[other], to->dims[other]);
        sweep->lines *= sweep->counts[other];
        fft->pads |= other != axis && source->dims[other] < to->dims[other];
    }
    *source = *to;
    fl_line_fft *lines = &fft->axes[axis];
    FL_TRY(fl_line_fft_plan(env, lines, length, sweep->lines));
    const size_t threads = sweep->lines > 1 ? (size_t)fl_threads_count(env->threads) : 1;
    return fl_env_reserve_scratch(
        env, fl_size_add(fft->staging_bytes, fl_size_mul(threads, lines->work_bytes)));
}

// Along every axis but the last.
static fl_status add_outer_sweeps(fl_env *env, fl_fft *fft, fl_fft_layout *source,
                                  const fl_fft_layout *to) {
    for (int axis = LAST - 1; axis > 0; axis--) {
        if (to->dims[axis] > 1) {
            FL_TRY(add_sweep(env, fft, axis, to->dims[axis], source, to));
        }
    }
    return FL_OK;
}

fl_status fl_fft_plan(fl_env *env, fl_fft *fft, fl_fft_kind kind, int rank, size_t last_length,
                      const fl_tensor *input, const fl_tensor *output) {
    const bool is_single = input->type == kTfLiteFloat32 || input->type == kTfLiteComplex64;
    const bool is_inverse = kind == FL_FFT_INVERSE || kind == FL_FFT_TO_REAL;
    for (int axis = 0; axis < FL_FFT_AXES; axis++) {
        fft->axes[axis].type = is_single ? kTfLiteFloat32 : kTfLiteFloat64;
        fft->axes[axis].kind = is_inverse ? FL_FFT_INVERSE : FL_FFT_FORWARD;
    }
    fft->axes[LAST].kind = kind;
    fft->sweep_count = 0;
    fft->staging_bytes = 0;
    fft->pads = input->bytes == 0;
    if (fft->pads) {
        return FL_OK;
    }
    fl_fft_layout source = lay_out(&input->shape, rank, kind == FL_FFT_FROM_REAL ? 1 : 2);
    const fl_fft_layout result = lay_out(&output->shape, rank, kind == FL_FFT_TO_REAL ? 1 : 2);
    if (kind != FL_FFT_TO_REAL) {
        FL_TRY(add_sweep(env, fft, LAST, last_length, &source, &result));
        return add_outer_sweeps(env, fft, &source, &result);
    }
    if (result.dims[1] * result.dims[2] > 1) {
        fl_shape shape = output->shape;
        shape.dims[shape.rank - 1] = (int32_t)(last_length / 2 + 1);
        const fl_fft_layout spectra = lay_out(&shape, rank, 2);
        FL_TRY(fl_tensor_size(&env->error, input->type, &shape, &fft->staging_bytes));
        fft->staging_bytes = fl_round_up(fft->staging_bytes, FL_CACHE_LINE);
        FL_TRY(add_outer_sweeps(env, fft, &source, &spectra));
    }
    return add_sweep(env, fft, LAST, last_length, &source, &result);
}

typedef struct sweep_job {
    const fl_fft_sweep *sweep;
    const fl_line_fft *fft;
    char *from;
    char *to;
    char *work;
} sweep_job;

static void locate_line(const sweep_job *job, size_t line, void **from, void **to) {
    const fl_fft_sweep *sweep = job->sweep;
    size_t from_start = 0;
    size_t to_start = 0;
    for (int axis = LAST; axis >= 0; axis--) {
        const size_t position = line % sweep->counts[axis];
        line /= sweep->counts[axis];
        from_start += position * sweep->from.strides[axis];
        to_start += position * sweep->to.strides[axis];
    }
    *from = job->from + from_start * fl_type_size(job->fft->type);
    *to = job->to + to_start * fl_type_size(job->fft->type);
}

// The last line makes up the last group.
static void sweep_groups(void *context, size_t begin, size_t end, int thread) {
    const sweep_job *job = context;
    const fl_fft_sweep *sweep = job->sweep;
    fl_line_group lines = {
        .from_step = sweep->from.strides[sweep->axis],
        .to_step = sweep->to.strides[sweep->axis],
        .available = sweep->from.dims[sweep->axis],
    };
    for (size_t group = begin; group < end; group++) {
        for (size_t lane = 0; lane < job->fft->group; lane++) {
            const size_t line = fl_min_size(group * job->fft->group + lane, sweep->lines - 1);
            locate_line(job, line, &lines.from[lane], &lines.to[lane]);
        }
        fl_line_fft_run(job->fft, &lines, job->work + (size_t)thread * job->fft->work_bytes);
    }
}

void fl_fft_run(fl_env *env, const fl_fft *fft, const fl_tensor *input, const fl_tensor *output) {
    if (fft->pads) {
        memset(output->data, 0, output->bytes);
    }
    char *from = input->data;
    for (int i = 0; i < fft->sweep_count; i++) {
        const fl_fft_sweep *sweep = &fft->sweeps[i];
        const fl_line_fft *lines = &fft->axes[sweep->axis];
        char *to = fft->staging_bytes > 0 && sweep->axis != LAST ? env->scratch : output->data;
        sweep_job job = {sweep, lines, from, to, (char *)env->scratch + fft->staging_bytes};
        fl_parallel(env, fl_divide_up(sweep->lines, lines->group), fl_line_fft_grain(lines),
                    sweep_groups, &job);
        from = to;
    }
}

void fl_fft_release(fl_env *env, fl_fft *fft) {
    for (int axis = 0; axis < FL_FFT_AXES; axis++) {
        fl_line_fft_release(env, &fft->axes[axis]);
    }
}
