#include "compare.h"

#include <math.h>
#include <string.h>

#include "elements.h"

bool has_shape(const TfLiteTensor *tensor, const step_tensor *want) {
    // A tensor without dimensions has the rank -1, and counts as a scalar.
    const int rank = TfLiteTensorNumDims(tensor);
    if ((rank < 0 ? 0 : rank) != want->rank) {
        return false;
    }
    for (int axis = 0; axis < want->rank; axis++) {
        if (TfLiteTensorDim(tensor, axis) != want->dims[axis]) {
            return false;
        }
    }
    return true;
}

static bool wrong_shape(const TfLiteTensor *got, const step_tensor *want, problem *why) {
    problem_add(why, "shape [");
    for (int axis = 0; axis < TfLiteTensorNumDims(got); axis++) {
        problem_add(why, "%s%d", axis ? ", " : "", TfLiteTensorDim(got, axis));
    }
    problem_add(why, "], expected [");
    for (int axis = 0; axis < want->rank; axis++) {
        problem_add(why, "%s%d", axis ? ", " : "", want->dims[axis]);
    }
    return problem_add(why, "]");
}

static bool is_nan(number x) {
    return isnan(x.real) || isnan(x.imaginary);
}

// |a - b|, where equal infinities and NaNs are at distance 0.
static double distance(number a, number b) {
    if ((a.real == b.real && a.imaginary == b.imaginary) || (is_nan(a) && is_nan(b))) {
        return fabs(a.lower_half - b.lower_half);
    }
    const double apart =
        hypot((a.real - b.real) + (a.lower_half - b.lower_half), a.imaginary - b.imaginary);
    return isnan(apart) ? INFINITY : apart;
}

static void add_number(problem *why, number x) {
    problem_add(why, "%.10g", x.real + x.lower_half);
    if (x.imaginary != 0) {
        problem_add(why, "%+.10gj", x.imaginary);
    }
}

static bool numbers_match(byte_span got, const step_output *want, size_t samples, problem *why) {
    double squares = 0;
    for (size_t i = 0; i < samples; i++) {
        const number a = number_at(want->tensor.type, got, i * want->stride);
        const number b = number_at(want->tensor.type, want->tensor.bytes, i);
        const double error = distance(a, b);
        if (error > want->max_error) {
            problem_add(why, "element %zu is ", i * want->stride);
            add_number(why, a);
            problem_add(why, ", expected ");
            add_number(why, b);
            return problem_add(why, " within %.3g", want->max_error);
        }
        squares += error * error;
    }
    const double rms = samples ? sqrt(squares / (double)samples) : 0;
    if (rms > want->max_rms_error) {
        return problem_add(why, "RMS error %.3g, allowed %.3g", rms, want->max_rms_error);
    }
    return true;
}

static bool strings_match(byte_span got, const step_output *want, size_t samples, problem *why) {
    for (size_t i = 0; i < samples; i++) {
        const byte_span a = string_at(got, i * want->stride);
        const byte_span b = string_at(want->tensor.bytes, i);
        if (a.size != b.size || memcmp(a.data, b.data, a.size) != 0) {
            return problem_add(why, "element %zu is \"%.*s\", expected \"%.*s\"", i * want->stride,
                               (int)a.size, a.data, (int)b.size, b.data);
        }
    }
    return true;
}

bool output_matches(const TfLiteTensor *got, const step_output *want, problem *why) {
    const TfLiteType type = want->tensor.type;
    if (TfLiteTensorType(got) != type) {
        return problem_add(why, "TfLiteType %d, expected %d", TfLiteTensorType(got), type);
    }
    if (!has_shape(got, &want->tensor)) {
        return wrong_shape(got, &want->tensor, why);
    }
    size_t count = 1;
    for (int axis = 0; axis < want->tensor.rank; axis++) {
        count *= (size_t)want->tensor.dims[axis];
    }
    const byte_span bytes = {TfLiteTensorData(got), TfLiteTensorByteSize(got)};
    if ((bytes.size && !bytes.data) || !holds_elements(type, bytes, count)) {
        return problem_add(why, "its data does not hold %zu elements", count);
    }
    if (want->stride == 0) {
        return true;
    }
    const size_t samples = (count + want->stride - 1) / want->stride;
    if (!holds_elements(type, want->tensor.bytes, samples)) {
        return problem_add(why, "the recording does not hold %zu samples", samples);
    }
    return type == kTfLiteString ? strings_match(bytes, want, samples, why)
                                 : numbers_match(bytes, want, samples, why);
}
