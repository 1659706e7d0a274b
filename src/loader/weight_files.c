// A tensor names an external buffer by its id, that names a group, and a group's name is a path.

#include <inttypes.h>
#include <stdlib.h>

#include "base/paths.h"
#include "loader/reader.h"

enum { MODEL_GROUPS = 8, MODEL_EXTERNAL_BUFFERS = 9 };
enum { GROUP_NAME };
enum { SLICE_ID, SLICE_GROUP, SLICE_OFFSET, SLICE_LENGTH };

struct fl_file_slice {
    uint32_t id;
    uint32_t group;
    uint64_t offset;
    uint64_t length;
};

static int compare_ids(const void *a, const void *b) {
    const uint32_t left = ((const fl_file_slice *)a)->id;
    const uint32_t right = ((const fl_file_slice *)b)->id;
    return (left > right) - (left < right);
}

fl_status fl_index_external_buffers(fl_reader *reader, fl_flat_table model) {
    const fl_flat_vector tables = fl_flat_tables(model, MODEL_EXTERNAL_BUFFERS);
    reader->groups = fl_flat_tables(model, MODEL_GROUPS);
    if (tables.count == 0) {
        return FL_OK;
    }
    fl_file_slice *slices = fl_module_alloc(reader->module, tables.count, sizeof *slices);
    if (!slices) {
        return FL_NO_MEMORY;
    }
    for (size_t i = 0; i < tables.count; i++) {
        const fl_flat_table table = fl_flat_table_at(tables, i);
        slices[i] = (fl_file_slice){
            (uint32_t)fl_flat_unsigned(table, SLICE_ID, sizeof(uint32_t)),
            (uint32_t)fl_flat_unsigned(table, SLICE_GROUP, sizeof(uint32_t)),
            fl_flat_unsigned(table, SLICE_OFFSET, sizeof(uint64_t)),
            fl_flat_unsigned(table, SLICE_LENGTH, sizeof(uint64_t)),
        };
    }
    qsort(slices, tables.count, sizeof *slices, compare_ids);
    reader->slices = slices;
    reader->slice_count = tables.count;
    return FL_OK;
}

static fl_status map_beside(fl_error *error, const char *model_path, const char *name,
                            fl_mapping *mapping) {
    const char *slash = strrchr(model_path, '/');
    const int length = slash ? (int)(slash + 1 - model_path) : 0;
    fl_path path;
    fl_path directory;
    fl_path real;
    FL_TRY(fl_path_format(error, &path, "%.*s.", length, model_path));
    FL_TRY(fl_path_resolve(error, path.text, &directory));
    FL_TRY(fl_path_format(error, &path, "%s/%s", directory.text, name));
    FL_TRY(fl_path_resolve(error, path.text, &real));
    if (name[0] == '/' || !fl_path_is_within(&real, &directory)) {
        return FL_FAIL(error, "the weight file '%.1024s' is not within the model's directory",
                       name);
    }
    return fl_map_file(error, real.text, mapping);
}

static fl_status open_group(fl_reader *reader, size_t group, const char *name, fl_mapping *file) {
    fl_weight_files *files = reader->files;
    if (files && group < files->group_count && files->groups[group].data) {
        *file = files->groups[group];
        return FL_OK;
    }
    if (!files || !files->model_path) {
        return FL_FAIL(reader->error,
                       "its data is in the file '%.1024s', but a model in a buffer has no "
                       "directory. Load the model from its file",
                       name);
    }
    if (!files->groups) {
        files->groups = fl_alloc_public(reader->module->memory, reader->groups.count, sizeof *file);
        if (!files->groups) {
            return FL_NO_MEMORY;
        }
        files->group_count = reader->groups.count;
    }
    FL_TRY(map_beside(reader->error, files->model_path, name, file));
    files->groups[group] = *file;
    return FL_OK;
}

fl_status fl_read_external_buffer(fl_reader *reader, uint32_t id, fl_bytes *contents) {
    const fl_file_slice *slice = reader->slices
                                     ? bsearch(&(fl_file_slice){id}, reader->slices,
                                               reader->slice_count, sizeof *slice, compare_ids)
                                     : NULL;
    if (!slice) {
        return FL_FAIL(reader->error, "the model has no external buffer %" PRIu32, id);
    }
    const char *name =
        slice->group < reader->groups.count
            ? fl_flat_string(fl_flat_table_at(reader->groups, slice->group), GROUP_NAME)
            : NULL;
    if (!name || !name[0]) {
        return FL_FAIL(reader->error, "external buffer %" PRIu32 " names no file", id);
    }
    fl_mapping file = {0};
    FL_TRY(open_group(reader, slice->group, name, &file));
    if (slice->offset > file.size || slice->length > file.size - slice->offset) {
        return FL_FAIL(reader->error,
                       "its data is %" PRIu64 " bytes from byte %" PRIu64
                       " of '%.1024s', which has only %zu",
                       slice->length, slice->offset, name, file.size);
    }
    // What the builder may go through grows with the largest file, since many names may lead to it.
    if (file.size > reader->largest_file) {
        const size_t added = file.size - reader->largest_file;
        reader->largest_file = file.size;
        reader->file.budget =
            fl_size_add(reader->file.budget, fl_size_mul(added, FL_MAX_ITEMS_PER_BYTE));
        fl_reader_allow_memory(reader, added);
    }
    *contents = (fl_bytes){(const uint8_t *)file.data + slice->offset, (size_t)slice->length};
    return FL_OK;
}

void fl_weight_files_release(fl_weight_files *files) {
    for (size_t i = 0; i < files->group_count; i++) {
        fl_unmap_file(&files->groups[i]);
    }
    free(files->groups);
    *files = (fl_weight_files){0};
}
