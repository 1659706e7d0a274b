// GIF files, through the streaming interface of giflib 5. As in TensorFlow, the canvas is as large
// as the largest frame, it starts black, and each frame is drawn over the one before.

#include "base/library.h"
#include "engines/codecs/codecs.h"

enum { CHANNELS = 3 };

typedef struct gif_palette {
    int count;
    int bits;
    bool is_sorted;
    const uint8_t (*colours)[CHANNELS];
} gif_palette;

typedef struct gif_frame {
    int left;
    int top;
    int width;
    int height;
    bool is_interlaced;
    const gif_palette *palette;
} gif_frame;

// GifFileType, as it has been since the library's soname became 7.
typedef struct gif_file {
    int screen[4];
    uint8_t aspect;
    const gif_palette *palette;
    int frame_count;
    gif_frame frame;
    void *saved_frames;
    int extension_count;
    void *extensions;
    int error;
    void *context;
} gif_file;

enum gif_record { FRAME_RECORD = 2, EXTENSION_RECORD, LAST_RECORD };

// Those that return an int give 0 for a failure.
typedef struct giflib {
    gif_file *(*DGifOpen)(void *context, int (*read)(gif_file *, uint8_t *, int), int *error);
    int (*DGifCloseFile)(gif_file *, int *error);
    int (*DGifGetRecordType)(gif_file *, int *record);
    int (*DGifGetImageDesc)(gif_file *);
    int (*DGifGetLine)(gif_file *, uint8_t *indices, int count);
    int (*DGifGetExtension)(gif_file *, int *code, const uint8_t **block);
    int (*DGifGetExtensionNext)(gif_file *, const uint8_t **block);
    const char *(*GifErrorString)(int error);
} giflib;

static const fl_symbol symbols[] = {
    {FL_SYMBOL(giflib, DGifOpen)},
    {FL_SYMBOL(giflib, DGifCloseFile)},
    {FL_SYMBOL(giflib, DGifGetRecordType)},
    {FL_SYMBOL(giflib, DGifGetImageDesc)},
    {FL_SYMBOL(giflib, DGifGetLine)},
    {FL_SYMBOL(giflib, DGifGetExtension)},
    {FL_SYMBOL(giflib, DGifGetExtensionNext)},
    {FL_SYMBOL(giflib, GifErrorString)},
};

_Static_assert(FL_COUNT(symbols) * sizeof(void *) == sizeof(giflib), "one for each member");

static const fl_library library = {
    "giflib",
    symbols,
    FL_COUNT(symbols),
    {"libgif.so.7"},
    "libgif7 (Debian, Ubuntu) or giflib (Fedora)",
};

enum { NO_INDEX = -1, MOST_WIDTH = UINT16_MAX };

// The file is read twice. The first pass measures it, so that a damaged one costs no memory.
typedef struct gif_job {
    fl_decoding *decoding;
    giflib lib;
    gif_file *file;
    size_t position;
    uint8_t *indices;  // Of one line.
    int transparent;   // The index that leaves the canvas as it is.
    size_t frames;     // So far in this pass.
    size_t height;
    size_t width;
} gif_job;

static int read_bytes(gif_file *file, uint8_t *to, int wanted) {
    gif_job *job = file->context;
    const size_t count = fl_min_size((size_t)wanted, job->decoding->file.size - job->position);
    memcpy(to, job->decoding->file.data + job->position, count);
    job->position += count;
    return (int)count;
}

static fl_status report(const gif_job *job, int code) {
    const char *cause = job->lib.GifErrorString(code);
    return FL_FAIL(&job->decoding->env->error, "the GIF file is damaged: %s",
                   cause ? cause : "it has no frame");
}

static bool read_extension(gif_job *job) {
    enum { CONTROL_CODE = 0xF9, CONTROL_BYTES = 4 };
    int code;
    const uint8_t *block;  // Its length, and then its bytes.
    bool is_read = job->lib.DGifGetExtension(job->file, &code, &block);
    if (is_read && block && code == CONTROL_CODE && block[0] == CONTROL_BYTES) {
        job->transparent = block[1] & 1 ? block[4] : NO_INDEX;
    }
    while (is_read && block) {
        is_read = job->lib.DGifGetExtensionNext(job->file, &block);
    }
    return is_read;
}

