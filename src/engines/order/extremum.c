#include "engines/order/extremum.h"

#include "kernels/blocks/blocks.h"

typedef struct search_job {
    const fl_extremum *search;
    const fl_tensor *positions;
    const fl_tensor *input;
    size_t bands;
} search_job;

void fl_extremum_plan(fl_isa isa, fl_extremum *search, fl_order order, const fl_shape *shape,
                      int axis) {
    fl_reduce_kernels kernels;
    fl_reduce_init(&kernels, isa);
    *search = (fl_extremum){
        .order = order,
        .outer = fl_shape_span(shape, 0, axis),
        .length = (size_t)shape->dims[axis],
        .inner = fl_shape_span(shape, axis + 1, shape->rank),
        .fold_floats = kernels.f32[order == FL_LARGEST_FIRST ? FL_FOLD_MAX : FL_FOLD_MIN].row,
        .search_bytes = kernels.argmax_q8,
    };
}

// Searches several lines side by side: without branches, and in 32-bit lanes, so that the compiler
// vectorises it. The steps are those from one line to the next, and along each.
FL_ALWAYS_INLINE void search_float_lines(const fl_extremum *search, const float *from, size_t lines,
                                         size_t across, size_t along, int64_t *positions) {
    const float sign = search->order == FL_LARGEST_FIRST ? 1 : -1;
    float best[FL_BLOCK];
    int32_t places[FL_BLOCK];
    for (size_t i = 0; i < lines; i++) {
        best[i] = sign * from[i * across];
        places[i] = 0;
    }
    for (size_t place = 1; place < search->length; place++) {
        for (size_t i = 0; i < lines; i++) {
            const float value = sign * from[i * across + place * along];
            const bool is_number = !isnan(value);
            const bool wins = !(value <= best[i]) & is_number;
            places[i] = wins ? (int32_t)place : places[i];
            best[i] = wins ? value : best[i];
        }
    }
    fl_widen(kTfLiteInt32, positions, places, lines);
}

// ---- Along adjacent elements.

static size_t search_keys(const fl_extremum *search, TfLiteType type, const char *row) {
    const size_t size = fl_type_size(type);
    uint64_t best = 0;
    size_t position = 0;
    for (size_t first = 0; first < search->length; first += FL_BLOCK) {
        const size_t count = fl_min_size(FL_BLOCK, search->length - first);
        fl_block keys;
        fl_order_keys(search->order, type, &keys, row + first * size, count);
        for (size_t i = 0; i < count; i++) {
            position = keys.uints[i] > best ? first + i : position;
            best = keys.uints[i] > best ? keys.uints[i] : best;
        }
    }
    return position;
}

// Without a branch to mispredict, and in a form that the compiler vectorises.
static size_t find_first(const float *values, int32_t count, float wanted) {
    int32_t from_end = 1;
    for (int32_t i = 0; i < count; i++) {
        const int32_t distance = -(values[i] == wanted) & (count - i);
        from_end = distance > from_end ? distance : from_end;
    }
    return (size_t)(count - from_end);
}

// A vector kernel finds the best of each piece, and only the winning piece is read again.
static size_t search_floats(const fl_extremum *search, const float *row) {
    enum { PIECE = 256 };
    float best = 0;
    size_t position = 0;
    for (size_t first = 0; first < search->length; first += PIECE) {
        float value;
        const size_t length = fl_min_size(PIECE, search->length - first);
        search->fold_floats(&(fl_fold_args){row + first, &value, length, 1, 1});
        if (isnan(value)) {
            return search_keys(search, kTfLiteFloat32, (const char *)row);
        }
        if (first == 0 || (search->order == FL_LARGEST_FIRST ? value > best : value < best)) {
            best = value;
            position = first;
        }
    }
    const size_t length = fl_min_size(PIECE, search->length - position);
    return position + find_first(row + position, (int32_t)length, best);
}

static size_t search_row(const fl_extremum *search, TfLiteType type, const void *row) {
    if (type == kTfLiteFloat32) {
        return search_floats(search, row);
    }
    return search_keys(search, type, row);
}

static void store_positions(const fl_tensor *to, size_t first, const int64_t *positions,
                            size_t count) {
    fl_narrow(to->type, (char *)to->data + first * fl_type_size(to->type), positions, count);
}

