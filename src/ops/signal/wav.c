// WAV files with 16-bit samples.

#include <math.h>

#include "engines/text.h"
#include "formats/protobuf.h"
#include "ops/signal/signal.h"

enum { AUDIO, RATE };
enum { PCM = 1, SAMPLE_BITS = 16, FULL_SCALE = 1 << 15 };

typedef struct chunk_header {
    char name[4];
    uint32_t size;
} chunk_header;

typedef struct sample_format {
    uint16_t coding;
    uint16_t channels;
    uint32_t rate;
    uint32_t bytes_per_second;
    uint16_t frame_bytes;
    uint16_t bits;
} sample_format;

typedef struct file_header {
    chunk_header file;
    char kind[4];
    chunk_header before_format;
    sample_format format;
    chunk_header before_samples;
} file_header;

static fl_status read_chunks(fl_error *error, fl_bytes rest, sample_format *format,
                             fl_bytes *samples) {
    fl_bytes bytes;
    if (!fl_take_bytes(&rest, offsetof(file_header, before_format), &bytes) ||
        memcmp(bytes.data, "RIFF", 4) != 0 ||
        memcmp(bytes.data + offsetof(file_header, kind), "WAVE", 4) != 0) {
        return FL_FAIL(error, "it is no WAV file");
    }
    while (rest.size > 0) {
        chunk_header chunk = {0};
        memcpy(&chunk, rest.data, fl_min_size(rest.size, sizeof chunk));
        if (!fl_take_bytes(&rest, sizeof chunk, &bytes) ||
            !fl_take_bytes(&rest, chunk.size, &bytes)) {
            return FL_FAIL(error, "the WAV file is cut short");
        }
        if (memcmp(chunk.name, "fmt ", 4) == 0 && bytes.size >= sizeof *format) {
            memcpy(format, bytes.data, sizeof *format);
        } else if (memcmp(chunk.name, "data", 4) == 0) {
            if (samples->data) {
                return FL_FAIL(error, "the WAV file has more than one data chunk");
            }
            *samples = bytes;
        }
        fl_take_bytes(&rest, chunk.size % 2, &bytes);
    }
    if (format->coding != PCM || format->bits != SAMPLE_BITS || format->channels == 0 ||
        format->frame_bytes != format->channels * sizeof(int16_t) ||
        format->bytes_per_second != format->frame_bytes * format->rate) {
        return FL_FAIL(error, "the WAV file must have a sound format chunk for 16-bit PCM");
    }
    return samples->data ? FL_OK : FL_FAIL(error, "the WAV file has no data chunk");
}

// More channels repeat the last one, and more samples are silent.
static fl_status decode_run(fl_call *call) {
    const fl_wav_params *params = call->params;
    const fl_string file = fl_strings_get(call->inputs[0], 0);
    sample_format format = {0};
    fl_bytes samples = {0};
    FL_TRY(read_chunks(call->error, (fl_bytes){(const uint8_t *)file.data, file.length}, &format,
                       &samples));
    const size_t frames = samples.size / format.frame_bytes;
    fl_shape shape = {0};
    FL_TRY(fl_shape_append(call->error, &shape,
                           params->samples == -1 ? (int64_t)frames : params->samples));
    FL_TRY(fl_shape_append(call->error, &shape,
                           params->channels == -1 ? format.channels : params->channels));
    FL_TRY(fl_call_allocate(call, AUDIO, &shape));
    FL_TRY(fl_call_allocate(call, RATE, &(fl_shape){0}));
    *(uint32_t *)call->outputs[RATE]->data = format.rate;
    float *to = memset(call->outputs[AUDIO]->data, 0, call->outputs[AUDIO]->bytes);
    for (size_t frame = 0; frame < fl_min_size(frames, (size_t)shape.dims[0]); frame++) {
        for (size_t channel = 0; channel < (size_t)shape.dims[1]; channel++) {
            const size_t at = frame * format.channels + fl_min_size(channel, format.channels - 1U);
            *to++ = (float)fl_read_signed(samples.data + at * sizeof(int16_t), sizeof(int16_t)) /
                    FULL_SCALE;
        }
    }
    return FL_OK;
}

static fl_status write_file(void *context, size_t index, fl_text *text) {
    const fl_call *call = context;
    const fl_tensor *audio = call->inputs[AUDIO];
    const uint32_t rate = (uint32_t)fl_tensor_int(call->inputs[RATE], index);
    const size_t count = fl_tensor_count(audio);
    if (rate == 0 || rate > INT32_MAX || audio->shape.dims[1] == 0 ||
        audio->shape.dims[1] > INT16_MAX) {
        return FL_FAIL(call->error, "a WAV file needs a positive rate, and from 1 to %d channels",
                       INT16_MAX);
    }
    char *to;
    FL_TRY(fl_text_extend(text, sizeof(file_header) + count * sizeof(int16_t), &to));
    const uint32_t bytes = (uint32_t)(count * sizeof(int16_t));
    const uint16_t channels = (uint16_t)audio->shape.dims[1];
    const file_header header = {
        {{'R', 'I', 'F', 'F'}, (uint32_t)(sizeof header - sizeof header.file) + bytes},
        {'W', 'A', 'V', 'E'},
        {{'f', 'm', 't', ' '}, sizeof header.format},
        {PCM, channels, rate, rate * 2 * channels, (uint16_t)(2 * channels), SAMPLE_BITS},
        {{'d', 'a', 't', 'a'}, bytes},
    };
    memcpy(to, &header, sizeof header);
    for (size_t i = 0; i < count; i++) {
        const float scaled = roundf(((const float *)audio->data)[i] * FULL_SCALE);
        const int16_t sample =
            (int16_t)(isnan(scaled) ? 0 : fminf(fmaxf(scaled, INT16_MIN), INT16_MAX));
        memcpy(to + sizeof header + i * sizeof sample, &sample, sizeof sample);
    }
    return FL_OK;
}

static fl_status encode_run(fl_call *call) {
    return fl_write_strings(call->env, call->pool, call->outputs[0], write_file, call);
}

// Where both lengths are given, the steps after it can be planned.
static fl_status decode_shape(fl_call *call) {
    const fl_wav_params *params = call->params;
    call->outputs[RATE]->shape.rank = 0;
    if (params->samples >= 0 && params->channels >= 0) {
        call->outputs[AUDIO]->shape = (fl_shape){2, {params->samples, params->channels}};
    }
    return FL_OK;
}

const fl_op fl_op_decode_wav = {
    .inputs = FL_OPERANDS({"contents", FL_TYPE(String), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"audio", FL_TYPE(Float32)}, {"sample_rate", FL_TYPE(Int32)}),
    .flags = FL_OP_PROVIDES_OUTPUTS,
    .params_size = sizeof(fl_wav_params),
    .shape = decode_shape,
    .run = decode_run,
};

const fl_op fl_op_encode_wav = {
    .inputs = FL_OPERANDS({"audio", FL_TYPE(Float32), 0, FL_RANK(2)},
                          {"sample_rate", FL_TYPE(Int32), 0, FL_RANK(0)}),
    .outputs = FL_OPERANDS({"contents", FL_TYPE(String)}),
    .shape = fl_shape_scalar,
    .run = encode_run,
};
