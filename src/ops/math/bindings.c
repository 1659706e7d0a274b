#include "ops/math/math.h"
#include "ops/table.h"

static const fl_attr add_attrs[] = {
    {"activation", FL_ATTR_INT, FL_PARAM(fl_binary_params, activation),
     FL_OPTION(TfLiteAddParams, activation)},
    {0},
};

static const fl_attr sub_attrs[] = {
    {"activation", FL_ATTR_INT, FL_PARAM(fl_binary_params, activation),
     FL_OPTION(TfLiteSubParams, activation)},
    {0},
};

static const fl_attr mul_attrs[] = {
    {"activation", FL_ATTR_INT, FL_PARAM(fl_binary_params, activation),
     FL_OPTION(TfLiteMulParams, activation)},
    {0},
};

static const fl_attr div_attrs[] = {
    {"activation", FL_ATTR_INT, FL_PARAM(fl_binary_params, activation),
     FL_OPTION(TfLiteDivParams, activation)},
    {0},
};

static const fl_attr approximate_attrs[] = {
    {"tolerance", FL_ATTR_FLOAT, FL_PARAM(fl_approximate_params, tolerance), .fallback = 1e-5},
    {0},
};

static const fl_attr equal_attrs[] = {
    {"incompatible_shape_error", FL_ATTR_BOOL, FL_PARAM(fl_compare_params, must_broadcast),
     .fallback = true},
    {0},
};

static const fl_attr leaky_relu_attrs[] = {
    {"alpha", FL_ATTR_FLOAT, FL_PARAM(fl_unary_params, slope),
     FL_OPTION(TfLiteLeakyReluParams, alpha), .fallback = 0.2},
    {0},
};

static const fl_attr leaky_relu_grad_attrs[] = {
    {"alpha", FL_ATTR_FLOAT, FL_PARAM(fl_gradient_params, slope), .fallback = 0.2},
    {0},
};

static const fl_attr gelu_attrs[] = {
    {"approximate", FL_ATTR_BOOL, FL_PARAM(fl_unary_params, approximate),
     FL_OPTION(TfLiteGeluParams, approximate)},
    {0},
};

static const fl_attr fake_quant_attrs[] = {
    {"min", FL_ATTR_FLOAT, FL_PARAM(fl_unary_params, clamp.min),
     FL_OPTION(TfLiteFakeQuantParams, min)},
    {"max", FL_ATTR_FLOAT, FL_PARAM(fl_unary_params, clamp.max),
     FL_OPTION(TfLiteFakeQuantParams, max)},
    {"num_bits", FL_ATTR_INT, FL_PARAM(fl_unary_params, bits),
     FL_OPTION(TfLiteFakeQuantParams, num_bits)},
    {"narrow_range", FL_ATTR_BOOL, FL_PARAM(fl_unary_params, narrow_range),
     FL_OPTION(TfLiteFakeQuantParams, narrow_range)},
    {0},
};

static const fl_attr cast_attrs[] = {
    {"SrcT", FL_ATTR_TYPE, .required = true},
    {"DstT", FL_ATTR_TYPE, .required = true},
    {"Truncate", FL_ATTR_BOOL, FL_PARAM(fl_cast_params, truncates)},
    {0},
};

static fl_status set_clamp(fl_call *call, float min, float max) {
    ((fl_unary_params *)call->params)->clamp = (fl_clamp){min, max};
    return FL_OK;
}

static fl_status adapt_relu(fl_call *call) {
    return set_clamp(call, 0, INFINITY);
}

static fl_status adapt_relu6(fl_call *call) {
    return set_clamp(call, 0, 6);
}

static fl_status adapt_relu_n1_to_1(fl_call *call) {
    return set_clamp(call, -1, 1);
}

static fl_status adapt_relu_0_to_1(fl_call *call) {
    return set_clamp(call, 0, 1);
}

static fl_status adapt_gelu(fl_call *call) {
    const fl_unary_params *params = call->params;
    call->function = params->approximate ? FL_UNARY_GELU_BY_TANH : FL_UNARY_GELU;
    return FL_OK;
}

