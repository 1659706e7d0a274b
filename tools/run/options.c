// Reads the command line.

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
    "  --help\n"
    "\n"
    "It also takes these flags of TensorFlow Lite's benchmark_model:\n"
    "  --graph=MODEL                     as --bench MODEL\n"
    "  --num_threads=N                   as --threads\n"
    "  --signature_to_run_for=NAME       as --signature\n"
    "  --enable_op_profiling=true        as --profile\n"
    "  --num_runs=N, --min_secs=S        time at least this many runs, for at least this long\n"
    "  --warmup_runs=N                   runs before those (default 1)\n"
    "  --input_layer_shape=1,8,8:1,4     the shapes of the made-up inputs\n"
    "  --input_layer=NAME,NAME           which inputs those are (default: the first)\n"
    "  --external_delegate_path=LIBRARY\n"
    "  --external_delegate_options='KEY:VALUE;KEY:VALUE'\n"
    "  --use_xnnpack=BOOL                has no effect\n";

static const struct option options[] = {
    {"threads", required_argument, NULL, 't'},
    {"signature", required_argument, NULL, 's'},
    {"all", no_argument, NULL, 'a'},
    {"bench", no_argument, NULL, 'b'},
    {"profile", no_argument, NULL, 'p'},
    {"version", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {"graph", required_argument, NULL, 'g'},
    {"num_threads", required_argument, NULL, 'T'},
    {"signature_to_run_for", required_argument, NULL, 's'},
    {"enable_op_profiling", optional_argument, NULL, 'p'},
    {"num_runs", required_argument, NULL, 'n'},
    {"min_secs", required_argument, NULL, 'm'},
    {"warmup_runs", required_argument, NULL, 'w'},
    {"input_layer_shape", required_argument, NULL, 'S'},
    {"input_layer", required_argument, NULL, 'N'},
    {"external_delegate_path", required_argument, NULL, 'd'},
    {"external_delegate_options", required_argument, NULL, 'o'},
    {"use_xnnpack", optional_argument, NULL, 'x'},
    {0},
};

enum { MOST_THREADS = 256, USUAL_RUNS = 10, NOT_GIVEN = -1 };
static const double usual_seconds = 1;

static bool parse_count(const char *option, const char *text, int least, int most, int *count) {
    char *end;
    const long number = strtol(text, &end, 10);
    if (end == text || *end != '\0' || number < least || number > most) {
        return complain("--%s takes a number from %d to %d, not '%s'", option, least, most, text);
    }
    *count = (int)number;
    return true;
}

static bool parse_seconds(const char *option, const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    return (end != text && *end == '\0' && *seconds >= 0) ||
           complain("--%s takes a number of seconds, not '%s'", option, text);
}

static bool parse_bool(const char *option, const char *text, bool *value) {
    *value = !text || strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
    return *value || strcmp(text, "false") == 0 || strcmp(text, "0") == 0 ||
           complain("--%s takes true or false, not '%s'", option, text);
}

static bool take_option(const struct option *option, char *text, settings *chosen) {
    bool ignored;
    switch (option->val) {
    case 't':
        return parse_count(option->name, text, 1, MOST_THREADS, &chosen->threads);
    case 'T':  // -1 and 0 ask for the default.
        return parse_count(option->name, text, -1, MOST_THREADS, &chosen->threads);
    case 'n':
        return parse_count(option->name, text, 1, MOST_RUNS, &chosen->runs);
    case 'w':
        return parse_count(option->name, text, 0, MOST_RUNS, &chosen->warmup_runs);
    case 'm':
        return parse_seconds(option->name, text, &chosen->seconds);
    case 'p':
        return parse_bool(option->name, text, &chosen->profile);
    case 'x':
        return parse_bool(option->name, text, &ignored);
    case 's':
        chosen->signature = text;
        break;
    case 'a':
        chosen->all = true;
        break;
    case 'b':
        chosen->bench = true;
        break;
    case 'g':
        chosen->model = text;
        chosen->bench = chosen->is_benchmark_model = true;
        break;
    case 'S':
        chosen->input_shapes = text;
        break;
    case 'N':
        chosen->input_names = text;
        break;
    case 'd':
        chosen->delegate = text;
        break;
    default:
        chosen->delegate_options = text;
    }
    return true;
}

static int finish(int count, char **words, settings *chosen) {
    if (!chosen->model && count == 0) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    const int skipped = !chosen->model;
    chosen->model = chosen->model ? chosen->model : words[0];
    chosen->files = words + skipped;
    chosen->file_count = count - skipped;
    if (chosen->input_shapes && chosen->file_count > 0) {
        complain("--input_layer_shape is for made-up inputs: files have shapes of their own");
        return EXIT_USAGE;
    }
    chosen->threads = chosen->threads > 0 ? chosen->threads : 1;
    if (chosen->seconds == NOT_GIVEN) {
        chosen->seconds = chosen->runs == NOT_GIVEN ? usual_seconds : 0;
    }
    chosen->runs = chosen->runs == NOT_GIVEN ? USUAL_RUNS : chosen->runs;
    return KEEP_GOING;
}

static int print_version(void) {
    const char *kernels = FlexliteInstructionSet();
    if (kernels) {
        printf("flexlite %s, with %s kernels\n", FlexliteVersion(), kernels);
    }
    return kernels ? EXIT_SUCCESS : EXIT_FAILURE;
}

int parse_options(int argc, char **argv, settings *chosen) {
    *chosen = (settings){.runs = NOT_GIVEN, .seconds = NOT_GIVEN, .warmup_runs = 1};
    for (int code, index; (code = getopt_long(argc, argv, "h", options, &index)) != -1;) {
        if (code == 'v') {
            return print_version();
        }
        if (code == 'h') {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (code == '?') {
            fputs("Try 'flexlite-run --help'.\n", stderr);
            return EXIT_USAGE;
        }
        if (!take_option(&options[index], optarg, chosen)) {
            return EXIT_USAGE;
        }
    }
    return finish(argc - optind, argv + optind, chosen);
}
