// The rows of the op table, and which of them have run.

#ifndef FL_TESTS_ROWS_H
#define FL_TESTS_ROWS_H

#include "ops/table.h"
#include "sketch.h"

size_t row_count(void);
const fl_binding *row_at(size_t index);
const fl_binding *row_of(const node_sketch *node);  // NULL if there is none.

// Whether a node of the sketch has a row of that family, or with that in its name.
bool uses_rows(const sketch *self, const char *family, const char *name_part);

void note_success(const sketch *self);
bool has_run(size_t index);
bool has_idle_row(const sketch *self);  // In its main graph.
void report_rows(void);

#endif
