#include "runtime/chains.h"

#include "base/clock.h"

typedef struct chain_job {
    const fl_chain *chain;
    const fl_env *env;
    int64_t nanoseconds[FL_MAX_LINKS];  // That the invoking thread has spent on each link.
} chain_job;

static fl_chain_cursor *cursor_of(const chain_job *job, int thread) {
    return (fl_chain_cursor *)((char *)job->env->scratch +
                               (size_t)thread * job->chain->thread_bytes);
}

static char *row_in_tensor(const fl_tensor *tensor, size_t image, size_t row) {
    return (char *)tensor->data +
           (image * (size_t)tensor->shape.dims[1] + row) * fl_tensor_row_bytes(tensor);
}

static char *row_of_link(const fl_chain *chain, fl_chain_cursor *cursor, int index, size_t image,
                         size_t row) {
    const int holder = chain->links[index].holder;
    const fl_link *link = &chain->links[holder];
    if (holder == chain->link_count - 1) {
        return row_in_tensor(link->step->call.outputs[0], image, row);
    }
    return (char *)cursor + link->offset + (row - cursor->origins[holder]) * link->row_bytes;
}

// In each buffer that has no room for the next rows, moves those that are still needed to the
// start.
static void make_room(const fl_chain *chain, fl_chain_cursor *cursor) {
    for (int index = 0; index < chain->link_count - 1; index++) {
        const fl_link *link = &chain->links[index];
        const fl_link_rows *rows = &cursor->rows[index];
        if (link->holder != index || rows->to - cursor->origins[index] <= link->capacity) {
            continue;
        }
        if (rows->kept < rows->from) {
            memmove((char *)cursor + link->offset, row_of_link(chain, cursor, index, 0, rows->kept),
                    (rows->from - rows->kept) * link->row_bytes);
        }
        cursor->origins[index] = rows->kept;
    }
}

static void run_link(const fl_chain *chain, fl_chain_cursor *cursor, int index, size_t image) {
    const fl_link *link = &chain->links[index];
    const fl_call *call = &link->step->call;
    const fl_link_rows *rows = &cursor->rows[index];
    const size_t row_length = link->row_bytes / fl_type_size(call->outputs[0]->type);
    fl_band band = {
        .image = image,
        .top = rows->from,
        .height = rows->to - rows->from,
        .first = (image * link->height + rows->from) * row_length,
        .count = (rows->to - rows->from) * row_length,
        .banded = link->rule.inputs,
        .input_top = fl_band_input_top(&link->rule.y, rows->from),
        .output = row_of_link(chain, cursor, index, image, rows->from),
        .scratch = (char *)cursor + chain->scratch_offset,
    };
    for (int i = 0; i < call->input_count; i++) {
        if (link->sources[i] != FL_NO_LINK) {
            band.inputs[i] = row_of_link(chain, cursor, link->sources[i], image, band.input_top);
        } else if (band.banded >> i & 1) {
            band.inputs[i] = row_in_tensor(call->inputs[i], image, band.input_top);
        } else if (call->inputs[i]) {
            band.inputs[i] = call->inputs[i]->data;
        }
    }
    call->op->run_band(call, &band);
}

static void run_bands(void *context, size_t begin, size_t end, int thread) {
    chain_job *job = context;
    const fl_chain *chain = job->chain;
    fl_chain_cursor *cursor = cursor_of(job, thread);
    const bool is_timed = job->env->is_profiling && thread == 0;
    for (size_t band = begin; band < end; band++) {
        // A thread that has just done the band above still has the rows that the two share.
        if (band != cursor->next_band || band % chain->bands == 0) {
            memset(cursor, 0, sizeof *cursor);
        }
        cursor->next_band = band + 1;
        fl_chain_advance(chain, band % chain->bands, cursor->rows);
        make_room(chain, cursor);
        for (int index = 0; index < chain->link_count; index++) {
            const int64_t began = is_timed ? fl_nanoseconds() : 0;
            if (cursor->rows[index].from < cursor->rows[index].to) {
                run_link(chain, cursor, index, band / chain->bands);
            }
            if (is_timed) {
                job->nanoseconds[index] += fl_nanoseconds() - began;
            }
        }
    }
}

// The links share the time of the whole as they shared that of one thread.
static void add_to_profile(fl_env *env, const chain_job *job, int64_t elapsed) {
    const fl_chain *chain = job->chain;
    int64_t total = 1;
    for (int index = 0; index < chain->link_count; index++) {
        total += job->nanoseconds[index];
    }
    for (int index = 0; index < chain->link_count; index++) {
        const fl_link *link = &chain->links[index];
        link->step->runs++;
        link->step->work.kernel = link->rule.kernel;
        link->step->work.multiply_adds += link->rule.multiply_adds;
        link->step->work.nanoseconds +=
            (uint64_t)((double)elapsed * (double)job->nanoseconds[index] / (double)total);
    }
    env->work.nanoseconds += (uint64_t)elapsed;
}

fl_status fl_run_chain(const fl_chain *chain) {
    const fl_call *last = &chain->links[chain->link_count - 1].step->call;
    fl_env *env = last->env;
    FL_TRY(last->outputs[0]->data ? FL_OK : fl_tensor_allocate(last->pool, last->outputs[0]));
    chain_job job = {chain, env};
    for (int thread = 0; thread < fl_threads_count(env->threads); thread++) {
        cursor_of(&job, thread)->next_band = SIZE_MAX;
    }
    const int64_t began = env->is_profiling ? fl_nanoseconds() : 0;
    fl_parallel(env, chain->images * chain->bands, FL_HUGE_ITEMS, run_bands, &job);
    if (env->is_profiling) {
        add_to_profile(env, &job, fl_nanoseconds() - began);
    }
    return FL_OK;
}
