// Reads the structure of a pattern into a tree.

#include "text/regex/parser.h"
#include "text/unicode/unicode.h"

static fl_regex_node *new_node(fl_regex_parser *parser, fl_regex_node_kind kind,
                               fl_regex_node *last_child) {
    fl_regex_node *node = parser->room++;
    *node = (fl_regex_node){kind, .copies = 1, .children = last_child};
    for (const fl_regex_node *child = last_child; child; child = child->sibling) {
        node->copies = (int32_t)fl_max_int(node->copies, child->copies);
    }
    return node;
}

static void append(fl_regex_node **last, fl_regex_node *node) {
    node->sibling = *last;
    *last = node;
}

static void append_leaf(fl_regex_parser *parser, fl_regex_node **last, fl_regex_instruction leaf) {
    append(last, new_node(parser, FL_NODE_LEAF, NULL));
    (*last)->leaf = leaf;
}

// A single child stands for itself.
static fl_regex_node *gather(fl_regex_parser *parser, fl_regex_node_kind kind,
                             fl_regex_node *last) {
    return last && !last->sibling ? last : new_node(parser, kind, last);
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

static bool take_bounds(fl_regex_parser *parser, fl_repetition *count) {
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
static bool take_repetition(fl_regex_parser *parser, fl_repetition *count) {
    const char *from = parser->at;
    *count = (fl_repetition){0, FL_UNBOUNDED, .is_counted = fl_peek(parser, 0) == '{'};
    if (fl_accept(parser, "+")) {
        count->least = 1;
    } else if (fl_accept(parser, "?")) {
        count->most = 1;
    } else if (!fl_accept(parser, "*") && !take_bounds(parser, count)) {
        parser->at = from;
        return false;
    }
    count->flags = parser->flags ^ (fl_accept(parser, "?") ? FL_LAZY : 0U);
    return true;
}

static fl_status repeat_last(fl_regex_parser *parser, fl_regex_node **last, fl_repetition count) {
    fl_regex_node *item = *last;
    fl_repetition another;
    if (!item) {
        return FL_FAIL(parser->error, "a repetition has nothing to repeat");
    }
    if (take_repetition(parser, &another)) {
        return FL_FAIL(parser->error, "one repetition follows another");
    }
    if (count.most != FL_UNBOUNDED && count.most < count.least) {
        return FL_FAIL(parser->error, "the counts {%d,%d} run backwards", count.least, count.most);
    }
    const int64_t copies = item->copies * fl_max_int(fl_max_int(count.least, count.most), 1);
    if (copies > FL_MAX_REGEX_REPEAT) {
        return FL_FAIL(parser->error, "it repeats a part more than the limit of %d times",
                       FL_MAX_REGEX_REPEAT);
    }
    *last = item->sibling;
    item->sibling = NULL;
    append(last, new_node(parser, FL_NODE_REPETITION, item));
    (*last)->count = count;
    (*last)->copies = (int32_t)copies;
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

static fl_status parse_choice(fl_regex_parser *parser, fl_regex_node **choice);

static fl_status parse_capture(fl_regex_parser *parser, fl_regex_node **capture) {
    const int32_t group = parser->regex->group_count++;
    fl_regex_node *contents;
    FL_TRY(parse_choice(parser, &contents));
    *capture = new_node(parser, FL_NODE_GROUP, contents);
    (*capture)->group = group;
    return FL_OK;
}

// From after the parenthesis. One that only sets flags appends nothing.
static fl_status parse_group(fl_regex_parser *parser, fl_regex_node **last) {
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
    fl_regex_node *group;
    FL_TRY(captures ? parse_capture(parser, &group) : parse_choice(parser, &group));
    append(last, group);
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

// From after \Q. A repetition will apply to the last literal alone.
static fl_status parse_quoted(fl_regex_parser *parser, fl_regex_node **last) {
    while (parser->at < parser->end && !fl_accept(parser, "\\E")) {
        fl_regex_instruction literal;
        FL_TRY(fl_compile_literal(parser, fl_take_character(parser), &literal));
        append_leaf(parser, last, literal);
    }
    return FL_OK;
}

static fl_status parse_item(fl_regex_parser *parser, fl_regex_node **last) {
    fl_repetition count;
    if (take_repetition(parser, &count)) {
        return repeat_last(parser, last, count);
    }
    if (fl_accept(parser, "(")) {
        return parse_group(parser, last);
    }
    if (fl_accept(parser, "\\Q")) {
        return parse_quoted(parser, last);
    }
    fl_regex_instruction instruction = {FL_REGEX_ASSERT, take_assertion(parser)};
    if (instruction.operand == 0) {
        instruction.opcode = FL_REGEX_BYTE;
        FL_TRY(fl_accept(parser, "\\C") ? FL_OK : fl_parse_character(parser, &instruction));
    }
    append_leaf(parser, last, instruction);
    return FL_OK;
}

static fl_status parse_choice(fl_regex_parser *parser, fl_regex_node **choice) {
    fl_regex_node *last_branch = NULL;
    do {
        fl_regex_node *last = NULL;
        while (parser->at < parser->end && *parser->at != '|' && *parser->at != ')') {
            FL_TRY(fl_env_poll(parser->regex->env));
            FL_TRY(parse_item(parser, &last));
        }
        append(&last_branch, gather(parser, FL_NODE_SEQUENCE, last));
    } while (fl_accept(parser, "|"));
    *choice = gather(parser, FL_NODE_CHOICE, last_branch);
    return FL_OK;
}

fl_status fl_regex_parse(fl_regex *regex, const char *pattern, size_t length, fl_regex_node *room,
                         fl_regex_node **root) {
    fl_regex_parser parser = {regex, &regex->env->error, pattern, pattern + length, room};
    FL_TRY(parse_capture(&parser, root));
    if (parser.at < parser.end) {
        return FL_FAIL(parser.error, "a ')' closes no group");
    }
    fl_regex_simplify(regex, *root, parser.room);
    return FL_OK;
}
