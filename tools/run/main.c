#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

static bool run(session *self, const settings *chosen) {
    const double began = seconds_now();
    if (!open_session(self, chosen) ||
        !set_input_shapes(self, chosen->input_names, chosen->input_shapes) ||
        !feed_inputs(self, chosen->files, chosen->file_count)) {
        return false;
    }
    const double ready = seconds_now();
    if (!invoke(self)) {
        return false;
    }
    if (chosen->bench || chosen->profile) {
        return (!chosen->bench || bench(self, chosen, ready - began, seconds_now() - ready)) &&
               (!chosen->profile || profile(self, chosen));
    }
    if (chosen->file_count == 0 && input_count(self) > 0) {
        complain("no input files were given, so these outputs are for made-up values");
    }
    for (int i = 0; i < output_count(self); i++) {
        const port output = output_port(self, i);
        print_tensor(output.name, output.tensor, chosen->all);
    }
    return true;
}

int main(int argc, char **argv) {
    settings chosen;
    const int status = parse_options(argc, argv, &chosen);
    if (status != KEEP_GOING) {
        return status;
    }
    session self;
    bool ok = run(&self, &chosen);
    close_session(&self);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        ok = complain("cannot write the output: %s", strerror(errno));
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
