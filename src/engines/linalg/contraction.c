#include "engines/linalg/contraction.h"

#include "engines/linalg/matrix.h"
#include "engines/linalg/wide_product.h"

enum { LEFT, RIGHT };

typedef uint64_t label_set;

// A tensor's axes by their labels. A label that it lacks has length 0.
typedef struct labelled {
    fl_view_axis axes[FL_MOST_LABELS];
} labelled;

// What each label does in the product.
typedef struct roles {
    fl_subscripts batch;
    fl_subscripts free[2];
    fl_subscripts depth;
} roles;

static labelled label_axes(const fl_subscripts *subscripts, const fl_shape *shape) {
    labelled tensor = {0};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        fl_view_axis *target = &tensor.axes[subscripts->labels[axis]];
        *target = (fl_view_axis){shape->dims[axis], target->stride + stride};
        stride *= shape->dims[axis];
    }
    return tensor;
}

static label_set set_of(const fl_subscripts *subscripts) {
    label_set set = 0;
    for (int i = 0; i < subscripts->count; i++) {
        set |= (label_set)1 << subscripts->labels[i];
    }
    return set;
}

// Appends the labels of `from` that are wanted and not yet there.
static void add_labels(fl_subscripts *to, const fl_subscripts *from, label_set wanted) {
    wanted &= ~set_of(to);
    for (int i = 0; i < from->count; i++) {
        const label_set bit = (label_set)1 << from->labels[i];
        if (wanted & bit) {
            fl_add_label(to, from->labels[i]);
            wanted &= ~bit;
        }
    }
}

static fl_subscripts joined(fl_subscripts first, const fl_subscripts *second,
                            const fl_subscripts *third) {
    add_labels(&first, second, UINT64_MAX);
    add_labels(&first, third, UINT64_MAX);
    return first;
}

// Leaves out the labels that the tensor lacks.
static fl_view view_of(const labelled *tensor, const fl_subscripts *order) {
    fl_view view = {0};
    for (int i = 0; i < order->count; i++) {
        if (tensor->axes[order->labels[i]].length > 0) {
            view.axes[view.rank++] = tensor->axes[order->labels[i]];
        }
    }
    return view;
}

static fl_shape shape_of(const labelled *tensor, const fl_subscripts *order) {
    const fl_view view = view_of(tensor, order);
    fl_shape shape = {.rank = view.rank};
    for (int axis = 0; axis < view.rank; axis++) {
        shape.dims[axis] = (int32_t)view.axes[axis].length;
    }
    return shape;
}

static size_t span_of(const labelled *tensor, const fl_subscripts *order) {
    const fl_shape shape = shape_of(tensor, order);
    return fl_shape_count(&shape);
}

static bool lies_in_order(const labelled *tensor, const fl_subscripts *order) {
    const fl_view view = view_of(tensor, order);
    return fl_view_is_dense(&view);
}

static fl_status use_interim(fl_env *env, fl_tensor *interim, TfLiteType type, fl_shape shape) {
    *interim = (fl_tensor){.type = type, .shape = shape, .name = ""};
    return fl_tensor_size(&env->error, type, &shape, &interim->bytes);
}

// The interim tensor if it is used, and otherwise the one that would be made from it, or it from.
static const fl_tensor *interim_or(const fl_contraction *contraction, int index,
                                   const fl_tensor *other) {
    return contraction->interim[index].bytes > 0 ? &contraction->interim[index] : other;
}

// The input with its axes in order, and with the labels that nothing else has summed away.
static const fl_tensor *reduced_factor(const fl_contraction *contraction, fl_tensor *const *inputs,
                                       int side) {
    return interim_or(contraction, FL_SUMMED + side,
                      interim_or(contraction, FL_ARRANGED + side, inputs[side]));
}

static fl_conv_operands product_operands(const fl_contraction *contraction,
                                         fl_tensor *const *inputs, const fl_tensor *output) {
    return (fl_conv_operands){
        .input =
            interim_or(contraction, FL_CONVERTED + LEFT, reduced_factor(contraction, inputs, LEFT)),
        .filter = interim_or(contraction, FL_CONVERTED + RIGHT,
                             reduced_factor(contraction, inputs, RIGHT)),
        .output = interim_or(contraction, FL_PRODUCT, interim_or(contraction, FL_UNPLACED, output)),
    };
}

