// What an instruction makes of the text, for both of the matchers.

#ifndef FL_TEXT_REGEX_STEPS_H
#define FL_TEXT_REGEX_STEPS_H

#include "text/regex/program.h"

// All that an assertion can ask about a byte.
typedef enum fl_byte_kind {
    FL_TEXT_EDGE,
    FL_NEWLINE,
    FL_WORD_BYTE,
    FL_OTHER_BYTE,
    FL_BYTE_KINDS,
} fl_byte_kind;

// Before the start of the text, `at` is SIZE_MAX.
static inline fl_byte_kind fl_byte_kind_at(const fl_regex_query *query, size_t at) {
    if (at >= query->length) {
        return FL_TEXT_EDGE;
    }
    const char byte = query->text[at];
    if ((byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') ||
        byte == '_') {
        return FL_WORD_BYTE;
    }
    return byte == '\n' ? FL_NEWLINE : FL_OTHER_BYTE;
}

static inline unsigned fl_conditions_between(fl_byte_kind before, fl_byte_kind after) {
    const bool is_word_edge = (before == FL_WORD_BYTE) != (after == FL_WORD_BYTE);
    return (before == FL_TEXT_EDGE ? FL_AT_TEXT_START : 0U) |
           (after == FL_TEXT_EDGE ? FL_AT_TEXT_END : 0U) |
           (before <= FL_NEWLINE ? FL_AT_LINE_START : 0U) |
           (after <= FL_NEWLINE ? FL_AT_LINE_END : 0U) |
           (is_word_edge ? FL_AT_WORD_EDGE : FL_OFF_WORD_EDGE);
}

static inline fl_character fl_regex_character_at(const fl_regex_query *query, size_t at) {
    const uint8_t byte = (uint8_t)query->text[at];
    return byte <= FL_MAX_ASCII ? (fl_character){byte, 1}
                                : fl_utf8_read_loosely(query->text + at, query->length - at);
}

static inline bool fl_is_member(const fl_regex *regex, const fl_regex_class *set, uint32_t code) {
    if (code <= FL_MAX_ASCII) {
        return (set->ascii[code / 64] >> code % 64) & 1;
    }
    if (set->range_count == 0) {
        return false;
    }
    const fl_code_range *range = regex->ranges + set->first_range;
    for (size_t count = set->range_count; count > 1; count -= count / 2) {
        range += range[count / 2].first <= code ? count / 2 : 0;
    }
    return code >= range->first && code <= range->last;
}

// How many bytes `instruction` takes where `next` stands. 0 if it fails.
static inline uint32_t fl_regex_consume(const fl_regex *regex,
                                        const fl_regex_instruction *instruction,
                                        fl_character next) {
    switch (instruction->opcode) {
    case FL_REGEX_CHARACTER:
        return next.code == (uint32_t)instruction->operand ? next.length : 0;
    case FL_REGEX_CLASS:
        return fl_is_member(regex, &regex->classes[instruction->operand], next.code) ? next.length
                                                                                     : 0;
    default:
        return instruction->opcode == FL_REGEX_BYTE;
    }
}

#endif
