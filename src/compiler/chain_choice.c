// Cuts each run of steps that can work in bands into the chains that save the most time. The cut
// may depend on the number of threads, since it changes no result.

#include <math.h>

#include "compiler/chain.h"

// A rough model of one core.
enum {
    CACHE_BYTES = 384 << 10,  // For the rows and the weights of a chain.
    SMALL_BYTES = 96 << 10,   // So much of a whole tensor stays in the cache anyway.
    FAR_BYTES_PER_CYCLE = 12,
    NEAR_BYTES_PER_CYCLE = 48,
    WEIGHT_BYTES_PER_CYCLE = 64,
    COMPUTED_BYTES_PER_CYCLE = 16,
    MULTIPLY_ADDS_PER_CYCLE = 16,
    BARRIER_CYCLES = 2000,
    CALL_CYCLES = 150,
};

static double cycles_per_row(const fl_chain *chain, const fl_link *link) {
    return (double)link->rule.multiply_adds / (double)(chain->images * link->height) /
               MULTIPLY_ADDS_PER_CYCLE +
           (double)link->row_bytes / COMPUTED_BYTES_PER_CYCLE;
}

// What the traffic between the links would cost if they were steps of their own.
static double spared_cycles(const fl_chain *chain, size_t threads) {
    double cycles = 0;
    for (int index = 0; index < chain->link_count - 1; index++) {
        const double share =
            (double)chain->links[index].step->call.outputs[0]->bytes / (double)threads;
        cycles += fmax(share - SMALL_BYTES, 0) / FAR_BYTES_PER_CYCLE;
        cycles += threads > 1 ? BARRIER_CYCLES : 0;
    }
    return cycles;
}

// What working in bands costs instead, or infinity if they do not fit the cache.
static double added_cycles(const fl_chain *chain, size_t threads) {
    const int last = chain->link_count - 1;
    const double part = (double)chain->band_height / (double)chain->links[last].height;
    fl_link_rows rows[FL_MAX_LINKS] = {0};
    fl_chain_advance(chain, (chain->bands - 1) / 2, rows);
    double footprint = 0;
    double work = 0;
    double per_band = 0;
    double per_start = 0;
    for (int index = 0; index <= last; index++) {
        const fl_link *link = &chain->links[index];
        const double held = (double)(rows[index].to - rows[index].kept);
        const double overlap = fmax(held - part * (double)link->height, 0);
        const double row_bytes = link->holder == index ? (double)link->row_bytes : 0;
        footprint += held * row_bytes + (double)link->rule.weight_bytes;
        work += part * (double)link->height * cycles_per_row(chain, link);
        per_band += CALL_CYCLES + (double)link->rule.weight_bytes / WEIGHT_BYTES_PER_CYCLE +
                    overlap * row_bytes / NEAR_BYTES_PER_CYCLE;
        per_start += overlap * cycles_per_row(chain, link);
    }
    const double turns = (double)fl_divide_up(chain->images * chain->bands, threads);
    const double idle_turns = turns - (double)chain->images / part / (double)threads;
    const double sharing = threads > 1 ? per_start + idle_turns * work : 0;
    return footprint > CACHE_BYTES ? INFINITY : turns * per_band + sharing;
}

static size_t most_bands(const fl_chain *chain) {
    size_t bands = chain->links[chain->link_count - 1].height;
    for (int index = 0; index < chain->link_count; index++) {
        const fl_link *link = &chain->links[index];
        bands = fl_min_size(bands, link->height / link->rule.least_rows);
    }
    return bands;
}

static void cut_into_bands(fl_chain *chain, size_t band_height) {
    const fl_link *last = &chain->links[chain->link_count - 1];
    chain->band_height = fl_max_size(fl_round_up(band_height, last->rule.row_multiple), 1);
    chain->bands = fl_divide_up(last->height, chain->band_height);
}

