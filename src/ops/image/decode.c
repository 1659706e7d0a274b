// Decoding image files. As in TensorFlow, most of the ops take a file in another's format too.

#include "ops/image/image.h"

enum { CONTENTS, CROP_WINDOW };

#define BIT(number) (1U << (number))

enum {
    COMMON_OPS = BIT(FL_DECODE_JPEG) | BIT(FL_DECODE_PNG) | BIT(FL_DECODE_GIF) | BIT(FL_DECODE_ANY),
};

typedef struct file_format {
    const char *name;
    const char *signature;
    fl_decoder *decode;
    unsigned functions;  // The ops that take it.
    unsigned channels;   // The numbers that may be asked for, besides 0.
} file_format;

static const file_format formats[] = {
    {"JPEG", "\xFF\xD8\xFF", fl_decode_jpeg, COMMON_OPS | BIT(FL_DECODE_AND_CROP), BIT(1) | BIT(3)},
    {"PNG", "\x89PNG\r\n\x1A\n", fl_decode_png, COMMON_OPS, BIT(1) | BIT(3) | BIT(4)},
    {"GIF", "GIF8", fl_decode_gif, COMMON_OPS, BIT(3)},
    {"BMP", "BM", fl_decode_bmp, BIT(FL_DECODE_BMP) | BIT(FL_DECODE_ANY), BIT(3) | BIT(4)},
};

static fl_status decode_shape(fl_call *call) {
    const fl_decode_params *params = call->params;
    const int32_t ratio = params->jpeg.ratio;
    const fl_tensor *window = call->inputs[CROP_WINDOW];
    if (params->channels < 0 || params->channels == 2 || params->channels > 4) {
        return FL_FAIL(call->error, "channels is %d, but must be 0, 1, 3 or 4", params->channels);
    }
    if (ratio != 1 && ratio != 2 && ratio != 4 && ratio != 8) {
        return FL_FAIL(call->error, "ratio is %d, but must be 1, 2, 4 or 8", ratio);
    }
    if ((window ? fl_tensor_count(window) : 0) != (call->function == FL_DECODE_AND_CROP ? 4 : 0)) {
        return FL_FAIL(call->error, "cropping takes a window of a top, left, height and width");
    }
    return FL_OK;
}

static fl_status find_format(const fl_call *call, fl_string file, const file_format **found) {
    const int32_t channels = ((const fl_decode_params *)call->params)->channels;
    for (const file_format *format = formats; format < formats + FL_COUNT(formats); format++) {
        const size_t length = fl_min_size(file.length, strlen(format->signature));
        if (!fl_string_is((fl_string){file.data, length}, format->signature)) {
            continue;
        }
        if (!(format->functions & BIT(call->function))) {
            return FL_FAIL(call->error, "it does not take a %s file", format->name);
        }
        if (channels != 0 && !(format->channels & BIT(channels))) {
            return FL_FAIL(call->error, "channels cannot be %d for a %s file", channels,
                           format->name);
        }
        *found = format;
        return FL_OK;
    }
    return FL_FAIL(call->error, "the %zu bytes are no JPEG, PNG, GIF or BMP file", file.length);
}

// TensorFlow takes a PNG to 16 bits by repeating each byte, and only then to floats. It shifts the
// bytes of the other formats.
static void widen(const fl_tensor *output, const fl_tensor *picture, bool is_png) {
    const size_t count = fl_tensor_count(picture);
    const bool is_deep = picture->type == kTfLiteUInt16;
    const bool to_floats = output->type == kTfLiteFloat32;
    const int factor = is_deep ? 1 : is_png ? 257 : to_floats ? 1 : 256;
    const float scale = is_png ? 1.0F / UINT16_MAX : 1.0F / UINT8_MAX;
    const uint8_t *bytes = picture->data;
    const uint16_t *words = picture->data;
    float *floats = output->data;
    uint16_t *integers = output->data;
    for (size_t i = 0; i < count; i++) {
        const int value = (is_deep ? words[i] : bytes[i]) * factor;
        if (to_floats) {
            floats[i] = (float)value * scale;
        } else {
            integers[i] = (uint16_t)value;
        }
    }
}

static fl_status publish(fl_call *call, const file_format *format, fl_tensor *picture) {
    const bool animates = ((const fl_decode_params *)call->params)->expands_animations &&
                          call->function == FL_DECODE_ANY && format->decode == fl_decode_gif;
    if (!animates && call->function != FL_DECODE_GIF) {
        if (picture->shape.dims[0] > 1) {
            return FL_FAIL(call->error, "the GIF file has %d frames, so it needs DecodeGif",
                           picture->shape.dims[0]);
        }
        fl_shape_remove(&picture->shape, 0);
    }
    if (picture->type == call->outputs[0]->type) {
        return fl_call_forward(call, 0, picture);
    }
    FL_TRY(fl_call_allocate(call, 0, &picture->shape));
    widen(call->outputs[0], picture, format->decode == fl_decode_png);
    return FL_OK;
}

static fl_status decode_run(fl_call *call) {
    const fl_decode_params *params = call->params;
    const fl_string file = fl_strings_get(call->inputs[CONTENTS], 0);
    const file_format *format;
    FL_TRY(find_format(call, file, &format));
    fl_decoding decoding = {
        .env = call->env,
        .pool = call->pool,
        .file = {(const uint8_t *)file.data, file.length},
        .channels = params->channels,
        .keeps_16_bits = call->outputs[0]->type != kTfLiteUInt8,
        .first_frame_only = !params->expands_animations,
        .jpeg = params->jpeg,
    };
    if (call->function == FL_DECODE_AND_CROP) {
        decoding.jpeg.crop = call->inputs[CROP_WINDOW]->data;
    }
    fl_status status = format->decode(&decoding);
    if (status == FL_OK) {
        status = publish(call, format, &decoding.picture);
    }
    fl_tensor_release(&decoding.picture);
    return status;
}

const fl_op fl_op_decode_image = {
    .inputs = FL_OPERANDS({"contents", FL_TYPE(String), 0, FL_RANK(0)},
                          {"crop_window", FL_TYPE(Int32), FL_OPTIONAL, FL_RANK(1)}),
    .outputs = FL_OPERANDS({"image", FL_TYPE(UInt8) | FL_TYPE(UInt16) | FL_TYPE(Float32)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_decode_params),
    .shape = decode_shape,
    .run = decode_run,
};
