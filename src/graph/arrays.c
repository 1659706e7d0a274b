#include "graph/arrays.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(float) == sizeof(int),
               "both kinds of array are a size and items of one word");

static void *create_array(fl_memory *memory, const void *items, size_t count) {
    int *words = fl_alloc_public(memory, count <= INT_MAX ? count + 1 : SIZE_MAX, sizeof *words);
    if (!words) {
        return NULL;
    }
    words[0] = (int)count;
    if (items) {
        memcpy(words + 1, items, count * sizeof *words);
    }
    return words;
}

TfLiteIntArray *fl_int_array_create(fl_memory *memory, const void *items, size_t count) {
    return create_array(memory, items, count);
}

TfLiteFloatArray *fl_float_array_create(fl_memory *memory, const void *items, size_t count) {
    return create_array(memory, items, count);
}

void fl_quantization_free(TfLiteQuantization quantization) {
    if (quantization.params && quantization.type == kTfLiteAffineQuantization) {
        TfLiteAffineQuantization *affine = quantization.params;
        free(affine->scale);
        free(affine->zero_point);
    }
    if (quantization.params && quantization.type == kTfLiteMultiAxisQuantization) {
        free(((TfLiteMultiAxisQuantization *)quantization.params)->quantized_dimensions);
    }
    if (quantization.params && quantization.type == kTfLiteBlockwiseQuantizationV2) {
        free(((TfLiteBlockwiseQuantizationV2 *)quantization.params)->block_shape);
    }
    free(quantization.params);
}

void fl_sparsity_free(TfLiteSparsity *sparsity) {
    if (!sparsity) {
        return;
    }
    for (int i = 0; i < sparsity->dim_metadata_size; i++) {
        free(sparsity->dim_metadata[i].array_segments);
        free(sparsity->dim_metadata[i].array_indices);
    }
    free(sparsity->dim_metadata);
    free(sparsity->traversal_order);
    free(sparsity->block_map);
    free(sparsity);
}
