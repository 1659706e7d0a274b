// Reads bytes as a FlexBuffer.

#include "formats/flexbuffer.h"
#include "libfuzzer.h"
#include "require.h"

enum { MAX_VISITS = 1000 };

// Containers may share their items, so the walk has a budget.
static void visit(const fl_flexbuffer *value, fl_bytes whole, int *visits) {
    REQUIRE(lies_within(value->bytes, whole) && value->count <= whole.size);
    REQUIRE(lies_within(fl_flexbuffer_find(value, "scale").bytes, whole));
    REQUIRE(fl_flexbuffer_at(value, value->count).kind == FL_FLEXBUFFER_NONE);
    for (size_t i = 0; i < value->count && ++*visits < MAX_VISITS; i++) {
        const fl_flexbuffer item = fl_flexbuffer_at(value, i);
        visit(&item, whole, visits);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const fl_bytes whole = {data, size};
    const fl_flexbuffer root = fl_flexbuffer_root(whole);
    int visits = 0;
    visit(&root, whole, &visits);
    return 0;
}
