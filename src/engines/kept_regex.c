#include "engines/kept_regex.h"

fl_status fl_keep_regex(fl_env *env, fl_kept_regex *kept, fl_string pattern) {
    if (kept->regex && fl_string_equal(pattern, kept->pattern)) {
        return FL_OK;
    }
    fl_forget_regex(env, kept);
    kept->pattern.data = fl_copy_text(&env->memory, pattern.data, pattern.length);
    if (!kept->pattern.data) {
        return FL_NO_MEMORY;
    }
    kept->pattern.length = pattern.length;
    return fl_regex_compile(env, kept->pattern.data, pattern.length, &kept->regex);
}

void fl_forget_regex(fl_env *env, fl_kept_regex *kept) {
    fl_regex_free(kept->regex);
    fl_free(&env->memory, (void *)kept->pattern.data);
    *kept = (fl_kept_regex){0};
}