// As in TensorFlow, damage between frames only ends the file.
static bool find_frame(gif_job *job) {
    job->transparent = NO_INDEX;
    int record;
    while (job->lib.DGifGetRecordType(job->file, &record)) {
        if (record != EXTENSION_RECORD || !read_extension(job)) {
            return record == FRAME_RECORD && job->lib.DGifGetImageDesc(job->file);
        }
    }
    return false;
}

static fl_status draw_line(const gif_job *job, size_t line) {
    const gif_frame *frame = &job->file->frame;
    const gif_palette *palette = frame->palette ? frame->palette : job->file->palette;
    const size_t y = (size_t)frame->top + line;
    const size_t left = (size_t)frame->left;
    if (y >= job->height) {
        return FL_OK;
    }
    uint8_t *row = fl_picture_row(&job->decoding->picture, job->frames * job->height + y);
    const size_t right = fl_min_size(left + (size_t)frame->width, job->width);
    const int colours = palette ? palette->count : 0;
    for (size_t x = left; x < right; x++) {
        const int index = job->indices[x - left];
        if (index == job->transparent) {
            continue;
        }
        if (!palette || index >= colours) {
            return FL_FAIL(&job->decoding->env->error,
                           "frame %zu of the GIF file uses colour %d of a palette of %d",
                           job->frames, index, colours);
        }
        memcpy(row + x * CHANNELS, palette->colours[index], CHANNELS);
    }
    return FL_OK;
}

static fl_status read_lines(const gif_job *job, size_t first, size_t step, bool draws) {
    const gif_frame *frame = &job->file->frame;
    for (size_t line = first; line < (size_t)frame->height; line += step) {
        FL_TRY(fl_env_poll(job->decoding->env));
        if (!job->lib.DGifGetLine(job->file, job->indices, frame->width)) {
            return report(job, job->file->error);
        }
        FL_TRY(draws ? draw_line(job, line) : FL_OK);
    }
    return FL_OK;
}

static fl_status measure_frame(gif_job *job) {
    const gif_frame *frame = &job->file->frame;
    if (frame->height < 1 || frame->width < 1) {
        return FL_FAIL(&job->decoding->env->error, "frame %zu of the GIF file has no pixels",
                       job->frames);
    }
    job->height = fl_max_size(job->height, (size_t)frame->height);
    job->width = fl_max_size(job->width, (size_t)frame->width);
    return read_lines(job, 0, 1, false);
}

static fl_status draw_frame(gif_job *job) {
    const size_t bytes = job->height * job->width * CHANNELS;
    uint8_t *canvas = fl_picture_row(&job->decoding->picture, job->frames * job->height);
    if (job->frames == 0) {
        memset(canvas, 0, bytes);
    } else {
        memcpy(canvas, canvas - bytes, bytes);
    }
    if (!job->file->frame.is_interlaced) {
        return read_lines(job, 0, 1, true);
    }
    FL_TRY(read_lines(job, 0, 8, true));
    FL_TRY(read_lines(job, 4, 8, true));
    FL_TRY(read_lines(job, 2, 4, true));
    return read_lines(job, 1, 2, true);
}

static fl_status visit_frames(gif_job *job, size_t most, fl_status (*visit)(gif_job *)) {
    int code = 0;
    job->position = 0;
    job->file = job->lib.DGifOpen(job, read_bytes, &code);
    if (!job->file) {
        return report(job, code);
    }
    fl_status status = FL_OK;
    for (job->frames = 0; status == FL_OK && job->frames < most && find_frame(job); job->frames++) {
        status = visit(job);
    }
    if (job->frames == 0) {
        status = report(job, job->file->error);
    }
    job->lib.DGifCloseFile(job->file, &code);
    return status;
}

fl_status fl_decode_gif(fl_decoding *decoding) {
    gif_job job = {decoding};
    FL_TRY(fl_library_find(&decoding->env->error, &library, &job.lib));
    FL_TRY(fl_env_reserve_scratch(decoding->env, MOST_WIDTH));
    job.indices = decoding->env->scratch;
    FL_TRY(visit_frames(&job, INT32_MAX, measure_frame));
    const size_t frames = decoding->first_frame_only ? 1 : job.frames;
    FL_TRY(fl_picture_allocate(decoding, kTfLiteUInt8, frames, job.height, job.width, CHANNELS));
    FL_TRY(visit_frames(&job, frames, draw_frame));
    // The same bytes read alike, unless the library ran out of memory.
    return job.frames == frames ? FL_OK : FL_FAIL(&decoding->env->error, "giflib lost a frame");
}
