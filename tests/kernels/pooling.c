#include "kernels/pooling/pooling.h"

#include "harness.h"

enum { TRIALS = 400 };

// Any padding short of the window, and as many outputs as still cover a pixel, or fewer.
static fl_pooling_args random_row(void) {
    const bool large = random_size(0, 19) == 0;
    fl_pooling_args args = {
        .rows = large ? random_size(60, 110) : random_size(1, 4),
        .width = large ? random_size(60, 110) : random_size(1, 12),
        .channels = random_size(1, large ? 20 : 75),
        .window = large ? random_size(60, 200) : random_size(1, 5),
        .stride = large ? 50 : random_size(1, 4),
    };
    args.padding = random_size(0, args.window - 1);
    args.output_width = random_size(1, fl_divide_up(args.width + args.padding, args.stride));
    return args;
}

static void choose_bounds(fl_pooling_args *args, fl_pooling_element element) {
    const int32_t least = element == FL_POOLING_S8 ? INT8_MIN : 0;
    const bool bounded = random_size(0, 2) == 0;
    args->clamp = bounded ? (fl_clamp){-1, 2} : FL_NO_CLAMP;
    args->min = least + (bounded ? random_int(0, 140) : 0);
    args->max = bounded ? random_int(args->min, least + UINT8_MAX) : least + UINT8_MAX;
}

static void check_row(fl_pooling_kernel *tuned, fl_pooling_kernel *reference,
                      fl_pooling_function function, fl_pooling_element element) {
    fl_pooling_args args = random_row();
    choose_bounds(&args, element);
    begin_trial("pooling %d of element %d: [%zu,%zu,%zu], window %zu, stride %zu, padding %zu",
                function, element, args.rows, args.width, args.channels, args.window, args.stride,
                args.padding);
    const bool floats = element == FL_POOLING_F32;
    const size_t inputs = args.rows * args.width * args.channels;
    const size_t outputs = args.output_width * args.channels;
    args.input = floats ? random_floats(inputs, -4, 3, random_size(0, 1)) : random_bytes(inputs);
    void *want = args.output = guarded(outputs * (floats ? sizeof(float) : 1));
    args.place_step = random_size(1, 200);
    const int32_t *want_places = args.places = guarded(outputs * sizeof(int32_t));
    reference(&args);
    args.places = guarded(outputs * sizeof(int32_t));
    args.output = guarded(outputs * (floats ? sizeof(float) : 1));
    tuned(&args);
    expect_same_bytes(args.places, want_places, outputs * sizeof(int32_t));
    if (floats) {
        expect_close(args.output, want, outputs, 0, 0);
    } else {
        expect_same_bytes(args.output, want, outputs);
    }
}

void check_pooling(fl_isa isa) {
    fl_pooling_kernels reference;
    fl_pooling_init(&reference, FL_ISA_REFERENCE);
    fl_pooling_kernels tuned;
    fl_pooling_init(&tuned, isa);
    for (fl_pooling_function function = 0; function < FL_POOLING_FUNCTIONS; function++) {
        for (fl_pooling_element element = FL_POOLING_F32; element <= FL_POOLING_U8; element++) {
            fl_pooling_kernel *kernel = tuned.rows[function][element];
            fl_pooling_kernel *twin = reference.rows[function][element];
            for (int trial = 0; kernel != twin && trial < TRIALS; trial++) {
                check_row(kernel, twin, function, element);
            }
        }
    }
    for (int trial = 0; trial < TRIALS; trial++) {
        check_row(tuned.argmax_f32, reference.argmax_f32, FL_POOLING_MAX, FL_POOLING_F32);
    }
}
