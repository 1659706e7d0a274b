// From a pattern to a program. Each part of the tree is written knowing where it goes on to, so the
// parts are written from right to left, and each before its children.

#include "text/regex/tree.h"

fl_status fl_regex_append(fl_regex *regex, fl_regex_instruction instruction) {
    if (regex->length == FL_MAX_REGEX_INSTRUCTIONS) {
        return FL_FAIL(&regex->env->error, "it needs more than the limit of %d instructions",
                       FL_MAX_REGEX_INSTRUCTIONS);
    }
    fl_regex_instruction *code =
        fl_grow(&regex->env->memory, regex->code, (size_t)regex->length + 1, sizeof *code);
    if (!code) {
        return FL_NO_MEMORY;
    }
    regex->code = code;
    regex->has_assertions |= instruction.opcode == FL_REGEX_ASSERT;
    code[regex->length++] = instruction;
    return FL_OK;
}

// All the functions that write take `*entry` as the place to go on to, and leave their own there.
static fl_status write_node(fl_regex *regex, const fl_regex_node *node, int32_t *entry);

static fl_status write_step(fl_regex *regex, fl_regex_instruction instruction, int32_t *entry) {
    instruction.next = *entry;
    *entry = regex->length;
    return fl_regex_append(regex, instruction);
}

static fl_status reserve_forks(fl_regex *regex, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        FL_TRY(fl_regex_append(regex, (fl_regex_instruction){FL_REGEX_FORK}));
    }
    return FL_OK;
}

static int32_t link_fork(fl_regex *regex, int32_t fork, fl_repetition count, int32_t once_more,
                         int32_t onwards) {
    const bool is_lazy = count.flags & FL_LAZY;
    regex->code[fork].next = is_lazy ? onwards : once_more;
    regex->code[fork].operand = is_lazy ? once_more : onwards;
    return fork;
}

// Where x may be empty, x* becomes (x+)?, which prefers what a backtracking matcher does.
static fl_status write_operator(fl_regex *regex, fl_repetition count, const fl_regex_node *item,
                                int32_t *entry) {
    const bool loops = count.most == FL_UNBOUNDED;
    const bool is_optional = count.least == 0;
    const int32_t onwards = *entry;
    const int32_t first_fork = regex->length;
    FL_TRY(reserve_forks(regex, loops && is_optional && item->may_be_empty ? 2 : 1));
    const int32_t last_fork = regex->length - 1;
    *entry = loops ? last_fork : onwards;
    FL_TRY(write_node(regex, item, entry));
    link_fork(regex, last_fork, count, *entry, onwards);
    if (is_optional) {
        *entry = link_fork(regex, first_fork, count, *entry, onwards);
    }
    return FL_OK;
}

// x{3,} becomes xxx+, and x{2,4} becomes xx(xx?)?.
static fl_status write_repetition(fl_regex *regex, const fl_regex_node *node, int32_t *entry) {
    const fl_repetition count = node->count;
    const bool loops = count.most == FL_UNBOUNDED;
    if (fl_is_operator(count)) {
        return write_operator(regex, count, node->children, entry);
    }
    const int32_t onwards = *entry;
    const int32_t first_fork = regex->length;
    const int32_t forks = loops ? 0 : count.most - count.least - 1;
    FL_TRY(reserve_forks(regex, forks));
    if (count.most != count.least) {
        fl_regex_node last = *node;
        last.count.least = loops;
        last.count.most = loops ? FL_UNBOUNDED : 1;
        fl_merge_operators(&last);
        FL_TRY(write_operator(regex, last.count, last.children, entry));
    }
    for (int32_t fork = first_fork + forks - 1; fork >= first_fork; fork--) {
        FL_TRY(write_node(regex, node->children, entry));
        *entry = link_fork(regex, fork, count, *entry, onwards);
    }
    for (int32_t copy = loops; copy < count.least; copy++) {
        FL_TRY(write_node(regex, node->children, entry));
    }
    return FL_OK;
}

// a|b|c becomes (a|b)|c.
static fl_status write_choice(fl_regex *regex, const fl_regex_node *node, int32_t *entry) {
    const int32_t onwards = *entry;
    int32_t fork = *entry = regex->length;
    const fl_regex_node *branch;
    for (branch = node->children; branch->sibling; branch = branch->sibling) {
        FL_TRY(reserve_forks(regex, 1));
    }
    for (branch = node->children; branch; branch = branch->sibling, fork++) {
        int32_t start = onwards;
        FL_TRY(write_node(regex, branch, &start));
        if (branch->sibling) {
            regex->code[fork].next = fork + 1;
            regex->code[fork].operand = start;
        } else {
            regex->code[fork - 1].next = start;
        }
    }
    return FL_OK;
}

static fl_status write_group(fl_regex *regex, const fl_regex_node *node, int32_t *entry) {
    FL_TRY(write_step(regex, (fl_regex_instruction){FL_REGEX_SAVE, 2 * node->group + 1}, entry));
    const int32_t opening = regex->length;
    FL_TRY(fl_regex_append(regex, (fl_regex_instruction){FL_REGEX_SAVE, 2 * node->group}));
    FL_TRY(write_node(regex, node->children, entry));
    regex->code[opening].next = *entry;
    *entry = opening;
    return FL_OK;
}

static fl_status write_node(fl_regex *regex, const fl_regex_node *node, int32_t *entry) {
    FL_TRY(fl_env_poll(regex->env));
    switch (node->kind) {
    case FL_NODE_LEAF:
        return write_step(regex, node->leaf, entry);
    case FL_NODE_CHOICE:
        return write_choice(regex, node, entry);
    case FL_NODE_REPETITION:
        return write_repetition(regex, node, entry);
    case FL_NODE_GROUP:
        return write_group(regex, node, entry);
    default:
        for (const fl_regex_node *item = node->children; item; item = item->sibling) {
            FL_TRY(write_node(regex, item, entry));
        }
        return FL_OK;
    }
}

static fl_status write_program(fl_regex *regex, const fl_regex_node *root) {
    FL_TRY(write_step(regex, (fl_regex_instruction){FL_REGEX_MATCH}, &regex->start));
    FL_TRY(write_node(regex, root, &regex->start));
    FL_TRY(fl_regex_flatten(regex));
    FL_TRY(fl_regex_create_scout(regex));
    return fl_regex_create_matcher(regex);
}

static fl_status check_text(fl_env *env, const char *pattern, size_t length) {
    fl_error *error = &env->error;
    if (length > (size_t)env->limits.regex_bytes) {
        return FL_FAIL(error, "it has %zu bytes, and the limit is %d", length,
                       env->limits.regex_bytes);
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
    FL_TRY(check_text(regex->env, pattern, length));
    fl_regex_node *room = fl_alloc(&regex->env->memory, fl_regex_most_nodes(length), sizeof *room);
    if (!room) {
        return FL_NO_MEMORY;
    }
    fl_regex_node *root;
    fl_status status = fl_regex_parse(regex, pattern, length, room, &root);
    status = status == FL_OK ? write_program(regex, root) : status;
    fl_free(&regex->env->memory, room);
    return status;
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
        fl_regex_free_scout(regex);
        fl_free(memory, regex);
    }
}

size_t fl_regex_group_count(const fl_regex *regex) {
    return (size_t)regex->group_count;
}
