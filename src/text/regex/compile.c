// Writes the program while it reads the pattern. There is no tree: the code of what an operator
// applies to is the end of the program so far, and is moved or copied where it lies.

#include "text/regex/parser.h"
#include "text/unicode/unicode.h"

enum { NONE = -1 };

// The code from `start` to the end of the program.
typedef struct fragment {
    int32_t start;
    bool may_be_empty;
    int32_t copies;  // The largest product of nested counts within it.
} fragment;

typedef struct repetition {
    int32_t least;
    int32_t most;  // NONE if there is no bound.
    bool is_lazy;
} repetition;

static fl_status lengthen(fl_regex *regex, int32_t extra) {
    if (extra > FL_MAX_REGEX_INSTRUCTIONS - regex->length) {
        return FL_FAIL(&regex->env->error, "it needs more than the limit of %d instructions",
                       FL_MAX_REGEX_INSTRUCTIONS);
    }
    fl_regex_instruction *code = fl_grow(&regex->env->memory, regex->code,
                                         (size_t)regex->length + (size_t)extra, sizeof *code);
    if (!code) {
        return FL_NO_MEMORY;
    }
    regex->code = code;
    regex->length += extra;
    return FL_OK;
}

static fl_status insert(fl_regex *regex, int32_t place, fl_regex_instruction instruction) {
    const size_t after = (size_t)(regex->length - place);
    FL_TRY(lengthen(regex, 1));
    memmove(regex->code + place + 1, regex->code + place, after * sizeof instruction);
    regex->code[place] = instruction;
    return FL_OK;
}

static fl_status emit(fl_regex *regex, fl_regex_opcode opcode, int32_t operand) {
    return insert(regex, regex->length, (fl_regex_instruction){opcode, operand});
}

static fl_regex_instruction choice(repetition count, int32_t once_more, int32_t onwards) {
    return count.is_lazy ? (fl_regex_instruction){FL_REGEX_FORK, onwards, once_more}
                         : (fl_regex_instruction){FL_REGEX_FORK, once_more, onwards};
}

// x{2,4} becomes xx(x(x)?)? and x{2,} becomes xx+. Where x may be empty, x* becomes (x+)?, which
// prefers the same match as a backtracking matcher.
static fl_status repeat(fl_regex *regex, const fragment *item, repetition count) {
    const int32_t size = regex->length - item->start;
    const int32_t copies = count.most == NONE ? (int32_t)fl_max_int(count.least, 1) : count.most;
    if (copies == 0) {
        regex->length = item->start;
        return FL_OK;
    }
    // Each optional copy follows a choice, which is filled in last.
    const bool is_optional = count.least == 0;
    FL_TRY(is_optional ? insert(regex, item->start, choice(count, 0, 0)) : FL_OK);
    for (int32_t copy = 1; copy < copies; copy++) {
        FL_TRY(lengthen(regex, size + (copy >= count.least)));
        memcpy(regex->code + regex->length - size, regex->code + item->start + is_optional,
               (size_t)size * sizeof *regex->code);
    }
    if (count.most == NONE) {
        FL_TRY(is_optional && !item->may_be_empty
                   ? emit(regex, FL_REGEX_JUMP, -size - 1)
                   : insert(regex, regex->length, choice(count, -size, 1)));
    }
    for (int32_t copy = count.least; copy < copies; copy++) {
        const int32_t place = item->start + copy * size + copy - count.least;
        regex->code[place] = choice(count, 1, regex->length - place);
    }
    return FL_OK;
}

// As in RE2, a number has no leading zero and at most nine digits.
static bool take_number(fl_regex_parser *parser, int32_t *number) {
    const char *from = parser->at;
    *number = 0;
    while (fl_peek(parser, 0) >= '0' && fl_peek(parser, 0) <= '9') {
        if (parser->at > from && (*number == 0 || parser->at - from == 9)) {
            return false;
        }
        *number = *number * 10 + (*parser->at++ - '0');
    }
    return parser->at > from;
}

