#include "ops/random/random.h"
#include "ops/table.h"

static const fl_attr seed_attrs[] = {
    {"seed", FL_ATTR_INT64, FL_PARAM(fl_random_params, seed)},
    {"seed2", FL_ATTR_INT64, FL_PARAM(fl_random_params, seed2)},
    {0},
};

static const fl_attr seed_options[] = {
    {"seed", FL_ATTR_INT, FL_PARAM(fl_random_params, builtin_seed),
     FL_OPTION(TfLiteRandomParams, seed)},
    {"seed2", FL_ATTR_INT, FL_PARAM(fl_random_params, builtin_seed2),
     FL_OPTION(TfLiteRandomParams, seed2)},
    {0},
};

static const fl_attr crop_attrs[] = {
    {"seed", FL_ATTR_INT64, FL_PARAM(fl_random_crop_params, random.seed)},
    {"seed2", FL_ATTR_INT64, FL_PARAM(fl_random_crop_params, random.seed2)},
    {"aspect_ratio_range", FL_ATTR_FLOAT, FL_PARAM(fl_random_crop_params, ratios), .is_list = true},
    {"area_range", FL_ATTR_FLOAT, FL_PARAM(fl_random_crop_params, areas), .is_list = true},
    {"min_object_covered", FL_ATTR_FLOAT, FL_PARAM(fl_random_crop_params, least_covered),
     .fallback = 0.1},
    {"max_attempts", FL_ATTR_INT, FL_PARAM(fl_random_crop_params, attempts), .fallback = 100,
     .positive = true},
    {"use_image_if_no_bounding_boxes", FL_ATTR_BOOL,
     FL_PARAM(fl_random_crop_params, may_lack_objects)},
    {0},
};

static fl_status adapt_builtin(fl_call *call) {
    fl_random_params *params = call->params;
    params->is_builtin = true;
    params->seed = params->builtin_seed;
    params->seed2 = params->builtin_seed2;
    return FL_OK;
}

#define BUILTIN(code, op) FL_BUILTIN(code, 1, op), .attrs = seed_options, .adapt = adapt_builtin
#define STATEFUL(name) FL_TENSORFLOW(name, &fl_op_random), .attrs = seed_attrs
#define FROM_SEEDS(name) FL_TENSORFLOW(name, &fl_op_random_from_seeds)
#define FROM_KEY(name) FL_TENSORFLOW(name, &fl_op_random_from_key)

const fl_binding fl_random_bindings[] = {
    {BUILTIN(RandomUniform, &fl_op_random), .function = FL_RANDOM_UNIFORM},
    {STATEFUL("RandomUniform"), .function = FL_RANDOM_UNIFORM},
    {FROM_SEEDS("StatelessRandomUniform"), .function = FL_RANDOM_UNIFORM},
    {FROM_KEY("StatelessRandomUniformV2"), .function = FL_RANDOM_UNIFORM},

    {BUILTIN(RandomStandardNormal, &fl_op_random), .function = FL_RANDOM_NORMAL},
    {STATEFUL("RandomStandardNormal"), .function = FL_RANDOM_NORMAL},
    {FROM_SEEDS("StatelessRandomNormal"), .function = FL_RANDOM_NORMAL},
    {FROM_KEY("StatelessRandomNormalV2"), .function = FL_RANDOM_NORMAL},

    {STATEFUL("TruncatedNormal"), .function = FL_RANDOM_TRUNCATED_NORMAL},
    {FROM_SEEDS("StatelessTruncatedNormal"), .function = FL_RANDOM_TRUNCATED_NORMAL},
    {FROM_KEY("StatelessTruncatedNormalV2"), .function = FL_RANDOM_TRUNCATED_NORMAL},

    {STATEFUL("RandomUniformInt"), .function = FL_RANDOM_BOUNDED},
    {FROM_SEEDS("StatelessRandomUniformInt"), .function = FL_RANDOM_BOUNDED},
    {FROM_KEY("StatelessRandomUniformIntV2"), .function = FL_RANDOM_BOUNDED},
    {FROM_SEEDS("StatelessRandomUniformFullInt"), .function = FL_RANDOM_BITS},
    {FROM_KEY("StatelessRandomUniformFullIntV2"), .function = FL_RANDOM_BITS},

    {BUILTIN(Multinomial, &fl_op_multinomial)},
    {FL_TENSORFLOW("Multinomial", &fl_op_multinomial), .attrs = seed_attrs},
    {FL_TENSORFLOW("StatelessMultinomial", &fl_op_multinomial_from_seeds)},

    {FL_TENSORFLOW("StatelessRandomGetKeyCounter", &fl_op_random_key)},
    {FL_TENSORFLOW("StatelessRandomGetAlg", &fl_op_random_algorithm)},
    {FL_TENSORFLOW("StatelessRandomGetKeyCounterAlg", &fl_op_random_key_and_algorithm)},
    {FL_TENSORFLOW("RandomGamma", &fl_op_parametric), .function = FL_DRAW_GAMMA,
     .attrs = seed_attrs},
    {FL_TENSORFLOW("StatelessRandomGammaV2", &fl_op_parametric_from_seeds),
     .function = FL_DRAW_GAMMA},
    {FL_TENSORFLOW("StatelessRandomGammaV3", &fl_op_parametric_from_key),
     .function = FL_DRAW_GAMMA},
    {FL_TENSORFLOW("RandomPoissonV2", &fl_op_parametric), .function = FL_DRAW_POISSON,
     .attrs = seed_attrs},
    {FL_TENSORFLOW("StatelessRandomPoisson", &fl_op_parametric_from_seeds),
     .function = FL_DRAW_POISSON},
    {FL_TENSORFLOW("RandomShuffle", &fl_op_shuffle), .attrs = seed_attrs},
    {FL_TENSORFLOW("SampleDistortedBoundingBox", &fl_op_random_crop), .attrs = crop_attrs},
    {FL_TENSORFLOW("SampleDistortedBoundingBoxV2", &fl_op_random_crop), .attrs = crop_attrs},
    {FL_TENSORFLOW("StatelessSampleDistortedBoundingBox", &fl_op_random_crop_from_seeds),
     .attrs = crop_attrs},
    {0},
};