// Makes a dense tensor with the labels `kept`.
static fl_status plan_reducing(fl_env *env, fl_contraction *contraction, int side,
                               const fl_tensor *input, const fl_subscripts *kept) {
    const fl_subscripts *subscripts = &contraction->equation.inputs[side];
    const labelled tensor = label_axes(subscripts, &input->shape);
    fl_subscripts all = *kept;
    add_labels(&all, subscripts, UINT64_MAX);
    const fl_tensor whole = {.type = input->type, .shape = shape_of(&tensor, &all)};
    if (!lies_in_order(&tensor, &all)) {
        const fl_view from = view_of(&tensor, &all);
        fl_view to;
        fl_view_init_like(&to, &from);
        fl_copy_plan(&contraction->arrangements[side], &to, &from, fl_type_size(input->type));
        FL_TRY(
            use_interim(env, &contraction->interim[FL_ARRANGED + side], input->type, whole.shape));
    }
    if (span_of(&tensor, &all) == span_of(&tensor, kept)) {
        return FL_OK;
    }
    fl_tensor *summed = &contraction->interim[FL_SUMMED + side];
    FL_TRY(use_interim(env, summed, input->type, shape_of(&tensor, kept)));
    const unsigned axes = (1U << whole.shape.rank) - (1U << summed->shape.rank);
    contraction->sums[side] = (fl_reduction){.fold = FL_FOLD_SUM, .axes = axes};
    return fl_reduction_plan(env, &contraction->sums[side], &whole, summed);
}

// Copies `source`, as it is labelled, to the output.
static void plan_placing(fl_contraction *contraction, const labelled *source,
                         const fl_subscripts *order, const fl_tensor *output) {
    const labelled target = label_axes(&contraction->equation.output, &output->shape);
    const fl_view from = view_of(source, order);
    const fl_view to = view_of(&target, order);
    fl_copy_plan(&contraction->placement, &to, &from, fl_type_size(output->type));
    contraction->places = true;
    contraction->fills_diagonal = order->count < output->shape.rank;
}

static fl_status plan_single(fl_env *env, fl_contraction *contraction, const fl_tensor *input,
                             const fl_tensor *output) {
    const fl_equation *equation = &contraction->equation;
    fl_subscripts order = {0};
    add_labels(&order, &equation->output, UINT64_MAX);
    labelled source = label_axes(&equation->inputs[LEFT], &input->shape);
    if (set_of(&order) != set_of(&equation->inputs[LEFT])) {
        FL_TRY(plan_reducing(env, contraction, LEFT, input, &order));
        const fl_shape reduced = shape_of(&source, &order);
        source = label_axes(&order, &reduced);
    }
    plan_placing(contraction, &source, &order, output);
    return FL_OK;
}

// The layout of the right factor must not depend on the shape of the left, or packed weights
// would not outlast a resize. Against a single matrix, the axes that broadcast are simply rows.
static roles assign_roles(const fl_equation *equation) {
    const label_set broadcast = ((label_set)1 << FL_FIRST_NAMED_LABEL) - 1;
    const label_set left = set_of(&equation->inputs[LEFT]);
    const label_set right = set_of(&equation->inputs[RIGHT]);
    const label_set batch = (left & right) | (right & broadcast ? broadcast : 0);
    roles assigned = {0};
    add_labels(&assigned.batch, &equation->output, batch);
    add_labels(&assigned.free[LEFT], &equation->output, left & ~batch);
    add_labels(&assigned.free[RIGHT], &equation->output, right & ~batch);
    add_labels(&assigned.depth, &equation->inputs[RIGHT], left & ~set_of(&equation->output));
    return assigned;
}

// With a dimension of 1 for each label that the tensor lacks.
static fl_shape broadcast_shape(const labelled *tensor, const fl_subscripts *order) {
    fl_shape shape = {.rank = order->count};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = (int32_t)fl_max_int(tensor->axes[order->labels[axis]].length, 1);
    }
    return shape;
}

