// Reads checkpoints whose bytes were changed at random, and whose checksums hold all the same.

#include <stdlib.h>
#include <unistd.h>

#include "checkpoint_kit.h"

enum { ROUNDS = 4000 };

static uint32_t random_below(size_t bound) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)((state >> 33) % bound);
}

// Small steps turn a length, a type or a dimension into another that may pass.
static void mutate(uint8_t *bytes, size_t size) {
    for (uint32_t left = 1 + random_below(3); left > 0; left--) {
        uint8_t *byte = &bytes[random_below(size)];
        *byte = (uint8_t)(random_below(2) ? random_below(256) : *byte + random_below(7) - 3);
    }
}

static void check_file(fl_env *env, fl_checkpoint_format format, const char *name) {
    save(env, format);
    CHECK(read_all(env, format));
    FILE *file = fopen(name, "r+b");
    if (!CHECK(file)) {
        return;
    }
    uint8_t original[MAX_FILE_SIZE];
    const size_t size = fread(original, 1, sizeof original, file);
    int refusals = 0;
    for (int round = 0; round < ROUNDS && CHECK(size > 0 && size < sizeof original); round++) {
        uint8_t changed[MAX_FILE_SIZE];
        memcpy(changed, original, size);
        mutate(changed, size);
        CHECK_EQUAL(pwrite(fileno(file), changed, size, 0), size);
        refusals += !read_all(env, format);
    }
    CHECK(refusals > 0 && refusals < ROUNDS);
    fclose(file);
}

static fl_status remove_file(void *context, const fl_path *file) {
    (void)context;
    CHECK_EQUAL(unlink(file->text), 0);
    return FL_OK;
}

int main(void) {
    static const struct {
        fl_checkpoint_format format;
        const char *name;
    } files[] = {
        {FL_SINGLE_FILE, SINGLE_FILE},
        {FL_BUNDLE, INDEX_FILE},
        {FL_BUNDLE, DATA_FILE},
    };
    char folder[] = "/tmp/flexlite-XXXXXX";
    fl_env env;
    if (!CHECK(mkdtemp(folder) && chdir(folder) == 0)) {
        return check_status();
    }
    CHECK(fl_env_init(&env, 1, fl_cpu_isa()) == FL_OK && fl_env_allow_files(&env, ".") == FL_OK);
    for (size_t i = 0; i < FL_COUNT(files); i++) {
        check_file(&env, files[i].format, files[i].name);
        fl_path_match(&env.error, &(fl_path){"*"}, remove_file, NULL);
    }
    CHECK_EQUAL(rmdir(folder), 0);
    fl_env_destroy(&env);
    return check_status();
}
