// The left operand of the GEMM driver.
//
// An input that needs neither padding nor widening is read where it lies. Otherwise the band of it
// under a block is first staged in the thread's scratch, and all the panels share that.

#include "engines/conv/dense.h"

enum { NARROW_BYTES = 512 };

// The first element of a pixel.
static size_t input_element(const fl_dense_job *job, size_t image, int64_t y, int64_t x) {
    const fl_dense_plan *dense = &job->conv->dense;
    const size_t pixel =
        (image * (size_t)dense->y.input + (size_t)y) * (size_t)dense->x.input + (size_t)x;
    return (pixel - job->input_origin) * job->conv->problem.input_channels;
}

// Stages `width` pixels of row `y` from column `left` on, with zeros where the image has none.
static void stage_run(const fl_dense_job *job, char *to, size_t image, int64_t y, int64_t left,
                      size_t width) {
    const fl_dense_plan *dense = &job->conv->dense;
    const size_t pixel_bytes = job->conv->problem.input_channels * dense->left_size;
    const size_t begin = (size_t)fl_clamp_int(-left, 0, (int64_t)width);
    const size_t end = (size_t)fl_clamp_int(dense->x.input - left, (int64_t)begin, (int64_t)width);
    const int zero = fl_dense_sifts(job->conv) ? job->input->zero_point
                                               : fl_conv_left_zero(job->conv, job->input, image);
    if (y < 0 || y >= dense->y.input || begin == end) {
        memset(to, zero, width * pixel_bytes);
        return;
    }
    if (begin > 0) {
        memset(to, zero, begin * pixel_bytes);
    }
    const size_t first = input_element(job, image, y, left + (int64_t)begin);
    const size_t count = (end - begin) * job->conv->problem.input_channels;
    if (fl_dense_sifts(job->conv)) {
        memcpy(to + begin * pixel_bytes, (const char *)job->input->data + first, count);
    } else {
        fl_conv_stage(job->conv, job->input, to + begin * pixel_bytes, first, count);
    }
    if (end < width) {
        memset(to + end * pixel_bytes, zero, (width - end) * pixel_bytes);
    }
}

// Where place `at` of a band lies in the input, for the block whose first output is `first`.
static int64_t band_source(const fl_window *window, const fl_band_axis *axis, size_t first,
                           size_t at) {
    const size_t gap = (size_t)window->dilation - axis->tap_step;
    return fl_window_start(window, first) + (int64_t)(gap ? at + at / axis->tap_step * gap : at);
}

// A band without gaps. Its rows are too short to be padded one at a time.
static void stage_narrow_band(const fl_dense_job *job, const fl_dense_block *block, char *band,
                              size_t rows, size_t columns) {
    const fl_conv *conv = job->conv;
    const fl_dense_plan *dense = &conv->dense;
    const size_t channels = conv->problem.input_channels;
    const size_t pixel_bytes = channels * dense->left_size;
    const size_t row_bytes = dense->band_x.length * pixel_bytes;
    const int64_t top = fl_window_start(&dense->y, block->top);
    const int64_t left = fl_window_start(&dense->x, block->left);
    const int64_t y = fl_max_int(top, 0);
    const int64_t x = fl_max_int(left, 0);
    const int64_t height = fl_min_int(top + (int64_t)rows, dense->y.input) - y;
    const int64_t width = fl_min_int(left + (int64_t)columns, dense->x.input) - x;
    if (height < (int64_t)rows || width < (int64_t)columns) {
        memset(band, fl_conv_left_zero(conv, job->input, block->image), rows * row_bytes);
    }
    if (height > 0 && width > 0) {
        const fl_loop loop = {(size_t)height, (ptrdiff_t)row_bytes,
                              (ptrdiff_t)((size_t)dense->x.input * channels)};
        fl_conv_stage_rows(conv, job->input,
                           band + (size_t)(y - top) * row_bytes + (size_t)(x - left) * pixel_bytes,
                           input_element(job, block->image, y, x), (size_t)width * channels, &loop);
    }
}

static void stage_band(const fl_dense_job *job, const fl_dense_block *block, char *band) {
    const fl_dense_plan *dense = &job->conv->dense;
    const fl_band_axis *across = &dense->band_x;
    const size_t pixel_bytes = job->conv->problem.input_channels * dense->left_size;
    const size_t run =
        across->tap_step < (size_t)dense->x.dilation ? across->tap_step : across->length;
    // The rows that a 1x1 window strides over are never read.
    const size_t step = dense->y.size == 1 ? (size_t)dense->y.stride : 1;
    const size_t rows =
        dense->band_y.length - (dense->block_height - block->height) * (size_t)dense->y.stride;
    const size_t columns =
        across->length - (dense->block_width - block->width) * (size_t)dense->x.stride;
    if (across->length * pixel_bytes <= NARROW_BYTES && run == across->length &&
        dense->band_y.tap_step == (size_t)dense->y.dilation && !fl_dense_sifts(job->conv)) {
        stage_narrow_band(job, block, band, rows, columns);
        return;
    }
    for (size_t row = 0; row < rows; row += step) {
        const int64_t y = band_source(&dense->y, &dense->band_y, block->top, row);
        for (size_t column = 0; column < columns; column += run) {
            stage_run(job, band + (row * across->length + column) * pixel_bytes, block->image, y,
                      band_source(&dense->x, across, block->left, column),
                      fl_min_size(run, columns - column));
        }
    }
}

