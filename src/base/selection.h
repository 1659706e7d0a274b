// What a selective build has, as constants, so that the linker drops the code behind a false one.
// cmake/selective.cmake sets them.

#ifndef FL_BASE_SELECTION_H
#define FL_BASE_SELECTION_H

#ifndef FL_IS_SELECTIVE
#define FL_IS_SELECTIVE 0
#define FL_HAS_CONVOLUTIONS 1  // As opposed to matrix products alone.
#define FL_TUNES_QUANTIZED 1   // Otherwise quantised types have only their plain C kernels.
#endif

#endif
