// Reads tf.Example messages: a map from names to lists of strings, floats or integers. A
// tf.SequenceExample is one too, and also maps names to sequences of such lists.

#ifndef FL_FORMATS_EXAMPLE_H
#define FL_FORMATS_EXAMPLE_H

#include "formats/protobuf.h"

// Each is the number of its field.
typedef enum fl_feature_kind {
    FL_FEATURE_NONE,
    FL_FEATURE_BYTES,
    FL_FEATURE_FLOATS,
    FL_FEATURE_INTS,
    FL_FEATURE_STEPS,  // A sequence. It is no field.
} fl_feature_kind;

typedef struct fl_feature {
    fl_feature_kind kind;
    fl_bytes list;
} fl_feature;

// Starts as {.example = {.rest = message}}.
typedef struct fl_example_reader {
    fl_proto_reader example;
    fl_proto_reader features;
    bool reads_sequences;  // And not the plain features.
} fl_example_reader;

// False after the last feature, and with example.malformed set at a fault. Examples that are
// concatenated read as one, where a name may recur.
bool fl_example_next(fl_example_reader *reader, fl_bytes *name, fl_feature *feature);

// Goes through a sequence, and starts as {.rest = feature.list}.
bool fl_feature_next_step(fl_proto_reader *steps, fl_feature *feature);

// False if the list is malformed.
bool fl_feature_count(const fl_feature *feature, size_t *count);

// Goes through the items of a feature.
typedef struct fl_feature_items {
    fl_feature_kind kind;
    fl_proto_scalars scalars;
} fl_feature_items;

fl_feature_items fl_feature_items_of(const fl_feature *feature);

// An item is its `bytes`, or the `bits` of a float or an int64.
bool fl_feature_next(fl_feature_items *items, fl_proto_field *item);

#endif