// Stages the input if need be, and returns where the block's first window starts.
static const char *find_origin(const fl_dense_job *job, const fl_dense_block *block,
                               fl_dense_workspace *space) {
    const fl_conv *conv = job->conv;
    const fl_dense_plan *dense = &conv->dense;
    char *band = fl_dense_kernel_scratch(space) + dense->kernel_scratch;
    if (dense->band_bytes > 0 && !dense->is_pointwise) {
        stage_band(job, block, band);
        return band;
    }
    const size_t first = input_element(job, block->image, fl_window_start(&dense->y, block->top),
                                       fl_window_start(&dense->x, block->left));
    if (dense->band_bytes == 0) {
        return (const char *)job->input->data + first * dense->left_size;
    }
    const size_t pixels = block->height * block->width;
    if (dense->rounds_pixels) {
        fl_conv_round_rows(
            conv, &(fl_rounded_rows){band, space->row_scales, space->row_zero_points},
            (const float *)job->input->data + first, pixels, conv->problem.input_channels);
    } else {
        fl_conv_stage(conv, job->input, band, first, pixels * conv->problem.input_channels);
    }
    return band;
}

static void point_at_windows(const fl_conv *conv, const fl_dense_block *block, const char *origin,
                             const void **rows) {
    const fl_dense_plan *dense = &conv->dense;
    const size_t pixel_bytes = conv->problem.input_channels * dense->left_size;
    const size_t down = (size_t)dense->y.stride * dense->band_x.length * pixel_bytes;
    const size_t across = (size_t)dense->x.stride * pixel_bytes;
    const size_t width = block->width;
    for (size_t y = 0; y < block->height; y++) {
        const char *window = origin + y * down;
        size_t x = 0;
        // A shallow layer would notice a step of this loop for each pixel.
        for (; x + 4 <= width; x += 4, rows += 4) {
            rows[0] = window + x * across;
            rows[1] = window + (x + 1) * across;
            rows[2] = window + (x + 2) * across;
            rows[3] = window + (x + 3) * across;
        }
        for (; x < width; x++) {
            *rows++ = window + x * across;
        }
    }
}

static void sift_rows(const fl_dense_job *job, const fl_dense_block *block, const char *origin,
                      fl_dense_workspace *space) {
    const fl_conv *conv = job->conv;
    const fl_sieve sieve = fl_dense_sieve(conv, job->input);
    if (sieve.is_dense) {
        space->rows[0] = origin;
    } else {
        point_at_windows(conv, block, origin, space->rows);
    }
    const fl_gemm gemm = {
        .rows = space->rows,
        .row_count = block->height * block->width,
        .segment_offsets = (const size_t *)job->scratch,
        .segment_count = conv->dense.segment_count,
        .segment_length = conv->dense.segment_length,
        .column_count = conv->problem.output_channels,
        .weight_zero_point = conv->panels.layout.zero_point,
        .scratch = fl_dense_kernel_scratch(space),
    };
    conv->dense.sifter.sift(&gemm, &sieve);
}

static bool lies_within_rows(const fl_window *y, const fl_dense_block *block) {
    return fl_window_start(y, block->top) >= 0 &&
           fl_window_end(y, block->top + block->height - 1) <= y->input;
}

// Stages the window of one output at `slot`, and returns the next.
static char *stage_window(const fl_dense_job *job, char *slot, size_t image, int64_t top,
                          size_t x) {
    const fl_dense_plan *dense = &job->conv->dense;
    const size_t pixel_bytes = job->conv->problem.input_channels * dense->left_size;
    for (size_t y = 0; y < (size_t)dense->y.size; y++) {
        stage_run(job, slot + y * (size_t)dense->x.input * pixel_bytes, image, top + (int64_t)y,
                  fl_window_start(&dense->x, x), (size_t)dense->x.size);
    }
    return slot + (size_t)dense->x.size * pixel_bytes;
}

// See fl_dense_stages_edges.
static void stage_edges(const fl_dense_job *job, const fl_dense_block *block,
                        fl_dense_workspace *space) {
    const fl_dense_plan *dense = &job->conv->dense;
    const fl_window *x = &dense->x;
    const size_t step = (size_t)x->stride * job->conv->problem.input_channels;
    char *slot = fl_dense_kernel_scratch(space) + dense->kernel_scratch;
    for (size_t y = 0; y < block->height; y++) {
        const int64_t top = fl_window_start(&dense->y, block->top + y);
        const void **rows = space->rows + y * block->width;
        size_t begin = 0;
        size_t end = block->width;
        for (; begin < end && fl_window_start(x, block->left + begin) < 0; begin++) {
            rows[begin] = slot;
            slot = stage_window(job, slot, block->image, top, block->left + begin);
        }
        for (; begin < end && fl_window_end(x, block->left + end - 1) > x->input; end--) {
            rows[end - 1] = slot;
            slot = stage_window(job, slot, block->image, top, block->left + end - 1);
        }
        size_t at = input_element(job, block->image, top, fl_window_start(x, block->left + begin));
        for (const float *data = job->input->data; begin < end; begin++, at += step) {
            rows[begin] = data + at;
        }
    }
}

void fl_dense_set_up_rows(const fl_dense_job *job, const fl_dense_block *block,
                          fl_dense_workspace *space) {
    const fl_conv *conv = job->conv;
    space->segment_offsets = (const size_t *)job->scratch;
    if (fl_dense_stages_edges(conv) && lies_within_rows(&conv->dense.y, block)) {
        space->segment_offsets += conv->problem.groups * conv->dense.segment_count;
        stage_edges(job, block, space);
        return;
    }
    const char *origin = find_origin(job, block, space);
    if (fl_dense_sifts(job->conv)) {
        sift_rows(job, block, origin, space);
        return;
    }
    point_at_windows(job->conv, block, origin, space->rows);
    for (size_t i = 0; job->input->scales && i < block->height * block->width; i++) {
        space->row_scales[i] = job->input->scales[block->image];
        space->row_zero_points[i] =
            job->input->zero_points ? job->input->zero_points[block->image] : 0;
    }
}