static void search_rows(void *context, size_t begin, size_t end, int thread) {
    enum { SHORT_ROW = 32 };
    (void)thread;
    const search_job *job = context;
    const fl_tensor *input = job->input;
    const size_t row_bytes = job->search->length * fl_type_size(input->type);
    for (size_t first = begin; first < end; first += FL_BLOCK) {
        const size_t count = fl_min_size(FL_BLOCK, end - first);
        int64_t positions[FL_BLOCK];
        const char *rows = (const char *)input->data + first * row_bytes;
        if (input->type == kTfLiteFloat32 && job->search->length <= SHORT_ROW) {
            search_float_lines(job->search, (const float *)rows, count, job->search->length, 1,
                               positions);
        } else if (input->type == kTfLiteInt8 || input->type == kTfLiteUInt8) {
            const uint8_t flips = fl_byte_flips(job->search->order, input->type);
            job->search->search_bytes(
                positions, (fl_argmax_rows){(const uint8_t *)rows, count, row_bytes, flips});
        } else {
            for (size_t i = 0; i < count; i++) {
                positions[i] = (int64_t)search_row(job->search, input->type, rows + i * row_bytes);
            }
        }
        store_positions(job->positions, first, positions, count);
    }
}

// ---- Down a band of columns.

static void search_key_columns(const fl_extremum *search, TfLiteType type, const char *band,
                               size_t columns, int64_t *positions) {
    const size_t row_bytes = search->inner * fl_type_size(type);
    uint64_t best[FL_BLOCK] = {0};
    memset(positions, 0, columns * sizeof *positions);
    for (size_t row = 0; row < search->length; row++) {
        fl_block keys;
        fl_order_keys(search->order, type, &keys, band + row * row_bytes, columns);
        for (size_t i = 0; i < columns; i++) {
            positions[i] = keys.uints[i] > best[i] ? (int64_t)row : positions[i];
            best[i] = keys.uints[i] > best[i] ? keys.uints[i] : best[i];
        }
    }
}

// Turns pieces of the columns into rows, for which there is a kernel.
static void search_byte_columns(const fl_extremum *search, TfLiteType type, const char *band,
                                size_t columns, int64_t *positions) {
    enum { PIECE = 64 };
    const uint8_t flips = fl_byte_flips(search->order, type);
    uint8_t turned[FL_BLOCK * PIECE];
    uint8_t best[FL_BLOCK];
    for (size_t top = 0; top < search->length; top += PIECE) {
        const size_t length = fl_min_size(PIECE, search->length - top);
        const fl_plane plane = {
            1, {length, 1, (ptrdiff_t)search->inner}, {columns, (ptrdiff_t)length, 1}};
        fl_transpose_plane((char *)turned, band + top * search->inner, &plane);
        int64_t places[FL_BLOCK];
        search->search_bytes(places, (fl_argmax_rows){turned, columns, length, flips});
        for (size_t i = 0; i < columns; i++) {
            const uint8_t key = turned[i * length + (size_t)places[i]] ^ flips;
            if (top == 0 || key > best[i]) {
                best[i] = key;
                positions[i] = (int64_t)top + places[i];
            }
        }
    }
}

static void search_bands(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const search_job *job = context;
    const fl_extremum *search = job->search;
    const TfLiteType type = job->input->type;
    for (size_t item = begin; item < end; item++) {
        const size_t table = item / job->bands;
        const size_t column = item % job->bands * FL_BLOCK;
        const size_t columns = fl_min_size(FL_BLOCK, search->inner - column);
        const size_t start = table * search->length * search->inner + column;
        const void *band = (const char *)job->input->data + start * fl_type_size(type);
        int64_t positions[FL_BLOCK];
        if (type == kTfLiteFloat32) {
            search_float_lines(search, band, columns, 1, search->inner, positions);
        } else if (type == kTfLiteInt8 || type == kTfLiteUInt8) {
            search_byte_columns(search, type, band, columns, positions);
        } else {
            search_key_columns(search, type, band, columns, positions);
        }
        store_positions(job->positions, table * search->inner + column, positions, columns);
    }
}

void fl_extremum_run(fl_env *env, const fl_extremum *search, const fl_tensor *positions,
                     const fl_tensor *input) {
    search_job job = {search, positions, input, fl_divide_up(search->inner, FL_BLOCK)};
    const size_t cycles = search->length * fl_min_size(search->inner, FL_BLOCK);
    fl_parallel(env, search->outer * job.bands, fl_grain(cycles),
                search->inner == 1 ? search_rows : search_bands, &job);
}
