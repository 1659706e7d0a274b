#include "compiler/chain.h"

#include "base/scratch.h"

// Laying out a chain takes a look at each band.
enum { MOST_ROWS = 1 << 16 };

static bool is_plain(const fl_tensor *tensor) {
    return !tensor || (fl_type_in(tensor->type, FL_TYPES_PLAIN) && tensor->bytes > 0);
}

static bool may_have_bands(const fl_call *call) {
    if (!call->op->band_rule || call->input_count > FL_BAND_INPUTS || call->output_count != 1) {
        return false;
    }
    const fl_tensor *output = call->outputs[0];
    bool may = output->shape.rank >= 3 && is_plain(output) && output->shape.dims[1] > 1 &&
               output->shape.dims[1] <= MOST_ROWS;
    for (int i = 0; may && i < call->input_count; i++) {
        may = is_plain(call->inputs[i]);
    }
    return may;
}

bool fl_link_init(fl_link *link, fl_step *step) {
    const fl_call *call = &step->call;
    if (step->mode != FL_STEP_STATIC || step->is_remembered || !may_have_bands(call)) {
        return false;
    }
    const fl_tensor *output = call->outputs[0];
    *link = (fl_link){
        .step = step,
        .rule = {.y = FL_POINT_WINDOW, .least_rows = 1, .row_multiple = 1},
        .height = (size_t)output->shape.dims[1],
        .row_bytes = fl_tensor_row_bytes(output),
    };
    fl_window *y = &link->rule.y;
    y->input = y->output = output->shape.dims[1];
    for (int i = 0; i < call->input_count; i++) {
        if (call->inputs[i] && fl_shape_equal(&call->inputs[i]->shape, &output->shape)) {
            link->rule.inputs |= 1U << i;
        }
    }
    // Some row of the input must lie under every band.
    return call->op->band_rule(call, &link->rule) && fl_window_end(y, 0) > 0 &&
           fl_window_start(y, link->height - 1) < y->input;
}

static const fl_value *result_of(const fl_link *link) {
    return fl_value_of(link->step->call.outputs[0]);
}

static int find_source(const fl_chain *chain, int reader, const fl_tensor *input) {
    for (int i = reader - 1; i >= 0; i--) {
        if (&result_of(&chain->links[i])->tensor == input) {
            return i;
        }
    }
    return FL_NO_LINK;
}

static bool can_overwrite(const fl_link *link, const fl_link *source) {
    return (link->step->call.op->flags & FL_OP_IN_PLACE) && result_of(source)->readers == 1 &&
           source->rule.row_multiple == 1 && source->row_bytes == link->row_bytes &&
           fl_type_bits(result_of(source)->tensor.type) ==
               fl_type_bits(result_of(link)->tensor.type);
}

bool fl_chain_connect(fl_chain *chain) {
    const int last = chain->link_count - 1;
    int readers[FL_MAX_LINKS] = {0};
    for (int index = 0; index <= last; index++) {
        chain->links[index].holder = index;
    }
    chain->images = (size_t)result_of(&chain->links[last])->tensor.shape.dims[0];
    for (int index = last; index >= 0; index--) {
        fl_link *link = &chain->links[index];
        const fl_value *result = result_of(link);
        const bool stays_inside =
            !result->is_kept && readers[index] > 0 && readers[index] == result->readers;
        if ((index < last && !stays_inside) ||
            (size_t)result->tensor.shape.dims[0] != chain->images) {
            return false;
        }
        bool overwrites = false;
        for (int i = 0; i < link->step->call.input_count; i++) {
            const int source = link->sources[i] =
                find_source(chain, index, link->step->call.inputs[i]);
            if (source == FL_NO_LINK) {
                continue;
            }
            readers[source] += (int)(link->rule.inputs >> i & 1);
            if (!overwrites && can_overwrite(link, &chain->links[source])) {
                chain->links[source].holder = link->holder;
                overwrites = true;
            }
        }
    }
    return true;
}

void fl_chain_advance(const fl_chain *chain, size_t band, fl_link_rows rows[FL_MAX_LINKS]) {
    const int last = chain->link_count - 1;
    size_t ends[FL_MAX_LINKS] = {0};  // Of what the readers need.
    for (int index = 0; index < last; index++) {
        rows[index].kept = SIZE_MAX;
    }
    rows[last].kept = band * chain->band_height;
    ends[last] = rows[last].kept + chain->band_height;
    for (int index = last; index >= 0; index--) {
        const fl_link *link = &chain->links[index];
        const size_t multiple = link->rule.row_multiple;
        fl_link_rows *own = &rows[index];
        own->from = fl_max_size(own->to, own->kept - own->kept % multiple);
        own->to =
            fl_max_size(own->from, fl_min_size(fl_round_up(ends[index], multiple), link->height));
        own->kept = fl_min_size(own->kept, own->from);

        const fl_window *y = &link->rule.y;
        const size_t begin = fl_band_input_top(y, own->from);
        const size_t end =
            own->from < own->to ? (size_t)fl_min_int(fl_window_end(y, own->to - 1), y->input) : 0;
        for (int i = 0; i < link->step->call.input_count; i++) {
            const int source = link->sources[i];
            if (source != FL_NO_LINK) {
                rows[source].kept = fl_min_size(rows[source].kept, begin);
                ends[source] = fl_max_size(ends[source], end);
            }
        }
    }
}

// A thread that goes on from one band to the next needs no more rows than one that starts there.
void fl_chain_lay_out(fl_chain *chain) {
    const int last = chain->link_count - 1;
    for (size_t band = 0; band < chain->bands; band++) {
        fl_link_rows rows[FL_MAX_LINKS] = {0};
        fl_chain_advance(chain, band, rows);
        for (int index = 0; index < last; index++) {
            fl_link *link = &chain->links[index];
            if (link->holder == index) {
                link->capacity = fl_max_size(link->capacity, rows[index].to - rows[index].kept);
            }
        }
    }
    size_t bytes = fl_scratch_size(1, sizeof(fl_chain_cursor));
    size_t scratch_bytes = 0;
    for (int index = 0; index <= last; index++) {
        fl_link *link = &chain->links[index];
        link->offset = fl_claim(&bytes, link->capacity, link->row_bytes);
        scratch_bytes = fl_max_size(scratch_bytes, link->rule.scratch_bytes);
    }
    chain->scratch_offset = fl_claim(&bytes, scratch_bytes, 1);
    chain->thread_bytes = bytes;
}
