#include "rows.h"

#include <stdio.h>

enum { MAX_ROWS = 4096 };

static struct {
    const fl_binding *row;
    const fl_family *family;
    bool has_run;
} rows[MAX_ROWS];

size_t row_count(void) {
    static size_t count;
    for (const fl_family *family = count ? NULL : fl_families; family && family->rows; family++) {
        for (const fl_binding *row = family->rows; row->op && count < MAX_ROWS; row++) {
            rows[count].row = row;
            rows[count++].family = family;
        }
    }
    return count;
}

const fl_binding *row_at(size_t index) {
    return rows[index].row;
}

const fl_binding *row_of(const node_sketch *node) {
    const TfLiteRegistration registration = registration_of(node);
    return fl_find_binding(&registration);
}

// One past the last if the node has no row.
static size_t index_of(const node_sketch *node) {
    const fl_binding *row = row_of(node);
    const size_t count = row_count();
    size_t index = 0;
    while (index < count && rows[index].row != row) {
        index++;
    }
    return index;
}

bool uses_rows(const sketch *self, const char *family, const char *name_part) {
    for (const graph_sketch *graph = self->graphs; graph < self->graphs + self->graph_count;
         graph++) {
        for (int i = 0; i < graph->node_count; i++) {
            const size_t index = index_of(&graph->nodes[i]);
            if (strstr(sketch_text(graph->nodes[i].name), name_part) ||
                (index < row_count() && strcmp(rows[index].family->title, family) == 0)) {
                return true;
            }
        }
    }
    return false;
}

void note_success(const sketch *self) {
    for (const graph_sketch *graph = self->graphs; graph < self->graphs + self->graph_count;
         graph++) {
        for (int i = 0; i < graph->node_count; i++) {
            rows[index_of(&graph->nodes[i])].has_run = true;
        }
    }
}

bool has_run(size_t index) {
    return rows[index].has_run;
}

bool has_idle_row(const sketch *self) {
    bool found = false;
    for (int i = 0; i < self->graphs[0].node_count; i++) {
        found |= !has_run(index_of(&self->graphs[0].nodes[i]));
    }
    return found;
}

void report_rows(void) {
    size_t idle = 0;
    fputs("rows of the op table that were in no graph that ran:", stderr);
    for (size_t i = 0; i < row_count(); i++) {
        const fl_binding *row = rows[i].row;
        const TfLiteRegistration builtin = {.builtin_code = (int32_t)row->builtin};
        if (!rows[i].has_run) {
            fprintf(stderr, " %s", row->name ? row->name : fl_registration_name(&builtin));
            idle++;
        }
    }
    fprintf(stderr, " (%zu of %zu)\n", idle, row_count());
}
