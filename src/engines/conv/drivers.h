// The parts of the convolution engine, as they see each other.

#ifndef FL_ENGINES_CONV_DRIVERS_H
#define FL_ENGINES_CONV_DRIVERS_H

#include "base/scratch.h"
#include "engines/conv/conv.h"
#include "engines/parts.h"
#include "engines/scales.h"

// A filter and its bias in the forms that the kernels pack from.
typedef struct fl_conv_weights {
    const void *data;  // Floats, or else bytes.
    uint8_t flip;      // XORed into each byte, which makes uint8 into int8.
    const void *bias;  // Both for each output channel.
    const float *scales;
    fl_scale_grid grid;  // Of a filter that is packed in blocks.
    char *thread_scratch;
} fl_conv_weights;

// An input in the form that a driver reads.
typedef struct fl_conv_input {
    const void *data;
    TfLiteType type;
    int32_t zero_point;
    const float *scales;         // Of each batch item, in FL_ARITHMETIC_DYNAMIC.
    const int32_t *zero_points;  // Likewise, if it was rounded to bytes.
} fl_conv_input;

// types.c. The check chooses how to compute, which is conv->arithmetic and the members after it.
fl_status fl_conv_check_types(fl_error *error, fl_conv *conv, const fl_conv_operands *operands);
bool fl_conv_has_unsigned_weights(const fl_conv *conv, const fl_tensor *filter);
int8_t fl_conv_weight_zero_point(const fl_conv *conv, const fl_tensor *filter);

// weights.c. The result lies in `scratch`, where the threads' scratch follows it.
size_t fl_conv_weights_scratch(const fl_conv *conv, const fl_conv_operands *operands);
fl_status fl_conv_read_weights(fl_env *env, const fl_conv *conv, const fl_conv_operands *operands,
                               char *scratch, fl_conv_weights *weights);

// compact.c. The first says whether a matrix is better off there than with the integer GEMM.
bool fl_conv_suits_runs(const fl_conv *conv, const fl_conv_operands *operands);
fl_status fl_conv_choose_format(fl_error *error, fl_conv *conv, const fl_conv_operands *operands);

// thin.c. Whether a matrix is better left unpacked.
bool fl_conv_suits_thin(const fl_conv_problem *problem, const fl_conv_operands *operands);

static inline fl_conv_input fl_conv_plain_input(const fl_tensor *input, const void *data) {
    return (fl_conv_input){data, input->type,
                           input->type == kTfLiteFloat32 ? 0 : input->quant.zero_point};
}

// input.c. The result is the tensor's own data if it needs no scratch.
size_t fl_conv_input_scratch(const fl_conv *conv, const fl_tensor *input);
fl_conv_input fl_conv_read_input(fl_env *env, const fl_conv *conv, const fl_tensor *input,
                                 void *scratch);

// Rows of floats that are rounded for the GEMM. Only bytes have zero points.
typedef struct fl_rounded_rows {
    void *steps;
    float *scales;
    int32_t *zero_points;
} fl_rounded_rows;

void fl_conv_round_rows(const fl_conv *conv, const fl_rounded_rows *to, const float *from,
                        size_t rows, size_t length);

// Whether the GEMM is that of kernels/gemm/dot.h.
static inline bool fl_conv_dots(const fl_conv *conv) {
    return conv->panels.kernel.left != FL_LEFT_WIDE;
}

// The type of the bytes that it multiplies.
static inline TfLiteType fl_conv_left_type(const fl_conv *conv) {
    return conv->panels.kernel.left == FL_LEFT_INT8 ? kTfLiteInt8 : kTfLiteUInt8;
}

// The byte that the GEMM takes for zero, as in the padding of an image.
static inline uint8_t fl_conv_left_zero(const fl_conv *conv, const fl_conv_input *input,
                                        size_t image) {
    return (uint8_t)(input->zero_points ? input->zero_points[image] : conv->panels.left_zero_point);
}

// The size of an element of the GEMM's left operand.
static inline size_t fl_conv_left_size(const fl_conv *conv) {
    if (fl_conv_dots(conv)) {
        return 1;
    }
    return conv->arithmetic == FL_ARITHMETIC_F32 ? sizeof(float) : sizeof(int16_t);
}

