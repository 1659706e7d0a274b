// Finds, opens and closes the files of a checkpoint.

#include "engines/checkpoint/formats.h"

fl_status fl_checkpoint_add_file(fl_checkpoint *checkpoint, const fl_path *path) {
    fl_env *env = checkpoint->env;
    fl_path real;
    FL_TRY(fl_path_permit(&env->error, &env->files, path->text, checkpoint->is_given, &real));
    fl_checkpoint_file *files =
        fl_grow(&env->memory, checkpoint->files, checkpoint->file_count + 1, sizeof *files);
    if (!files) {
        return FL_NO_MEMORY;
    }
    checkpoint->files = files;
    fl_checkpoint_file *file = &files[checkpoint->file_count++];
    file->path = fl_copy_text(&env->memory, path->text, strlen(path->text));
    file->stamp = fl_stamp_file(real.text);
    return file->path ? fl_map_file(&env->error, real.text, &file->mapping) : FL_NO_MEMORY;
}

fl_status fl_checkpoint_add_table(fl_checkpoint *checkpoint, const fl_path *path,
                                  fl_sorted_table *table, fl_bytes *header) {
    FL_TRY(fl_checkpoint_add_file(checkpoint, path));
    fl_checkpoint_file *file = &checkpoint->files[checkpoint->file_count - 1];
    FL_TRY(fl_sorted_table_read(&checkpoint->env->memory,
                                (fl_bytes){file->mapping.data, file->mapping.size}, &file->table));
    *table = file->table;
    if (table->count == 0 || table->entries[0].key.size > 0) {
        return FL_FAIL(&checkpoint->env->error, "it has no header");
    }
    *header = table->entries[0].value;
    return FL_OK;
}

fl_status fl_checkpoint_add_piece(fl_checkpoint *checkpoint, const fl_piece *piece) {
    fl_env *env = checkpoint->env;
    // This bounds what a small file can make a restore allocate.
    if (piece->type != kTfLiteNoType && fl_piece_count(piece) > piece->stored.size) {
        return FL_FAIL(&env->error, "%s has too few elements", fl_piece_text(piece).text);
    }
    fl_piece *pieces =
        fl_grow(&env->memory, checkpoint->pieces, checkpoint->piece_count + 1, sizeof *pieces);
    if (!pieces) {
        return FL_NO_MEMORY;
    }
    checkpoint->pieces = pieces;
    pieces[checkpoint->piece_count++] = *piece;
    return fl_env_poll(env);
}

fl_status fl_find_slice(fl_error *error, const fl_sorted_table *table, const fl_piece *piece,
                        fl_bytes *value) {
    uint8_t key[FL_MAX_CHECKPOINT_KEY];
    const fl_table_entry *entry = NULL;
    if (fl_proto_measure(fl_encode_slice_key, piece) <= sizeof key) {
        fl_proto_writer writer = {key};
        fl_encode_slice_key(&writer, piece);
        entry = fl_sorted_table_find(table, (fl_bytes){key, writer.size});
    }
    if (!entry) {
        return FL_FAIL(error, "it lists a slice of %s that it lacks", fl_piece_text(piece).text);
    }
    *value = entry->value;
    return FL_OK;
}

static fl_status load_match(void *checkpoint, const fl_path *path) {
    return fl_single_file_load(checkpoint, path);
}

static fl_status load(fl_checkpoint *checkpoint) {
    fl_error *error = &checkpoint->env->error;
    const fl_path *path = &checkpoint->path;
    fl_path index;
    FL_TRY(fl_path_format(error, &index, "%s.index", path->text));
    if (checkpoint->asked_format == FL_BUNDLE && fl_stamp_file(index.text).exists) {
        checkpoint->decode = fl_bundle_decode;
        return fl_bundle_load(checkpoint, &index);
    }
    checkpoint->decode = fl_single_file_decode;
    if (fl_stamp_file(path->text).exists) {
        return fl_single_file_load(checkpoint, path);
    }
    FL_TRY(fl_path_match(error, path, load_match, checkpoint));
    return checkpoint->file_count > 0 ? FL_OK : FL_FAIL(error, "there is no such file");
}

fl_status fl_checkpoint_open(fl_env *env, fl_checkpoint_format format, const fl_path *path,
                             fl_checkpoint *checkpoint) {
    *checkpoint = (fl_checkpoint){env, format, *path, fl_path_was_given(&env->files, path)};
    fl_path real;
    FL_TRY(fl_path_permit(&env->error, &env->files, path->text, checkpoint->is_given, &real));
    FL_TRY(load(checkpoint));
    return fl_pieces_sort(&env->error, checkpoint->pieces, checkpoint->piece_count);
}

bool fl_checkpoint_is_current(const fl_checkpoint *checkpoint, fl_checkpoint_format format,
                              const fl_path *path) {
    bool is_current = checkpoint->env && checkpoint->asked_format == format &&
                      strcmp(checkpoint->path.text, path->text) == 0 &&
                      checkpoint->is_given == fl_path_was_given(&checkpoint->env->files, path);
    for (size_t i = 0; is_current && i < checkpoint->file_count; i++) {
        const fl_checkpoint_file *file = &checkpoint->files[i];
        is_current = fl_same_stamp(file->stamp, fl_stamp_file(file->path));
    }
    return is_current;
}

void fl_checkpoint_close(fl_checkpoint *checkpoint) {
    if (!checkpoint->env) {
        return;
    }
    fl_memory *memory = &checkpoint->env->memory;
    for (size_t i = 0; i < checkpoint->file_count; i++) {
        fl_free(memory, checkpoint->files[i].path);
        fl_free(memory, checkpoint->files[i].table.entries);
        fl_unmap_file(&checkpoint->files[i].mapping);
    }
    fl_free(memory, checkpoint->files);
    fl_free(memory, checkpoint->pieces);
    *checkpoint = (fl_checkpoint){0};
}

// The tables of a LevelDB database end alike, but never begin with the empty key of a header.
static bool is_checkpoint(fl_bytes file) {
    return fl_is_sorted_table(file) && file.data[0] == 0 && file.data[1] == 0;
}

// An empty file counts as none, because applications reserve temporary names that way.
fl_status fl_claim_table(fl_env *env, const char *path, bool is_given, fl_path *real) {
    FL_TRY(fl_path_permit(&env->error, &env->files, path, is_given, real));
    if (fl_path_is_vacant(real)) {
        return FL_OK;
    }
    fl_mapping mapping;
    const bool is_replaceable = fl_map_file(&env->error, real->text, &mapping) == FL_OK &&
                                is_checkpoint((fl_bytes){mapping.data, mapping.size});
    fl_unmap_file(&mapping);
    if (!is_replaceable) {
        return FL_FAIL(&env->error, "'%.1024s' is not a checkpoint, so it is not replaced", path);
    }
    return FL_OK;
}

fl_status fl_checkpoint_save(fl_env *env, fl_checkpoint_format format, const fl_path *path,
                             fl_piece *pieces, size_t count) {
    return format == FL_BUNDLE ? fl_bundle_save(env, path, pieces, count)
                               : fl_single_file_save(env, path, pieces, count);
}
