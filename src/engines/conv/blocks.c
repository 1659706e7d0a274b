// Packs a matrix whose scales vary along the depth, for the GEMM that widens a panel to floats.

#include "engines/conv/drivers.h"

static bool has_offsets(const fl_conv *conv, const fl_tensor *filter) {
    const fl_quant *quant = &filter->quant;
    bool any = quant->block_zero_points || fl_type_min(filter->type) == 0 ||
               conv->problem.weight_offset != 0;
    for (int32_t i = 0; i < quant->channels; i++) {
        any |= quant->zero_points[i] != 0;
    }
    return any;
}

fl_status fl_conv_plan_blocks(fl_error *error, fl_conv *conv, const fl_tensor *filter) {
    size_t extents[FL_MAX_RANK];
    FL_TRY(fl_block_extents(error, filter, extents));
    const int last = filter->shape.rank - 1;
    const size_t length = extents[conv->problem.filter.output_axis == last ? last - 1 : last];
    // Each block must be whole words, so those of an odd length take wider fields.
    size_t bits = fl_type_bits(filter->type);
    while ((length | conv->problem.input_channels) * bits % FL_GEMM_WORD_BITS != 0) {
        bits *= 2;
    }
    conv->blocks = (fl_gemm_blocks){length, bits, has_offsets(conv, filter)};
    return FL_OK;
}

// The fields are signed, so this is taken from the weights of an unsigned type.
static int64_t midpoint(TfLiteType type) {
    return (fl_type_min(type) + fl_type_max(type) + 1) / 2;
}

// Packs `count` weights along the depth from `first` on, into every `stride`th word.
static void pack_words(const fl_conv *conv, const fl_tensor *filter, size_t first, size_t count,
                       uint32_t *to, size_t stride) {
    const size_t bits = conv->blocks.bits;
    const size_t per_word = FL_GEMM_WORD_BITS / bits;
    const size_t step = conv->problem.filter.input_stride;
    const int64_t middle = midpoint(filter->type);
    if (step == 1 && bits == fl_type_bits(filter->type) && middle == 0) {
        const char *from = (const char *)filter->data + first / per_word * sizeof *to;
        for (size_t word = 0; word < count / per_word; word++) {
            memcpy(to + word * stride, from + word * sizeof *to, sizeof *to);
        }
        return;
    }
    const uint32_t mask = UINT32_MAX >> (FL_GEMM_WORD_BITS - bits);
    for (size_t k = 0; k < count; k += per_word, to += stride) {
        for (size_t place = 0; place < per_word; place++) {
            const int64_t weight = fl_tensor_int(filter, first + (k + place) * step) - middle;
            *to |= ((uint32_t)weight & mask) << (place * bits);
        }
    }
}

void fl_conv_pack_blocks(const fl_conv *conv, const fl_scale_grid *grid, size_t first, size_t count,
                         void *panel) {
    const fl_gemm_blocks *blocks = &conv->blocks;
    const fl_filter_layout *layout = &conv->problem.filter;
    const size_t depth = conv->problem.input_channels;
    const size_t columns = conv->panels.kernel.columns;
    const float shift = (float)midpoint(grid->tensor->type) + conv->problem.weight_offset;
    memset(panel, 0, conv->panels.slot_bytes);
    float *scales = panel;
    for (size_t k = 0; k < depth; k += blocks->length) {
        const size_t length = fl_min_size(blocks->length, depth - k);
        uint32_t *words = (uint32_t *)(scales + (1 + blocks->has_offsets) * columns);
        for (size_t column = 0; column < count; column++) {
            const size_t start = first + column * layout->output_stride + k * layout->input_stride;
            const fl_affine affine = fl_affine_at(grid, start);
            scales[column] = affine.scale;
            if (blocks->has_offsets) {
                scales[columns + column] = (shift - affine.zero_point) * affine.scale;
            }
            pack_words(conv, grid->tensor, start, length, words + column, columns);
        }
        scales += fl_gemm_block_words(blocks, length) * columns;
    }
}
