// Sums of float32 rows. The rows of each target are linked in a list, so that threads can take
// whole targets, and the result is written once.

#include "engines/reduce/scatter_floats.h"

#include "engines/copy/copy.h"

enum {
    CHUNK = 512,  // Columns.
    // So many rows are summed in float32, and their sums then in float64.
    GROUP = 16,
    FLOATS_PER_CYCLE = 4,
};

static const size_t no_row = SIZE_MAX;
static const float zeros[CHUNK];

typedef struct lists_job {
    const fl_scatter *scatter;
    const size_t *targets;
    const size_t *next;   // For each row.
    const size_t *first;  // For each target.
    float *to;
    const float *from;
} lists_job;

size_t fl_scatter_lists_bytes(const fl_scatter *scatter, const fl_tensor *to) {
    const size_t targets = fl_tensor_count(to) / scatter->columns;
    return fl_size_mul(fl_size_add(scatter->rows, targets), sizeof(size_t));
}

// Sums the next group of a list, from `column` on, and returns the row after it.
static size_t sum_group(const lists_job *job, size_t row, size_t column, float *sums,
                        size_t count) {
    const float *so_far = zeros;
    size_t taken = 0;
    do {
        const float *terms[] = {zeros, zeros, zeros, zeros};
        for (size_t i = 0; i < FL_COUNT(terms) && row != no_row; i++, taken++) {
            terms[i] = job->from + row * job->scatter->columns + column;
            row = job->next[row];
        }
        for (size_t i = 0; i < count; i++) {
            sums[i] = so_far[i] + ((terms[0][i] + terms[1][i]) + (terms[2][i] + terms[3][i]));
        }
        so_far = sums;
    } while (row != no_row && taken < GROUP);
    return row;
}

static void sum_list(const lists_job *job, size_t target, size_t column) {
    const size_t count = fl_min_size(CHUNK, job->scatter->columns - column);
    const bool continues = job->scatter->continues;
    float *to = job->to + target * job->scatter->columns + column;
    size_t row =
        continues ? job->first[target] : sum_group(job, job->first[target], column, to, count);
    if (row == no_row) {
        return;
    }
    double totals[CHUNK];
    float sums[CHUNK];
    for (size_t i = 0; i < count; i++) {
        totals[i] = to[i];
    }
    while (row != no_row) {
        row = sum_group(job, row, column, sums, count);
        for (size_t i = 0; i < count; i++) {
            totals[i] += sums[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        to[i] = (float)totals[i];
    }
}

// An item is one chunk of a target or, if only the targets are touched, of the first row of one.
static void sum_lists(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const lists_job *job = context;
    const size_t chunks = fl_divide_up(job->scatter->columns, CHUNK);
    for (size_t item = begin; item < end; item++) {
        const size_t index = item / chunks;
        if (!job->scatter->continues) {
            sum_list(job, index, item % chunks * CHUNK);
        } else if (job->targets[index] != FL_DROPPED_ROW &&
                   job->first[job->targets[index]] == index) {
            sum_list(job, job->targets[index], item % chunks * CHUNK);
        }
    }
}

void fl_scatter_by_lists(fl_env *env, const fl_scatter *scatter, const fl_tensor *to,
                         const fl_tensor *from, size_t *lists) {
    const size_t *targets = fl_scatter_targets(env);
    const size_t count =
        scatter->continues ? scatter->rows : fl_tensor_count(to) / scatter->columns;
    size_t *next = lists;
    size_t *first = lists + scatter->rows;
    for (size_t i = 0; i < count; i++) {
        const size_t target = scatter->continues ? targets[i] : i;
        if (target != FL_DROPPED_ROW) {
            first[target] = no_row;
        }
    }
    for (size_t row = scatter->rows; row-- > 0;) {
        if (targets[row] != FL_DROPPED_ROW) {
            next[row] = first[targets[row]];
            first[targets[row]] = row;
        }
    }
    const size_t items = count * fl_divide_up(scatter->columns, CHUNK);
    const size_t floats = (count + scatter->rows) * scatter->columns / fl_max_size(items, 1);
    fl_parallel(env, items, fl_grain(floats / FLOATS_PER_CYCLE), sum_lists,
                &(lists_job){scatter, targets, next, first, to->data, from->data});
}

bool fl_scatter_distinct(fl_env *env, const fl_scatter *scatter, const fl_tensor *to,
                         const fl_tensor *from) {
    const size_t *targets = fl_scatter_targets(env);
    const float *terms = from->data;
    float *sums = to->data;
    fl_fill(env, to, &(fl_cell){.bytes = sizeof(float)});
    for (size_t row = 0; row < scatter->rows; row++) {
        if (targets[row] != FL_DROPPED_ROW) {
            if (sums[targets[row]] != 0) {
                return false;
            }
            sums[targets[row]] += terms[row];
        }
    }
    return true;
}
