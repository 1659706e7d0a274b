#include "ops/quantized/quantized.h"
#include "ops/table.h"

// The options also hold a vector of random signs, which LiteRT reads and does not apply.
static const fl_attr hadamard_attrs[] = {
    {"hadamard_size", FL_ATTR_INT, FL_PARAM(fl_hadamard_params, size), .required = true,
     .positive = true},
    {0},
};

static const fl_attr verify_attrs[] = {
    {"tolerance", FL_ATTR_FLOAT, FL_PARAM(fl_verify_params, tolerance)},
    {"log_if_failed", FL_ATTR_BOOL, FL_PARAM(fl_verify_params, fails)},
    {0},
};

const fl_binding fl_quantized_bindings[] = {
    {FL_CUSTOM("aeq.hadamard_rotation", &fl_op_hadamard), .attrs = hadamard_attrs},
    {FL_CUSTOM("NumericVerify", &fl_op_numeric_verify), .attrs = verify_attrs},
    {0},
};