// A constant is packed once and for all. Packing complex numbers pays only if several rows use
// them.
static bool suits_float_product(const fl_contraction *contraction, const fl_tensor *right) {
    enum { LEAST_COMPLEX_SIDE = 3 };
    const fl_conv_problem *problem = &contraction->problem;
    if (right->type == kTfLiteComplex64) {
        return contraction->method == FL_BY_WIDE_GEMM &&
               fl_min_size(problem->stack.rows, problem->output_channels) >= LEAST_COMPLEX_SIDE;
    }
    return contraction->method == FL_BY_GEMM && right->type == kTfLiteFloat32 &&
           right->constancy != FL_CONSTANT;
}

static void use_float_product(fl_contraction *contraction, bool is_complex, bool transposes_left,
                              bool transposes_right) {
    const fl_conv_problem *problem = &contraction->problem;
    fl_float_product *product = &contraction->floats;
    contraction->method = FL_BY_FLOAT_PRODUCT;
    *product = fl_matrix_product(problem->stack.rows, problem->input_channels << is_complex,
                                 problem->output_channels << is_complex, transposes_left,
                                 transposes_right);
    product->stack = problem->stack;
    product->is_complex = is_complex;
    memcpy(product->conjugates, contraction->equation.conjugates, sizeof product->conjugates);
}

// Chooses how to multiply, and the orders in which that takes the axes of the factors.
static void describe_product(fl_contraction *contraction, fl_tensor *const *inputs,
                             const roles *role, fl_subscripts *orders) {
    const labelled left = label_axes(&contraction->equation.inputs[LEFT], &inputs[LEFT]->shape);
    const labelled right = label_axes(&contraction->equation.inputs[RIGHT], &inputs[RIGHT]->shape);
    const fl_shape left_batch = broadcast_shape(&left, &role->batch);
    const fl_shape right_batch = broadcast_shape(&right, &role->batch);
    const fl_stack stack =
        fl_stack_broadcast(&left_batch, &right_batch, span_of(&left, &role->free[LEFT]));
    const size_t depth = span_of(&right, &role->depth);
    const size_t columns = span_of(&right, &role->free[RIGHT]);

    // The GEMM pads a single column to a whole panel, which only a tall left factor repays.
    const TfLiteType type = inputs[LEFT]->type;
    const bool suits_gemm = fl_type_in(type, FL_TYPES_FLOAT) && type != kTfLiteFloat64 &&
                            (columns > 1 || (stack.right_count == 1 && stack.rows > 1));
    contraction->method = depth == 1 ? FL_BY_ELEMENTS : suits_gemm ? FL_BY_GEMM : FL_BY_WIDE_GEMM;
    const fl_subscripts depth_last = joined(role->batch, &role->free[RIGHT], &role->depth);
    const bool is_transposed =
        !fl_type_in(type, FL_TYPES_INTEGER) && lies_in_order(&right, &depth_last);
    orders[LEFT] = joined(role->batch, &role->free[LEFT], &role->depth);
    orders[RIGHT] =
        is_transposed ? depth_last : joined(role->batch, &role->depth, &role->free[RIGHT]);
    contraction->problem = (fl_conv_problem){
        .form = FL_CONV_MATRICES,
        .batch = fl_shape_count(&left_batch) * span_of(&left, &role->free[LEFT]),
        .input_channels = depth,
        .output_channels = columns,
        .groups = 1,
        .clamp = FL_NO_CLAMP,
        .filter = {.output_stride = is_transposed ? depth : 1,
                   .input_stride = is_transposed ? 1 : columns,
                   .tap_stride = depth * columns},
        .stack = stack,
    };
    if (suits_float_product(contraction, inputs[RIGHT])) {
        const fl_subscripts rows_last = joined(role->batch, &role->depth, &role->free[LEFT]);
        const bool transposes_left = type == kTfLiteFloat32 && lies_in_order(&left, &rows_last) &&
                                     stack.rows == span_of(&left, &role->free[LEFT]);
        orders[LEFT] = transposes_left ? rows_last : orders[LEFT];
        use_float_product(contraction, type == kTfLiteComplex64, transposes_left, is_transposed);
    }
}

