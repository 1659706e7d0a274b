// Reads checkpoints whose bytes were changed at random, and whose checksums hold all the same.

#include <stdlib.h>
#include <unistd.h>

#include "check.h"
#include "engines/checkpoint/checkpoint.h"
#include "formats/crc32c.h"

enum { ROUNDS = 4000, MAX_FILE_SIZE = 1024, PIECE_COUNT = 5 };

// Takes the place of the library's, so that no change is caught early.
uint32_t fl_crc32c(uint32_t crc, const void *data, size_t bytes) {
    (void)data;
    (void)bytes;
    return crc;
}

static const fl_path path = {"model"};

static uint32_t random_below(size_t bound) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)((state >> 33) % bound);
}

static void save(fl_env *env, fl_checkpoint_format format) {
    float floats[] = {1, 2, 3, 4, 5, 6};
    int64_t ints[] = {-1, 300};
    struct {
        int32_t count_and_offsets[4];
        char text[4];
    } strings = {{2, 16, 17, 19}, "abc"};
    const fl_tensor rows = {floats, sizeof floats, .type = kTfLiteFloat32, .shape = {2, {2, 3}}};
    const fl_tensor steps = {ints, sizeof ints, .type = kTfLiteInt64, .shape = {1, {2}}};
    const fl_tensor words = {&strings, 19, .type = kTfLiteString, .shape = {1, {2}}};
    fl_piece pieces[PIECE_COUNT] = {
        {{"f", 1}, kTfLiteFloat32, {2, {4, 3}}, {{true, 0, 2}}, .tensor = &rows},
        {{"f", 1}, kTfLiteFloat32, {2, {4, 3}}, {{true, 2, 2}}, .tensor = &rows},
        {{"i", 1}, kTfLiteInt64, {1, {2}}, .tensor = &steps},
        {{"s", 1}, kTfLiteString, {1, {4}}, {{true, 0, 2}}, .tensor = &words},
        {{"s", 1}, kTfLiteString, {1, {4}}, {{true, 2, 2}}, .tensor = &words},
    };
    CHECK(fl_checkpoint_save(env, format, &path, pieces, PIECE_COUNT) == FL_OK);
}

static bool lies_in(fl_string text, const fl_checkpoint *checkpoint) {
    bool found = false;
    for (size_t i = 0; i < checkpoint->piece_count; i++) {
        const fl_bytes stored = checkpoint->pieces[i].stored;
        found |=
            fl_bytes_contain(stored, (uintptr_t)text.data - (uintptr_t)stored.data, text.length, 1);
    }
    return found;
}

static bool read_tensor(const fl_checkpoint *checkpoint, const fl_piece *held) {
    fl_piece wanted = {held->name, held->type, {FL_UNKNOWN_RANK}};
    if (held->type == kTfLiteNoType || fl_checkpoint_find(checkpoint, &wanted) != FL_OK) {
        return false;
    }
    const size_t count = fl_piece_count(&wanted);
    CHECK(count <= MAX_FILE_SIZE);
    void *cells = calloc(fl_max_size(count, 1), fl_cell_size(wanted.type));
    const bool is_read = fl_checkpoint_read(checkpoint, &wanted, cells) == FL_OK;
    for (size_t i = 0; is_read && wanted.type == kTfLiteString && i < count; i++) {
        CHECK(lies_in(((const fl_string *)cells)[i], checkpoint));
    }
    free(cells);
    return is_read;
}

static bool read_all(fl_env *env, fl_checkpoint_format format) {
    fl_checkpoint checkpoint;
    const bool is_open = fl_checkpoint_open(env, format, &path, &checkpoint) == FL_OK;
    bool is_whole = is_open;
    for (size_t i = 0; is_open && i < checkpoint.piece_count; i++) {
        is_whole &= read_tensor(&checkpoint, &checkpoint.pieces[i]);
    }
    fl_checkpoint_close(&checkpoint);
    return is_whole;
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
        {FL_SINGLE_FILE, "model"},
        {FL_BUNDLE, "model.index"},
        {FL_BUNDLE, "model.data-00000-of-00001"},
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
