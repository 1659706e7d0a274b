#include "base/c_locale.h"

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

fl_status fl_in_c_locale(fl_error *error, fl_status (*work)(void *context), void *context) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        return FL_FAIL(error, "the C locale is not available");
    }
    locale_t previous = uselocale(plain);
    const fl_status status = work(context);
    uselocale(previous);
    freelocale(plain);
    return status;
}
