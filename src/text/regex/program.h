// What a pattern is compiled to.

#ifndef FL_TEXT_REGEX_PROGRAM_H
#define FL_TEXT_REGEX_PROGRAM_H

#include "text/regex/regex.h"
#include "text/utf8.h"

// Unless it fails, each goes on to its `next`.
typedef enum fl_regex_opcode {
    FL_REGEX_CHARACTER,  // Consumes the code point `operand`.
    FL_REGEX_CLASS,      // Consumes a member of the class with that number.
    FL_REGEX_BYTE,       // Consumes any byte.
    FL_REGEX_MATCH,
    FL_REGEX_JUMP,
    FL_REGEX_FORK,    // Also goes to `operand`, with lower priority. Flattening removes these.
    FL_REGEX_SAVE,    // Notes the position. Group n has the slots 2n and 2n + 1.
    FL_REGEX_ASSERT,  // Goes on only where an fl_regex_condition holds.
} fl_regex_opcode;

typedef enum fl_regex_condition {
    FL_AT_TEXT_START = 1 << 0,
    FL_AT_TEXT_END = 1 << 1,
    FL_AT_LINE_START = 1 << 2,
    FL_AT_LINE_END = 1 << 3,
    FL_AT_WORD_EDGE = 1 << 4,
    FL_OFF_WORD_EDGE = 1 << 5,
} fl_regex_condition;

typedef struct fl_regex_instruction {
    fl_regex_opcode opcode;
    int32_t operand;
    int32_t next;
    bool has_alternative;  // The instruction after this one is tried too, with lower priority.
} fl_regex_instruction;

enum { FL_PLACE_OF_MATCH = 0 };

typedef struct fl_code_range {
    uint32_t first;
    uint32_t last;
} fl_code_range;

// Its ranges are in order, and apart.
typedef struct fl_regex_class {
    uint64_t ascii[2];  // A bit for each.
    size_t first_range;
    size_t range_count;
} fl_regex_class;

struct fl_regex {
    fl_env *env;
    fl_regex_instruction *code;
    int32_t length;
    int32_t start;
    bool has_assertions;
    fl_regex_class *classes;
    int32_t class_count;
    fl_code_range *ranges;
    size_t range_count;
    int32_t group_count;
    struct fl_regex_matcher *matcher;  // One block.
    struct fl_regex_scout *scout;
};

fl_status fl_regex_append(fl_regex *regex, fl_regex_instruction instruction);

// These complete a regex whose program is written, in this order.
fl_status fl_regex_flatten(fl_regex *regex);
fl_status fl_regex_create_scout(fl_regex *regex);
fl_status fl_regex_create_matcher(fl_regex *regex);

void fl_regex_free_scout(fl_regex *regex);

// Reads on to the first place where a match ends, or else to the end of the text. No match starts
// between `from` and the stretch that leads there.
fl_status fl_regex_scout_ahead(const fl_regex *regex, const fl_regex_query *query, size_t from,
                               fl_span *stretch, bool *found);

#endif
