// The part of libjpeg-turbo's binary interface that decoding uses. It is the same in the sonames
// 62 and 8, whose structures differ only past the members that are declared here. The TurboJPEG
// interface is no substitute: it cannot stop where a file ends, nor be cancelled.

#ifndef FL_ENGINES_CODECS_LIBJPEG_H
#define FL_ENGINES_CODECS_LIBJPEG_H

#include "base/common.h"

// The fl_library with these symbols.
#define FL_LIBJPEG(symbols)                                                               \
    {                                                                                     \
        "libjpeg-turbo", symbols, FL_COUNT(symbols), {"libjpeg.so.62", "libjpeg.so.8"},   \
            "libjpeg62-turbo (Debian), libjpeg-turbo8 (Ubuntu) or libjpeg-turbo (Fedora)" \
    }

typedef struct fl_jpeg fl_jpeg;

enum { FL_JPEG_MESSAGE_BYTES = 200 };

enum fl_jpeg_colours { FL_JPEG_GREY = 1, FL_JPEG_RGB, FL_JPEG_YCC, FL_JPEG_CMYK, FL_JPEG_YCCK };
enum fl_jpeg_dct { FL_JPEG_DCT_ACCURATE, FL_JPEG_DCT_FAST };

// jpeg_error_mgr
typedef struct fl_jpeg_errors {
    void (*fail)(fl_jpeg *jpeg);  // It must not return.
    void (*warn)(fl_jpeg *jpeg, int level);
    void (*print)(fl_jpeg *jpeg);
    void (*format)(fl_jpeg *jpeg, char *message);
    void (*reset)(fl_jpeg *jpeg);
    int code;
    int numbers[20];  // For the message.
    void *rest[16];
} fl_jpeg_errors;

// jpeg_source_mgr
typedef struct fl_jpeg_source {
    const uint8_t *next;
    size_t left;
    void (*start)(fl_jpeg *jpeg);
    int (*refill)(fl_jpeg *jpeg);  // 0 suspends the decoder.
    void (*skip)(fl_jpeg *jpeg, long count);
    int (*resynchronize)(fl_jpeg *jpeg, int marker);
    void (*finish)(fl_jpeg *jpeg);
} fl_jpeg_source;

// jpeg_progress_mgr
typedef struct fl_jpeg_progress {
    void (*monitor)(fl_jpeg *jpeg);
    long counters[2];
    int passes[2];
} fl_jpeg_progress;

// jpeg_decompress_struct
struct fl_jpeg {
    fl_jpeg_errors *errors;
    void *memory;
    fl_jpeg_progress *progress;
    void *context;
    int state[2];
    fl_jpeg_source *source;
    unsigned width;
    unsigned height;
    int components;
    int colours;
    int output_colours;
    unsigned scale_numerator;
    unsigned scale_denominator;
    double gamma;
    int output_modes[2];
    int dct;
    int smooths_chroma;
    int smooths_blocks;
    int quantization[7];
    unsigned output_width;
    unsigned output_height;
    int output_colour_components;
    int output_components;
    void *rest[256];
};

typedef struct fl_libjpeg {
    fl_jpeg_errors *(*jpeg_std_error)(fl_jpeg_errors *);
    void (*jpeg_CreateDecompress)(fl_jpeg *, int version, size_t size);
    void (*jpeg_destroy_decompress)(fl_jpeg *);
    int (*jpeg_resync_to_restart)(fl_jpeg *, int marker);
    int (*jpeg_read_header)(fl_jpeg *, int needs_image);
    int (*jpeg_has_multiple_scans)(fl_jpeg *);
    void (*jpeg_calc_output_dimensions)(fl_jpeg *);
    int (*jpeg_start_decompress)(fl_jpeg *);
    void (*jpeg_crop_scanline)(fl_jpeg *, unsigned *left, unsigned *width);
    unsigned (*jpeg_skip_scanlines)(fl_jpeg *, unsigned count);
    unsigned (*jpeg_read_scanlines)(fl_jpeg *, uint8_t **rows, unsigned count);
    int (*jpeg_finish_decompress)(fl_jpeg *);
} fl_libjpeg;

#endif
