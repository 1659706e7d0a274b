// Reads bytes as a checkpoint whose checksums hold. The first two give the size of a bundle's
// index, which its data follows, or are 0 before a single file.

#include <unistd.h>

#include "../replay/files.h"
#include "../unit/checkpoint_kit.h"
#include "libfuzzer.h"
#include "patience.h"
#include "require.h"

static void write_file(const char *name, const uint8_t *data, size_t size) {
    FILE *file = fopen(name, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { HEADER = 2 };
    if (size < HEADER || size > MAX_FILE_SIZE) {
        return 0;
    }
    scratch_folder folder;
    REQUIRE(scratch_enter(&folder));
    const size_t index_size = fl_min_size(fl_read_unsigned(data, HEADER), size - HEADER);
    if (index_size > 0) {
        write_file(INDEX_FILE, data + HEADER, index_size);
    }
    write_file(index_size > 0 ? DATA_FILE : SINGLE_FILE, data + HEADER + index_size,
               size - HEADER - index_size);
    fl_env env;
    REQUIRE(fl_env_init(&env, 1, FL_ISA_REFERENCE) == FL_OK);
    REQUIRE(fl_env_allow_files(&env, ".") == FL_OK);
    patience_start();
    read_all(&env, FL_BUNDLE);
    patience_stop();
    REQUIRE(check_status() == 0 && env.memory.peak < MEMORY_LIMIT);
    fl_env_destroy(&env);
    REQUIRE(scratch_leave(&folder));
    return 0;
}
