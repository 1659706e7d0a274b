// Factorisations of one matrix, and what follows from them. Each spoils its input, `a`. Results
// start as zeros. All give up, leaving nonsense, once the interpreter is cancelled.

#ifndef FL_ENGINES_LINALG_FACTOR_H
#define FL_ENGINES_LINALG_FACTOR_H

#include "base/env.h"
#include "engines/linalg/matrix.h"

// Gaussian elimination with partial pivoting. It makes the upper triangle of `a` that of an
// equivalent system, does the same to the rows of `b`, and returns the sign of the permutation.
double fl_eliminate(const fl_env *env, const fl_matrix *a, const fl_matrix *b);

// Replaces `b` with the x for which a x = b. It reads one triangle of `a`, and spoils nothing.
void fl_substitute(const fl_env *env, const fl_matrix *a, bool is_lower, const fl_matrix *b);

// Reads the lower triangle. That of `lower` is NaN unless `a` is positive definite.
void fl_cholesky(const fl_env *env, const fl_matrix *a, const fl_matrix *lower);

// `room` holds as many elements as the results do, and so many copies of `a` with two more of its
// longest lines, and one element more, for each.
enum { FL_QR_COPIES = 1, FL_SVD_COPIES = 3, FL_SQUARE_ROOT_COPIES = 6 };

// In these two, the shapes of the results say how many columns of each basis are wanted. Where `a`
// is not finite, the SVD and the square root are NaN.
void fl_qr(const fl_env *env, const fl_matrix *a, const fl_matrix *q, const fl_matrix *r,
           double *room);
void fl_svd(const fl_env *env, const fl_matrix *a, fl_row values, const fl_matrix *u,
            const fl_matrix *v, double *room);

// The principal one, or NaN if `a` is real and that is not.
void fl_square_root(const fl_env *env, const fl_matrix *a, const fl_matrix *root, double *room);

#endif
