#include <stdio.h>

#include "engines/checkpoint/formats.h"
#include "engines/elements.h"

struct merger {
    fl_env *env;
    fl_pool *pool;
    const fl_merging *merging;
    fl_checkpoint *sources;
    size_t source_count;
    fl_piece *pieces;
    fl_tensor *tensors;  // One for each piece.
    size_t count;
};

static fl_status open_sources(struct merger *merger, size_t *pieces) {
    fl_error *error = &merger->env->error;
    for (size_t i = 0; i < merger->source_count; i++) {
        const fl_string text = fl_strings_get(merger->merging->prefixes, i);
        fl_path prefix;
        fl_path index;
        fl_path real;
        FL_TRY(fl_path_from_bytes(error, text.data, text.length, &prefix));
        FL_TRY(fl_path_format(error, &index, "%s.index", prefix.text));
        FL_TRY(fl_path_permit(error, &merger->env->files, index.text,
                              fl_path_was_given(&merger->env->files, &prefix), &real));
        if (fl_stamp_file(real.text).exists) {
            FL_TRY(fl_checkpoint_open(merger->env, FL_BUNDLE, &prefix, &merger->sources[i]));
            *pieces += merger->sources[i].piece_count;
        } else if (!merger->merging->skips_missing) {
            return FL_FAIL(error, "there is no checkpoint '%.1024s'", prefix.text);
        }
    }
    return *pieces > 0 ? FL_OK : FL_FAIL(error, "there are no tensors to merge");
}

static fl_status decode_piece(struct merger *merger, const fl_piece *piece) {
    fl_error *error = &merger->env->error;
    fl_tensor *tensor = &merger->tensors[merger->count];
    *tensor = (fl_tensor){.type = piece->type, .shape = fl_piece_shape(piece), .name = ""};
    merger->pieces[merger->count] = *piece;
    merger->pieces[merger->count].sibling_count = 0;
    merger->pieces[merger->count++].tensor = tensor;
    if (piece->type == kTfLiteNoType) {
        return FL_FAIL(error, "%s has a type that is not supported", fl_piece_text(piece).text);
    }
    const bool is_text = piece->type == kTfLiteString;
    FL_TRY(fl_tensor_size(error, tensor->type, &tensor->shape, &tensor->bytes));
    FL_TRY(is_text ? FL_OK : fl_tensor_allocate(merger->pool, tensor));
    void *cells = is_text ? fl_zeroed_scratch(merger->env, fl_piece_count(piece), sizeof(fl_string))
                          : tensor->data;
    if (!cells) {
        return FL_NO_MEMORY;
    }
    if (!fl_bundle_decode(piece, cells)) {
        return FL_FAIL(error, "%s is malformed", fl_piece_text(piece).text);
    }
    return is_text ? fl_strings_pack(merger->pool, tensor, cells) : FL_OK;
}

// Removes the folder of `prefix` if it is empty, and lies within the allowed one.
static void remove_folder(fl_env *env, const fl_path *prefix) {
    fl_path folder;
    fl_path allowed;
    if (fl_path_permit(&env->error, &env->files, prefix->text, false, &folder) == FL_OK &&
        fl_path_resolve(&env->error, env->files.directory, &allowed) == FL_OK) {
        *strrchr(folder.text, '/') = '\0';
        if (strcmp(folder.text, allowed.text) != 0) {
            remove(folder.text);
        }
    }
}

// A file that has changed since it was read is part of the result.
static void remove_source(const struct merger *merger, const fl_checkpoint *source) {
    for (size_t i = 0; i < source->file_count; i++) {
        const fl_checkpoint_file *file = &source->files[i];
        if (fl_same_stamp(file->stamp, fl_stamp_file(file->path))) {
            remove(file->path);
        }
    }
    if (source->file_count > 0 && merger->merging->removes_folders) {
        remove_folder(merger->env, &source->path);
    }
}

static fl_status merge(struct merger *merger, const fl_path *path) {
    size_t total = 0;
    FL_TRY(open_sources(merger, &total));
    merger->pieces = fl_alloc(&merger->env->memory, total, sizeof *merger->pieces);
    merger->tensors = fl_alloc(&merger->env->memory, total, sizeof *merger->tensors);
    if (!merger->pieces || !merger->tensors) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < merger->source_count; i++) {
        for (size_t k = 0; k < merger->sources[i].piece_count; k++) {
            FL_TRY(decode_piece(merger, &merger->sources[i].pieces[k]));
        }
    }
    FL_TRY(fl_bundle_save(merger->env, path, merger->pieces, total));
    for (size_t i = 0; i < merger->source_count; i++) {
        remove_source(merger, &merger->sources[i]);
    }
    return FL_OK;
}

fl_status fl_checkpoint_merge(fl_env *env, fl_pool *pool, const fl_merging *merging,
                              const fl_path *path) {
    struct merger merger = {env, pool, merging, .source_count = fl_tensor_count(merging->prefixes)};
    merger.sources = fl_alloc(&env->memory, merger.source_count, sizeof *merger.sources);
    if (!merger.sources) {
        return FL_NO_MEMORY;
    }
    const fl_status status = merge(&merger, path);
    for (size_t i = 0; i < merger.count; i++) {
        fl_tensor_release(&merger.tensors[i]);
    }
    for (size_t i = 0; i < merger.source_count; i++) {
        fl_checkpoint_close(&merger.sources[i]);
    }
    fl_free(&env->memory, merger.tensors);
    fl_free(&env->memory, merger.pieces);
    fl_free(&env->memory, merger.sources);
    return status;
}
