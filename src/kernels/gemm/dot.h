// A GEMM for machines that add a few products of bytes to an int32 in one instruction. It serves
// FL_ARITHMETIC_Q8 and, given row_scales, FL_ARITHMETIC_DYNAMIC.
//
// The left operand is bytes of the kernel's `left` type, with their zero point still in them. For
// activations a and weights w, which have the zero points za and zw,
//
//     sum (a - za)(w - zw)  =  sum a w  -  zw sum a  -  za sum (w - zw).
//
// The last sum is `column_sums`, which packing finds. The middle one is needed only for weights
// that were uint8, and the kernel finds it. All run over the padded segments, and wrap around.

#ifndef FL_KERNELS_GEMM_DOT_H
#define FL_KERNELS_GEMM_DOT_H

#include "kernels/gemm/gemm.h"

// The scratch has an int32 for each row of a product, and then room to unfold one panel.
enum { FL_DOT_MOST_ROWS = 1024, FL_DOT_ROW_BYTES = FL_DOT_MOST_ROWS * sizeof(int32_t) };

// The kernel is zeroed if the machine has none.
void fl_dot_init(fl_gemm_kernel *kernel, fl_isa isa);
void fl_dot_init_avxvnni(fl_gemm_kernel *kernel);
void fl_dot_init_avx512vnni(fl_gemm_kernel *kernel);
void fl_dot_init_neon(fl_gemm_kernel *kernel);
void fl_dot_init_dot(fl_gemm_kernel *kernel);
void fl_dot_init_i8mm(fl_gemm_kernel *kernel);

// Enough for a product with panels that are not folded, and for summing columns.
size_t fl_dot_scratch_bytes(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights);

// Finds the column_sums of a packed panel with `count` columns, and pads them to the whole panel.
void fl_dot_sum_columns(const fl_gemm_kernel *kernel, const fl_gemm_weights *weights,
                        const void *panel, size_t count, int32_t *sums, void *scratch);

#endif
