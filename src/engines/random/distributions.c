#include "engines/random/distributions.h"

#include <math.h>

#include "engines/convert.h"

enum {
    CHUNK_BLOCKS = 64,
    CHUNK_WORDS = CHUNK_BLOCKS * FL_PHILOX_WORDS,
    // A truncated normal draws until it is content, so each sample has a stretch of the stream.
    BLOCKS_PER_TRUNCATED_SAMPLE = 64,
    TRUNCATION = 2,
    CYCLES_PER_BLOCK = 30,
};

// Samples take the place of their words. The 16-bit floats are float32 here.
typedef union chunk {
    uint32_t words[CHUNK_WORDS];
    float floats[CHUNK_WORDS];
    uint64_t longs[CHUNK_WORDS / 2];
    double doubles[CHUNK_WORDS / 2];
} chunk;

typedef struct fill_job {
    const fl_sampler *sampler;
    const fl_tensor *output;
    size_t per_block;
    bool is_wide;
} fill_job;

static float uniform_float(uint32_t word, int fraction_bits) {
    const uint32_t one = 1U << fraction_bits;
    return (float)(int32_t)(word & (one - 1)) * (1 / (float)one);
}

static void make_uniform(const fill_job *job, chunk *samples, size_t count) {
    if (job->is_wide) {
        for (size_t i = 0; i < count; i++) {
            samples->doubles[i] = fl_uniform_double(&samples->words[2 * i]);
        }
        return;
    }
    const TfLiteType type = job->output->type;
    const int fraction_bits = type == kTfLiteFloat32 ? 23 : (type == kTfLiteFloat16 ? 10 : 7);
    for (size_t i = 0; i < count; i++) {
        samples->floats[i] = uniform_float(samples->words[i], fraction_bits);
    }
}

// The Box-Muller transform, which makes samples in pairs.
static void make_normal(const fill_job *job, chunk *samples, size_t count) {
    for (size_t i = 0; i < count; i += 2) {
        if (job->is_wide) {
            const double radius =
                sqrt(-2 * log(fmax(fl_uniform_double(&samples->words[2 * i]), 1e-7)));
            const double angle = 2 * M_PI * fl_uniform_double(&samples->words[2 * i + 2]);
            samples->doubles[i] = radius * sin(angle);
            samples->doubles[i + 1] = radius * cos(angle);
        } else {
            const float radius =
                sqrtf(-2 * logf(fmaxf(uniform_float(samples->words[i], 23), 1e-7F)));
            const float angle = (float)(2 * M_PI * uniform_float(samples->words[i + 1], 23));
            samples->floats[i] = radius * sinf(angle);
            samples->floats[i + 1] = radius * cosf(angle);
        }
    }
}

// Makes one block's worth of samples, from `first` on.
static void draw_truncated(const fill_job *job, fl_philox stream, chunk *samples, size_t first) {
    chunk tries;
    for (size_t next = first, end = first + job->per_block; next < end;) {
        fl_philox_draw(&stream, tries.words, 1);
        make_normal(job, &tries, job->per_block);
        for (size_t i = 0; i < job->per_block && next < end; i++) {
            if (job->is_wide && fabs(tries.doubles[i]) < TRUNCATION) {
                samples->doubles[next++] = tries.doubles[i];
            } else if (!job->is_wide && fabsf(tries.floats[i]) < TRUNCATION) {
                samples->floats[next++] = tries.floats[i];
            }
        }
    }
}

static void make_bounded(const fill_job *job, chunk *samples, size_t count) {
    const uint64_t low = (uint64_t)job->sampler->low;
    const uint64_t range = (uint64_t)job->sampler->high - low;
    for (size_t i = 0; i < count; i++) {
        if (job->is_wide) {
            samples->longs[i] = low + samples->longs[i] % range;
        } else {
            samples->words[i] = (uint32_t)low + samples->words[i] % (uint32_t)range;
        }
    }
}

static void draw_chunk(const fill_job *job, size_t first_block, size_t blocks, chunk *samples) {
    const fl_distribution distribution = job->sampler->distribution;
    const size_t count = blocks * job->per_block;
    fl_philox stream = job->sampler->stream;
    if (distribution == FL_RANDOM_TRUNCATED_NORMAL) {
        const size_t stretch = job->per_block * BLOCKS_PER_TRUNCATED_SAMPLE;
        fl_philox_skip(&stream, (uint64_t)first_block * stretch);
        for (size_t first = 0; first < count; first += job->per_block) {
            draw_truncated(job, stream, samples, first);
            fl_philox_skip(&stream, stretch);
        }
        return;
    }
    fl_philox_skip(&stream, first_block);
    fl_philox_draw(&stream, samples->words, blocks);
    if (distribution == FL_RANDOM_UNIFORM) {
        make_uniform(job, samples, count);
    } else if (distribution == FL_RANDOM_NORMAL) {
        make_normal(job, samples, count);
    } else if (distribution == FL_RANDOM_BOUNDED) {
        make_bounded(job, samples, count);
    }
}

static void fill_blocks(void *context, size_t begin, size_t end, int thread) {
    (void)thread;
    const fill_job *job = context;
    const TfLiteType type = job->output->type;
    const size_t size = fl_type_size(type);
    const size_t total = fl_tensor_count(job->output);
    chunk samples;
    for (size_t block = begin; block < end; block += CHUNK_BLOCKS) {
        const size_t blocks = fl_min_size(CHUNK_BLOCKS, end - block);
        const size_t first = block * job->per_block;
        const size_t count = fl_min_size(blocks * job->per_block, total - first);
        char *to = (char *)job->output->data + first * size;
        draw_chunk(job, block, blocks, &samples);
        if (size < sizeof(float)) {
            fl_convert(type, to, kTfLiteFloat32, &samples, count);
        } else {
            memcpy(to, &samples, count * size);
        }
    }
}

void fl_random_fill(fl_env *env, const fl_sampler *sampler, const fl_tensor *output) {
    const size_t per_block = fl_samples_per_block(output->type);
    fill_job job = {sampler, output, per_block, per_block < FL_PHILOX_WORDS};
    fl_parallel(env, fl_divide_up(fl_tensor_count(output), per_block), fl_grain(CYCLES_PER_BLOCK),
                fill_blocks, &job);
}
