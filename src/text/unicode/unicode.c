#include "text/unicode/unicode.h"

#include <stdlib.h>

unsigned fl_property_of(const fl_property *property, uint32_t code) {
    const uint32_t *run = property->runs;
    for (size_t count = property->run_count; count > 1; count -= count / 2) {
        run += run[count / 2] >> 8 <= code ? count / 2 : 0;
    }
    return *run & 0xff;
}

static int compare_with_run(const void *key, const void *item) {
    const uint32_t code = *(const uint32_t *)key;
    const fl_case_run *run = item;
    return (code > run->last) - (code < run->first);
}

static int compare_with_expansion(const void *key, const void *item) {
    return (int)*(const uint32_t *)key - ((const fl_case_expansion *)item)->code;
}

size_t fl_map_case(const fl_case_map *map, uint32_t code, uint32_t to[FL_MAX_CASE_EXPANSION]) {
    const fl_case_run *run =
        bsearch(&code, map->runs, map->run_count, sizeof *run, compare_with_run);
    if (run && (code - run->first) % run->step == 0) {
        to[0] = code + (uint32_t)run->shift;
        return 1;
    }
    const fl_case_expansion *expansion = map->expansions
                                             ? bsearch(&code, map->expansions, map->expansion_count,
                                                       sizeof *expansion, compare_with_expansion)
                                             : NULL;
    to[0] = code;
    size_t count = 0;
    for (; expansion && count < FL_MAX_CASE_EXPANSION && expansion->to[count] != 0; count++) {
        to[count] = expansion->to[count];
    }
    return fl_max_size(count, 1);
}

bool fl_is_white_space(uint32_t code) {
    if (code <= FL_MAX_ASCII) {
        return fl_is_space((char)code);
    }
    return code == 0x85 || (code <= FL_MAX_CODE_POINT &&
                            fl_categories.names[fl_property_of(&fl_categories, code)][0] == 'Z');
}
