#include "text/regex/ranges.h"

#include <stdlib.h>

#include "text/unicode/unicode.h"

fl_status fl_ranges_add(fl_regex *regex, uint32_t first, uint32_t last) {
    if (regex->range_count == FL_MAX_REGEX_RANGES) {
        return FL_FAIL(&regex->env->error, "its classes pass the limit of %d ranges",
                       FL_MAX_REGEX_RANGES);
    }
    fl_code_range *ranges =
        fl_grow(&regex->env->memory, regex->ranges, regex->range_count + 1, sizeof *ranges);
    if (!ranges) {
        return FL_NO_MEMORY;
    }
    regex->ranges = ranges;
    ranges[regex->range_count++] = (fl_code_range){first, last};
    return FL_OK;
}

static int compare_ranges(const void *a, const void *b) {
    return (int)((const fl_code_range *)a)->first - (int)((const fl_code_range *)b)->first;
}

static void sort_and_merge(fl_regex *regex, size_t start) {
    if (regex->range_count == start) {
        return;
    }
    fl_code_range *kept = regex->ranges + start;
    qsort(kept, regex->range_count - start, sizeof *kept, compare_ranges);
    for (size_t i = start + 1; i < regex->range_count; i++) {
        const fl_code_range next = regex->ranges[i];
        if (next.first > kept->last + 1) {
            *++kept = next;
        } else if (next.last > kept->last) {
            kept->last = next.last;
        }
    }
    regex->range_count = (size_t)(kept + 1 - regex->ranges);
}

// Adds what `run` maps the members of `range` to, or else what it maps to them.
static fl_status add_mapped(fl_regex *regex, fl_code_range range, const fl_case_run *run,
                            bool backwards) {
    const int64_t offset = backwards ? run->shift : 0;
    const int64_t last = fl_min_int(range.last - offset, run->last);
    for (int64_t code = fl_max_int(range.first - offset, run->first); code <= last; code++) {
        if ((code - run->first) % run->step == 0) {
            const uint32_t mapped = (uint32_t)(code + run->shift - offset);
            FL_TRY(fl_ranges_add(regex, mapped, mapped));
        }
    }
    return FL_OK;
}

static fl_status add_all_mapped(fl_regex *regex, size_t start, bool backwards) {
    sort_and_merge(regex, start);
    const size_t end = regex->range_count;
    for (size_t i = start; i < end; i++) {
        for (size_t run = 0; run < fl_folded_case.run_count; run++) {
            FL_TRY(add_mapped(regex, regex->ranges[i], &fl_folded_case.runs[run], backwards));
        }
    }
    return FL_OK;
}

// First the folded form of each member, and then all else that has one of those forms.
fl_status fl_ranges_fold(fl_regex *regex, size_t start) {
    FL_TRY(add_all_mapped(regex, start, false));
    FL_TRY(add_all_mapped(regex, start, true));
    sort_and_merge(regex, start);
    return FL_OK;
}

fl_status fl_ranges_negate(fl_regex *regex, size_t start) {
    sort_and_merge(regex, start);
    const size_t end = regex->range_count;
    regex->range_count = start;
    uint32_t gap = 0;
    for (size_t i = start; i < end; i++) {
        const fl_code_range range = regex->ranges[i];
        FL_TRY(range.first > gap ? fl_ranges_add(regex, gap, range.first - 1) : FL_OK);
        gap = range.last + 1;
    }
    return gap <= FL_MAX_CODE_POINT ? fl_ranges_add(regex, gap, FL_MAX_CODE_POINT) : FL_OK;
}

fl_status fl_ranges_finish(fl_regex *regex, size_t start, fl_regex_instruction *instruction) {
    fl_regex_class *classes = fl_grow(&regex->env->memory, regex->classes,
                                      (size_t)regex->class_count + 1, sizeof *classes);
    if (!classes) {
        return FL_NO_MEMORY;
    }
    regex->classes = classes;
    sort_and_merge(regex, start);
    fl_regex_class *made = &classes[regex->class_count];
    *made = (fl_regex_class){.first_range = start, .range_count = regex->range_count - start};
    for (size_t i = start; i < regex->range_count; i++) {
        fl_code_range *range = &regex->ranges[i];
        for (uint32_t code = range->first; code <= range->last && code <= FL_MAX_ASCII; code++) {
            made->ascii[code / 64] |= UINT64_C(1) << code % 64;
        }
        // For a class with all that is not ASCII, RE2 checks only the form of the bytes.
        if (range->first <= FL_MAX_ASCII + 1 && range->last == FL_MAX_CODE_POINT) {
            range->last = FL_MALFORMED;
        }
    }
    *instruction = (fl_regex_instruction){FL_REGEX_CLASS, regex->class_count++};
    return FL_OK;
}
