#include "dice.h"

#include <float.h>
#include <math.h>

#include "../libfuzzer.h"

enum { WORD = sizeof(uint32_t), LONG_BYTES = 256 };

static uint64_t state;

void seed_dice(uint64_t seed) {
    state = seed;
}

int below(int count) {
    state = state * UINT64_C(6364136223846793005) + 1;
    return count > 0 ? (int)((state >> 33) % (uint64_t)count) : 0;
}

int32_t huge_dim(void) {
    static const int32_t dims[] = {INT32_MAX, INT32_MAX, INT32_MAX - 1, 1 << 30, 1 << 22,
                                   1 << 18,   65537,     46341,         20000,   4096};
    return ONE_OF(dims);
}

// Many lie beside the widths of vectors, tiles and blocks.
int32_t some_dim(void) {
    static const int32_t dims[] = {7,  8,  9,  12, 14, 15, 16,  17,  24,  28,  31,  32,
                                   33, 48, 63, 64, 65, 96, 127, 128, 129, 256, 257, 1025};
    if (one_in(16)) {
        return huge_dim();
    }
    return one_in(2) ? below(7) : ONE_OF(dims);
}

int64_t some_int(void) {
    static const int64_t extremes[] = {INT32_MIN, INT32_MIN + 1, INT64_MAX,        INT64_MIN,
                                       -129,      -65536,        INT64_C(1) << 32, INT32_MAX,
                                       255,       -(1 << 30),    INT64_C(1) << 62};
    switch (below(6)) {
    case 0:
        return ONE_OF(extremes);
    case 1:
        return huge_dim();
    case 2:
        return some_dim();
    default:
        return below(10) - 3;
    }
}

double some_number(void) {
    static const double reals[] = {0.5,      -0.5,     1e-30,     1e-42,   1e-6,
                                   0.999999, 3e9,      1e20,      FLT_MAX, -FLT_MAX,
                                   DBL_MAX,  INFINITY, -INFINITY, NAN,     -0.0};
    return one_in(3) ? ONE_OF(reals) : (double)some_int();
}

fl_bytes some_text(void) {
    static const char *const texts[] = {
        "",
        " ",
        "a",
        "Two  words, and more",
        "-12.5e3",
        "17",
        "\xc3\xa9\xe4\xb8\xad \xff\xf0\x9f",
        "(a*|\\pL)+$",
        "utf-8",
        "UTF-16-BE",
        "ab,bc->ac",
        "...ii->i...",
        "2 3 0,1:-",
        "\n\x0c\n\n\n\x01z\x12\x05\x1a\x03\n\x01\x07",  // A tf.Example.
    };
    const char *text = ONE_OF(texts);
    return sketch_copy(text, strlen(text));
}

TfLiteType some_type(fl_types among) {
    static const TfLiteType usual[] = {kTfLiteFloat32, kTfLiteFloat32, kTfLiteInt32, kTfLiteInt8};
    TfLiteType type = ONE_OF(usual);
    for (bool is_first = one_in(2); among && (is_first || !fl_type_in(type, among));) {
        type = (TfLiteType)below(32);
        is_first = false;
    }
    return type;
}

fl_shape some_shape(unsigned ranks) {
    fl_shape shape = {below(one_in(12) ? FL_MAX_RANK + 1 : 5)};
    while (ranks && !(ranks & FL_RANK(shape.rank))) {
        shape.rank = (shape.rank + 1) % (FL_MAX_RANK + 1);
    }
    const int32_t common = 1 + below(4);
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = shape.rank > 5 ? 1 + below(2) : one_in(3) ? 1 + below(5) : common;
    }
    return shape;
}

static double tame_number(TfLiteType type, int place, int style) {
    if (fl_type_in(type, FL_TYPES_QUANTIZED | FL_TYPES_PACKED)) {
        return below(100) + below(100) - 99;
    }
    if (fl_type_in(type, FL_TYPES_FLOAT | FL_TYPES_COMPLEX) && style > 0) {
        return (below(200) - (style > 1 ? 100 : -1)) / 64.0;
    }
    const int integers[] = {place, 1, below(3), 0};
    return integers[style];
}

fl_bytes some_numbers(TfLiteType type, bool are_tame) {
    enum { STYLES = 4, TAME_COUNT = 23 };
    double numbers[TAME_COUNT];
    const int count = are_tame ? TAME_COUNT : 1 + below(below(TAME_COUNT));
    const int style = below(STYLES);
    for (int i = 0; i < count; i++) {
        numbers[i] = are_tame ? tame_number(type, i, style) : some_number();
    }
    return sketch_copy(numbers, (size_t)count * sizeof(double));
}

fl_bytes some_strings(void) {
    enum { MOST = 4, ROOM = 64 };
    fl_proto_writer writer = {sketch_alloc((size_t)MOST * ROOM)};
    for (int left = 1 + below(MOST); left > 0; left--) {
        const fl_bytes text = some_text();
        fl_proto_write_bytes(&writer, 1, text.data, text.size);
    }
    return (fl_bytes){writer.data, writer.size};
}

tensor_sketch some_tensor(TfLiteType type, const fl_shape *shape) {
    tensor_sketch tensor = {(uint8_t)type, .shape = *shape};
    if (type == kTfLiteString) {
        tensor.strings = some_strings();
    } else {
        tensor.numbers = some_numbers(type, true);
    }
    if (fl_type_in(type, FL_TYPES_QUANTIZED | FL_TYPES_PACKED) && !one_in(8)) {
        tensor.quantization = PER_TENSOR;
        tensor.scale = 1.0F / (float)(8 << below(5));
        tensor.zero_point = type == kTfLiteUInt8 ? 128 : 0;
    }
    return tensor;
}

// Half the time in the head, where a FlatBuffer has its root, and seldom in the gaps of a trie.
static uint8_t *some_word(fl_bytes bytes) {
    const int count = (one_in(2) ? LONG_BYTES / 2 : (int)bytes.size) / WORD;
    const uint8_t *word = bytes.data + (size_t)below(count) * WORD;
    for (int tries = 0; tries < 4 && fl_read_unsigned(word, WORD) <= UINT8_MAX && !one_in(4);
         tries++) {
        word = bytes.data + (size_t)below(count) * WORD;
    }
    return (uint8_t *)word;
}

// Nothing moves, so the offsets and lengths in the rest still hold.
static fl_bytes with_damaged_word(fl_bytes bytes) {
    const fl_bytes copy = sketch_copy(bytes.data, bytes.size);
    uint8_t *word = some_word(copy);
    const uint64_t old = fl_read_unsigned(word, WORD);
    const uint64_t values[] = {old ^ (UINT64_C(1) << below(32)), old + (uint64_t)(below(9) - 4),
                               (uint64_t)some_int(), fl_read_unsigned(some_word(copy), WORD)};
    memcpy(word, &ONE_OF(values), WORD);
    return copy;
}

fl_bytes mutated_bytes(fl_bytes bytes) {
    if (bytes.size >= LONG_BYTES && !one_in(4)) {
        return with_damaged_word(bytes);
    }
    const size_t room = bytes.size + 16;
    uint8_t *copy = sketch_alloc(room);
    memcpy(copy, sketch_text(bytes), bytes.size);
    return (fl_bytes){copy, LLVMFuzzerMutate(copy, fl_max_size(bytes.size, 1), room)};
}
