#include "engines/scales.h"

#include "engines/convert.h"
#include "kernels/half.h"

static fl_status check_blocks(fl_error *error, const fl_tensor *tensor) {
    const fl_quant *quant = &tensor->quant;
    const fl_shape *shape = &tensor->shape;
    if (quant->block_shape && quant->block_shape->rank != shape->rank) {
        return FL_FAIL(error, "%s cannot have blocks of %s", fl_tensor_text(tensor).text,
                       fl_shape_text(quant->block_shape).text);
    }
    const int32_t row = shape->rank > 0 ? shape->dims[shape->rank - 1] : 1;
    if (!quant->block_shape && row % quant->block_size != 0) {
        return FL_FAIL(error, "rows of %d do not divide into blocks of %d", row, quant->block_size);
    }
    return FL_OK;
}

fl_status fl_check_channel_scales(fl_error *error, const fl_tensor *tensor) {
    const fl_quant *quant = &tensor->quant;
    if (quant->channels == 0) {
        return FL_FAIL(error, "%s has no scale", fl_tensor_text(tensor).text);
    }
    if (quant->channels > 1 &&
        (quant->axis >= tensor->shape.rank || tensor->shape.dims[quant->axis] != quant->channels)) {
        return FL_FAIL(error, "%s has %d scales, which do not fit its axis %d",
                       fl_tensor_text(tensor).text, quant->channels, quant->axis);
    }
    return FL_OK;
}

fl_status fl_block_extents(fl_error *error, const fl_tensor *tensor, size_t extents[FL_MAX_RANK]) {
    const fl_quant *quant = &tensor->quant;
    FL_TRY(quant->block_scales ? check_blocks(error, tensor)
                               : fl_check_channel_scales(error, tensor));
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        int32_t extent = quant->channels > 1 && axis == quant->axis ? 1 : INT32_MAX;
        if (quant->block_shape) {
            extent = quant->block_shape->dims[axis];
        } else if (quant->block_scales) {
            extent = axis == tensor->shape.rank - 1 ? quant->block_size : 1;
        }
        extents[axis] = (size_t)fl_max_int(fl_min_int(extent, tensor->shape.dims[axis]), 1);
    }
    return FL_OK;
}

static fl_block_numbers lay_out(const void *data, TfLiteType type, const fl_shape *shape) {
    fl_block_numbers numbers = {data, type};
    for (int axis = 0; axis < shape->rank; axis++) {
        numbers.strides[axis] =
            shape->dims[axis] > 1 ? fl_shape_span(shape, axis + 1, shape->rank) : 0;
    }
    return numbers;
}

static bool broadcasts_to(const fl_shape *from, const fl_shape *to) {
    bool fits = from->rank == to->rank;
    for (int axis = 0; fits && axis < from->rank; axis++) {
        fits = from->dims[axis] == to->dims[axis] || from->dims[axis] == 1;
    }
    return fits;
}

// Blocks that have a shape take numbers that broadcast. For the others, only the count matters.
// One number serves any blocks.
static fl_status read_numbers(fl_error *error, const fl_tensor *tensor, const fl_tensor *holder,
                              const fl_shape *blocks, fl_block_numbers *numbers) {
    if (!holder->data || !fl_type_in(holder->type, FL_TYPES_REAL)) {
        return FL_FAIL(error, "the quantisation of '%s' needs tensor '%s', which holds no numbers",
                       tensor->name, holder->name);
    }
    const bool broadcasts = tensor->quant.block_shape != NULL;
    const bool is_lone = fl_tensor_count(holder) == 1;
    const bool fits = broadcasts ? broadcasts_to(&holder->shape, blocks)
                                 : fl_tensor_count(holder) == fl_shape_count(blocks);
    if (!fits && !is_lone) {
        return FL_FAIL(error, "'%s' has %s blocks, which %s does not fit", tensor->name,
                       fl_shape_text(blocks).text, fl_tensor_text(holder).text);
    }
    *numbers = lay_out(holder->data, holder->type, broadcasts || is_lone ? &holder->shape : blocks);
    return FL_OK;
}

