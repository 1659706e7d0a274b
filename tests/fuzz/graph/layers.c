// Adds the layers of real networks, which is where the passes, the fusions, the bands and
// the tuned kernels do their work.

#include "mutations.h"
#include "options.h"

enum { BATCH, HEIGHT, WIDTH, CHANNELS, RANK };

typedef struct network {
    graph_sketch *graph;
    int last;
    tensor_sketch next;  // Starts as a copy of the last.
} network;

static void add_layer(network *self, int32_t code, indices inputs, const void *options) {
    self->last = add_builtin(self->graph, code, inputs, &self->next, options);
}

static int32_t some_channels(void) {
    static const int32_t counts[] = {1, 3, 4, 8, 8, 16, 16, 17, 24, 32, 32, 40, 64, 67};
    return ONE_OF(counts);
}

static TfLiteFusedActivation some_activation(void) {
    return (TfLiteFusedActivation)below(kTfLiteActRelu6 + 1);
}

static TfLitePadding some_padding(void) {
    return one_in(3) ? kTfLitePaddingValid : kTfLitePaddingSame;
}

static int some_step(void) {
    return one_in(4) ? 2 + one_in(4) : 1;
}

static int add_weights(network *self, fl_shape shape, int axis) {
    const TfLiteType type = self->next.type;
    const bool is_narrowed = type == kTfLiteInt16 || (type == kTfLiteFloat32 && one_in(5));
    tensor_sketch weights = some_tensor(is_narrowed ? kTfLiteInt8 : type, &shape);
    if (weights.type == kTfLiteInt8) {
        weights.type = one_in(10) ? kTfLiteInt4 : kTfLiteInt8;
        weights.quantization = one_in(3) ? PER_TENSOR : PER_CHANNEL;
        weights.axis = (int8_t)axis;
        weights.scale = 1.0F / 512;
    }
    return add_source(self->graph, weights, !one_in(10));
}

static indices with_weights(network *self, fl_shape shape, int axis) {
    const TfLiteType type = self->next.type;
    const TfLiteType wide = type == kTfLiteInt16 ? kTfLiteInt64 : kTfLiteInt32;
    const tensor_sketch bias =
        some_tensor(type == kTfLiteFloat32 ? type : wide, &(fl_shape){1, {shape.dims[axis]}});
    self->next.shape.dims[CHANNELS] = shape.dims[axis];
    const int weights = add_weights(self, shape, axis);
    return (indices){3, {self->last, weights, add_source(self->graph, bias, true)}};
}

static void convolve(network *self) {
    static const int32_t sizes[] = {1, 1, 1, 3, 3, 3, 2, 5};
    const int32_t size = ONE_OF(sizes);
    const int stride = some_step();
    const fl_shape filter = {RANK, {some_channels(), size, size, self->next.shape.dims[CHANNELS]}};
    add_layer(
        self, kTfLiteBuiltinConv2d, with_weights(self, filter, 0),
        &(TfLiteConvParams){some_padding(), stride, stride, some_activation(), 1, 1 + one_in(8)});
}

static void convolve_depthwise(network *self) {
    static const int32_t sizes[] = {3, 3, 3, 5, 5, 7, 2, 1};
    const int32_t size = ONE_OF(sizes);
    const int stride = some_step();
    const int dilation = one_in(2) ? 1 : some_step();
    const fl_shape filter = {RANK, {1, size, size, self->next.shape.dims[CHANNELS]}};
    add_layer(self, kTfLiteBuiltinDepthwiseConv2d, with_weights(self, filter, CHANNELS),
              &(TfLiteDepthwiseConvParams){some_padding(), stride, stride, 1, some_activation(),
                                           dilation, dilation});
}

static void connect_fully(network *self) {
    const fl_shape weights = {2, {some_channels(), self->next.shape.dims[CHANNELS]}};
    add_layer(self, kTfLiteBuiltinFullyConnected, with_weights(self, weights, 0),
              &(TfLiteFullyConnectedParams){some_activation(), .keep_num_dims = true});
}

static void pool(network *self) {
    const int size = 2 + below(2);
    const int stride = some_step();
    add_layer(self, one_in(2) ? kTfLiteBuiltinMaxPool2d : kTfLiteBuiltinAveragePool2d,
              (indices){1, {self->last}},
              &(TfLitePoolParams){some_padding(), stride, stride, size, size, some_activation()});
}

static void pad(network *self) {
    const double sizes[] = {0, 0, below(3), below(3), below(3), below(3), 0, 0};
    const int paddings = add_int_constant(self->graph, (fl_shape){2, {RANK, 2}}, sizes);
    add_layer(self, kTfLiteBuiltinPad, (indices){2, {self->last, paddings}}, NULL);
}

