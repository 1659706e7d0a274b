// What a pattern is compiled to.

#ifndef FL_TEXT_REGEX_PROGRAM_H
#define FL_TEXT_REGEX_PROGRAM_H

#include "text/regex/regex.h"
#include "text/utf8.h"

// Jumps are relative, so a piece of code may be moved or copied.
typedef enum fl_regex_opcode {
    FL_REGEX_CHARACTER,  // Consumes the code point `operand`.
    FL_REGEX_CLASS,      // Consumes a member of the class with that number.
    FL_REGEX_BYTE,       // Consumes any byte.
    FL_REGEX_MATCH,
    FL_REGEX_JUMP,
    FL_REGEX_FORK,    // Jumps by `operand` and, with lower priority, by `other`.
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
    int32_t other;
} fl_regex_instruction;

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
    fl_regex_class *classes;
    int32_t class_count;
    fl_code_range *ranges;
    size_t range_count;
    int32_t group_count;
    struct fl_regex_matcher *matcher;  // One block.
};

// Completes a regex whose program is written.
fl_status fl_regex_create_matcher(fl_regex *regex);

#endif