// Copies `count` elements from `first` on, as the GEMM reads them.
void fl_conv_stage(const fl_conv *conv, const fl_conv_input *input, void *to, size_t first,
                   size_t count);

// The same for several rows. Their step in the input counts elements.
void fl_conv_stage_rows(const fl_conv *conv, const fl_conv_input *input, char *to, size_t first,
                        size_t count, const fl_loop *rows);

// About how long the GEMM takes, for fl_grain.
static inline size_t fl_conv_gemm_cycles(const fl_conv *conv, size_t multiply_adds) {
    return fl_conv_dots(conv) ? multiply_adds / 64 : multiply_adds / 16;
}

typedef struct fl_pack_job {
    const fl_conv *conv;
    const fl_conv_weights *weights;
} fl_pack_job;

// panels.c. The driver decides which slot holds which tap of which panel. Each thread needs the
// scratch of a GEMM over some slots, which is also enough to pack one.
fl_gemm_weights fl_panels_tap_layout(const fl_conv *conv);
fl_gemm_kernel fl_panels_choose_kernel(const fl_conv *conv, const fl_env *env);
void fl_panels_plan(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands,
                    fl_gemm_weights layout, size_t taps);
void fl_panels_set_kernel(fl_conv *conv, const fl_gemm_kernel *kernel, size_t taps);
size_t fl_panels_scratch(const fl_conv *conv, size_t slots);
void fl_panels_pack_epilogue(const fl_conv *conv, const fl_conv_weights *weights);
void fl_panels_pack_slot(const fl_conv *conv, const fl_gemm_weights *source, size_t count,
                         size_t slot, void *scratch);

// Packs the panels of one tap, and then those of the next.
void fl_panels_pack(const fl_conv *conv, fl_env *env, const fl_conv_weights *weights, size_t taps);

// A small layer would notice the division.
static inline size_t fl_panels_group_of(const fl_conv *conv, size_t panel) {
    return panel < conv->panels.per_group ? 0 : panel / fl_max_size(conv->panels.per_group, 1);
}

static inline size_t fl_panels_first_channel(const fl_conv *conv, size_t panel) {
    const fl_panels *panels = &conv->panels;
    const size_t group = fl_panels_group_of(conv, panel);
    return group * panels->group_channels +
           (panel - group * panels->per_group) * panels->kernel.columns;
}

// The filter's side of a GEMM by `count` panels from `panel` on, or as many as its group has. They
// start at `slot`.
fl_gemm fl_panels_gemm(const fl_conv *conv, size_t panel, size_t count, size_t slot);

// One way to convolve. Its plan sets the sizes of the packed weights and of the scratch.
//
// Constant weights are packed by one step, and used by any others that packed.c finds alike. So
// the bytes may depend on the sizes of the activations, or on the threads, only through the
// kernel's name and conv->packing. What `pack` learns from the weights it leaves in conv->packed.
typedef struct fl_conv_driver {
    void (*plan)(fl_conv *conv, const fl_env *env, const fl_conv_operands *operands);
    void (*pack)(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                 const fl_conv_weights *weights);
    void (*run)(const fl_conv *conv, fl_env *env, const fl_conv_operands *operands,
                const fl_conv_input *input, char *scratch);

    // Optional. The first returns how many rows make a band worthwhile, or 0 if there can be none.
    // The scratch of a band is the shared one and that of one thread.
    size_t (*least_band_rows)(const fl_conv *conv);
    void (*run_band)(const fl_conv *conv, const fl_conv_operands *operands,
                     const fl_conv_input *input, const fl_band *band);
} fl_conv_driver;

// packed.c. The plan packs constant weights, and the other function any that vary.
fl_status fl_conv_plan_packed(fl_env *env, fl_conv *conv, const fl_conv_driver *driver,
                              const fl_conv_operands *operands);
fl_status fl_conv_refresh_packed(fl_env *env, fl_conv *conv, const fl_conv_driver *driver,
                                 const fl_conv_operands *operands);

extern const fl_conv_driver fl_compact_driver;
extern const fl_conv_driver fl_dense_driver;
extern const fl_conv_driver fl_depthwise_driver;
extern const fl_conv_driver fl_matrices_driver;
extern const fl_conv_driver fl_thin_driver;
extern const fl_conv_driver fl_volume_driver;
extern const fl_conv_driver fl_winograd_driver;

#endif