static void activate(network *self) {
    static const int32_t codes[] = {
        kTfLiteBuiltinRelu, kTfLiteBuiltinRelu6, kTfLiteBuiltinLogistic, kTfLiteBuiltinHardSwish,
        kTfLiteBuiltinTanh, kTfLiteBuiltinGelu,  kTfLiteBuiltinAbs,      kTfLiteBuiltinLeakyRelu,
    };
    add_layer(self, ONE_OF(codes), (indices){1, {self->last}}, NULL);
}

// An earlier result of the same shape, or else the last itself.
static int find_twin(const network *self) {
    for (int index = self->last - 1; index >= 0; index--) {
        const tensor_sketch *tensor = &self->graph->tensors[index];
        if (tensor->type == self->next.type && fl_shape_equal(&tensor->shape, &self->next.shape) &&
            !one_in(3)) {
            return index;
        }
    }
    return self->last;
}

static void combine(network *self) {
    static const int32_t codes[] = {
        kTfLiteBuiltinAdd, kTfLiteBuiltinAdd,   kTfLiteBuiltinMul,     kTfLiteBuiltinMul,
        kTfLiteBuiltinSub, kTfLiteBuiltinPrelu, kTfLiteBuiltinMaximum, kTfLiteBuiltinMinimum};
    const int32_t channels = self->next.shape.dims[CHANNELS];
    const fl_shape shapes[] = {{0}, {1, {channels}}, {RANK, {1, 1, 1, channels}}};
    const int other =
        one_in(2)
            ? find_twin(self)
            : add_source(self->graph, some_tensor(self->next.type, &ONE_OF(shapes)), !one_in(4));
    add_layer(self, ONE_OF(codes),
              one_in(4) ? (indices){2, {other, self->last}} : (indices){2, {self->last, other}},
              NULL);
}

static void concatenate(network *self) {
    add_layer(self, kTfLiteBuiltinConcatenation, (indices){2, {self->last, find_twin(self)}},
              &(TfLiteConcatenationParams){one_in(2) ? CHANNELS : below(RANK)});
}

// To channels first and back, with a layer or two between.
static void transpose(network *self) {
    static const double orders[][RANK] = {{0, 3, 1, 2}, {0, 2, 3, 1}};
    for (size_t i = 0; i < FL_COUNT(orders); i++) {
        const int order = add_int_constant(self->graph, (fl_shape){1, {RANK}}, orders[i]);
        add_layer(self, kTfLiteBuiltinTranspose, (indices){2, {self->last, order}}, NULL);
        for (int left = i == 0 ? below(3) : 0; left > 0; left--) {
            (one_in(3) ? concatenate : one_in(2) ? pad : activate)(self);
        }
    }
}

static void requantize(network *self) {
    const bool is_float = self->next.type == kTfLiteFloat32;
    const TfLiteType type = is_float || one_in(2) ? some_type(FL_TYPES_QUANTIZED) : kTfLiteFloat32;
    self->next = some_tensor(type, &self->next.shape);
    add_layer(self, type == kTfLiteFloat32 ? kTfLiteBuiltinDequantize : kTfLiteBuiltinQuantize,
              (indices){1, {self->last}}, NULL);
}

static void enlarge(network *self) {
    const int32_t *dims = self->next.shape.dims;
    const double sizes[] = {2.0 * dims[HEIGHT], dims[WIDTH] + (double)below(9)};
    const int size = add_int_constant(self->graph, (fl_shape){1, {2}}, sizes);
    add_layer(self, one_in(2) ? kTfLiteBuiltinResizeBilinear : kTfLiteBuiltinResizeNearestNeighbor,
              (indices){2, {self->last, size}}, NULL);
}

static int apply(network *self, int32_t code, int first, int second) {
    add_layer(self, code, (indices){1 + (second >= 0), {first, second}}, NULL);
    return self->last;
}

static int add_numbers(network *self, fl_shape shape) {
    return add_source(self->graph, some_tensor(self->next.type, &shape), !one_in(6));
}

// A leading part, which the memory plan may leave inside the whole, meets the whole again.
static void combine_with_part(network *self) {
    const int axis = below(RANK);
    const int whole = self->last;
    double sizes[RANK];
    for (int i = 0; i < RANK; i++) {
        sizes[i] = i <= axis ? 1 : -1;
    }
    const fl_shape list = {1, {RANK}};
    const int begin = add_int_constant(self->graph, list, (double[RANK]){0});
    const int size = add_int_constant(self->graph, list, sizes);
    add_layer(self, kTfLiteBuiltinSlice, (indices){3, {whole, begin, size}}, NULL);
    if (one_in(2)) {
        activate(self);
    }
    apply(self, one_in(2) ? kTfLiteBuiltinSub : kTfLiteBuiltinMul, whole, self->last);
}

