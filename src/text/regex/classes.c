// The parts of a pattern that stand for one character.

#include "text/regex/parser.h"
#include "text/regex/ranges.h"
#include "text/unicode/unicode.h"

// A class of ASCII, as the first and last characters of its ranges.
typedef struct ascii_class {
    const char *name;
    char ranges[10];
} ascii_class;

static const ascii_class posix_classes[] = {
    {"alnum", "09AZaz"},
    {"alpha", "AZaz"},
    {"ascii", "\0\x7f"},
    {"blank", "\t\t  "},
    {"cntrl", "\0\x1f\x7f\x7f"},
    {"digit", "09"},
    {"graph", "!~"},
    {"lower", "az"},
    {"print", " ~"},
    {"punct", "!/:@[`{~"},
    {"space", "\t\r  "},
    {"upper", "AZ"},
    {"word", "09AZ__az"},
    {"xdigit", "09AFaf"},
};

// A capital negates each.
static const ascii_class perl_classes[] = {
    {"dD", "09"},
    {"sS", "\t\n\f\r  "},
    {"wW", "09AZ__az"},
};

static bool is_named(const char *name, size_t length, const char *known) {
    return strlen(known) == length && memcmp(name, known, length) == 0;
}

static fl_status refuse(const fl_regex_parser *parser, const char *from, const char *cause) {
    return FL_FAIL(parser->error, "'%.*s' %s", (int)fl_min_int(parser->at - from, 64), from, cause);
}

// A negated set leaves out every case of its members.
static fl_status close_set(fl_regex_parser *parser, size_t start, bool negated) {
    FL_TRY(parser->flags & FL_FOLDS_CASE ? fl_ranges_fold(parser->regex, start) : FL_OK);
    return negated ? fl_ranges_negate(parser->regex, start) : FL_OK;
}

static fl_status add_range(fl_regex_parser *parser, uint32_t first, uint32_t last, bool negated) {
    const size_t start = parser->regex->range_count;
    FL_TRY(fl_ranges_add(parser->regex, first, last));
    return close_set(parser, start, negated);
}

static fl_status add_ascii_class(fl_regex_parser *parser, const ascii_class *known, bool negated) {
    const size_t start = parser->regex->range_count;
    for (const char *range = known->ranges; range[1] != '\0'; range += 2) {
        FL_TRY(fl_ranges_add(parser->regex, (uint8_t)range[0], (uint8_t)range[1]));
    }
    return close_set(parser, start, negated);
}

// One letter names all the categories that begin with it.
static fl_status add_property(fl_regex *regex, const fl_property *property, const char *name,
                              size_t length) {
    const bool by_initial = property == &fl_categories && length == 1;
    for (size_t i = 0; i < property->run_count; i++) {
        const char *value = property->names[property->runs[i] & 0xff];
        if (value[0] != '\0' &&
            (by_initial ? value[0] == name[0] : is_named(name, length, value))) {
            const uint32_t last =
                i + 1 < property->run_count ? (property->runs[i + 1] >> 8) - 1 : FL_MAX_CODE_POINT;
            FL_TRY(fl_ranges_add(regex, property->runs[i] >> 8, last));
        }
    }
    return FL_OK;
}

// \pL, \p{Greek}, \p{^Greek}, \P{Greek}
static fl_status parse_unicode_class(fl_regex_parser *parser) {
    const char *from = parser->at;
    bool negated = from[1] == 'P';
    parser->at += 2;
    const bool braced = fl_accept(parser, "{");
    negated ^= braced && fl_accept(parser, "^");
    const char *name = parser->at;
    const char *brace = memchr(name, '}', (size_t)(parser->end - name));
    if (braced ? !brace : name == parser->end) {
        return refuse(parser, from, "lacks the end of a class's name");
    }
    const size_t length = braced ? (size_t)(brace - name) : 1;
    parser->at += length + braced;
    if (is_named(name, length, "Any")) {
        return add_range(parser, 0, FL_MAX_CODE_POINT, negated);
    }
    const size_t start = parser->regex->range_count;
    FL_TRY(add_property(parser->regex, &fl_categories, name, length));
    FL_TRY(add_property(parser->regex, &fl_scripts, name, length));
    if (parser->regex->range_count == start) {
        return refuse(parser, from, "names no category or script");
    }
    return close_set(parser, start, negated);
}

// Reads an escape that stands for a class, if one comes next.
static fl_status parse_class_escape(fl_regex_parser *parser, bool *found) {
    const char letter = fl_peek(parser, 1);
    *found = fl_peek(parser, 0) == '\\';
    if (*found && (letter == 'p' || letter == 'P')) {
        return parse_unicode_class(parser);
    }
    for (size_t i = 0; *found && i < FL_COUNT(perl_classes); i++) {
        if (memchr(perl_classes[i].name, letter, 2)) {
            parser->at += 2;
            return add_ascii_class(parser, &perl_classes[i], letter == perl_classes[i].name[1]);
        }
    }
    *found = false;
    return FL_OK;
}

