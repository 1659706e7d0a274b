// Reads bytes as the options of a Flex node.

#include "formats/node_def.h"
#include "libfuzzer.h"
#include "require.h"

static void read_attr(const fl_attr_value *value, fl_bytes whole) {
    REQUIRE(lies_within(value->bytes, whole));
    int64_t numbers[3];
    fl_attr_value_ints(value, numbers, FL_COUNT(numbers));
    fl_attr_value_dims(value, numbers, FL_COUNT(numbers));
    for (int kind = FL_ATTR_VALUE_INT; kind < FL_ATTR_VALUE_LIST; kind++) {
        fl_attr_items items = fl_attr_items_of(value, (fl_attr_value_kind)kind);
        for (fl_attr_value item; fl_attr_next_item(&items, &item);) {
            REQUIRE(lies_within(item.bytes, whole));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"", "T", "f", "N", "shape", "strides", "padding", "value"};
    fl_error error;
    fl_node_def node;
    if (fl_node_def_parse(&error, data, size, &node) != FL_OK) {
        return 0;
    }
    const fl_bytes whole = {data, size};
    REQUIRE(lies_within(node.op, whole) && lies_within(fl_node_def_name(&node), whole));
    for (size_t i = 0; i < FL_COUNT(names); i++) {
        const fl_attr_value value = fl_node_def_attr(&node, names[i]);
        read_attr(&value, whole);
    }
    return 0;
}