static bool take_bounds(fl_regex_parser *parser, repetition *count) {
    if (!fl_accept(parser, "{") || !take_number(parser, &count->least)) {
        return false;
    }
    if (fl_accept(parser, ",}")) {
        return true;
    }
    count->most = count->least;
    return (!fl_accept(parser, ",") || take_number(parser, &count->most)) && fl_accept(parser, "}");
}

// A brace that starts no valid count is left to be a literal.
static bool take_repetition(fl_regex_parser *parser, repetition *count) {
    const char *from = parser->at;
    *count = (repetition){.most = NONE};
    if (fl_accept(parser, "+")) {
        count->least = 1;
    } else if (fl_accept(parser, "?")) {
        count->most = 1;
    } else if (!fl_accept(parser, "*") && !take_bounds(parser, count)) {
        parser->at = from;
        return false;
    }
    count->is_lazy = fl_accept(parser, "?") != ((parser->flags & FL_LAZY_BY_DEFAULT) != 0);
    return true;
}

static fl_status apply_repetition(fl_regex_parser *parser, fragment *item, repetition count) {
    repetition another;
    if (item->start == NONE) {
        return FL_FAIL(parser->error, "a repetition has nothing to repeat");
    }
    if (take_repetition(parser, &another)) {
        return FL_FAIL(parser->error, "one repetition follows another");
    }
    if (count.most != NONE && count.most < count.least) {
        return FL_FAIL(parser->error, "the counts {%d,%d} run backwards", count.least, count.most);
    }
    const int64_t copies = item->copies * fl_max_int(fl_max_int(count.least, count.most), 1);
    if (copies > FL_MAX_REGEX_REPEAT) {
        return FL_FAIL(parser->error, "it repeats a part more than the limit of %d times",
                       FL_MAX_REGEX_REPEAT);
    }
    FL_TRY(repeat(parser->regex, item, count));
    item->copies = (int32_t)copies;
    item->may_be_empty |= count.least == 0;
    return FL_OK;
}

// The like of "i" and "s-im".
static fl_status parse_flags(fl_regex_parser *parser) {
    static const char letters[] = "imsU";
    bool clears = false;
    while (fl_peek(parser, 0) != ':' && fl_peek(parser, 0) != ')') {
        if (!clears && fl_accept(parser, "-")) {
            clears = true;
        }
        const char *letter = memchr(letters, fl_peek(parser, 0), sizeof letters - 1);
        if (!letter) {
            return FL_FAIL(parser->error, "only ':', 'P<name>' or the flags imsU may follow '(?'");
        }
        const unsigned flag = 1U << (letter - letters);
        parser->flags = clears ? parser->flags & ~flag : parser->flags | flag;
        parser->at++;
    }
    return FL_OK;
}

// Nothing can refer to a name, so it is only checked.
static fl_status parse_name(fl_regex_parser *parser) {
    do {
        const uint32_t code = parser->at < parser->end ? fl_take_character(parser) : 0;
        const char *category = fl_categories.names[fl_property_of(&fl_categories, code)];
        if (category[0] == '\0' || !strstr("Lu Ll Lt Lm Lo Nl Nd Mn Mc Pc", category)) {
            return FL_FAIL(parser->error, "the name of a group must be a word, and end with '>'");
        }
    } while (!fl_accept(parser, ">"));
    return FL_OK;
}

static fl_status parse_alternatives(fl_regex_parser *parser, fragment *whole);

static fl_status parse_capture(fl_regex_parser *parser, fragment *item) {
    const int32_t group = parser->regex->group_count++;
    FL_TRY(emit(parser->regex, FL_REGEX_SAVE, 2 * group));
    FL_TRY(parse_alternatives(parser, item));
    item->start--;
    return emit(parser->regex, FL_REGEX_SAVE, 2 * group + 1);
}