// Reads the like of [:alpha:] and [:^alpha:], if one comes next.
static fl_status parse_posix_class(fl_regex_parser *parser, bool *found) {
    const char *from = parser->at;
    const char *close = fl_accept(parser, "[:")
                            ? memmem(parser->at, (size_t)(parser->end - parser->at), ":]", 2)
                            : NULL;
    *found = close != NULL;
    if (!close) {
        parser->at = from;
        return FL_OK;
    }
    const bool negated = fl_accept(parser, "^");
    const char *name = parser->at;
    parser->at = close + 2;
    for (size_t i = 0; i < FL_COUNT(posix_classes); i++) {
        if (is_named(name, (size_t)(close - name), posix_classes[i].name)) {
            return add_ascii_class(parser, &posix_classes[i], negated);
        }
    }
    return refuse(parser, from, "names no class");
}

// 36 for what is neither a digit nor a letter.
static uint32_t digit_value(char byte) {
    const char small = (char)(byte | 0x20);
    if (byte >= '0' && byte <= '9') {
        return (uint32_t)(byte - '0');
    }
    return small >= 'a' && small <= 'z' ? (uint32_t)(small - 'a' + 10) : 36;
}

// Returns how many digits it took.
static size_t take_digits(fl_regex_parser *parser, uint32_t base, size_t most, uint32_t *code) {
    size_t count = 0;
    *code = 0;
    for (; count < most && digit_value(fl_peek(parser, 0)) < base && *code <= FL_MAX_CODE_POINT;
         count++) {
        *code = *code * base + digit_value(*parser->at++);
    }
    return count;
}

// From after the backslash.
static bool take_escape(fl_regex_parser *parser, uint32_t *code) {
    static const char letters[] = "afnrtv";
    static const char controls[] = "\a\f\n\r\t\v";
    if (fl_accept(parser, "x{")) {
        return take_digits(parser, 16, SIZE_MAX, code) > 0 && *code <= FL_MAX_CODE_POINT &&
               fl_accept(parser, "}");
    }
    if (fl_accept(parser, "x")) {
        return take_digits(parser, 16, 2, code) == 2;
    }
    if (digit_value(*parser->at) < 8) {
        // Any other single digit would be a reference to a group.
        return take_digits(parser, 8, 3, code) > 1 || *code == 0;
    }
    const char byte = *parser->at;
    const char *letter = memchr(letters, byte, sizeof letters - 1);
    *code = fl_take_character(parser);
    if (letter) {
        *code = (uint8_t)controls[letter - letters];
        return true;
    }
    return *code <= FL_MAX_ASCII && digit_value(byte) == 36;
}

static fl_status parse_literal(fl_regex_parser *parser, uint32_t *code) {
    const char *from = parser->at;
    if (!fl_accept(parser, "\\")) {
        *code = fl_take_character(parser);
        return FL_OK;
    }
    if (parser->at == parser->end) {
        return FL_FAIL(parser->error, "it ends with a backslash");
    }
    return take_escape(parser, code) ? FL_OK : refuse(parser, from, "is no valid escape");
}

static fl_status parse_class_item(fl_regex_parser *parser) {
    bool found;
    FL_TRY(parse_posix_class(parser, &found));
    FL_TRY(found ? FL_OK : parse_class_escape(parser, &found));
    if (found) {
        return FL_OK;
    }
    const char *from = parser->at;
    uint32_t first;
    FL_TRY(parse_literal(parser, &first));
    uint32_t last = first;
    if (parser->end - parser->at >= 2 && fl_peek(parser, 1) != ']' && fl_accept(parser, "-")) {
        FL_TRY(parse_literal(parser, &last));
    }
    return first <= last ? add_range(parser, first, last, false)
                         : refuse(parser, from, "is a range that runs backwards");
}

// From after the bracket. The first item may be a closing one.
static fl_status parse_class(fl_regex_parser *parser, size_t start) {
    const bool negated = fl_accept(parser, "^");
    do {
        if (parser->at == parser->end) {
            return FL_FAIL(parser->error, "a ']' is missing");
        }
        FL_TRY(fl_env_poll(parser->regex->env));
        FL_TRY(parse_class_item(parser));
    } while (!fl_accept(parser, "]"));
    return negated ? fl_ranges_negate(parser->regex, start) : FL_OK;
}

fl_status fl_compile_literal(fl_regex_parser *parser, uint32_t code,
                             fl_regex_instruction *instruction) {
    if (!(parser->flags & FL_FOLDS_CASE)) {
        *instruction = (fl_regex_instruction){FL_REGEX_CHARACTER, (int32_t)code};
        return FL_OK;
    }
    const size_t start = parser->regex->range_count;
    FL_TRY(add_range(parser, code, code, false));
    return fl_ranges_finish(parser->regex, start, instruction);
}

fl_status fl_parse_character(fl_regex_parser *parser, fl_regex_instruction *instruction) {
    fl_regex *regex = parser->regex;
    const size_t start = regex->range_count;
    bool is_class = true;
    if (fl_accept(parser, ".")) {
        FL_TRY(parser->flags & FL_DOT_TAKES_NEWLINE ? FL_OK : fl_ranges_add(regex, '\n', '\n'));
        FL_TRY(fl_ranges_negate(regex, start));
    } else if (fl_accept(parser, "[")) {
        FL_TRY(parse_class(parser, start));
    } else {
        FL_TRY(parse_class_escape(parser, &is_class));
    }
    if (is_class) {
        return fl_ranges_finish(regex, start, instruction);
    }
    uint32_t code;
    FL_TRY(parse_literal(parser, &code));
    return fl_compile_literal(parser, code, instruction);
}