static int average(network *self, int input, int axes) {
    add_layer(self, kTfLiteBuiltinMean, (indices){2, {input, axes}}, &(TfLiteReducerParams){true});
    return self->last;
}

// A layer, instance or RMS norm, spelled out.
static void normalize(network *self) {
    const fl_shape channels = {1, {self->next.shape.dims[CHANNELS]}};
    const int axes =
        one_in(2) ? add_int_constant(self->graph, (fl_shape){1, {1}}, &(double){CHANNELS})
                  : add_int_constant(self->graph, (fl_shape){1, {2}}, (double[]){HEIGHT, WIDTH});
    const int input = self->last;
    const int centred =
        one_in(3) ? input : apply(self, kTfLiteBuiltinSub, input, average(self, input, axes));
    const int variance = average(self, apply(self, kTfLiteBuiltinMul, centred, centred), axes);
    apply(self, kTfLiteBuiltinAdd, variance, add_numbers(self, (fl_shape){0}));
    apply(self, kTfLiteBuiltinMul, centred, apply(self, kTfLiteBuiltinRsqrt, self->last, -1));
    apply(self, kTfLiteBuiltinMul, self->last, add_numbers(self, channels));
    apply(self, kTfLiteBuiltinAdd, self->last, add_numbers(self, channels));
}

static int swap_heads(network *self, int input) {
    const int order = add_int_constant(self->graph, (fl_shape){1, {RANK}}, (double[]){0, 2, 1, 3});
    return apply(self, kTfLiteBuiltinTranspose, input, order);
}

// The rows of the image are its heads, or else its columns are.
static void attend(network *self) {
    const bool swaps = one_in(2);
    const int32_t length = self->next.shape.dims[swaps ? HEIGHT : WIDTH];
    const int twin = find_twin(self);
    const int queries = swaps ? swap_heads(self, self->last) : self->last;
    const int keys = swaps ? swap_heads(self, twin) : twin;
    add_layer(self, kTfLiteBuiltinBatchMatmul, (indices){2, {queries, keys}},
              &(TfLiteBatchMatMulParams){.adj_y = true});
    if (one_in(2)) {
        apply(self, kTfLiteBuiltinMul, self->last, add_numbers(self, (fl_shape){0}));
    }
    if (one_in(2)) {
        apply(self, kTfLiteBuiltinAdd, self->last,
              add_numbers(self, (fl_shape){2, {one_in(2) ? 1 : length, length}}));
    }
    add_layer(self, kTfLiteBuiltinSoftmax, (indices){1, {self->last}}, &(TfLiteSoftmaxParams){1});
    apply(self, kTfLiteBuiltinBatchMatmul, self->last, keys);
    if (swaps) {
        swap_heads(self, self->last);
    }
}

static bool is_image(const tensor_sketch *tensor) {
    return tensor->shape.rank == RANK &&
           fl_type_in(tensor->type, FL_TYPE(Float32) | FL_TYPES_QUANTIZED);
}

// Some are large enough to be computed in bands.
static void start_afresh(sketch *self) {
    self->graph_count = 0;
    graph_sketch *graph = add_graph(self);
    const int most = one_in(4) ? 90 : 24;
    const fl_shape shape = {RANK,
                            {1 + one_in(4), 3 + below(most), 3 + below(most), some_channels()}};
    const TfLiteType type = some_type(FL_TYPE(Float32) | FL_TYPES_QUANTIZED);
    add_index(&graph->outputs, add_source(graph, some_tensor(type, &shape), false));
}

void add_layers(const site *at) {
    static void (*const layers[])(network *) = {
        convolve,      convolve,  convolve,    convolve,  convolve_depthwise, convolve_depthwise,
        connect_fully, pool,      pad,         activate,  activate,           combine,
        combine,       combine,   concatenate, transpose, requantize,         enlarge,
        normalize,     normalize, attend,      attend,    combine_with_part,
    };
    graph_sketch *graph = at->sketch->graphs;
    if (graph->outputs.count == 0 || !is_image(&graph->tensors[graph->outputs.at[0]])) {
        start_afresh(at->sketch);
    }
    for (int left = 1 + below(4); left > 0 && graph->outputs.at[0] >= 0; left--) {
        sketch_infer_shapes(at->sketch);
        network self = {graph, graph->outputs.at[0], graph->tensors[graph->outputs.at[0]]};
        if (is_image(&self.next)) {
            ONE_OF(layers)(&self);
            graph->outputs.at[0] = self.last;
        }
    }
}
