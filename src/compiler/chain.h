// A chain is a run of steps that are computed depth first, a band of rows at a time. What passes
// between them never exists whole: each thread keeps the few rows that it still needs, in its
// cache.

#ifndef FL_COMPILER_CHAIN_H
#define FL_COMPILER_CHAIN_H

#include "compiler/program.h"
#include "engines/band.h"

enum { FL_MAX_LINKS = 12, FL_NO_LINK = -1 };

typedef struct fl_link {
    fl_step *step;
    fl_band_rule rule;
    size_t height;  // Of its result.
    size_t row_bytes;
    int sources[FL_BAND_INPUTS];  // The link that computes each input, or FL_NO_LINK.
    int holder;       // Whose buffer it writes: its own, or a later one's that works in place.
    size_t capacity;  // Of its own buffer, in rows.
    size_t offset;    // Of that, in a thread's scratch.
} fl_link;

// Only the result of the last link is read outside it.
typedef struct fl_chain {
    size_t images;
    size_t band_height;  // In rows of the last link.
    size_t bands;        // In an image.
    size_t scratch_offset;
    size_t thread_bytes;
    int link_count;
    fl_link links[FL_MAX_LINKS];
} fl_chain;

// For one band, a link computes rows `from` to `to - 1`, and its readers need those from `kept` on.
typedef struct fl_link_rows {
    size_t kept;
    size_t from;
    size_t to;
} fl_link_rows;

// A thread's scratch starts with this.
typedef struct fl_chain_cursor {
    size_t next_band;  // Counted through all the images.
    fl_link_rows rows[FL_MAX_LINKS];
    size_t origins[FL_MAX_LINKS];  // The row at the start of each buffer.
} fl_chain_cursor;

static inline size_t fl_tensor_row_bytes(const fl_tensor *tensor) {
    return tensor->bytes / ((size_t)tensor->shape.dims[0] * (size_t)tensor->shape.dims[1]);
}

// The first row of the input that lies under row `top` of the output.
static inline size_t fl_band_input_top(const fl_window *y, size_t top) {
    return (size_t)fl_clamp_int(fl_window_start(y, top), 0, y->input);
}

// Whether a static step can be a link. If so, fills in what does not depend on its chain.
bool fl_link_init(fl_link *link, fl_step *step);

// Finds the sources and the holders. False if the links cannot be a chain.
bool fl_chain_connect(fl_chain *chain);

// Moves on to `band`, from the one before it or from zeroed rows.
void fl_chain_advance(const fl_chain *chain, size_t band, fl_link_rows rows[FL_MAX_LINKS]);

// Sizes and places the buffers, once the bands are chosen.
void fl_chain_lay_out(fl_chain *chain);

// chain_choice.c. Makes the chains that pay, for the present shapes, and drops the old ones.
fl_status fl_choose_chains(fl_program *program);

#endif
