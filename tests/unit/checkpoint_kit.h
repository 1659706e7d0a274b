// Saves a small checkpoint in the working directory, and reads whatever is there instead. For one
// file of a program.

#ifndef FL_TESTS_CHECKPOINT_KIT_H
#define FL_TESTS_CHECKPOINT_KIT_H

#include <stdlib.h>

#include "check.h"
#include "engines/checkpoint/checkpoint.h"
#include "formats/crc32c.h"

enum { MAX_FILE_SIZE = 1024, PIECE_COUNT = 5 };

#define SINGLE_FILE "model"
#define INDEX_FILE "model.index"
#define DATA_FILE "model.data-00000-of-00001"

// Takes the place of the library's, so that no change is caught early.
// NOLINTNEXTLINE(misc-definitions-in-headers)
uint32_t fl_crc32c(uint32_t crc, const void *data, size_t bytes) {
    (void)data;
    (void)bytes;
    return crc;
}

static const fl_path path = {SINGLE_FILE};

static inline void save(fl_env *env, fl_checkpoint_format format) {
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

static inline bool lies_in(fl_string text, const fl_checkpoint *checkpoint) {
    bool found = false;
    for (size_t i = 0; i < checkpoint->piece_count; i++) {
        const fl_bytes stored = checkpoint->pieces[i].stored;
        found |=
            fl_bytes_contain(stored, (uintptr_t)text.data - (uintptr_t)stored.data, text.length, 1);
    }
    return found;
}

static inline bool read_tensor(const fl_checkpoint *checkpoint, const fl_piece *held) {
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

static inline bool read_all(fl_env *env, fl_checkpoint_format format) {
    fl_checkpoint checkpoint;
    const bool is_open = fl_checkpoint_open(env, format, &path, &checkpoint) == FL_OK;
    bool is_whole = is_open;
    for (size_t i = 0; is_open && i < checkpoint.piece_count; i++) {
        is_whole &= read_tensor(&checkpoint, &checkpoint.pieces[i]);
    }
    fl_checkpoint_close(&checkpoint);
    return is_whole;
}

#endif
