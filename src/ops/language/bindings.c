#include "ops/language/language.h"
#include "ops/table.h"

static const fl_attr attention_attrs[] = {
    {"scale", FL_ATTR_FLOAT, FL_PARAM(fl_attention_params, scale)},
    {"logit_cap", FL_ATTR_FLOAT, FL_PARAM(fl_attention_params, logit_cap)},
    {0},
};

static const fl_attr cache_attrs[] = {
    {"kv_cache_max", FL_ATTR_INT, FL_PARAM(fl_cache_params, capacity)},
    {"layer_index", FL_ATTR_INT, FL_PARAM(fl_cache_params, layer)},
    {0},
};

static const fl_attr experts_attrs[] = {
    {"num_experts", FL_ATTR_INT, FL_PARAM(fl_experts_params, experts), .positive = true},
    {"num_active_experts", FL_ATTR_INT, FL_PARAM(fl_experts_params, routes), .positive = true},
    {"model_dim", FL_ATTR_INT, FL_PARAM(fl_experts_params, width), .positive = true},
    {"hidden_dim", FL_ATTR_INT, FL_PARAM(fl_experts_params, hidden_width), .positive = true},
    {"weight_type", FL_ATTR_CHOICE, FL_PARAM(fl_experts_params, weights), .required = true,
     .choices = "fp32|int8|int4"},
    {"activation", FL_ATTR_CHOICE, FL_PARAM(fl_experts_params, gelu_by_tanh),
     .choices = "gelu|gelu_tanh"},
    {0},
};

const fl_binding fl_language_bindings[] = {
    {FL_CUSTOM("odml.scaled_dot_product_attention", &fl_op_attention), .attrs = attention_attrs},
    {FL_CUSTOM("odml.update_kv_cache", &fl_op_update_cache), .attrs = cache_attrs},
    {FL_CUSTOM("odml.update_external_kv_cache", &fl_op_update_external_cache)},
    {FL_CUSTOM("moe", &fl_op_experts), .attrs = experts_attrs},
    {0},
};
