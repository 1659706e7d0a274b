#include "api/handles.h"
#include "flexlite.h"
#include "graph/builder.h"
#include "loader/loader.h"

// The entries point into the model's bytes.
static fl_status keep_metadata(TfLiteModel *model, const fl_module *module) {
    if (module->metadata_count == 0) {
        return FL_OK;
    }
    const size_t count = (size_t)module->metadata_count;
    model->metadata = fl_alloc_public(module->memory, count, sizeof *model->metadata);
    if (!model->metadata) {
        return FL_NO_MEMORY;
    }
    memcpy(model->metadata, module->metadata, count * sizeof *model->metadata);
    model->metadata_count = module->metadata_count;
    return FL_OK;
}

static fl_status verify(fl_memory *memory, TfLiteModel *model) {
    fl_module module;
    fl_module_init(&module, memory);
    fl_status status =
        fl_load_model(&module, model->bytes.data, model->bytes.size, &model->weight_files);
    status = status == FL_OK ? keep_metadata(model, &module) : status;
    fl_module_destroy(&module);
    return status;
}

static fl_status create_weight_cache(fl_memory *memory, TfLiteModel *model, bool is_mapped) {
    model->weight_cache = fl_weight_cache_create(memory);
    if (!model->weight_cache) {
        return FL_NO_MEMORY;
    }
    fl_weight_cache_add_source(model->weight_cache, model->bytes, is_mapped);
    for (size_t i = 0; i < model->weight_files.group_count; i++) {
        fl_weight_cache_add_source(model->weight_cache, model->weight_files.groups[i], true);
    }
    return FL_OK;
}

// `path` is that of the file whose bytes these are, or NULL.
static fl_status create(fl_error *error, fl_mapping bytes, const char *path, TfLiteModel **result) {
    fl_memory memory = fl_memory_default(error);
    TfLiteModel *model = fl_alloc_public(&memory, 1, sizeof *model);
    if (!model) {
        return FL_NO_MEMORY;
    }
    atomic_init(&model->references, 1);
    model->bytes = bytes;
    model->weight_files.model_path = path;
    fl_status status = verify(&memory, model);
    status = status == FL_OK ? create_weight_cache(&memory, model, path != NULL) : status;
    model->weight_files.model_path = NULL;
    if (status != FL_OK) {
        TfLiteModelDelete(model);
        return status;
    }
    *result = model;
    return FL_OK;
}

static fl_status create_from_file(fl_error *error, const char *path, TfLiteModel **model) {
    fl_mapping bytes;
    FL_TRY(fl_map_file(error, path, &bytes));
    const fl_status status = create(error, bytes, path, model);
    if (status != FL_OK) {
        fl_error_locate(error, "%s", path);
        fl_unmap_file(&bytes);
        return status;
    }
    (*model)->is_mapped = true;
    return FL_OK;
}

TfLiteModel *TfLiteModelCreateWithErrorReporter(const void *model_data, size_t model_size,
                                                void (*reporter)(void *, const char *, va_list),
                                                void *user_data) {
    const fl_reporter to = {reporter, user_data};
    TfLiteModel *model = NULL;
    if (!FL_IS_NULL(&to, model_data)) {
        fl_error error;
        fl_report(&to, &error, create(&error, (fl_mapping){model_data, model_size}, NULL, &model));
    }
    return model;
}

TfLiteModel *TfLiteModelCreateFromFileWithErrorReporter(
    const char *model_path, void (*reporter)(void *, const char *, va_list), void *user_data) {
    const fl_reporter to = {reporter, user_data};
    TfLiteModel *model = NULL;
    if (!FL_IS_NULL(&to, model_path)) {
        fl_error error;
        fl_report(&to, &error, create_from_file(&error, model_path, &model));
    }
    return model;
}

TfLiteModel *TfLiteModelCreate(const void *model_data, size_t model_size) {
    return TfLiteModelCreateWithErrorReporter(model_data, model_size, NULL, NULL);
}

TfLiteModel *TfLiteModelCreateFromFile(const char *model_path) {
    return TfLiteModelCreateFromFileWithErrorReporter(model_path, NULL, NULL);
}

void TfLiteModelDelete(TfLiteModel *model) {
    if (model && atomic_fetch_sub(&model->references, 1) == 1) {
        if (model->is_mapped) {
            fl_unmap_file(&model->bytes);
        }
        fl_weight_cache_destroy(model->weight_cache);
        fl_weight_files_release(&model->weight_files);
        free(model->metadata);
        free(model);
    }
}

int32_t FlexliteModelGetMetadataCount(const TfLiteModel *model) {
    return FL_IS_NULL(NULL, model) ? 0 : model->metadata_count;
}

const char *FlexliteModelGetMetadataName(const TfLiteModel *model, int32_t index) {
    const bool exists = index >= 0 && index < FlexliteModelGetMetadataCount(model);
    return exists ? model->metadata[index].name : NULL;
}

const void *FlexliteModelGetMetadata(const TfLiteModel *model, const char *name, size_t *bytes) {
    if (FL_IS_NULL(NULL, model) || FL_IS_NULL(NULL, name) || FL_IS_NULL(NULL, bytes)) {
        return NULL;
    }
    const fl_metadata *entry = fl_find_metadata(model->metadata, model->metadata_count, name);
    *bytes = entry ? entry->bytes : 0;
    return entry ? entry->data : NULL;
}
