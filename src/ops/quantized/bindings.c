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

static const fl_attr fake_attrs[] = {
    {"min", FL_ATTR_FLOAT, FL_PARAM(fl_fake_params, least), .fallback = -6},
    {"max", FL_ATTR_FLOAT, FL_PARAM(fl_fake_params, most), .fallback = 6},
    {"num_bits", FL_ATTR_INT, FL_PARAM(fl_fake_params, bits), .fallback = 8},
    {"narrow_range", FL_ATTR_BOOL, FL_PARAM(fl_fake_params, narrow_range)},
    {0},
};

static const fl_attr range_attrs[] = {
    {"mode", FL_ATTR_CHOICE, FL_PARAM(fl_range_params, mode),
     .choices = "MIN_COMBINED|MIN_FIRST|SCALED"},
    {"round_mode", FL_ATTR_CHOICE, FL_PARAM(fl_range_params, rounds_to_even),
     .choices = "HALF_AWAY_FROM_ZERO|HALF_TO_EVEN"},
    {"narrow_range", FL_ATTR_BOOL, FL_PARAM(fl_range_params, narrow_range)},
    {"axis", FL_ATTR_INT, FL_PARAM(fl_range_params, axis), .fallback = -1},
    {"ensure_minimum_range", FL_ATTR_FLOAT, FL_PARAM(fl_range_params, least_range),
     .fallback = 0.01},
    {0},
};

const fl_binding fl_quantized_bindings[] = {
    {FL_CUSTOM("aeq.hadamard_rotation", &fl_op_hadamard), .attrs = hadamard_attrs},
    {FL_CUSTOM("NumericVerify", &fl_op_numeric_verify), .attrs = verify_attrs},
    {FL_TENSORFLOW("QuantizeV2", &fl_op_quantize_by_range), .attrs = range_attrs},
    {FL_TENSORFLOW("Dequantize", &fl_op_dequantize_by_range), .attrs = range_attrs},
    {FL_TENSORFLOW("FakeQuantWithMinMaxArgs", &fl_op_fake_quantize),
     .function = FL_RANGE_IN_ATTRIBUTES, .attrs = fake_attrs},
    {FL_TENSORFLOW("FakeQuantWithMinMaxArgsGradient", &fl_op_fake_quantize_gradient),
     .function = FL_RANGE_IN_ATTRIBUTES, .attrs = fake_attrs, .sources = {[3] = FL_INPUT(0)}},
    {FL_TENSORFLOW("FakeQuantWithMinMaxVars", &fl_op_fake_quantize),
     .function = FL_RANGE_IN_SCALARS, .attrs = fake_attrs},
    {FL_TENSORFLOW("FakeQuantWithMinMaxVarsGradient", &fl_op_fake_quantize_gradient),
     .function = FL_RANGE_IN_SCALARS, .attrs = fake_attrs, .sources = {[3] = FL_INPUT(0)}},
    {FL_TENSORFLOW("FakeQuantWithMinMaxVarsPerChannel", &fl_op_fake_quantize),
     .function = FL_RANGE_PER_CHANNEL, .attrs = fake_attrs},
    {FL_TENSORFLOW("FakeQuantWithMinMaxVarsPerChannelGradient", &fl_op_fake_quantize_gradient),
     .function = FL_RANGE_PER_CHANNEL, .attrs = fake_attrs, .sources = {[3] = FL_INPUT(0)}},
    {0},
};
