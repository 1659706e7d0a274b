// TF_AcquireFlexDelegate, which stock LiteRT looks for in the whole process when a model has a
// Flex op. It is a C++ function that returns a std::unique_ptr<TfLiteDelegate, void (*)(...)>.

#include "flexlite_delegate.h"

// The C++ library of macOS lays that out otherwise, so it is not offered there.
#if !defined(__APPLE__)

// As libstdc++ lays it out.
typedef struct unique_delegate {
    void (*deleter)(TfLiteDelegate *);
    TfLiteDelegate *delegate;
} unique_delegate;

// C++ returns such a class through a hidden pointer, where C would use two registers.
#if defined(__aarch64__)

// That pointer is in x8, where no C argument goes.
__asm__(
    ".text\n"
    ".global TF_AcquireFlexDelegate\n"
    ".type TF_AcquireFlexDelegate, %function\n"
    "TF_AcquireFlexDelegate:\n"
    "    hint 34\n"  // A landing pad, where branch targets are checked.
    "    mov x0, x8\n"
    "    b fl_acquire_flex_delegate\n");
#define ACQUIRE fl_acquire_flex_delegate
unique_delegate *ACQUIRE(unique_delegate *result);

#else

#define ACQUIRE TF_AcquireFlexDelegate
TFL_CAPI_EXPORT unique_delegate *ACQUIRE(unique_delegate *result);

#endif

unique_delegate *ACQUIRE(unique_delegate *result) {
    *result = (unique_delegate){FlexliteFlexDelegateDelete, FlexliteFlexDelegateCreate()};
    return result;
}

#endif
