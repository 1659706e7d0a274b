// Replays flattened cases through the TensorFlow Lite C API, all in one process.
// Exits with 0 only if some case ran and none failed.
#define _XOPEN_SOURCE 700  // NOLINT: for glob.

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files.h"
#include "trials.h"

static const char USAGE[] =
    "usage: replay [OPTIONS] DIR\n"
    "  DIR        written by python -m tests.casekit.flatten\n"
    "  --threads  how many an interpreter gets\n"
    "  --plugin   Flex nodes go to the plug-in\n"
    "  --crowd    several interpreters of the model run at once, and must agree bit for bit\n"
    "  --starve   this many of a case's requests for memory or a thread fail, one at a time\n"
    "  -k         only cases whose SUITE/NAME contains this\n"
    "  -v         name each case before it runs, to find one that crashes\n";

enum { EXIT_USAGE = 2 };

typedef struct arguments {
    trial settings;
    bool crowds;
    const char *filter;
    bool verbose;
    const char *folder;
} arguments;

typedef struct tally {
    int passed;
    int failed;
    int skipped;
} tally;

// -1 if the text is no such number.
static int parse_count(const char *text) {
    char *end;
    const long count = strtol(text, &end, 10);
    return *end == '\0' && count > 0 && count <= INT_MAX ? (int)count : -1;
}

static bool parse_arguments(int argc, char **argv, arguments *args) {
    *args = (arguments){.settings = {.threads = 1}, .filter = ""};
    for (int i = 1; i < argc; i++) {
        const bool has_value = i + 1 < argc;
        if (strcmp(argv[i], "--threads") == 0 && has_value) {
            args->settings.threads = parse_count(argv[++i]);
        } else if (strcmp(argv[i], "--starve") == 0 && has_value) {
            args->settings.most_failures = parse_count(argv[++i]);
        } else if (strcmp(argv[i], "--plugin") == 0) {
            args->settings.uses_plugin = true;
        } else if (strcmp(argv[i], "--crowd") == 0) {
            args->crowds = true;
        } else if (strcmp(argv[i], "-k") == 0 && has_value) {
            args->filter = argv[++i];
        } else if (strcmp(argv[i], "-v") == 0) {
            args->verbose = true;
        } else if (argv[i][0] != '-' && !args->folder) {
            args->folder = argv[i];
        } else {
            return false;
        }
    }
    return args->folder && args->settings.threads > 0 && args->settings.most_failures >= 0;
}

static case_result run_case(const trial *given, bool crowds, problem *why) {
    if (crowds) {
        return crowd(given, why);
    }
    return given->most_failures > 0 ? starve(given, why) : session_run(&(session){given}, why);
}

// `name` is relative to the working directory.
static case_result replay(const arguments *args, const char *name, problem *why) {
    scratch_folder scratch;
    if (!scratch_enter(&scratch)) {
        problem_add(why, "cannot make the folder %s", scratch.path);
        return CASE_WRONG;
    }
    char path[3 * MAX_PATH];
    snprintf(path, sizeof path, "%s/%s.steps", scratch.previous, name);
    case_result result = CASE_WRONG;
    step_list list;
    if (steps_read(&list, path)) {
        snprintf(path, sizeof path, "%s/%s.tflite", scratch.previous, name);
        // A missing model would otherwise count as a refusal.
        if (access(path, R_OK) == 0) {
            trial given = args->settings;
            given.model_path = path;
            given.list = &list;
            given.folder = &scratch;
            result = run_case(&given, args->crowds, why);
        } else {
            problem_add(why, "cannot read %s", path);
        }
    } else {
        problem_add(why, "%s is not a readable file of steps", path);
    }
    steps_free(&list);
    if (!scratch_leave(&scratch)) {
        problem_add(why, " | cannot remove the folder %s", scratch.path);
        return CASE_WRONG;
    }
    return result;
}

static void judge(const arguments *args, const char *name, tally *counts) {
    problem why = {""};
    const case_result result = replay(args, name, &why);
    const char *advice = strstr(why.text, "it needs the optional library ");
    if (advice && result == CASE_REFUSED) {
        counts->skipped++;
        printf("SKIP %s: %.*s\n", name, (int)strcspn(advice, ":"), advice);
    } else if (result == CASE_RIGHT) {
        counts->passed++;
    } else {
        counts->failed++;
        printf("FAIL %s: %s\n", name, why.text);
    }
}

static int replay_folder(const arguments *args) {
    glob_t found;
    if (chdir(args->folder) != 0 || glob("*/*.steps", 0, NULL, &found) != 0) {
        fprintf(stderr, "replay: %s holds no cases\n", args->folder);
        return EXIT_USAGE;
    }
    tally counts = {0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *name = found.gl_pathv[i];
        name[strlen(name) - strlen(".steps")] = '\0';
        if (strstr(name, args->filter)) {
            if (args->verbose) {
                puts(name);
            }
            judge(args, name, &counts);
        }
    }
    globfree(&found);
    printf("%d passed, %d failed, %d skipped\n", counts.passed, counts.failed, counts.skipped);
    return counts.failed == 0 && counts.passed + counts.skipped > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    arguments args;
    if (!parse_arguments(argc, argv, &args)) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);  // A crash then loses no output.
    return replay_folder(&args);
}
