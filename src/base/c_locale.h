// The application's locale might write a comma for the point.

#ifndef FL_BASE_C_LOCALE_H
#define FL_BASE_C_LOCALE_H

#include "base/error.h"

// Calls `work` with this thread in the C locale.
fl_status fl_in_c_locale(fl_error *error, fl_status (*work)(void *context), void *context);

#endif
