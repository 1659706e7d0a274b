// The format of SaveV2. PREFIX.index is a table with an entry for each tensor, which either
// locates its elements in a data file or lists its slices, and then each slice has such an entry.
//
// Numbers are stored as they lie in memory. Strings are their lengths as varints, a checksum of
// those, and then their bytes.

#ifndef FL_ENGINES_CHECKPOINT_BUNDLE_H
#define FL_ENGINES_CHECKPOINT_BUNDLE_H

#include <inttypes.h>

#include "engines/checkpoint/formats.h"

// Field numbers.
enum { FL_BUNDLE_SHARDS = 1, FL_BUNDLE_BIG_ENDIAN = 2, FL_BUNDLE_VERSION = 3 };
enum {
    FL_ENTRY_TYPE = 1,
    FL_ENTRY_SHAPE = 2,
    FL_ENTRY_SHARD = 3,
    FL_ENTRY_OFFSET = 4,
    FL_ENTRY_SIZE = 5,
    FL_ENTRY_CHECKSUM = 6,
    FL_ENTRY_SLICE = 7,
};

static inline fl_status fl_bundle_data_path(fl_error *error, const fl_path *prefix, uint64_t shard,
                                            uint64_t shards, fl_path *path) {
    return fl_path_format(error, path, "%s.data-%05" PRIu64 "-of-%05" PRIu64, prefix->text, shard,
                          shards);
}

#endif
