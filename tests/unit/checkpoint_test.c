// A save that is cut off at any rename, as by a crash, leaves a checkpoint that restores.

#include "engines/checkpoint/checkpoint.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "formats/crc32c.h"

enum { CRASHED = 3, NEVER = -1 };

static int renames_left = NEVER;

// Takes the place of the C library's.
int rename(const char *from, const char *to) {  // NOLINT(readability-inconsistent-*)
    if (renames_left-- == 0) {
        _exit(CRASHED);
    }
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static const fl_path path = {"model"};

static bool save(fl_env *env, fl_checkpoint_format format, int32_t value) {
    const fl_tensor tensor = {&value, sizeof value, .type = kTfLiteInt32};
    fl_piece piece = {{"w", 1}, kTfLiteInt32, .tensor = &tensor};
    return fl_checkpoint_save(env, format, &path, &piece, 1) == FL_OK;
}

// Whether the save was cut off.
static bool save_and_crash(fl_env *env, fl_checkpoint_format format, int32_t value, int renames) {
    if (fork() == 0) {
        renames_left = renames;
        _exit(!save(env, format, value));
    }
    int status = 0;
    wait(&status);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) != 1);
    return WEXITSTATUS(status) == CRASHED;
}

static int32_t restore(fl_env *env, fl_checkpoint_format format) {
    fl_checkpoint checkpoint;
    fl_piece wanted = {{"w", 1}, kTfLiteInt32, {FL_UNKNOWN_RANK}};
    int32_t value = 0;
    CHECK(fl_checkpoint_open(env, format, &path, &checkpoint) == FL_OK &&
          fl_checkpoint_find(&checkpoint, &wanted) == FL_OK &&
          fl_checkpoint_read(&checkpoint, &wanted, &value) == FL_OK);
    fl_checkpoint_close(&checkpoint);
    return value;
}

// The second crash meets whatever the first has left.
static void check_crashes(fl_env *env, fl_checkpoint_format format, int expected_renames) {
    int first = 0;
    for (bool crashed = true; crashed; first++) {
        for (int second = 0; second <= expected_renames; second++) {
            CHECK(save(env, format, 1));
            crashed = save_and_crash(env, format, 2, first);
            const int32_t survivor = restore(env, format);
            CHECK(survivor == 2 || (survivor == 1 && crashed));
            save_and_crash(env, format, 3, second);
            const int32_t last = restore(env, format);
            CHECK(last == survivor || last == 3);
        }
    }
    CHECK_EQUAL(first - 1, expected_renames);
}

static fl_status remove_file(void *context, const fl_path *file) {
    (void)context;
    CHECK_EQUAL(unlink(file->text), 0);
    return FL_OK;
}

int main(void) {
    CHECK_EQUAL(fl_crc32c(0, "123456789", 9), 0xe3069283);

    char folder[] = "/tmp/flexlite-XXXXXX";
    fl_env env;
    if (!CHECK(mkdtemp(folder) && chdir(folder) == 0)) {
        return check_status();
    }
    CHECK(fl_env_init(&env, 1, fl_cpu_isa()) == FL_OK && fl_env_allow_files(&env, ".") == FL_OK);
    check_crashes(&env, FL_SINGLE_FILE, 1);
    check_crashes(&env, FL_BUNDLE, 4);
    fl_path_match(&env.error, &(fl_path){"*"}, remove_file, NULL);
    CHECK_EQUAL(rmdir(folder), 0);
    fl_env_destroy(&env);
    return check_status();
}
