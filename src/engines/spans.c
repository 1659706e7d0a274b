#include "engines/spans.h"

fl_spans fl_cut_spans(size_t terms, size_t shortest, size_t longest, size_t tiles) {
    enum { ENOUGH_ITEMS = 16 };
    const size_t shared = fl_divide_up(terms, fl_divide_up(ENOUGH_ITEMS, tiles));
    const size_t length = fl_min_size(fl_round_up(shared, shortest), longest);
    return (fl_spans){fl_divide_up(terms, length), length};
}

static void add_floats(float *restrict sums, const float *restrict terms, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sums[i] += terms[i];
    }
}

// In pairs, and pairs of pairs.
void fl_join_spans(const fl_spans *spans, const fl_tensor *sum, void *others) {
    for (size_t step = 1; step < spans->count; step *= 2) {
        for (size_t span = 0; span + step < spans->count; span += 2 * step) {
            add_floats(fl_partial_result(sum, others, span),
                       fl_partial_result(sum, others, span + step), sum->bytes / sizeof(float));
        }
    }
}
