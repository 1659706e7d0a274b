// The scale and the zero point of each element of a tensor. They are the same throughout a block,
// and a tensor with one scale, or one for each channel, just has large blocks.

#ifndef FL_ENGINES_SCALES_H
#define FL_ENGINES_SCALES_H

#include "base/env.h"
#include "values/tensor.h"

enum { FL_TYPES_SCALED = FL_TYPES_QUANTIZED | FL_TYPES_PACKED };

// Fails unless the tensor has one scale, or as many as its quantised axis is long.
fl_status fl_check_channel_scales(fl_error *error, const fl_tensor *tensor);

static inline float fl_channel_scale(const fl_quant *quant, size_t channel) {
    return quant->channels > 1 ? quant->scales[channel] : quant->scale;
}

// A number for each block.
typedef struct fl_block_numbers {
    const void *data;  // NULL stands for zeros.
    TfLiteType type;
    size_t strides[FL_MAX_RANK];
} fl_block_numbers;

// It points at the tensor's scales, which may move from one run to the next.
typedef struct fl_scale_grid {
    const fl_tensor *tensor;
    size_t extents[FL_MAX_RANK];  // Of a block. The last along an axis may be cut short.
    fl_block_numbers scales;
    fl_block_numbers zero_points;
} fl_scale_grid;

typedef struct fl_affine {
    float scale;
    float zero_point;
} fl_affine;

// The shape of a block, which is known even before the scales are.
fl_status fl_block_extents(fl_error *error, const fl_tensor *tensor, size_t extents[FL_MAX_RANK]);

fl_status fl_scale_grid_of(fl_error *error, const fl_tensor *tensor, fl_scale_grid *grid);

// Where the numbers of one block are.
typedef struct fl_block_place {
    size_t scale;
    size_t zero_point;
} fl_block_place;

// The block that holds element `index`.
fl_block_place fl_find_block(const fl_scale_grid *grid, size_t index);
fl_affine fl_affine_of(const fl_scale_grid *grid, fl_block_place place);

static inline fl_block_place fl_next_block(const fl_scale_grid *grid, fl_block_place place,
                                           int axis) {
    return (fl_block_place){place.scale + grid->scales.strides[axis],
                            place.zero_point + grid->zero_points.strides[axis]};
}

// `count` elements of a tensor of a packed type, from `first` on. Packing starts on a byte.
void fl_unpack(int8_t *to, const fl_tensor *tensor, size_t first, size_t count);
void fl_pack(const fl_tensor *tensor, size_t first, const int8_t *from, size_t count);

// The real values of some elements, or of all, of a tensor of one of FL_TYPES_SCALED.
void fl_dequantize_span(float *to, const fl_scale_grid *grid, size_t first, size_t count);
fl_status fl_dequantize(fl_env *env, float *to, const fl_tensor *tensor);

#endif