// Leaves the best bands in `chain`, and returns the cycles that it saves.
static double choose_bands(fl_chain *chain, size_t threads) {
    const double spared = fl_chain_connect(chain) ? spared_cycles(chain, threads) : 0;
    const size_t height = chain->links[chain->link_count - 1].height;
    double best = 0;
    size_t best_height = height;
    for (size_t bands = spared > 0 ? most_bands(chain) : 0; bands > 0; bands = bands * 2 / 3) {
        cut_into_bands(chain, fl_divide_up(height, bands));
        const double saved = spared - added_cycles(chain, threads);
        if (isinf(saved)) {
            break;
        }
        if (saved > best) {
            best = saved;
            best_height = chain->band_height;
        }
    }
    cut_into_bands(chain, best_height);
    return best;
}

// A step of a run, and the best cut of the run as far as that step.
typedef struct candidate {
    fl_link link;
    double saved;
    int last_length;  // Of the chain that ends here. 1 for a step on its own.
} candidate;

static double try_chain(fl_chain *chain, const candidate *first, int length, size_t threads) {
    chain->link_count = length;
    for (int index = 0; index < length; index++) {
        chain->links[index] = first[index].link;
    }
    return choose_bands(chain, threads);
}

static void find_best_cut(candidate *run, int last, size_t threads) {
    run[last].saved = last > 0 ? run[last - 1].saved : 0;
    run[last].last_length = 1;
    size_t weight_bytes = run[last].link.rule.weight_bytes;
    for (int first = last - 1; first >= 0 && last - first < FL_MAX_LINKS; first--) {
        weight_bytes = fl_size_add(weight_bytes, run[first].link.rule.weight_bytes);
        if (weight_bytes > CACHE_BYTES) {
            break;
        }
        fl_chain chain;
        const int length = last - first + 1;
        const double saved = try_chain(&chain, &run[first], length, threads) +
                             (first > 0 ? run[first - 1].saved : 0);
        if (saved > run[last].saved) {
            run[last].saved = saved;
            run[last].last_length = length;
        }
    }
}

static fl_status make_chain(fl_env *env, const candidate *first, int length, size_t threads) {
    fl_chain *chain = first->link.step->chain = fl_alloc(&env->memory, 1, sizeof *chain);
    if (!chain) {
        return FL_NO_MEMORY;
    }
    try_chain(chain, first, length, threads);
    fl_chain_lay_out(chain);
    for (int index = 0; index < length; index++) {
        chain->links[index].step->mode = FL_STEP_LINKED;
    }
    return fl_env_reserve_scratch(env, fl_size_mul(threads, chain->thread_bytes));
}

static fl_status cut_run(fl_env *env, candidate *run, int length) {
    const size_t threads = (size_t)fl_threads_count(env->threads);
    for (int last = 0; last < length; last++) {
        find_best_cut(run, last, threads);
    }
    for (int end = length; end > 0; end -= run[end - 1].last_length) {
        const int links = run[end - 1].last_length;
        FL_TRY(links > 1 ? make_chain(env, &run[end - links], links, threads) : FL_OK);
    }
    return FL_OK;
}

static fl_status cut_runs(fl_program *program, candidate *run) {
    int length = 0;
    for (int index = 0; index < program->step_count; index++) {
        fl_step *step = &program->steps[index];
        if (fl_link_init(&run[length].link, step)) {
            length++;
        } else if (step->mode != FL_STEP_FOLDED) {
            FL_TRY(cut_run(fl_program_env(program), run, length));
            length = 0;
        }
    }
    return cut_run(fl_program_env(program), run, length);
}

fl_status fl_choose_chains(fl_program *program) {
    fl_memory *memory = &fl_program_env(program)->memory;
    size_t largest = 0;
    for (int index = 0; index < program->step_count; index++) {
        fl_step *step = &program->steps[index];
        fl_free(memory, step->chain);
        step->chain = NULL;
        if (step->mode == FL_STEP_STATIC && step->call.op->band_rule) {
            largest = fl_max_size(largest, step->call.outputs[0]->bytes);
        }
    }
    if (largest <= SMALL_BYTES) {
        return FL_OK;
    }
    candidate *run = fl_alloc_data(memory, fl_size_mul((size_t)program->step_count, sizeof *run));
    const fl_status status = run ? cut_runs(program, run) : FL_NO_MEMORY;
    fl_free(memory, run);
    return status;
}