fl_status fl_scale_grid_of(fl_error *error, const fl_tensor *tensor, fl_scale_grid *grid) {
    const fl_quant *quant = &tensor->quant;
    *grid = (fl_scale_grid){tensor};
    FL_TRY(fl_block_extents(error, tensor, grid->extents));
    fl_shape blocks = tensor->shape;
    for (int axis = 0; axis < blocks.rank; axis++) {
        blocks.dims[axis] = (int32_t)fl_divide_up((size_t)blocks.dims[axis], grid->extents[axis]);
    }
    if (!quant->block_scales) {
        grid->scales = lay_out(quant->scales, kTfLiteFloat32, &blocks);
        grid->zero_points = lay_out(quant->zero_points, kTfLiteInt32, &blocks);
        return FL_OK;
    }
    FL_TRY(read_numbers(error, tensor, quant->block_scales, &blocks, &grid->scales));
    return quant->block_zero_points
               ? read_numbers(error, tensor, quant->block_zero_points, &blocks, &grid->zero_points)
               : FL_OK;
}

static float number_at(const fl_block_numbers *numbers, size_t index) {
    float number = 0;
    if (numbers->data && numbers->type == kTfLiteFloat16) {
        number = fl_from_float16(((const uint16_t *)numbers->data)[index]);
    } else if (numbers->data) {
        const char *stored = (const char *)numbers->data + index * fl_type_size(numbers->type);
        fl_convert(kTfLiteFloat32, &number, numbers->type, stored, 1);
    }
    return number;
}

fl_block_place fl_find_block(const fl_scale_grid *grid, size_t index) {
    const fl_shape *shape = &grid->tensor->shape;
    size_t scale = 0;
    size_t zero_point = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        const size_t block = index % (size_t)shape->dims[axis] / grid->extents[axis];
        index /= (size_t)shape->dims[axis];
        scale += block * grid->scales.strides[axis];
        zero_point += block * grid->zero_points.strides[axis];
    }
    return (fl_block_place){scale, zero_point};
}

fl_affine fl_affine_of(const fl_scale_grid *grid, fl_block_place place) {
    return (fl_affine){number_at(&grid->scales, place.scale),
                       number_at(&grid->zero_points, place.zero_point)};
}

// `sign` is the bit of a field that is its sign, or 0.
FL_ALWAYS_INLINE void unpack_bytes(int8_t *restrict to, const uint8_t *restrict from, size_t bytes,
                                   size_t bits, int sign) {
    const size_t per_byte = 8 / bits;
    for (size_t i = 0; i < bytes; i++) {
        for (size_t place = 0; place < per_byte; place++) {
            const int field = from[i] >> (bits * place) & ((1 << bits) - 1);
            to[i * per_byte + place] = (int8_t)((field ^ sign) - sign);
        }
    }
}

void fl_unpack(int8_t *to, const fl_tensor *tensor, size_t first, size_t count) {
    const size_t per_byte = 8 / fl_type_bits(tensor->type);
    size_t i = 0;
    for (; i < count && (first + i) % per_byte != 0; i++) {
        to[i] = (int8_t)fl_tensor_int(tensor, first + i);
    }
    const uint8_t *from = (const uint8_t *)tensor->data + (first + i) / per_byte;
    const size_t bytes = (count - i) / per_byte;
    if (tensor->type == kTfLiteInt2) {
        unpack_bytes(to + i, from, bytes, 2, 2);
    } else {
        unpack_bytes(to + i, from, bytes, 4, tensor->type == kTfLiteInt4 ? 8 : 0);
    }
    for (i += bytes * per_byte; i < count; i++) {
        to[i] = (int8_t)fl_tensor_int(tensor, first + i);
    }
}

