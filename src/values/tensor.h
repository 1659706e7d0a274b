// A tensor as the engine sees it: dense, in row-major order.

#ifndef FL_VALUES_TENSOR_H
#define FL_VALUES_TENSOR_H

#include "values/buffer.h"
#include "values/shape.h"
#include "values/type.h"

// real = scale * (stored - zero_point). The arrays belong to the graph.
typedef struct fl_quant {
    float scale;  // Of the first channel. Real files hold zeros here.
    int32_t zero_point;
    int32_t channels;  // 0 without quantisation, 1 per tensor, and otherwise as declared on `axis`.
    int32_t axis;
    const float *scales;
    const int32_t *zero_points;

    // Blockwise, and then `channels` is 0. A block has `block_shape` or, without one, is a run of
    // `block_size` elements. engines/scales.h checks these against the tensor, and reads them.
    int32_t block_size;
    const fl_shape *block_shape;
    const struct fl_tensor *block_scales;
    const struct fl_tensor *block_zero_points;  // NULL stands for zeros.
} fl_quant;

// How early the elements of a tensor are known.
typedef enum fl_constancy {
    FL_VARYING,   // Only during a run.
    FL_PREPARED,  // Since the program was prepared, and until the input shapes change.
    FL_CONSTANT,  // For good, so it pays to pack them.
} fl_constancy;

// The data of a string tensor is laid out as in values/strings.h. That of a variant tensor is an
// array of references to buffers of some kind, or NULLs, and always has an owner.
typedef struct fl_tensor {
    void *data;  // Never NULL while an op may read it, even if the tensor is empty.
    size_t bytes;
    fl_buffer *owner;  // A reference to the buffer that holds `data`. NULL if it is borrowed.
    TfLiteType type;
    fl_constancy constancy;
    bool declares_fixed_shape;  // The model marks no dimension as dynamic. Only a hint.
    fl_shape shape;
    fl_quant quant;
    const char *name;
    // Unless this is 0, it grows whenever the elements change, so what was derived from them can be
    // used again. It belongs to this tensor, and does not travel with the data.
    uint64_t edition;
} fl_tensor;

static inline size_t fl_tensor_count(const fl_tensor *tensor) {
    return fl_shape_count(&tensor->shape);
}

static inline bool fl_tensor_is_quantized(const fl_tensor *tensor) {
    return tensor->quant.channels > 0 && !fl_type_in(tensor->type, FL_TYPES_FLOAT);
}

// How early the real values are known, for which any blockwise scales count too.
fl_constancy fl_tensor_constancy(const fl_tensor *tensor);

// A sum of editions grows whenever one of its tensors changes. It starts at FL_FIRST_EDITION, and
// is 0 once a tensor has none. One that is absent, or fixed until the next plan, adds nothing.
enum { FL_FIRST_EDITION = 1 };
uint64_t fl_add_edition(uint64_t sum, const fl_tensor *tensor);

// Whether the two tensors give the same meaning to the same bytes.
bool fl_tensor_same_encoding(const fl_tensor *a, const fl_tensor *b);

// As in "'logits' float32[1,10]".
fl_label fl_tensor_text(const fl_tensor *tensor);

// The size of a tensor's data; 0 for strings. Fails if it is too large, or would be without its
// zero dimensions, so that no product of dimensions can overflow afterwards.
fl_status fl_tensor_size(fl_error *error, TfLiteType type, const fl_shape *shape, size_t *bytes);

// Gives `tensor` a new buffer of tensor->bytes. The elements of a variant tensor start as NULL.
fl_status fl_tensor_allocate(fl_pool *pool, fl_tensor *tensor);

// Drops the data, and with it the reference if there is one.
static inline void fl_tensor_release(fl_tensor *tensor) {
    if (tensor->owner) {
        fl_buffer_release(tensor->owner);
        tensor->owner = NULL;
    }
    tensor->data = NULL;
}

// Makes `to` refer to the shape and data of `from`, for as long as that data lives.
static inline void fl_tensor_alias(fl_tensor *to, const fl_tensor *from) {
    to->data = from->data;
    to->bytes = from->bytes;
    to->owner = fl_buffer_retain(from->owner);
    to->shape = from->shape;
}

// The one way to keep a value beyond the step that received it. Like fl_tensor_alias, but data
// that is only borrowed is copied.
fl_status fl_tensor_retain(fl_pool *pool, fl_tensor *to, const fl_tensor *from);

// Copies the data of `tensor` unless it alone owns it, so that it may be written.
fl_status fl_tensor_unshare(fl_pool *pool, fl_tensor *tensor);

// Element `index` of an integer or bool tensor, packed types included.
int64_t fl_tensor_int(const fl_tensor *tensor, size_t index);

// Stores `value` in an int32 or int64 tensor.
fl_status fl_tensor_set_index(fl_error *error, fl_tensor *tensor, size_t index, int64_t value);

// The value of an integer tensor that must have one element.
fl_status fl_tensor_scalar(fl_error *error, const fl_tensor *tensor, int64_t *value);

// The axis that a tensor of one element names.
fl_status fl_read_axis(fl_error *error, const fl_tensor *tensor, int rank, int *axis);

// The shape that the elements of an integer tensor spell.
fl_status fl_tensor_as_shape(fl_error *error, const fl_tensor *tensor, fl_shape *shape);

#endif
