// Between numbers and text, within fl_in_c_locale.

#ifndef FL_ENGINES_NUMERALS_H
#define FL_ENGINES_NUMERALS_H

#include "base/c_locale.h"
#include "engines/text.h"

// Fills `numbers`, of float32, float64 or an integer type, from as many strings. Spaces around a
// number are allowed.
fl_status fl_parse_numbers(fl_memory *memory, const fl_tensor *strings, const fl_tensor *numbers);

// As NumPy prints it, with `edge` items from both ends of each axis. A negative one shows all.
fl_status fl_append_summary(fl_text *text, const fl_tensor *tensor, int64_t edge);

#endif