// The range moves so that 0 is one of its steps.
static fl_status adapt_fake_quant(fl_call *call) {
    fl_unary_params *params = call->params;
    const fl_clamp range = params->clamp;
    if (params->bits < 1 + params->narrow_range || params->bits > 30) {
        return FL_FAIL(call->error, "it cannot quantise to %d bits", params->bits);
    }
    const float least = params->narrow_range;
    const float most = (float)((1 << params->bits) - 1);
    params->step = (range.max - range.min) / (most - least);
    if (!isnormal(params->step) || params->step < 0) {
        return FL_FAIL(call->error, "the range from %g to %g must be finite and rise", range.min,
                       range.max);
    }
    const float zero =
        roundf(fl_clamp_f32(least - range.min / params->step, (fl_clamp){least, most}));
    return set_clamp(call, (least - zero) * params->step, (most - zero) * params->step);
}

static const fl_attr check_numerics_attrs[] = {
    {"message", FL_ATTR_TEXT, FL_PARAM(fl_check_numerics_params, message)},
    {0},
};

const fl_binding fl_math_bindings[] = {
    {FL_BUILTIN(Add, 6, &fl_op_binary), .function = FL_BINARY_ADD, .attrs = add_attrs},
    {FL_TENSORFLOW("Add", &fl_op_binary), .function = FL_BINARY_ADD},
    {FL_TENSORFLOW("AddV2", &fl_op_binary), .function = FL_BINARY_ADD},
    {FL_BUILTIN(Sub, 5, &fl_op_binary), .function = FL_BINARY_SUB, .attrs = sub_attrs},
    {FL_TENSORFLOW("Sub", &fl_op_binary), .function = FL_BINARY_SUB},
    {FL_BUILTIN(Mul, 8, &fl_op_binary), .function = FL_BINARY_MUL, .attrs = mul_attrs},
    {FL_TENSORFLOW("Mul", &fl_op_binary), .function = FL_BINARY_MUL},
    {FL_BUILTIN(Div, 2, &fl_op_binary), .function = FL_BINARY_DIV, .attrs = div_attrs},
    {FL_TENSORFLOW("Div", &fl_op_binary), .function = FL_BINARY_DIV},
    {FL_TENSORFLOW("RealDiv", &fl_op_binary), .function = FL_BINARY_DIV},
    {FL_BUILTIN(Maximum, 4, &fl_op_binary), .function = FL_BINARY_MAXIMUM},
    {FL_TENSORFLOW("Maximum", &fl_op_binary), .function = FL_BINARY_MAXIMUM},
    {FL_BUILTIN(Minimum, 4, &fl_op_binary), .function = FL_BINARY_MINIMUM},
    {FL_TENSORFLOW("Minimum", &fl_op_binary), .function = FL_BINARY_MINIMUM},
    {FL_BUILTIN(SquaredDifference, 2, &fl_op_binary), .function = FL_BINARY_SQUARED_DIFFERENCE},
    {FL_TENSORFLOW("SquaredDifference", &fl_op_binary), .function = FL_BINARY_SQUARED_DIFFERENCE},
    {FL_TENSORFLOW("TruncateDiv", &fl_op_binary), .function = FL_BINARY_TRUNCATE_DIV},
    {FL_BUILTIN(FloorDiv, 3, &fl_op_binary), .function = FL_BINARY_FLOOR_DIV},
    {FL_TENSORFLOW("FloorDiv", &fl_op_binary), .function = FL_BINARY_FLOOR_ROUNDED_DIV},
    {FL_BUILTIN(FloorMod, 2, &fl_op_binary), .function = FL_BINARY_FLOOR_MOD},
    {FL_TENSORFLOW("FloorMod", &fl_op_binary), .function = FL_BINARY_FLOOR_MOD},
    {FL_BUILTIN(Pow, 1, &fl_op_binary), .function = FL_BINARY_POW},
    {FL_TENSORFLOW("Pow", &fl_op_binary), .function = FL_BINARY_POW},
    {FL_BUILTIN(Atan2, 1, &fl_op_binary), .function = FL_BINARY_ATAN2},
    {FL_TENSORFLOW("Atan2", &fl_op_binary), .function = FL_BINARY_ATAN2},
    {FL_BUILTIN(BitwiseXor, 1, &fl_op_binary), .function = FL_BINARY_XOR},
    {FL_TENSORFLOW("BitwiseXor", &fl_op_binary), .function = FL_BINARY_XOR},
    {FL_BUILTIN(RightShift, 1, &fl_op_binary), .function = FL_BINARY_SHIFT_RIGHT},
    {FL_TENSORFLOW("RightShift", &fl_op_binary), .function = FL_BINARY_SHIFT_RIGHT},
    {FL_TENSORFLOW("LeftShift", &fl_op_binary), .function = FL_BINARY_SHIFT_LEFT},
    {FL_TENSORFLOW("BitwiseAnd", &fl_op_binary), .function = FL_BINARY_AND},
    {FL_TENSORFLOW("BitwiseOr", &fl_op_binary), .function = FL_BINARY_OR},
    {FL_TENSORFLOW("DivNoNan", &fl_op_binary), .function = FL_BINARY_DIV_NO_NAN},
    {FL_TENSORFLOW("MulNoNan", &fl_op_binary), .function = FL_BINARY_MUL_NO_NAN},
    {FL_TENSORFLOW("Xdivy", &fl_op_binary), .function = FL_BINARY_XDIVY},
    {FL_TENSORFLOW("Xlogy", &fl_op_binary), .function = FL_BINARY_XLOGY},
    {FL_TENSORFLOW("Xlog1py", &fl_op_binary), .function = FL_BINARY_XLOG1PY},
    {FL_BUILTIN(Prelu, 1, &fl_op_prelu), .function = FL_BINARY_PRELU},
    {FL_BUILTIN(AddN, 1, &fl_op_add_n)},
    {FL_TENSORFLOW("AddN", &fl_op_add_n)},
    {FL_TENSORFLOW("ClipByValue", &fl_op_clip)},

    {FL_BUILTIN(Equal, 5, &fl_op_compare), .function = FL_BINARY_EQUAL, .attrs = equal_attrs},
    {FL_TENSORFLOW("Equal", &fl_op_compare), .function = FL_BINARY_EQUAL, .attrs = equal_attrs},
    {FL_TENSORFLOW("ApproximateEqual", &fl_op_approximately_equal), .attrs = approximate_attrs},
    {FL_BUILTIN(NotEqual, 4, &fl_op_compare), .function = FL_BINARY_NOT_EQUAL,
     .attrs = equal_attrs},
    {FL_TENSORFLOW("NotEqual", &fl_op_compare), .function = FL_BINARY_NOT_EQUAL,
     .attrs = equal_attrs},
    {FL_BUILTIN(Less, 3, &fl_op_compare), .function = FL_BINARY_LESS},
    {FL_TENSORFLOW("Less", &fl_op_compare), .function = FL_BINARY_LESS},
    {FL_BUILTIN(LessEqual, 2, &fl_op_compare), .function = FL_BINARY_LESS_EQUAL},
    {FL_TENSORFLOW("LessEqual", &fl_op_compare), .function = FL_BINARY_LESS_EQUAL},
    {FL_BUILTIN(Greater, 3, &fl_op_compare), .function = FL_BINARY_GREATER},
    {FL_TENSORFLOW("Greater", &fl_op_compare), .function = FL_BINARY_GREATER},
    {FL_BUILTIN(GreaterEqual, 3, &fl_op_compare), .function = FL_BINARY_GREATER_EQUAL},
    {FL_TENSORFLOW("GreaterEqual", &fl_op_compare), .function = FL_BINARY_GREATER_EQUAL},

    {FL_BUILTIN(LogicalAnd, 1, &fl_op_logical), .function = FL_BINARY_MINIMUM},
    {FL_TENSORFLOW("LogicalAnd", &fl_op_logical), .function = FL_BINARY_MINIMUM},
    {FL_BUILTIN(LogicalOr, 1, &fl_op_logical), .function = FL_BINARY_MAXIMUM},
    {FL_TENSORFLOW("LogicalOr", &fl_op_logical), .function = FL_BINARY_MAXIMUM},
    {FL_BUILTIN(LogicalNot, 1, &fl_op_unary), .function = FL_UNARY_NOT},
    {FL_TENSORFLOW("LogicalNot", &fl_op_unary), .function = FL_UNARY_NOT},
    {FL_BUILTIN(Select, 4, &fl_op_select_rows)},
    {FL_TENSORFLOW("Select", &fl_op_select_rows)},
    {FL_BUILTIN(SelectV2, 2, &fl_op_select)},
    {FL_TENSORFLOW("SelectV2", &fl_op_select)},

    {FL_BUILTIN(Relu, 3, &fl_op_unary), .function = FL_UNARY_CLAMP, .adapt = adapt_relu},
    {FL_TENSORFLOW("Relu", &fl_op_unary), .function = FL_UNARY_CLAMP, .adapt = adapt_relu},
    {FL_BUILTIN(Relu6, 3, &fl_op_unary), .function = FL_UNARY_CLAMP, .adapt = adapt_relu6},
    {FL_TENSORFLOW("Relu6", &fl_op_unary), .function = FL_UNARY_CLAMP, .adapt = adapt_relu6},
    {FL_BUILTIN(ReluN1To1, 1, &fl_op_unary), .function = FL_UNARY_CLAMP,
     .adapt = adapt_relu_n1_to_1},
    {FL_BUILTIN(Relu0To1, 1, &fl_op_unary), .function = FL_UNARY_CLAMP, .adapt = adapt_relu_0_to_1},
    {FL_BUILTIN(LeakyRelu, 2, &fl_op_unary), .function = FL_UNARY_LEAKY_RELU,
     .attrs = leaky_relu_attrs},
    {FL_TENSORFLOW("LeakyRelu", &fl_op_unary), .function = FL_UNARY_LEAKY_RELU,
     .attrs = leaky_relu_attrs},
    {FL_BUILTIN(Logistic, 3, &fl_op_unary), .function = FL_UNARY_LOGISTIC},
    {FL_TENSORFLOW("Sigmoid", &fl_op_unary), .function = FL_UNARY_LOGISTIC},
    {FL_BUILTIN(HardSwish, 1, &fl_op_unary), .function = FL_UNARY_HARD_SWISH},
    {FL_BUILTIN(Tanh, 3, &fl_op_unary), .function = FL_UNARY_TANH},
    {FL_TENSORFLOW("Tanh", &fl_op_unary), .function = FL_UNARY_TANH},
    {FL_BUILTIN(Exp, 2, &fl_op_unary), .function = FL_UNARY_EXP},
    {FL_TENSORFLOW("Exp", &fl_op_unary), .function = FL_UNARY_EXP},
    {FL_BUILTIN(Log, 2, &fl_op_unary), .function = FL_UNARY_LOG},
    {FL_TENSORFLOW("Log", &fl_op_unary), .function = FL_UNARY_LOG},
    {FL_BUILTIN(Sin, 2, &fl_op_unary), .function = FL_UNARY_SIN},
    {FL_TENSORFLOW("Sin", &fl_op_unary), .function = FL_UNARY_SIN},
    {FL_BUILTIN(Cos, 2, &fl_op_unary), .function = FL_UNARY_COS},
    {FL_TENSORFLOW("Cos", &fl_op_unary), .function = FL_UNARY_COS},
    {FL_BUILTIN(Sqrt, 2, &fl_op_unary), .function = FL_UNARY_SQRT},
    {FL_TENSORFLOW("Sqrt", &fl_op_unary), .function = FL_UNARY_SQRT},
    {FL_BUILTIN(Rsqrt, 3, &fl_op_unary), .function = FL_UNARY_RSQRT},
    {FL_TENSORFLOW("Rsqrt", &fl_op_unary), .function = FL_UNARY_RSQRT},
    {FL_BUILTIN(Square, 1, &fl_op_unary), .function = FL_UNARY_SQUARE},
    {FL_TENSORFLOW("Square", &fl_op_unary), .function = FL_UNARY_SQUARE},
    {FL_BUILTIN(Neg, 1, &fl_op_unary), .function = FL_UNARY_NEG},
    {FL_TENSORFLOW("Neg", &fl_op_unary), .function = FL_UNARY_NEG},
    {FL_BUILTIN(Abs, 5, &fl_op_unary), .function = FL_UNARY_ABS},
    {FL_TENSORFLOW("Abs", &fl_op_unary), .function = FL_UNARY_ABS},
    {FL_BUILTIN(Elu, 1, &fl_op_unary), .function = FL_UNARY_ELU},
    {FL_TENSORFLOW("Elu", &fl_op_unary), .function = FL_UNARY_ELU},
    {FL_BUILTIN(Floor, 1, &fl_op_unary), .function = FL_UNARY_FLOOR},
    {FL_TENSORFLOW("Floor", &fl_op_unary), .function = FL_UNARY_FLOOR},
    {FL_BUILTIN(Ceil, 1, &fl_op_unary), .function = FL_UNARY_CEIL},
    {FL_TENSORFLOW("Ceil", &fl_op_unary), .function = FL_UNARY_CEIL},
    {FL_BUILTIN(Round, 1, &fl_op_unary), .function = FL_UNARY_ROUND},
    {FL_TENSORFLOW("Round", &fl_op_unary), .function = FL_UNARY_ROUND},
    {FL_BUILTIN(Sign, 2, &fl_op_unary), .function = FL_UNARY_SIGN},
    {FL_TENSORFLOW("Sign", &fl_op_unary), .function = FL_UNARY_SIGN},
    {FL_TENSORFLOW("Erf", &fl_op_unary), .function = FL_UNARY_ERF},
    {FL_TENSORFLOW("Erfc", &fl_op_unary), .function = FL_UNARY_ERFC},
    {FL_TENSORFLOW("Tan", &fl_op_unary), .function = FL_UNARY_TAN},
    {FL_TENSORFLOW("Asin", &fl_op_unary), .function = FL_UNARY_ASIN},
    {FL_TENSORFLOW("Acos", &fl_op_unary), .function = FL_UNARY_ACOS},
    {FL_TENSORFLOW("Atan", &fl_op_unary), .function = FL_UNARY_ATAN},
    {FL_TENSORFLOW("Sinh", &fl_op_unary), .function = FL_UNARY_SINH},
    {FL_TENSORFLOW("Cosh", &fl_op_unary), .function = FL_UNARY_COSH},
    {FL_TENSORFLOW("Asinh", &fl_op_unary), .function = FL_UNARY_ASINH},
    {FL_TENSORFLOW("Acosh", &fl_op_unary), .function = FL_UNARY_ACOSH},
    {FL_TENSORFLOW("Atanh", &fl_op_unary), .function = FL_UNARY_ATANH},
    {FL_TENSORFLOW("Reciprocal", &fl_op_unary), .function = FL_UNARY_RECIPROCAL},
    {FL_TENSORFLOW("Inv", &fl_op_unary), .function = FL_UNARY_RECIPROCAL},
    {FL_TENSORFLOW("Softplus", &fl_op_unary), .function = FL_UNARY_SOFTPLUS},
    {FL_TENSORFLOW("Softsign", &fl_op_unary), .function = FL_UNARY_SOFTSIGN},
    {FL_TENSORFLOW("Selu", &fl_op_unary), .function = FL_UNARY_SELU},
    {FL_TENSORFLOW("Invert", &fl_op_unary), .function = FL_UNARY_INVERT},
    {FL_BUILTIN(Gelu, 3, &fl_op_unary), .attrs = gelu_attrs, .adapt = adapt_gelu},
    {FL_BUILTIN(FakeQuant, 2, &fl_op_unary), .function = FL_UNARY_SNAP, .attrs = fake_quant_attrs,
     .adapt = adapt_fake_quant},

    {FL_TENSORFLOW("ReluGrad", &fl_op_gradient), .function = FL_BINARY_RELU_GRAD},
    {FL_TENSORFLOW("Relu6Grad", &fl_op_gradient), .function = FL_BINARY_RELU6_GRAD},
    {FL_TENSORFLOW("LeakyReluGrad", &fl_op_gradient), .function = FL_BINARY_LEAKY_RELU_GRAD,
     .attrs = leaky_relu_grad_attrs},
    {FL_TENSORFLOW("SigmoidGrad", &fl_op_gradient), .function = FL_BINARY_LOGISTIC_GRAD},
    {FL_TENSORFLOW("TanhGrad", &fl_op_gradient), .function = FL_BINARY_TANH_GRAD},
    {FL_TENSORFLOW("SqrtGrad", &fl_op_gradient), .function = FL_BINARY_SQRT_GRAD},
    {FL_TENSORFLOW("RsqrtGrad", &fl_op_gradient), .function = FL_BINARY_RSQRT_GRAD},
    {FL_TENSORFLOW("ReciprocalGrad", &fl_op_gradient), .function = FL_BINARY_RECIPROCAL_GRAD},
    {FL_TENSORFLOW("InvGrad", &fl_op_gradient), .function = FL_BINARY_RECIPROCAL_GRAD},
    {FL_TENSORFLOW("EluGrad", &fl_op_gradient), .function = FL_BINARY_ELU_GRAD},
    {FL_TENSORFLOW("SeluGrad", &fl_op_gradient), .function = FL_BINARY_SELU_GRAD},
    {FL_TENSORFLOW("SoftplusGrad", &fl_op_gradient), .function = FL_BINARY_SOFTPLUS_GRAD},
    {FL_TENSORFLOW("SoftsignGrad", &fl_op_gradient), .function = FL_BINARY_SOFTSIGN_GRAD},

    {FL_TENSORFLOW("IsFinite", &fl_op_classify), .function = FL_LESS},
    {FL_TENSORFLOW("IsInf", &fl_op_classify), .function = FL_EQUAL},
    {FL_TENSORFLOW("IsNan", &fl_op_classify), .function = FL_GREATER},

    {FL_TENSORFLOW("Conj", &fl_op_unary), .function = FL_UNARY_CONJUGATE},
    {FL_TENSORFLOW("Angle", &fl_op_complex_part), .function = FL_COMPLEX_ANGLE},
    {FL_TENSORFLOW("Complex", &fl_op_complex)},
    {FL_BUILTIN(Real, 1, &fl_op_complex_part), .function = FL_COMPLEX_REAL},
    {FL_TENSORFLOW("Real", &fl_op_complex_part), .function = FL_COMPLEX_REAL},
    {FL_BUILTIN(Imag, 1, &fl_op_complex_part), .function = FL_COMPLEX_IMAGINARY},
    {FL_TENSORFLOW("Imag", &fl_op_complex_part), .function = FL_COMPLEX_IMAGINARY},
    {FL_BUILTIN(ComplexAbs, 1, &fl_op_complex_part), .function = FL_COMPLEX_MAGNITUDE},
    {FL_TENSORFLOW("ComplexAbs", &fl_op_complex_part), .function = FL_COMPLEX_MAGNITUDE},

    {FL_BUILTIN(Cast, 10, &fl_op_cast)},
    {FL_TENSORFLOW("Cast", &fl_op_cast), .attrs = cast_attrs},
    {FL_BUILTIN(Quantize, 6, &fl_op_quantize)},
    {FL_BUILTIN(Dequantize, 10, &fl_op_dequantize)},
    {FL_TENSORFLOW("PopulationCount", &fl_op_count_bits)},
    {FL_TENSORFLOW("CheckNumerics", &fl_op_check_numerics), .attrs = check_numerics_attrs},
    {FL_TENSORFLOW("CheckNumericsV2", &fl_op_check_numerics), .attrs = check_numerics_attrs},
    {0},
};
