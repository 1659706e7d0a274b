#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

static const char usage[] =
    "Usage: flexlite-run [OPTION...] MODEL [INPUT.npy...]\n"
    "Runs a .tflite model and prints its outputs.\n"
    "\n"
    "Give one .npy file for each input: in the model's order, or as NAME=FILE.npy.\n"
    "Inputs are resized to the files. Without files, they get made-up values.\n"
    "\n"
    "  --threads N       compute on N threads (default 1)\n"
    "  --signature NAME  run this signature, not the main graph\n"
    "  --all             print every element of the outputs\n"
    "  --bench           print timings, not outputs\n"
    "  --profile         print the time, multiply-adds and kernel of each step\n"
    "  --version\n"
    "  --help\n";

enum { EXIT_USAGE = 2, KEEP_GOING = -1, MOST_THREADS = 256 };

typedef struct settings {
    int threads;
    const char *signature;
    bool all;
    bool bench;
    bool profile;
} settings;

static bool parse_threads(const char *text, int *threads) {
    char *end;
    const long count = strtol(text, &end, 10);
    if (*end != '\0' || count < 1 || count > MOST_THREADS) {
        return complain("--threads takes a number from 1 to %d, not '%s'", MOST_THREADS, text);
    }
    *threads = (int)count;
    return true;
}

static int print_version(void) {
    const char *kernels = FlexliteInstructionSet();
    if (kernels) {
        printf("flexlite %s, with %s kernels\n", FlexliteVersion(), kernels);
    }
    return kernels ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Returns an exit status, or KEEP_GOING.
static int parse_options(int argc, char **argv, settings *chosen) {
    static const struct option options[] = {
        {"threads", required_argument, NULL, 't'}, {"signature", required_argument, NULL, 's'},
        {"all", no_argument, NULL, 'a'},           {"bench", no_argument, NULL, 'b'},
        {"profile", no_argument, NULL, 'p'},       {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 't':
            if (!parse_threads(optarg, &chosen->threads)) {
                return EXIT_USAGE;
            }
            break;
        case 's':
            chosen->signature = optarg;
            break;
        case 'a':
            chosen->all = true;
            break;
        case 'b':
            chosen->bench = true;
            break;
        case 'p':
            chosen->profile = true;
            break;
        case 'v':
            return print_version();
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        default:
            fputs("Try 'flexlite-run --help'.\n", stderr);
            return EXIT_USAGE;
        }
    }
    if (optind == argc) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    return KEEP_GOING;
}

static bool run(session *self, const settings *chosen, char *const *arguments, int count) {
    const double began = seconds_now();
    if (!open_session(self, arguments[0], chosen->signature, chosen->threads) ||
        !feed_inputs(self, arguments + 1, count - 1) || !invoke(self)) {
        return false;
    }
    if (chosen->bench || chosen->profile) {
        return (!chosen->bench || bench(self, seconds_now() - began)) &&
               (!chosen->profile || profile(self));
    }
    if (count == 1 && input_count(self) > 0) {
        complain("no input files were given, so these outputs are for made-up values");
    }
    for (int i = 0; i < output_count(self); i++) {
        const port output = output_port(self, i);
        print_tensor(output.name, output.tensor, chosen->all);
    }
    return true;
}

int main(int argc, char **argv) {
    settings chosen = {.threads = 1};
    const int status = parse_options(argc, argv, &chosen);
    if (status != KEEP_GOING) {
        return status;
    }
    session self;
    bool ok = run(&self, &chosen, argv + optind, argc - optind);
    close_session(&self);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        ok = complain("cannot write the output: %s", strerror(errno));
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