// The product has the labels `order`, and each factor has some of them, in the same order.
static fl_status plan_elements(fl_env *env, fl_contraction *contraction, fl_tensor *const *inputs,
                               const fl_subscripts *order, const fl_shape *shape, TfLiteType type) {
    fl_shape shapes[2];
    for (int side = LEFT; side <= RIGHT; side++) {
        const labelled factor =
            label_axes(&contraction->equation.inputs[side], &inputs[side]->shape);
        shapes[side] = broadcast_shape(&factor, order);
    }
    const fl_tensor stored = {.type = type, .name = ""};
    fl_binary_plan *plan = &contraction->elements;
    FL_TRY(fl_plan_binary(env, plan, (fl_binary){FL_BINARY_MUL, FL_NO_CLAMP}, &stored, &stored,
                          &stored));
    fl_broadcast_plan(&plan->broadcast, (const fl_shape *[]){&shapes[LEFT], &shapes[RIGHT]}, shape);
    return FL_OK;
}

static fl_status plan_product(fl_env *env, fl_contraction *contraction, fl_tensor *const *inputs,
                              const fl_tensor *output) {
    const fl_equation *equation = &contraction->equation;
    const roles role = assign_roles(equation);
    fl_subscripts orders[2];
    describe_product(contraction, inputs, &role, orders);
    const bool widens = contraction->method != FL_BY_FLOAT_PRODUCT &&
                        (contraction->method == FL_BY_WIDE_GEMM || equation->conjugates[LEFT] ||
                         equation->conjugates[RIGHT]);
    const TfLiteType type = widens ? fl_wide_product_type(output->type) : output->type;
    for (int side = LEFT; side <= RIGHT; side++) {
        FL_TRY(plan_reducing(env, contraction, side, inputs[side], &orders[side]));
        if (type != output->type || (widens && equation->conjugates[side])) {
            FL_TRY(use_interim(env, &contraction->interim[FL_CONVERTED + side], type,
                               reduced_factor(contraction, inputs, side)->shape));
        }
    }
    const labelled target = label_axes(&equation->output, &output->shape);
    const fl_subscripts order = joined(role.batch, &role.free[LEFT], &role.free[RIGHT]);
    const fl_shape shape = shape_of(&target, &order);
    if (type != output->type) {
        FL_TRY(use_interim(env, &contraction->interim[FL_PRODUCT], type, shape));
    }
    if (!lies_in_order(&target, &order)) {
        FL_TRY(use_interim(env, &contraction->interim[FL_UNPLACED], output->type, shape));
        const labelled source = label_axes(&order, &shape);
        plan_placing(contraction, &source, &order, output);
    }
    const fl_conv_operands operands = product_operands(contraction, inputs, output);
    if (contraction->method == FL_BY_ELEMENTS) {
        return plan_elements(env, contraction, inputs, &order, &shape, type);
    }
    if (contraction->method == FL_BY_FLOAT_PRODUCT) {
        return fl_env_reserve_scratch(env, fl_plan_float_product(env, &contraction->floats));
    }
    return contraction->method == FL_BY_GEMM
               ? fl_conv_plan(env, &contraction->gemm, &contraction->problem, &operands)
               : FL_OK;
}

static fl_status allocate_interim(fl_pool *pool, fl_contraction *contraction) {
    for (int i = 0; i < FL_INTERIM_COUNT; i++) {
        if (contraction->interim[i].bytes > 0) {
            FL_TRY(fl_tensor_allocate(pool, &contraction->interim[i]));
        }
    }
    return FL_OK;
}

static void release_interim(fl_contraction *contraction) {
    for (int i = 0; i < FL_INTERIM_COUNT; i++) {
        fl_tensor_release(&contraction->interim[i]);
    }
}

