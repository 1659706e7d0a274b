// The driver for convolutions in three dimensions, and for transposed ones. A task computes some
// slices of the panels for one phase of one block of cells.

#include "engines/conv/volume.h"

#include "kernels/blocks/blocks.h"

enum { AXES = FL_AXES, MULTIPLY_ADDS_PER_CYCLE = 16 };

typedef struct volume_job {
    const fl_conv *conv;
    const fl_conv_input *input;
    char *output;
    size_t output_size;  // Of an element.
    char *scratch;       // It starts with the staged input: padded, and widened.
} volume_job;

static void stage_rows(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const volume_job *job = context;
    const fl_volume_axis *z = &job->conv->volume.axes[0];
    const fl_volume_axis *y = &job->conv->volume.axes[1];
    const fl_volume_axis *x = &job->conv->volume.axes[2];
    const size_t channels = job->conv->problem.input_channels;
    const size_t pixel_bytes = channels * fl_conv_left_size(job->conv);
    for (size_t row = begin; row < end; row++) {
        char *to = job->scratch + row * x->staged * pixel_bytes;
        // Within a margin, these wrap around.
        const size_t line = row % y->staged - y->margin;
        const size_t plane = row / y->staged % z->staged - z->margin;
        const size_t image = row / y->staged / z->staged;
        const uint8_t zero = fl_conv_left_zero(job->conv, job->input, image);
        if (line >= y->inputs || plane >= z->inputs) {
            memset(to, zero, x->staged * pixel_bytes);
            continue;
        }
        const size_t source = (image * z->inputs + plane) * y->inputs + line;
        const size_t filled = x->margin + x->inputs;
        memset(to, zero, x->margin * pixel_bytes);
        fl_conv_stage(job->conv, job->input, to + x->margin * pixel_bytes,
                      source * x->inputs * channels, x->inputs * channels);
        memset(to + filled * pixel_bytes, zero, (x->staged - filled) * pixel_bytes);
    }
}

// Returns their number. The taps of a transposed filter run backwards over the input.
static size_t fill_offsets(const fl_conv *conv, const fl_phase_axis phase[AXES], size_t *offsets) {
    const fl_volume_axis *axes = conv->volume.axes;
    const size_t count = phase[0].taps * phase[1].taps * phase[2].taps;
    const bool is_transposed = conv->problem.form == FL_CONV_TRANSPOSED;
    size_t tap = 0;
    for (size_t z = 0; z < phase[0].taps; z++) {
        for (size_t y = 0; y < phase[1].taps; y++) {
            const size_t row = z * axes[0].tap_step * axes[1].staged + y * axes[1].tap_step;
            for (size_t x = 0; x < phase[2].taps; x++, tap++) {
                offsets[is_transposed ? count - 1 - tap : tap] =
                    (row * axes[2].staged + x * axes[2].tap_step) * conv->problem.input_channels;
            }
        }
    }
    return count;
}

// Sets up to a block of a phase's cells from `first` on, and returns how many.
static size_t set_up_rows(const volume_job *job, const fl_phase_axis phase[AXES], size_t first,
                          fl_volume_space *space) {
    const fl_conv *conv = job->conv;
    const fl_volume_axis *axes = conv->volume.axes;
    const char *input = conv->volume.staged_pixels > 0 ? job->scratch : job->input->data;
    const size_t pixel_bytes = conv->problem.input_channels * fl_conv_left_size(conv);
    const size_t step = axes[AXES - 1].input_step * pixel_bytes;
    size_t count = 0;
    for (space->run_count = 0; count < FL_BLOCK_CELLS; space->run_count++) {
        fl_cell_run *run = &space->runs[space->run_count];
        run->image = first + count;
        for (int i = AXES - 1; i >= 0; i--) {
            run->first[i] = run->image % phase[i].cells;
            run->image /= phase[i].cells;
        }
        if (run->image >= conv->problem.batch) {
            break;
        }
        size_t source = run->image;
        for (int i = 0; i < AXES; i++) {
            source = source * axes[i].staged + phase[i].origin + run->first[i] * axes[i].input_step;
        }
        const size_t length =
            fl_min_size(phase[AXES - 1].cells - run->first[AXES - 1], FL_BLOCK_CELLS - count);
        for (size_t i = 0; i < length; i++) {
            space->rows[count + i] = input + source * pixel_bytes + i * step;
        }
        for (size_t i = 0; job->input->scales && i < length; i++) {
            space->row_scales[count + i] = job->input->scales[run->image];
            space->row_zero_points[count + i] =
                job->input->zero_points ? job->input->zero_points[run->image] : 0;
        }
        run->count = length;
        count += length;
    }
    return count;
}