// From after the parenthesis. One that only sets flags leaves `item` as it is.
static fl_status parse_group(fl_regex_parser *parser, fragment *item) {
    const unsigned outer_flags = parser->flags;
    bool captures = true;
    if (fl_accept(parser, "?P<")) {
        FL_TRY(parse_name(parser));
    } else if (fl_accept(parser, "?")) {
        FL_TRY(parse_flags(parser));
        if (*parser->at++ == ')') {
            return FL_OK;
        }
        captures = false;
    }
    if (++parser->depth > FL_MAX_REGEX_NESTING) {
        return FL_FAIL(parser->error, "its groups nest deeper than the limit of %d",
                       FL_MAX_REGEX_NESTING);
    }
    FL_TRY(captures ? parse_capture(parser, item) : parse_alternatives(parser, item));
    parser->depth--;
    parser->flags = outer_flags;
    return fl_accept(parser, ")") ? FL_OK : FL_FAIL(parser->error, "a ')' is missing");
}

// 0 if none comes next.
static int32_t take_assertion(fl_regex_parser *parser) {
    static const struct {
        const char *text;
        fl_regex_condition plain;
        fl_regex_condition multiline;
    } assertions[] = {
        {"^", FL_AT_TEXT_START, FL_AT_LINE_START},   {"$", FL_AT_TEXT_END, FL_AT_LINE_END},
        {"\\A", FL_AT_TEXT_START, FL_AT_TEXT_START}, {"\\z", FL_AT_TEXT_END, FL_AT_TEXT_END},
        {"\\b", FL_AT_WORD_EDGE, FL_AT_WORD_EDGE},   {"\\B", FL_OFF_WORD_EDGE, FL_OFF_WORD_EDGE},
    };
    for (size_t i = 0; i < FL_COUNT(assertions); i++) {
        if (fl_accept(parser, assertions[i].text)) {
            return (int32_t)(parser->flags & FL_MULTILINE ? assertions[i].multiline
                                                          : assertions[i].plain);
        }
    }
    return 0;
}

static fl_status emit_item(fl_regex *regex, fl_regex_instruction instruction, fragment *item) {
    *item = (fragment){regex->length, instruction.opcode == FL_REGEX_ASSERT, 1};
    return insert(regex, regex->length, instruction);
}

// From after \Q. A repetition will apply to the last literal alone.
static fl_status parse_quoted(fl_regex_parser *parser, fragment *item, bool *has_prefix) {
    while (parser->at < parser->end && !fl_accept(parser, "\\E")) {
        fl_regex_instruction literal;
        *has_prefix = item->start != NONE;
        FL_TRY(fl_compile_literal(parser, fl_take_character(parser), &literal));
        FL_TRY(emit_item(parser->regex, literal, item));
    }
    return FL_OK;
}

// `has_prefix` tells that text must be consumed before `item`.
static fl_status parse_item(fl_regex_parser *parser, fragment *item, bool *has_prefix) {
    if (fl_accept(parser, "(")) {
        return parse_group(parser, item);
    }
    if (fl_accept(parser, "\\Q")) {
        return parse_quoted(parser, item, has_prefix);
    }
    fl_regex_instruction instruction = {FL_REGEX_ASSERT, take_assertion(parser)};
    if (instruction.operand == 0) {
        instruction.opcode = FL_REGEX_BYTE;
        FL_TRY(fl_accept(parser, "\\C") ? FL_OK : fl_parse_character(parser, &instruction));
    }
    return emit_item(parser->regex, instruction, item);
}

static void append_item(fragment *sequence, const fragment *item) {
    sequence->may_be_empty &= item->may_be_empty;
    sequence->copies = (int32_t)fl_max_int(sequence->copies, item->copies);
}

