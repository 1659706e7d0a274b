#include "tensorflow/lite/delegates/external/external_delegate.h"

#include <stdlib.h>

#include "api/report.h"
#include "base/library.h"
#include "base/locks.h"

typedef struct plugin {
    struct plugin *next;
    TfLiteDelegate *delegate;
    TfLiteDelegate *(*create)(const char *const *, const char *const *, size_t,
                              void (*)(const char *));
    void (*destroy)(TfLiteDelegate *);
} plugin;

// The user gets the plug-in's own delegate and no wrapper, because a tensor knows the owner of its
// buffer handle by that address. So this list must remember how each is destroyed.
static plugin *plugins;
static fl_lock plugins_lock = FL_UNLOCKED;

TfLiteExternalDelegateOptions TfLiteExternalDelegateOptionsDefault(const char *lib_path) {
    return (TfLiteExternalDelegateOptions){lib_path, .insert = TfLiteExternalDelegateOptionsInsert};
}

TfLiteStatus TfLiteExternalDelegateOptionsInsert(TfLiteExternalDelegateOptions *options,
                                                 const char *key, const char *value) {
    if (FL_IS_NULL(NULL, options) || FL_IS_NULL(NULL, key) || FL_IS_NULL(NULL, value)) {
        return kTfLiteError;
    }
    if (options->count < 0 || options->count >= kExternalDelegateMaxOptions) {
        return fl_refuse(NULL, "no room for the option '%s': a delegate takes %d", key,
                         kExternalDelegateMaxOptions);
    }
    options->keys[options->count] = key;
    options->values[options->count++] = value;
    return kTfLiteOk;
}

// The library is never unloaded: an interpreter may yet call the `free` of its kernels.
static bool load(const char *path, plugin *loaded) {
    static const fl_symbol symbols[] = {
        {"tflite_plugin_create_delegate", offsetof(plugin, create)},
        {"tflite_plugin_destroy_delegate", offsetof(plugin, destroy)},
    };
    static const fl_library library = {"a plug-in", symbols, FL_COUNT(symbols), .is_lazy = true};
    fl_error error;
    if (fl_library_load(&error, &library, path, loaded) != FL_OK) {
        fl_refuse(NULL, "cannot load the delegate '%s': %s", path, error.text);
        return false;
    }
    return true;
}

static void report_for_plugin(const char *message) {
    fl_refuse(NULL, "%s", message);
}

TfLiteDelegate *TfLiteExternalDelegateCreate(const TfLiteExternalDelegateOptions *options) {
    plugin loaded;
    if (FL_IS_NULL(NULL, options) || FL_IS_NULL(NULL, options->lib_path) ||
        !load(options->lib_path, &loaded)) {
        return NULL;
    }
    if (options->count < 0 || options->count > kExternalDelegateMaxOptions) {
        fl_refuse(NULL, "a delegate cannot take %d options", options->count);
        return NULL;
    }
    plugin *entry = malloc(sizeof *entry);
    loaded.delegate = entry ? loaded.create(options->keys, options->values, (size_t)options->count,
                                            report_for_plugin)
                            : NULL;
    if (!loaded.delegate) {
        free(entry);
        fl_refuse(NULL, "'%s' could not create a delegate", options->lib_path);
        return NULL;
    }
    fl_lock_take(&plugins_lock);
    loaded.next = plugins;
    *entry = loaded;
    plugins = entry;
    fl_lock_release(&plugins_lock);
    return loaded.delegate;
}

static plugin *take_plugin(const TfLiteDelegate *delegate) {
    fl_lock_take(&plugins_lock);
    plugin **link = &plugins;
    while (*link && (*link)->delegate != delegate) {
        link = &(*link)->next;
    }
    plugin *found = *link;
    if (found) {
        *link = found->next;
    }
    fl_lock_release(&plugins_lock);
    return found;
}

void TfLiteExternalDelegateDelete(TfLiteDelegate *delegate) {
    plugin *found = take_plugin(delegate);
    if (found) {
        found->destroy(delegate);
        free(found);
    } else if (delegate) {
        fl_refuse(NULL, "cannot delete a delegate that is not from TfLiteExternalDelegateCreate");
    }
}
