// Runs a computation that knows one element type and one layout on tensors that have others. Each
// is copied there first, or back afterwards, unless it has that form already.

#ifndef FL_ENGINES_STAGING_H
#define FL_ENGINES_STAGING_H

#include "base/env.h"
#include "engines/copy/view.h"
#include "values/tensor.h"

// What a computation sees of a tensor: the cells of `view` in their order, converted to `type`.
typedef struct fl_form {
    TfLiteType type;
    bool is_result;  // Then the view has each cell once.
    fl_view view;
} fl_form;

// The axes of a batch of images, each with its pixels in one sequence.
enum { FL_IMAGE_AXIS, FL_PIXEL_AXIS, FL_CHANNEL_AXIS };

// The channels of `shape` are its last axis or, if they come first, the one before its
// `pixel_rank` axes of pixels. All earlier axes count images.
fl_form fl_channels_last(TfLiteType type, const fl_shape *shape, int pixel_rank,
                         bool channels_first);

// The type in which to compute on real numbers.
static inline TfLiteType fl_computing_type(TfLiteType type) {
    const fl_types single = FL_TYPE(Float16) | FL_TYPE(BFloat16) | FL_TYPE(Float32);
    return fl_type_in(type, single) ? kTfLiteFloat32 : kTfLiteFloat64;
}

// `tensor` as the computation will see it. A copy has its own size, the same shape, and no data.
fl_tensor fl_describe_staged(const fl_form *form, const fl_tensor *tensor);

enum { FL_MOST_STAGED = 4 };

typedef struct fl_staging {
    int count;
    fl_form forms[FL_MOST_STAGED];
} fl_staging;

typedef fl_status fl_staged_task(fl_env *env, void *context, const fl_tensor staged[]);

fl_status fl_run_staged(fl_env *env, fl_pool *pool, const fl_staging *staging,
                        const fl_tensor *const tensors[], fl_staged_task *task, void *context);

#endif
