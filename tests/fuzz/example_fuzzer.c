// Reads bytes as a tf.Example. The ops size their outputs by one pass and fill them by another, so
// the two must agree.

#include "formats/example.h"
#include "libfuzzer.h"
#include "require.h"

static void read_feature(const fl_feature *feature, fl_bytes whole) {
    size_t count;
    if (!fl_feature_count(feature, &count)) {
        return;
    }
    size_t seen = 0;
    fl_feature_items items = fl_feature_items_of(feature);
    for (fl_proto_field item = {0}; fl_feature_next(&items, &item); seen++) {
        REQUIRE(lies_within(item.bytes, whole));
    }
    REQUIRE(seen == count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const fl_bytes whole = {data, size};
    fl_example_reader reader = {.example = {.rest = whole}};
    fl_bytes name;
    for (fl_feature feature; fl_example_next(&reader, &name, &feature);) {
        REQUIRE(lies_within(name, whole) && lies_within(feature.list, whole));
        read_feature(&feature, whole);
    }
    return 0;
}
