#include "formats/example.h"

enum { EXAMPLE_FEATURES = 1, FEATURES_ENTRY = 1, ENTRY_NAME = 1, ENTRY_FEATURE = 2, LIST_ITEM = 1 };
enum { EXAMPLE_SEQUENCES = 2 };

static bool read_feature(fl_bytes message, fl_feature *feature) {
    fl_proto_reader reader = {.rest = message};
    for (fl_proto_field field; fl_proto_next(&reader, &field);) {
        if (field.type == FL_WIRE_BYTES && field.number <= FL_FEATURE_INTS) {
            *feature = (fl_feature){(fl_feature_kind)field.number, field.bytes};
        }
    }
    return !reader.malformed;
}

static bool read_entry(fl_bytes entry, bool is_sequence, fl_bytes *name, fl_feature *feature) {
    fl_proto_reader reader = {.rest = entry};
    *name = (fl_bytes){0};
    *feature = (fl_feature){0};
    for (fl_proto_field field; fl_proto_next(&reader, &field);) {
        if (field.number == ENTRY_NAME) {
            *name = field.bytes;
        } else if (field.number == ENTRY_FEATURE && is_sequence) {
            *feature = (fl_feature){FL_FEATURE_STEPS, field.bytes};
        } else if (field.number == ENTRY_FEATURE && !read_feature(field.bytes, feature)) {
            return false;
        }
    }
    return !reader.malformed;
}

bool fl_example_next(fl_example_reader *reader, fl_bytes *name, fl_feature *feature) {
    fl_proto_field field;
    while (!fl_proto_seek(&reader->features, FEATURES_ENTRY, FL_WIRE_BYTES, &field)) {
        reader->example.malformed |= reader->features.malformed;
        if (!fl_proto_seek(&reader->example,
                           reader->reads_sequences ? EXAMPLE_SEQUENCES : EXAMPLE_FEATURES,
                           FL_WIRE_BYTES, &field)) {
            return false;
        }
        reader->features.rest = field.bytes;
    }
    reader->example.malformed = !read_entry(field.bytes, reader->reads_sequences, name, feature);
    return !reader->example.malformed;
}

bool fl_feature_next_step(fl_proto_reader *steps, fl_feature *feature) {
    fl_proto_field field;
    *feature = (fl_feature){0};
    if (!fl_proto_seek(steps, LIST_ITEM, FL_WIRE_BYTES, &field)) {
        return false;
    }
    steps->malformed = !read_feature(field.bytes, feature);
    return !steps->malformed;
}

fl_feature_items fl_feature_items_of(const fl_feature *feature) {
    const fl_wire_type type = feature->kind == FL_FEATURE_FLOATS ? FL_WIRE_FIXED32 : FL_WIRE_VARINT;
    return (fl_feature_items){feature->kind, fl_proto_scalars_of(feature->list, LIST_ITEM, type)};
}

bool fl_feature_next(fl_feature_items *items, fl_proto_field *item) {
    if (items->kind == FL_FEATURE_BYTES) {
        return fl_proto_seek(&items->scalars.message, LIST_ITEM, FL_WIRE_BYTES, item);
    }
    return fl_proto_next_scalar(&items->scalars, &item->bits);
}

bool fl_feature_count(const fl_feature *feature, size_t *count) {
    fl_feature_items items = fl_feature_items_of(feature);
    *count = 0;
    for (fl_proto_field item; fl_feature_next(&items, &item);) {
        ++*count;
    }
    return !items.scalars.message.malformed;
}
