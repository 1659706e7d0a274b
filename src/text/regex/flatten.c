// Replaces the forks of a program with lists. A list has all that one instruction, its head, leads
// to through forks, as far as the heads of other lists.
//
// The heads are those that RE2 picks, because they decide some matches. A fork that two lists share
// is in effect copied, so a loop whose body took no text may pass it a second time.

#include "text/regex/program.h"

typedef struct place_notes {
    bool is_head;
    bool follows_step;   // An instruction that is no fork leads here.
    int32_t forks;       // How many branches of forks lead here,
    int32_t near_forks;  // and how many of those the last walk met.
    int32_t walk;        // The last one that came here.
    int32_t list;        // Where the list of a head starts.
} place_notes;

typedef struct flattener {
    fl_regex *regex;
    const fl_regex_instruction *graph;
    int32_t length;
    place_notes *notes;
    int32_t *stack;
    int32_t *met;  // By the last walk, in order of priority.
    int32_t met_count;
    int32_t walks;
} flattener;

static fl_status walk(flattener *self, int32_t head) {
    int32_t *top = self->stack;
    self->walks++;
    self->met_count = 0;
    for (*top++ = head; top > self->stack;) {
        const int32_t place = *--top;
        place_notes *notes = &self->notes[place];
        if (notes->walk == self->walks) {
            continue;
        }
        notes->walk = self->walks;
        notes->near_forks = 0;
        self->met[self->met_count++] = place;
        if (self->graph[place].opcode == FL_REGEX_FORK && (place == head || !notes->is_head)) {
            *top++ = self->graph[place].operand;
            *top++ = self->graph[place].next;
        }
    }
    return fl_env_poll(self->regex->env);
}

// Of the places that the last walk met, each that some other fork leads to becomes a head.
static void split_off_shared_places(flattener *self) {
    for (int32_t i = 0; i < self->met_count; i++) {
        const fl_regex_instruction *instruction = &self->graph[self->met[i]];
        if (instruction->opcode == FL_REGEX_FORK) {
            self->notes[instruction->next].near_forks++;
            self->notes[instruction->operand].near_forks++;
        }
    }
    for (int32_t i = 0; i < self->met_count; i++) {
        place_notes *notes = &self->notes[self->met[i]];
        notes->is_head |= notes->near_forks < notes->forks;
    }
}

static fl_status pick_heads(flattener *self, int32_t start) {
    self->notes[start].is_head = true;
    for (int32_t place = 0; place < self->length; place++) {
        const fl_regex_instruction *instruction = &self->graph[place];
        place_notes *next = &self->notes[instruction->next];
        if (instruction->opcode == FL_REGEX_FORK) {
            next->forks++;
            self->notes[instruction->operand].forks++;
        } else {
            next->is_head = next->follows_step = true;
        }
    }
    // RE2 has no instruction for the start of group 0, and does not walk from its own start.
    for (int32_t place = 0; place < self->length; place++) {
        if (self->notes[place].follows_step && place != self->graph[start].next) {
            FL_TRY(walk(self, place));
            split_off_shared_places(self);
        }
    }
    return FL_OK;
}

static fl_status write_list(flattener *self, int32_t head) {
    fl_regex *regex = self->regex;
    self->notes[head].list = regex->length;
    FL_TRY(walk(self, head));
    for (int32_t i = 0; i < self->met_count; i++) {
        const int32_t place = self->met[i];
        fl_regex_instruction item = self->graph[place];
        if (place != head && self->notes[place].is_head) {
            item = (fl_regex_instruction){FL_REGEX_JUMP, .next = place};
        }
        item.has_alternative = true;
        FL_TRY(item.opcode == FL_REGEX_FORK ? FL_OK : fl_regex_append(regex, item));
    }
    // Every fork leads on to the match, so the list is not empty.
    regex->code[regex->length - 1].has_alternative = false;
    return FL_OK;
}

static fl_status write_lists(flattener *self, int32_t start) {
    fl_regex *regex = self->regex;
    FL_TRY(pick_heads(self, start));
    for (int32_t place = 0; place < self->length; place++) {
        FL_TRY(self->notes[place].is_head ? write_list(self, place) : FL_OK);
    }
    for (int32_t place = 0; place < regex->length; place++) {
        regex->code[place].next = self->notes[regex->code[place].next].list;
    }
    regex->start = self->notes[start].list;
    return FL_OK;
}

fl_status fl_regex_flatten(fl_regex *regex) {
    fl_memory *memory = &regex->env->memory;
    fl_regex_instruction *graph = regex->code;
    const size_t length = (size_t)regex->length;
    flattener self = {regex, graph, regex->length};
    self.notes = fl_alloc(memory, length, sizeof *self.notes + 2 * sizeof(int32_t));
    if (!self.notes) {
        return FL_NO_MEMORY;
    }
    self.stack = (int32_t *)(self.notes + length);
    self.met = self.stack + length;
    regex->code = fl_alloc(memory, length, sizeof *graph);
    regex->length = 0;
    const fl_status status = regex->code ? write_lists(&self, regex->start) : FL_NO_MEMORY;
    fl_free(memory, self.notes);
    fl_free(memory, graph);
    return status;
}
