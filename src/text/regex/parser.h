// The reading of a pattern. parse.c knows its structure, and classes.c its characters.

#ifndef FL_TEXT_REGEX_PARSER_H
#define FL_TEXT_REGEX_PARSER_H

#include <string.h>

#include "text/regex/tree.h"

typedef struct fl_regex_parser {
    fl_regex *regex;
    fl_error *error;
    const char *at;  // The pattern is known to be UTF-8.
    const char *end;
    fl_regex_node *room;  // For the next node.
    unsigned flags;
    int depth;
} fl_regex_parser;

// The byte `ahead` places on, or 0 past the end.
static inline char fl_peek(const fl_regex_parser *parser, size_t ahead) {
    return (char)(ahead < (size_t)(parser->end - parser->at) ? parser->at[ahead] : '\0');
}

// Moves past `text` if that comes next.
static inline bool fl_accept(fl_regex_parser *parser, const char *text) {
    const size_t length = strlen(text);
    const bool found =
        length <= (size_t)(parser->end - parser->at) && memcmp(parser->at, text, length) == 0;
    parser->at += found ? length : 0;
    return found;
}

// There must be one.
static inline uint32_t fl_take_character(fl_regex_parser *parser) {
    const fl_character next = fl_utf8_read_loosely(parser->at, (size_t)(parser->end - parser->at));
    parser->at += next.length;
    return next.code;
}

// Reads a literal, an escape, a dot or a class: whatever stands for one character of the text.
fl_status fl_parse_character(fl_regex_parser *parser, fl_regex_instruction *instruction);

// The instruction for a literal, under the present flags.
fl_status fl_compile_literal(fl_regex_parser *parser, uint32_t code,
                             fl_regex_instruction *instruction);

#endif