// Moves blocks to `start` and beyond in a row of the output. The first and the last may lie partly
// outside it.
static void move_into_row(char *row, ptrdiff_t row_bytes, ptrdiff_t start, const char *from,
                          fl_plane blocks) {
    fl_loop *loop = &blocks.columns;
    const ptrdiff_t bytes = (ptrdiff_t)blocks.block_bytes;
    if (start < 0) {
        if (start + bytes > 0) {
            memcpy(row, from - start, (size_t)fl_min_int(start + bytes, row_bytes));
        }
        if (--loop->count == 0) {
            return;
        }
        start += loop->to_step;
        from += loop->from_step;
    }
    const ptrdiff_t last = start + (ptrdiff_t)(loop->count - 1) * loop->to_step;
    if (last + bytes > row_bytes) {
        loop->count--;
        if (last < row_bytes) {
            memcpy(row + last, from + (ptrdiff_t)loop->count * loop->from_step,
                   (size_t)(row_bytes - last));
        }
    }
    if (loop->count > 0) {
        fl_move_plane(row + start, from, &blocks);
    }
}

// Part of one line of each cell, as it lies in the results.
typedef struct line_part {
    size_t within[AXES - 1];  // Which line of the cell.
    size_t offset;            // In bytes from the start of the line.
    size_t bytes;
    const char *results;
    size_t results_step;
} line_part;

static void scatter_line(const volume_job *job, const fl_phase_axis phase[AXES],
                         const fl_volume_space *space, line_part part) {
    const fl_volume_axis *axes = job->conv->volume.axes;
    const fl_volume_axis *x = &axes[AXES - 1];
    const size_t pixel_bytes = job->conv->problem.output_channels * job->output_size;
    const size_t row_bytes = x->outputs * pixel_bytes;
    // Under any longer stride, too, a row has a single cell.
    const size_t step = fl_min_size(x->output_step, x->outputs + x->span) * pixel_bytes;
    const ptrdiff_t first = (ptrdiff_t)phase[AXES - 1].first_output * (ptrdiff_t)pixel_bytes;
    for (const fl_cell_run *run = space->runs; run < space->runs + space->run_count; run++) {
        size_t row = run->image;
        bool is_inside = true;
        for (int i = 0; i < AXES - 1; i++) {
            // Before the output, this wraps around.
            const size_t at = (size_t)phase[i].first_output + run->first[i] * axes[i].output_step +
                              part.within[i];
            is_inside = is_inside && at < axes[i].outputs && part.within[i] < phase[i].span;
            row = row * axes[i].outputs + at;
        }
        const fl_loop cells = {run->count, (ptrdiff_t)step, (ptrdiff_t)part.results_step};
        if (is_inside) {
            move_into_row(job->output + row * row_bytes, (ptrdiff_t)row_bytes,
                          first + (ptrdiff_t)(run->first[AXES - 1] * step + part.offset),
                          part.results, (fl_plane){part.bytes, cells, {.count = 1}});
        }
        part.results += run->count * part.results_step;
    }
}

// The results are the columns from `first` to `end` of each cell.
static void scatter(const volume_job *job, const fl_phase_axis phase[AXES],
                    const fl_volume_space *space, const fl_gemm *gemm, size_t first, size_t end) {
    const fl_volume_axis *axes = job->conv->volume.axes;
    const size_t channels = job->conv->problem.output_channels;
    const size_t length = axes[AXES - 1].span * channels;
    const size_t size = job->output_size;
    for (size_t line = first / length; line * length < end; line++) {
        const size_t from = fl_max_size(first, line * length);
        const size_t to = fl_min_size(end, line * length + phase[AXES - 1].span * channels);
        if (from < to) {
            scatter_line(job, phase, space,
                         (line_part){{line / axes[1].span, line % axes[1].span},
                                     (from - line * length) * size,
                                     (to - from) * size,
                                     (const char *)gemm->output + (from - first) * size,
                                     gemm->output_stride * size});
        }
    }
}