FL_ALWAYS_INLINE uint8_t pack_byte(const int8_t *from, size_t count, size_t bits) {
    unsigned byte = 0;
    for (size_t place = 0; place < count; place++) {
        byte |= ((uint8_t)from[place] & ((1U << bits) - 1)) << (bits * place);
    }
    return (uint8_t)byte;
}

FL_ALWAYS_INLINE void pack_bytes(uint8_t *restrict to, const int8_t *restrict from, size_t count,
                                 size_t bits) {
    const size_t per_byte = 8 / bits;
    const size_t whole = count / per_byte;
    for (size_t i = 0; i < whole; i++) {
        to[i] = pack_byte(from + i * per_byte, per_byte, bits);
    }
    if (count % per_byte != 0) {
        to[whole] = pack_byte(from + whole * per_byte, count % per_byte, bits);
    }
}

void fl_pack(const fl_tensor *tensor, size_t first, const int8_t *from, size_t count) {
    if (tensor->type == kTfLiteInt2) {
        pack_bytes((uint8_t *)tensor->data + first / 4, from, count, 2);
    } else {
        pack_bytes((uint8_t *)tensor->data + first / 2, from, count, 4);
    }
}

FL_ALWAYS_INLINE void scale_ints(float *restrict to, const void *restrict from, size_t count,
                                 fl_affine affine, TfLiteType type) {
    for (size_t i = 0; i < count; i++) {
        const int stored = type == kTfLiteInt16  ? ((const int16_t *)from)[i]
                           : type == kTfLiteInt8 ? ((const int8_t *)from)[i]
                                                 : ((const uint8_t *)from)[i];
        to[i] = ((float)stored - affine.zero_point) * affine.scale;
    }
}

static void dequantize_run(float *to, const fl_tensor *tensor, size_t first, size_t count,
                           fl_affine affine) {
    if (tensor->type == kTfLiteInt16) {
        scale_ints(to, (const int16_t *)tensor->data + first, count, affine, kTfLiteInt16);
    } else if (tensor->type == kTfLiteInt8) {
        scale_ints(to, (const int8_t *)tensor->data + first, count, affine, kTfLiteInt8);
    } else if (tensor->type == kTfLiteUInt8) {
        scale_ints(to, (const uint8_t *)tensor->data + first, count, affine, kTfLiteUInt8);
    } else {
        for (size_t done = 0; done < count; done += FL_BLOCK) {
            const size_t length = fl_min_size(FL_BLOCK, count - done);
            int8_t unpacked[FL_BLOCK];
            fl_unpack(unpacked, tensor, first + done, length);
            scale_ints(to + done, unpacked, length, affine, kTfLiteInt8);
        }
    }
}

void fl_dequantize_span(float *to, const fl_scale_grid *grid, size_t first, size_t count) {
    const int last = grid->tensor->shape.rank - 1;
    const size_t row = last < 0 ? 1 : (size_t)grid->tensor->shape.dims[last];
    const size_t extent = last < 0 ? 1 : grid->extents[last];
    for (size_t done = 0; done < count;) {
        const size_t place = (first + done) % row;
        const size_t run =
            fl_min_size(fl_min_size(extent - place % extent, row - place), count - done);
        dequantize_run(to + done, grid->tensor, first + done, run,
                       fl_affine_of(grid, fl_find_block(grid, first + done)));
        done += run;
    }
}

typedef struct dequantize_job {
    float *to;
    fl_scale_grid grid;
} dequantize_job;

static void dequantize_elements(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const dequantize_job *job = context;
    fl_dequantize_span(job->to + begin, &job->grid, begin, end - begin);
}

fl_status fl_dequantize(fl_env *env, float *to, const fl_tensor *tensor) {
    dequantize_job job = {to};
    FL_TRY(fl_scale_grid_of(&env->error, tensor, &job.grid));
    fl_parallel(env, fl_tensor_count(tensor), fl_grain(1), dequantize_elements, &job);
    return FL_OK;
}