static fl_status parse_sequence(fl_regex_parser *parser, fragment *sequence) {
    *sequence = (fragment){parser->regex->length, true, 1};
    fragment last = {NONE, true, 1};  // Still open to a repetition.
    while (parser->at < parser->end && *parser->at != '|' && *parser->at != ')') {
        FL_TRY(fl_env_poll(parser->regex->env));
        repetition count;
        if (take_repetition(parser, &count)) {
            FL_TRY(apply_repetition(parser, &last, count));
            continue;
        }
        fragment next = {NONE};
        bool has_prefix = false;
        FL_TRY(parse_item(parser, &next, &has_prefix));
        if (next.start != NONE) {
            append_item(sequence, &last);
            sequence->may_be_empty &= !has_prefix;
            last = next;
        }
    }
    append_item(sequence, &last);
    return FL_OK;
}

static fl_status parse_alternatives(fl_regex_parser *parser, fragment *whole) {
    fl_regex *regex = parser->regex;
    *whole = (fragment){regex->length, false, 1};
    int32_t exit =
        NONE;  // The last jump to the end. For now each holds the place of the one before.
    for (;;) {
        fragment branch;
        FL_TRY(parse_sequence(parser, &branch));
        whole->may_be_empty |= branch.may_be_empty;
        whole->copies = (int32_t)fl_max_int(whole->copies, branch.copies);
        if (!fl_accept(parser, "|")) {
            break;
        }
        const fl_regex_instruction fork = {FL_REGEX_FORK, 1, regex->length - branch.start + 2};
        FL_TRY(insert(regex, branch.start, fork));
        FL_TRY(emit(regex, FL_REGEX_JUMP, exit));
        exit = regex->length - 1;
    }
    while (exit != NONE) {
        const int32_t earlier = regex->code[exit].operand;
        regex->code[exit].operand = regex->length - exit;
        exit = earlier;
    }
    return FL_OK;
}

static fl_status check_text(fl_error *error, const char *pattern, size_t length) {
    if (length > FL_MAX_REGEX_BYTES) {
        return FL_FAIL(error, "it has %zu bytes, and the limit is %d", length, FL_MAX_REGEX_BYTES);
    }
    for (size_t at = 0; at < length;) {
        const fl_character next = fl_utf8_read_loosely(pattern + at, length - at);
        if (next.code == FL_MALFORMED) {
            return FL_FAIL(error, "byte %zu is not valid UTF-8", at);
        }
        at += next.length;
    }
    return FL_OK;
}

static fl_status compile(fl_regex *regex, const char *pattern, size_t length) {
    fl_regex_parser parser = {regex, &regex->env->error, pattern, pattern + length};
    fragment whole;
    FL_TRY(check_text(parser.error, pattern, length));
    FL_TRY(parse_capture(&parser, &whole));
    if (parser.at < parser.end) {
        return FL_FAIL(parser.error, "a ')' closes no group");
    }
    FL_TRY(emit(regex, FL_REGEX_MATCH, 0));
    return fl_regex_create_matcher(regex);
}

fl_status fl_regex_compile(fl_env *env, const char *pattern, size_t length, fl_regex **regex) {
    *regex = fl_alloc(&env->memory, 1, sizeof **regex);
    if (!*regex) {
        return FL_NO_MEMORY;
    }
    (*regex)->env = env;
    const fl_status status = compile(*regex, pattern, length);
    if (status != FL_OK) {
        fl_regex_free(*regex);
        *regex = NULL;
        fl_error_locate(&env->error, "pattern '%.*s'", (int)fl_min_size(length, 64), pattern);
    }
    return status;
}

void fl_regex_free(fl_regex *regex) {
    if (regex) {
        fl_memory *memory = &regex->env->memory;
        fl_free(memory, regex->code);
        fl_free(memory, regex->classes);
        fl_free(memory, regex->ranges);
        fl_free(memory, regex->matcher);
        fl_free(memory, regex);
    }
}

size_t fl_regex_group_count(const fl_regex *regex) {
    return (size_t)regex->group_count;
}
