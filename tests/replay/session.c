#include "session.h"

#include <string.h>

#include "compare.h"
#include "flexlite_delegate.h"

__attribute__((format(printf, 2, 0))) static void on_error(void *context, const char *format,
                                                           va_list arguments) {
    problem_add(context, " | ");
    problem_add_list(context, format, arguments);
}

// A model that is refused is tried again at the next step.
static bool load(session *self, problem *why) {
    if (self->interpreter) {
        return true;
    }
    if (!self->model) {
        self->model = self->own_model = TfLiteModelCreateFromFileWithErrorReporter(
            self->trial->model_path, on_error, &self->reported);
    }
    if (!self->model) {
        return problem_add(why, "loading the model failed");
    }
    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    if (!options) {
        problem_add(&self->reported, " | out of memory");
        return problem_add(why, "creating the options failed");
    }
    TfLiteInterpreterOptionsSetNumThreads(options, self->trial->threads);
    TfLiteInterpreterOptionsSetErrorReporter(options, on_error, &self->reported);
    if (self->trial->uses_plugin) {
        TfLiteInterpreterOptionsAddDelegate(options, FlexliteFlexDelegateCreate());
    }
    self->interpreter = TfLiteInterpreterCreate(self->model, options);
    TfLiteInterpreterOptionsDelete(options);
    return self->interpreter || problem_add(why, "creating the interpreter failed");
}

void session_end(session *self) {
    for (int i = 0; i < self->entry_count; i++) {
        TfLiteSignatureRunnerDelete(self->entries[i].runner);
    }
    TfLiteInterpreterDelete(self->interpreter);
    TfLiteModelDelete(self->own_model);
}

static entry_point *find_entry(session *self, const char *signature, problem *why) {
    for (int i = 0; i < self->entry_count; i++) {
        if (strcmp(self->entries[i].signature, signature) == 0) {
            return &self->entries[i];
        }
    }
    entry_point entry = {.signature = signature, .interpreter = self->interpreter};
    if (*signature && self->entry_count < MAX_SIGNATURES - 1) {
        entry.runner = TfLiteInterpreterGetSignatureRunner(self->interpreter, signature);
    }
    if (*signature && !entry.runner) {
        problem_add(why, "getting the signature %s failed", signature);
        return NULL;
    }
    self->entries[self->entry_count] = entry;
    return &self->entries[self->entry_count++];
}

// FNV-1a.
static void add_to_digest(session *self, const TfLiteTensor *tensor) {
    const unsigned char *bytes = TfLiteTensorData(tensor);
    for (size_t i = 0, count = TfLiteTensorByteSize(tensor); i < count; i++) {
        self->digest = (self->digest ^ bytes[i]) * 0x100000001b3;
    }
}

static bool outputs_match(session *self, const entry_point *entry, const case_step *step,
                          problem *why) {
    if (entry_output_count(entry) != step->output_count) {
        return problem_add(why, "wrong set of outputs");
    }
    for (int i = 0; i < step->output_count; i++) {
        const char *name = step->outputs[i].tensor.name;
        const TfLiteTensor *got = entry_output(entry, i, name);
        if (!got) {
            return problem_add(why, "wrong set of outputs");
        }
        problem mismatch = {""};
        if (!output_matches(got, &step->outputs[i], &mismatch)) {
            return *name ? problem_add(why, "output %s: %s", name, mismatch.text)
                         : problem_add(why, "output %d: %s", i, mismatch.text);
        }
        if (step->outputs[i].stride > 0) {
            add_to_digest(self, got);
        }
    }
    return true;
}

case_result session_step(session *self, int index, problem *why) {
    const case_step *step = &self->trial->list->steps[index];
    *why = self->reported = (problem){""};
    problem_add(why, "step %d: ", index);
    entry_point *entry = load(self, why) ? find_entry(self, step->signature, why) : NULL;
    if (!entry || !entry_invoke(entry, step, why)) {
        problem_add(why, "%s", self->reported.text);
        return step->fails ? CASE_RIGHT : CASE_REFUSED;
    }
    if (step->fails) {
        problem_add(why, "succeeded, expected an error");
        return CASE_WRONG;
    }
    return outputs_match(self, entry, step, why) ? CASE_RIGHT : CASE_WRONG;
}

case_result session_run(session *self, problem *why) {
    case_result result = CASE_RIGHT;
    for (int i = 0; i < self->trial->list->count && result == CASE_RIGHT; i++) {
        result = session_step(self, i, why);
    }
    session_end(self);
    return result;
}
