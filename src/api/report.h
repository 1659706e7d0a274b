// Where messages leave the library.

#ifndef FL_API_REPORT_H
#define FL_API_REPORT_H

#include "base/error.h"
#include "tensorflow/lite/c/c_api_types.h"

// Without a function, messages go to stderr.
typedef struct fl_reporter {
    void (*function)(void *user_data, const char *format, va_list args);
    void *user_data;
} fl_reporter;

// Reports the message of a failure, and returns the C API's form of `status`.
TfLiteStatus fl_report(const fl_reporter *reporter, const fl_error *error, fl_status status);

// Reports a mistake in a call, and returns kTfLiteError. `reporter` may be NULL.
TfLiteStatus fl_refuse(const fl_reporter *reporter, const char *format, ...) FL_PRINTF(2, 3);

// Whether an argument is NULL, which is then reported.
#define FL_IS_NULL(reporter, argument) \
    (!(argument) && (fl_refuse(reporter, "%s: %s is NULL", __func__, #argument), true))

// For a function that several public ones share, whose own name would mean nothing to a user.
#define FL_IS_MISSING(reporter, argument, what) \
    (!(argument) && (fl_refuse(reporter, what " is NULL"), true))

#endif