// Each slot has the column sums of its own tap.
static const int32_t *add_up_taps(const fl_conv *conv, const fl_gemm *gemm, void *to) {
    const size_t columns = conv->panels.kernel.columns;
    const uint32_t *from = (const uint32_t *)gemm->column_sums;
    for (size_t first = 0; first < gemm->column_count; first += columns) {
        uint32_t *sums = memset((uint32_t *)to + first, 0, columns * sizeof *sums);
        for (size_t tap = 0; tap < gemm->segment_count; tap++, from += columns) {
            for (size_t i = 0; i < columns; i++) {
                sums[i] += from[i];
            }
        }
    }
    return to;
}

// Computes the slices from `first` to `end` of one phase of one block.
static void compute_slices(const volume_job *job, size_t part, size_t first, size_t end,
                           char *scratch) {
    const fl_conv *conv = job->conv;
    const size_t columns = conv->panels.kernel.columns;
    fl_volume_space *space = (fl_volume_space *)scratch;
    size_t *offsets = (size_t *)(scratch + fl_scratch_size(1, sizeof *space));
    fl_phase_axis phase[AXES];
    fl_volume_locate_phase(conv, part % conv->volume.phases, phase);
    const size_t rows = set_up_rows(job, phase, part / conv->volume.phases * FL_BLOCK_CELLS, space);
    const size_t taps = fill_offsets(conv, phase, offsets);
    const size_t slot = fl_volume_first_slot(conv, phase);
    for (size_t slice = first; rows > 0 && slice < end; slice++) {
        const size_t panel = slice * FL_SLICE_PANELS;
        fl_gemm gemm = fl_panels_gemm(conv, panel, FL_SLICE_PANELS, slot + panel * taps);
        const size_t count = gemm.column_count;
        gemm.rows = space->rows;
        gemm.row_count = rows;
        gemm.segment_offsets = offsets;
        gemm.segment_count = taps;
        gemm.row_scales = job->input->scales ? space->row_scales : NULL;
        gemm.row_zero_points = space->row_zero_points;
        if (fl_conv_dots(conv)) {
            gemm.column_sums = add_up_taps(conv, &gemm, scratch + fl_volume_sums_offset(conv));
        }
        gemm.scratch = scratch + fl_volume_kernel_offset(conv);
        gemm.output = scratch + fl_volume_results_offset(conv);
        // Whole vectors are quicker to store.
        const size_t unit = conv->panels.kernel.column_unit;
        gemm.column_count = gemm.output_stride = fl_round_up(count, unit ? unit : columns / 2);
        conv->panels.kernel.run(&gemm);
        scatter(job, phase, space, &gemm, panel * columns, panel * columns + count);
    }
}

static size_t count_slices(const fl_conv *conv) {
    return fl_divide_up(conv->panels.count, FL_SLICE_PANELS);
}

// An item is one slice of one phase of one block, so that consecutive items read much the same
// input.
static void compute_items(void *context, size_t begin, size_t end, int thread) {
    const volume_job *job = context;
    const fl_conv *conv = job->conv;
    const size_t slices = count_slices(conv);
    char *scratch = job->scratch + conv->shared_scratch + (size_t)thread * conv->thread_scratch;
    for (size_t part = begin / slices; part * slices < end; part++) {
        compute_slices(job, part, fl_max_size(begin, part * slices) - part * slices,
                       fl_min_size(end - part * slices, slices), scratch);
    }
}

static void run(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch) {
    const fl_volume_plan *volume = &conv->volume;
    volume_job job = {conv, input, operands->output->data, fl_type_size(operands->output->type),
                      scratch};
    if (volume->staged_pixels > 0) {
        const size_t width = volume->axes[AXES - 1].staged;
        const size_t pixel_bytes = conv->problem.input_channels * fl_conv_left_size(conv);
        fl_parallel(env, volume->staged_pixels / width, fl_grain(width * pixel_bytes / 8),
                    stage_rows, &job);
        memset(scratch + volume->staged_pixels * pixel_bytes, 0,
               conv->panels.kernel.depth_group * fl_conv_left_size(conv));
    }
    const size_t columns =
        fl_min_size(conv->panels.count, FL_SLICE_PANELS) * conv->panels.kernel.columns;
    const size_t work = fl_min_size(volume->phase_cells, FL_BLOCK_CELLS) * volume->phase_taps *
                        conv->problem.input_channels * columns;
    const size_t blocks = fl_divide_up(volume->phase_cells, FL_BLOCK_CELLS);
    fl_parallel(env, blocks * volume->phases * count_slices(conv),
                fl_grain(work / MULTIPLY_ADDS_PER_CYCLE), compute_items, &job);
}

const fl_conv_driver fl_volume_driver = {fl_conv_plan_volume, fl_conv_pack_volume, run};
