// Setting and reading string tensors, in flexlite's own functions and in the opaque API's.

#include <stdlib.h>

#include "api/handles.h"
#include "flexlite.h"
#include "graph/storage.h"
#include "tensorflow/lite/c/c_api_opaque.h"
#include "values/strings.h"

// A word of a string tensor's header, or -1 if the data is too short to have it.
static int32_t header_word(const TfLiteTensor *tensor, size_t index) {
    int32_t word = -1;
    if (tensor->type == kTfLiteString && tensor->data.raw && index < tensor->bytes / sizeof word) {
        memcpy(&word, tensor->data.raw + index * sizeof word, sizeof word);
    }
    return word;
}

size_t FlexliteTensorGetStringCount(const TfLiteTensor *tensor) {
    return FL_IS_NULL(NULL, tensor) ? 0 : (size_t)fl_max_int(header_word(tensor, 0), 0);
}

const char *FlexliteTensorGetString(const TfLiteTensor *tensor, size_t index, size_t *length) {
    if (FL_IS_NULL(NULL, tensor) || FL_IS_NULL(tensor->allocation, length)) {
        return NULL;
    }
    *length = 0;
    if (index >= FlexliteTensorGetStringCount(tensor)) {
        fl_refuse_tensor(tensor, "has no string of that index");
        return NULL;
    }
    const int32_t begin = header_word(tensor, 1 + index);
    const int32_t end = header_word(tensor, 2 + index);
    if (begin < 0 || end < begin || (size_t)end > tensor->bytes) {
        fl_refuse_tensor(tensor, "has string offsets that are out of order or of range");
        return NULL;
    }
    *length = (size_t)(end - begin);
    return tensor->data.raw + begin;
}

// A caller's strings, with at most one list of lengths. Without one, each ends at a NUL.
typedef struct string_list {
    const char *const *texts;
    const size_t *sizes;
    const int *ints;
    int32_t count;
} string_list;

static fl_status read_strings(fl_error *error, const string_list *list, fl_string *items) {
    for (int32_t i = 0; i < list->count; i++) {
        const char *text = list->texts[i];
        size_t length = list->sizes ? list->sizes[i] : list->ints ? (size_t)list->ints[i] : 1;
        if ((list->ints && list->ints[i] < 0) || (length > 0 && !text)) {
            return FL_FAIL(error, "string %d is NULL or has a negative length", i);
        }
        length = list->sizes || list->ints ? length : strlen(text);
        items[i] = (fl_string){text, length};
    }
    return FL_OK;
}

static fl_status pack_strings(fl_pool *pool, const string_list *list, fl_tensor *packed) {
    fl_string *items = fl_alloc(pool->memory, (size_t)list->count, sizeof *items);
    fl_status status = items ? read_strings(pool->memory->error, list, items) : FL_NO_MEMORY;
    packed->shape = (fl_shape){.rank = 1, .dims = {list->count}};
    status = status == FL_OK ? fl_strings_pack(pool, packed, items) : status;
    fl_free(pool->memory, items);
    return status;
}

static TfLiteStatus store(TfLiteTensor *tensor, const fl_tensor *packed) {
    TF_LITE_ENSURE_STATUS(fl_make_dynamic(tensor));
    if (!fl_public_realloc(tensor, packed->bytes)) {
        return fl_refuse_tensor(tensor, "cannot grow: out of memory");
    }
    memcpy(tensor->data.data, packed->data, packed->bytes);
    return kTfLiteOk;
}

// The strings may lie in the tensor itself, so they are packed elsewhere first.
static TfLiteStatus write_strings(TfLiteTensor *tensor, const string_list *list) {
    if (tensor->type != kTfLiteString) {
        return fl_refuse_tensor(tensor, "does not hold strings");
    }
    if (list->count < 0 || (list->count > 0 && !list->texts)) {
        return fl_refuse(tensor->allocation, "cannot write %d strings from these lists",
                         list->count);
    }
    fl_error error;
    fl_memory memory = fl_memory_default(&error);
    fl_pool pool = {.memory = &memory};
    fl_tensor packed = {.type = kTfLiteString, .name = tensor->name ? tensor->name : ""};
    const fl_status packing = pack_strings(&pool, list, &packed);
    const TfLiteStatus status =
        packing == FL_OK ? store(tensor, &packed) : fl_report(tensor->allocation, &error, packing);
    fl_tensor_release(&packed);
    fl_pool_trim(&pool);
    return status;
}

TfLiteStatus FlexliteTensorSetStrings(TfLiteTensor *tensor, const char *const *texts,
                                      const size_t *optional_lengths, size_t count) {
    if (FL_IS_NULL(NULL, tensor)) {
        return kTfLiteError;
    }
    size_t elements = 1;
    for (int32_t axis = 0; axis < TfLiteTensorNumDims(tensor); axis++) {
        elements = fl_size_mul(elements, (size_t)TfLiteTensorDim(tensor, axis));
    }
    if (count != elements) {
        return fl_refuse(tensor->allocation, "tensor '%s' has %zu elements, not %zu",
                         tensor->name ? tensor->name : "", elements, count);
    }
    if (count > INT32_MAX) {
        return fl_refuse_tensor(tensor, "has more elements than a string tensor can hold");
    }
    return write_strings(tensor, &(string_list){texts, optional_lengths, .count = (int32_t)count});
}

int TfLiteOpaqueTensorGetStringCount(const TfLiteOpaqueTensor *tensor) {
    return (int)FlexliteTensorGetStringCount((const TfLiteTensor *)tensor);
}

TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteOpaqueTensor *tensor, int index,
                                         const char **text, int *length) {
    const TfLiteTensor *strings = (const TfLiteTensor *)tensor;
    if (FL_IS_NULL(NULL, tensor) || FL_IS_NULL(strings->allocation, text) ||
        FL_IS_NULL(strings->allocation, length)) {
        return kTfLiteError;
    }
    size_t size;
    *text = FlexliteTensorGetString(strings, (size_t)index, &size);
    *length = (int)size;
    return *text ? kTfLiteOk : kTfLiteError;
}

// Makes the tensor a vector.
TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteOpaqueTensor *tensor, const char *const *texts,
                                            int count, const int *lengths) {
    TfLiteTensor *target = (TfLiteTensor *)tensor;
    if (FL_IS_NULL(NULL, tensor) || (count > 0 && FL_IS_NULL(target->allocation, lengths))) {
        return kTfLiteError;
    }
    TfLiteIntArray *dims = TfLiteIntArrayCreate(1);
    if (!dims) {
        return fl_refuse_tensor(target, "cannot grow: out of memory");
    }
    if (write_strings(target, &(string_list){texts, .ints = lengths, .count = count})) {
        free(dims);
        return kTfLiteError;
    }
    dims->data[0] = count;
    free(target->dims);
    target->dims = dims;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorWriteString(TfLiteOpaqueTensor *tensor, const char *text,
                                           int length) {
    return TfLiteOpaqueTensorWriteStrings(tensor, &text, 1, &length);
}