fl_status fl_contraction_plan(fl_env *env, fl_pool *pool, fl_contraction *contraction,
                              fl_tensor *const *inputs, const fl_tensor *output) {
    const int last = contraction->equation.input_count - 1;
    memset(contraction->interim, 0, sizeof contraction->interim);
    contraction->places = false;
    contraction->fills_diagonal = false;
    contraction->is_zero = inputs[LEFT]->bytes == 0 || inputs[last]->bytes == 0;
    if (contraction->is_zero) {
        return FL_OK;
    }
    FL_TRY(last == LEFT ? plan_single(env, contraction, inputs[LEFT], output)
                        : plan_product(env, contraction, inputs, output));
    // This leaves the buffers in the pool, where all steps share them, so that no run allocates.
    const fl_status status = allocate_interim(pool, contraction);
    release_interim(contraction);
    return status;
}

static fl_status prepare_factor(fl_env *env, const fl_contraction *contraction,
                                fl_tensor *const *inputs, int side) {
    const fl_tensor *source = inputs[side];
    const fl_tensor *arranged = interim_or(contraction, FL_ARRANGED + side, source);
    const fl_tensor *summed = interim_or(contraction, FL_SUMMED + side, arranged);
    const fl_tensor *converted = interim_or(contraction, FL_CONVERTED + side, summed);
    if (arranged != source) {
        FL_TRY(fl_copy_run(env, &contraction->arrangements[side], arranged, source));
    }
    if (summed != arranged) {
        fl_reduction_run(env, &contraction->sums[side], arranged, summed);
    }
    if (converted != summed) {
        const size_t count = fl_tensor_count(converted);
        fl_convert(converted->type, converted->data, summed->type, summed->data, count);
        fl_row_conjugate((fl_row){converted->data, count, contraction->equation.conjugates[side]});
    }
    return FL_OK;
}

static fl_status multiply(fl_env *env, fl_contraction *contraction, fl_tensor *const *inputs,
                          const fl_tensor *result) {
    FL_TRY(prepare_factor(env, contraction, inputs, RIGHT));
    const fl_conv_operands operands = product_operands(contraction, inputs, result);
    if (contraction->method == FL_BY_GEMM) {
        FL_TRY(fl_conv_run(env, &contraction->gemm, &operands));
    } else if (contraction->method == FL_BY_FLOAT_PRODUCT) {
        fl_run_float_product(env, &contraction->floats, operands.input->data, operands.filter->data,
                             operands.output, env->scratch);
    } else if (contraction->method == FL_BY_ELEMENTS) {
        fl_tensor product = *operands.output;
        FL_TRY(
            fl_run_binary(env, &contraction->elements, operands.input, operands.filter, &product));
    } else {
        fl_multiply_wide(env, &contraction->problem, &operands);
    }
    if (operands.output != result) {
        fl_convert(result->type, result->data, operands.output->type, operands.output->data,
                   fl_tensor_count(operands.output));
    }
    return FL_OK;
}

static fl_status contract(fl_env *env, fl_contraction *contraction, fl_tensor *const *inputs,
                          const fl_tensor *output) {
    FL_TRY(prepare_factor(env, contraction, inputs, LEFT));
    const fl_tensor *result = reduced_factor(contraction, inputs, LEFT);
    if (contraction->equation.input_count > 1) {
        result = interim_or(contraction, FL_UNPLACED, output);
        FL_TRY(multiply(env, contraction, inputs, result));
    }
    return contraction->places ? fl_copy_run(env, &contraction->placement, output, result) : FL_OK;
}

fl_status fl_contraction_run(fl_env *env, fl_pool *pool, fl_contraction *contraction,
                             fl_tensor *const *inputs, const fl_tensor *output) {
    if (contraction->is_zero || contraction->fills_diagonal) {
        memset(output->data, 0, output->bytes);
    }
    if (contraction->is_zero) {
        return FL_OK;
    }
    fl_status status = allocate_interim(pool, contraction);
    status = status == FL_OK ? contract(env, contraction, inputs, output) : status;
    release_interim(contraction);
    return status;
}

void fl_contraction_release(fl_env *env, fl_contraction *contraction) {
    fl_conv_release(env, &contraction->gemm);
}
