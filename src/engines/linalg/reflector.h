// Householder reflectors: H = I - tau u* u, for a row u that is 0 before `first` and 1 there.

#ifndef FL_ENGINES_LINALG_REFLECTOR_H
#define FL_ENGINES_LINALG_REFLECTOR_H

#include "base/env.h"
#include "engines/linalg/matrix.h"

// It lies in a row of a matrix, `store`, which holds tau and then u.
typedef struct fl_reflector {
    const fl_env *env;
    const fl_matrix *store;
    size_t row;
    size_t first;
} fl_reflector;

// These make the reflector that leaves one real number, which they return, of a column of `a` as
// H* a, or of a row as a H, from `first` on. They apply it to the later columns, or the later rows.
// `a` has been normalised, and `spare` is as long as a row of it.
double fl_reflect_column(fl_reflector reflector, const fl_matrix *a, size_t column, fl_row spare);
double fl_reflect_row(fl_reflector reflector, const fl_matrix *a, size_t row);

// H* a for the columns, and a H for the rows, from the one given.
void fl_reflect_left(fl_reflector reflector, const fl_matrix *a, size_t column, fl_row spare);
void fl_reflect_right(fl_reflector reflector, const fl_matrix *a, size_t row);

// Turns zeros into the first rows of the adjoint of the product of all the reflectors in `store`,
// where the one in row k begins at k + shift.
void fl_expand_reflectors(const fl_env *env, const fl_matrix *store, size_t shift,
                          const fl_matrix *basis);

#endif
