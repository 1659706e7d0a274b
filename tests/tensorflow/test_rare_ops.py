"""Seeded random operands and attributes for the seldom used ops, against eager TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from tests.tensorflow import eager
from tests.tensorflow.eager import Variable
from tests.test_ragged_ops import longs

FLOATS = [np.float32, np.float64]
NUMBERS = [*FLOATS, np.int32, np.int64, np.complex64]
F32, I32 = np.float32, np.int32


def check(name, *inputs, **attrs):
    names = [arg.name for arg in op_def_registry.get(name).input_arg]
    eager.check(name, dict(zip(names, inputs, strict=True)), **attrs)


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.ints = self.rng.integers

    def pick(self, *choices):
        return choices[self.ints(len(choices))]

    def flag(self):
        return self.pick(False, True)

    def shape(self, rank):
        return self.ints(1, 5, rank).tolist()

    def array(self, dtype, *shape):
        if dtype is object:
            return texts(self.rng.choice([b"", b"a", b"bc", "é\n'".encode()], shape))
        x = self.rng.normal(size=shape)
        if np.dtype(dtype).kind == "c":
            return np.asarray(x + 1j * self.rng.normal(size=shape), dtype)
        return np.asarray(x if np.dtype(dtype).kind == "f" else 3 * x).astype(dtype)

    def sparse(self, dtype, *shape):
        points = np.argwhere(self.rng.random(shape) < 0.4)
        return points, self.array(dtype, len(points)), longs(shape)


def texts(items):
    return np.array(np.asarray(items).tolist(), object)


@pytest.fixture(params=range(6))
def d(request):
    return Draw(request.param)


def test_diagonals(d):
    t = d.pick(*NUMBERS)
    x = d.array(t, *d.shape(2))
    check("Diag", x)
    check("DiagPart", d.array(t, *x.shape, *x.shape))
    x = d.array(t, *d.shape(3))
    k = np.sort(d.ints(1 - x.shape[1], x.shape[2], 2)).astype(I32)
    band = tf.linalg.diag_part(d.array(t, *x.shape), k=k).numpy()
    align = d.pick("LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT")
    check("MatrixSetDiagV2", x, band, k)
    check("MatrixSetDiagV3", x, band, k, align=align)
    for rows, columns in [(-1, -1), x.shape[1:], (6, -1), (1, 1), (8, 8)]:
        inputs = band, k, I32(rows), I32(columns), t(7)
        check("MatrixDiagV2", *inputs, outputs=[x.dtype.name])
        check("MatrixDiagV3", *inputs, outputs=[x.dtype.name], align=align)


def test_moving_elements(d):
    x = d.array(d.pick(*NUMBERS, object), *d.shape(3))
    check("Reverse", x, d.ints(0, 2, 3).astype(bool))
    check("ConjugateTranspose", x, d.rng.permutation(3))
    parts = d.ints(0, 3, x.shape[: d.ints(0, 4)]).astype(I32)
    check("DynamicPartition", x, parts, num_partitions=4)
    x = d.array(d.pick(*FLOATS, I32), 4, 3, 5, 2)
    check("OnesLike", x)
    for name in ("SpaceToBatch", "BatchToSpace"):
        check(name, x, d.ints(0, 2, [2, 2]), outputs=[x.dtype.name], block_size=2)
    margins = d.ints(0, 2, [4, 2]) * [[1], [0], [1], [0]]
    check("MirrorPadGrad", x, margins, mode=d.pick("REFLECT", "SYMMETRIC"))
    check("LinSpace", *d.array(F32, 2), I32(d.ints(1, 9)))
    formats = {
        f"{side}_format": "".join(d.rng.permutation(list("NDHWC"))) for side in ("src", "dst")
    }
    check("DataFormatDimMap", d.ints(-5, 5, 7), **formats)
    check("DataFormatVecPermute", d.ints(0, 99, d.pick([5], [3], [5, 2], [3, 2])), **formats)


def test_order(d):
    x = d.array(d.pick(I32, np.int8, object), *d.shape(3))
    check("UniqueWithCountsV2", x % 2 if x.dtype != object else x, d.ints(-3, 3, 1))
    check("UniqueV2", x.ravel(), longs([]), out_idx=tf.int64)
    check("UniqueWithCounts", F32([0, -0.0, 1, np.nan, 1, np.nan]))
    check("ListDiff", x.ravel(), x.ravel()[:2])
    rows, values = np.sort(d.array(I32, 3, d.ints(0, 9))), d.array(I32, 3, 5)
    t = d.pick(I32, F32, np.float16)
    check("LowerBound", rows.astype(t), values.astype(t))
    check("UpperBound", rows.astype(t), values.astype(t))
    scores, targets = d.array(I32, 6, 5).astype(F32), d.ints(-1, 6, 6)
    check("InTopK", scores, targets, k=int(d.ints(0, 4)))
    check("InTopKV2", scores, targets, longs(2))
    check("PopulationCount", d.array(d.pick(np.int8, np.int16, np.int64), 9))


def test_scans(d):
    attrs = {"exclusive": d.flag(), "reverse": d.flag()}
    check("Cumprod", d.array(d.pick(*NUMBERS), 3, 4, 130), I32(d.ints(-3, 2)) % 2, **attrs)
    x = d.array(d.pick(*FLOATS), *d.shape(3))
    x.flat[0] = -np.inf
    check("CumulativeLogsumexp", x, I32(d.ints(-3, 3)), **attrs)


def test_segments(d):
    ids, indices = np.sort(d.ints(0, 6, 7)), d.ints(0, 7, 7)
    for name in ("Max", "Min", "Prod", "Mean"):
        check("Segment" + name, d.array(d.pick(*FLOATS, I32), 7, 2, 70), ids)
    x = d.array(d.pick(*FLOATS), 7, 3)
    for name in ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"):
        check(name, x, indices, ids)
        check(name + "WithNumSegments", x, indices, ids, I32(d.ints(4, 9)), outputs=[x.dtype.name])
        check(name + "Grad", x[: ids[-1] + 1], indices, ids, I32(8))
    check("UnsortedSegmentJoin", d.array(object, 7, 2), indices, I32(8), separator="-")


def test_scatters(d):
    t = d.pick(*FLOATS, I32)
    x, points = d.array(t, 4, 3, 2), d.ints(0, 3, [5, 2])
    check("TensorScatterSub", x, points, d.array(t, 5, 2))
    check("InplaceSub", x, I32([3, 0]), d.array(t, 2, 3, 2))
    for name in ("Add", "Sub", "Max", "Min", "Update"):
        check("ResourceScatterNd" + name, Variable(x), points, d.array(t, 5, 2))
    check("ResourceGatherNd", Variable(x), points, dtype=tf.as_dtype(t))
    t = d.pick(t, object)
    x = d.array(t, 4, 3)
    for updates in (d.array(t, 2, 1, 3), d.array(t, 1).reshape([])):
        check("ResourceScatterUpdate", Variable(x), longs([[3], [1]]), updates)
    subscript = I32([[3, 0], [0, 0], [-2, 1]])
    check("ResourceStridedSliceAssign", Variable(x), *subscript, d.array(t, 2, 3), end_mask=2)
    check("ResourceStridedSliceAssign", Variable(x), *subscript, d.array(t, 2, 3))
    check("VariableShape", Variable(x))


@pytest.mark.parametrize("sparse", [False, True])
def test_optimizers(d, sparse):
    names = ["AdagradDA", "Ftrl", "FtrlV2", "ProximalAdagrad", "ProximalGradientDescent"]
    if sparse:
        names += ["Adadelta", "Adagrad", "AdagradV2", "CenteredRMSProp", "RMSProp"]
        names += ["KerasMomentum", "Momentum"]
    else:
        names += ["AdaMax", "AdamWithAmsgrad", "AddSign", "PowerSign"]
    t, width = d.pick(*FLOATS), d.pick(1, 37)

    def operand(arg):
        if arg.type == tf.resource.as_datatype_enum:
            return Variable(
                d.rng.uniform(*((2, 3) if arg.name == "ms" else (0.1, 1)), [5, width]).astype(t)
            )
        special = {
            "grad": d.array(t, 3 if sparse else 5, width),
            "indices": d.rng.permutation(5)[:3],
            "global_step": longs(3),
            "lr_power": t(d.pick(-0.5, -0.3)),
            "l1": t(d.pick(0, 0.2)),
        }
        return special.get(arg.name.replace("delta", "grad"), t(d.rng.uniform(0.1, 0.9)))

    for name in names:
        definition = op_def_registry.get(f"Resource{'Sparse' * sparse}Apply{name}")
        flags = {a.name: d.flag() for a in definition.attr if a.type == "bool"}
        check(definition.name, *map(operand, definition.input_arg), loose=4, **flags)
        if "Ftrl" in name:
            inputs = [t(-1) if arg.name == "lr" else operand(arg) for arg in definition.input_arg]
            check(definition.name, *inputs, outputs=[], loose=4, **flags)


def test_sparse_tensors(d):
    shape = d.shape(3)
    t = d.pick(*NUMBERS)
    points, values, dims = x = d.sparse(t, *shape)
    order = d.rng.permutation(len(points))
    check("SparseReorder", points[order], d.array(object, len(points)), dims)
    check("SparseReshape", points, dims, longs([-1, d.ints(1, 4)]), outputs=["int64"] * 2)
    check("SparseSlice", *x, d.ints(0, 3, 3), d.ints(0, 4, 3))
    check("SparseAdd", *x, *d.sparse(t, *shape), np.abs(t(1)))
    check("SparseReduceSum", *x, d.ints(-3, 3, d.ints(0, 3)).astype(I32), keep_dims=d.flag())
    check("SparseFillEmptyRowsGrad", d.rng.permutation(6)[:3], d.array(t, 6))
    a, b, t = d.flag(), d.flag(), d.pick(*FLOATS, I32, np.complex64)
    dense = d.array(t, *((5, 4) if b else (4, 5)))
    check("SparseTensorDenseMatMul", *d.sparse(t, 4, 4), dense, adjoint_a=a, adjoint_b=b)
    points, values, dims = d.sparse(np.int64, *d.pick([9], [3, 4]))
    weights = d.array(F32, d.pick(0, len(values)))
    check("SparseBincount", points, abs(values), dims, longs(4), weights, binary_output=d.flag())


def test_sets(d):
    t = d.pick(I32, object)
    for operation in ("a-b", "b-a", "intersection", "union"):
        second = d.sparse(t, 2, 3, 5)
        check("DenseToSparseSetOperation", d.array(t, 2, 3, 2), *second, set_operation=operation)
        check("SparseToSparseSetOperation", *d.sparse(t, 2, 3, 4), *second, set_operation=operation)


def test_crosses(d):
    columns = [d.sparse(np.int64, 4, 5), d.sparse(object, 4, 5)]
    inputs = [*map(list, zip(*columns, strict=True)), [d.array(object, 4, 2)]]
    # TensorFlow crashes on a strong hash of dense integers.
    check(
        "SparseCrossHashed",
        *inputs,
        longs(d.pick(0, 99)),
        np.bool_(d.flag()),
        d.ints(0, 2**62, 2),
        derived={"N": 2},
    )
    inputs[-1].append(d.array(np.int64, 4, 2))
    check("SparseCrossV2", *inputs, texts(b"+"), derived={"N": 2})
    for hashed, t in [(True, tf.int64), (False, tf.string)]:
        attrs = {"num_buckets": d.pick(0, 99), "hash_key": 956888297470, "hashed_output": hashed}
        check("SparseCross", *inputs, derived={"N": 2}, out_type=t, internal_type=tf.int64, **attrs)


def test_ragged_to_sparse(d):
    outer = np.cumsum([0, *d.ints(0, 3, 4)])
    inner = np.cumsum([0, *d.ints(0, 3, outer[-1])])
    check("RaggedTensorToSparse", [outer, inner], d.array(d.pick(F32, object), inner[-1], 2))


def test_random_samples(d):
    t = d.pick(*FLOATS)
    seeds = {"seed": int(d.ints(1, 2**31)), "seed2": int(d.ints(2**31))}
    alphas, rates = t([[0.1, 1], [1.01, 40]]), t([0, 0.3, 9.9, 10, 75, 1e6])
    check("RandomGamma", I32([50]), alphas, **seeds)
    check("RandomPoissonV2", I32([50]), rates, **seeds)
    check("StatelessRandomGammaV2", I32([50, 2, 2]), d.ints(0, 99, 2), alphas)
    check("StatelessRandomPoisson", I32([50, 6]), d.ints(0, 99, 2), rates, dtype=tf.float32)
    check("RandomShuffle", d.array(t, d.ints(1, 30), 2), **seeds)
    corners = d.rng.uniform(0, 0.5, [1, d.ints(0, 3), 4]) + F32([0, 0, 0.5, 0.5])
    inputs = d.ints(1, 500, 3), corners.astype(F32), F32(d.rng.random())
    attrs = {
        "aspect_ratio_range": [0.3, 2.5],
        "area_range": [0.2, d.pick(0.21, 0.9)],
        "use_image_if_no_bounding_boxes": True,
    }
    check("SampleDistortedBoundingBoxV2", *inputs, **attrs, **seeds)
    for _ in range(8):
        check("StatelessSampleDistortedBoundingBox", *inputs, d.ints(0, 999, 2), **attrs)


def test_bytes(d):
    strings = np.array([d.rng.bytes(n) for n in range(9)], object)
    for pads in (False, True):
        check("EncodeBase64", strings, pad=pads)
        check("DecodeBase64", tf.io.encode_base64(strings, pads))
    for code in (b"a", b"ab=", b"a+bc", b"ab==cd"):
        check("DecodeBase64", texts([code]), outputs=["string"])
    t, order = d.pick(tf.uint8, tf.int16, tf.int64), d.flag()
    check("DecodeRaw", np.array([d.rng.bytes(16)] * 2, object), out_type=t, little_endian=order)
    check("DecodePaddedRaw", strings[::8], I32(d.pick(8, 16)), out_type=t, little_endian=order)
    x = d.array(d.pick(*NUMBERS, object), *d.ints(1, 3, d.ints(1, 4)))
    check("Fingerprint", x, texts(b"farmhash64"))
    for tensor in (x, x[:0], d.array(object, 2)):
        check("SerializeTensor", tensor)
    audio = d.array(F32, 9, d.ints(1, 4))
    check("EncodeWav", audio, I32(8000))
    lengths = {"desired_channels": d.pick(-1, 1, 5), "desired_samples": d.pick(-1, 4, 12)}
    check("DecodeWav", tf.audio.encode_wav(audio, 8000), **lengths)


@pytest.mark.parametrize("t", [tf.float32, tf.float64, tf.int32, tf.int64, tf.uint32, tf.uint64])
def test_numbers_in_text(t):
    numerals = (
        "12| -7 |+3|1.5e3|.5|5.|1e99|-inf|NaN|Infinity|0x1A|4294967295|1e|||1 2|1,5|9" + "9" * 19
    )
    for numeral in numerals.split("|"):
        check("StringToNumber", texts([numeral.encode()]), outputs=[t.name], out_type=t)


def test_formats(d):
    for t in (F32, np.float64, np.float16, np.int8, np.int64, bool, object):
        x = d.array(t, *d.ints(0 if t is F32 else 1, 7, d.ints(0, 4)))
        check("StringFormat", [x], template="<%s>", summarize=d.pick(-1, 1, 2, 3))


def test_quantization(d):
    x = d.array(F32, 5, 4, 3) * 2
    attrs = {"num_bits": int(d.ints(2, 17)), "narrow_range": d.flag()}
    least, most = np.sort(d.array(F32, 2, 3), 0)
    gradient = d.array(F32, *x.shape)
    bounds = {"min": float(least[0]), "max": float(most[0])}
    check("FakeQuantWithMinMaxArgs", x, **bounds, **attrs)
    check("FakeQuantWithMinMaxArgsGradient", gradient, x, **bounds, **attrs)
    for name, ends in [("", (least[0], most[0])), ("", F32([0, 0])), ("PerChannel", (least, most))]:
        check(f"FakeQuantWithMinMaxVars{name}", x, *ends, **attrs)
        check(f"FakeQuantWithMinMaxVars{name}Gradient", gradient, x, *ends, **attrs)
    for t in (tf.qint8, tf.quint8, tf.qint16, tf.quint16):
        for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED"):
            axis = d.pick(-1, -1 if mode == "MIN_FIRST" else 2)
            ends = (least, most) if axis >= 0 else (least[0], most[0])
            attrs = {"mode": mode, "axis": axis, "narrow_range": d.flag()}
            check("QuantizeV2", x, *ends, T=t, **attrs)
            stored = tf.raw_ops.QuantizeV2(
                input=x, min_range=ends[0], max_range=ends[1], T=t, **attrs
            )
            check("Dequantize", *stored, **attrs)


def test_colours(d):
    x = d.rng.random([2, 3, 4, 3]).astype(F32)
    x[0, 0] = [[0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0], [0.2, 0.7, 0.7]]
    check("RGBToHSV", x)
    check("HSVToRGB", x)
    check("AdjustHue", x, F32(d.rng.uniform(-1, 1)))
    check("AdjustSaturation", x, F32(d.rng.uniform(0, 3)))
    check("AdjustContrastv2", x, F32(d.rng.uniform(0, 3)))


def test_projections(d):
    x = d.rng.integers(0, 255, [2, *d.ints(1, 7, 2), 2]).astype(d.pick(F32, np.uint8))
    transforms = d.array(F32, d.pick(1, 2), 8) * F32([2, 2, 4, 2, 2, 4, 0.05, 0.05])
    for mode in ("CONSTANT", "REFLECT", "WRAP", "NEAREST"):
        for method in ("NEAREST", "BILINEAR"):
            inputs = x, transforms, I32([5, 6]), F32(7.5)
            check("ImageProjectiveTransformV3", *inputs, interpolation=method, fill_mode=mode)


def test_image_gradients(d):
    images, gradient = d.array(F32, 2, *d.ints(1, 9, 2), 3), d.array(F32, 2, *d.ints(1, 9, 2), 3)
    for attrs in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
        check("ResizeBilinearGrad", gradient, images, **attrs)
        check("ResizeBicubicGrad", gradient, images, loose=4, **attrs)
        check("ResizeNearestNeighborGrad", gradient, I32(images.shape[1:3]), **attrs)
    boxes = d.rng.uniform(-0.2, 1.2, [2, 4]).astype(F32), d.ints(0, 2, 2).astype(I32)
    check("CropAndResizeGradBoxes", gradient, images, *boxes, loose=10)
    for method in ("bilinear", "nearest"):
        check(
            "CropAndResizeGradImage",
            gradient,
            *boxes,
            I32(images.shape),
            T=tf.float32,
            method=method,
        )


def test_window_gradients(d):
    padding = d.pick("SAME", "VALID")
    x = d.array(I32, 2, 5, 6, 4, 2).astype(F32)
    sizes = d.ints(2, 4, 3).tolist()
    attrs = {
        "ksize": [1, *sizes, 1],
        "strides": [1, *d.ints(1, 3, 3).tolist(), 1],
        "padding": padding,
    }
    pooled = tf.raw_ops.MaxPool3D(input=x, **attrs).numpy()
    gradient = d.array(F32, *pooled.shape)
    check("AvgPool3DGrad", I32(x.shape), gradient, **attrs)
    check("MaxPool3DGrad", x, pooled, gradient, **attrs)
    check("MaxPool3DGradGrad", x, pooled, d.array(F32, *x.shape), **attrs)
    x, windows = x[:, :, :, 0], ([1, *sizes[:2], 1], [1, 2, 1, 1])
    pooled = tf.nn.max_pool2d(x, *windows, padding).numpy()
    check("MaxPoolGradGradV2", x, pooled, d.array(F32, *x.shape), *I32(windows), padding=padding)
    attrs = {"strides": windows[1], "rates": [1, 2, d.pick(1, 2), 1], "padding": padding}
    weights = d.array(I32, *sizes[:2], 2).astype(F32)
    check("Dilation2D", x, weights, **attrs)
    in_padding = attrs | {"rates": [1, 9, 9, 1], "padding": "SAME"}
    check("Dilation2D", x, weights[:2, :2], **in_padding)
    gradient = d.array(F32, *tf.raw_ops.Dilation2D(input=x, filter=weights, **attrs).shape)
    check("Dilation2DBackpropInput", x, weights, gradient, **attrs)
    check("Dilation2DBackpropFilter", x, weights, gradient, **attrs)


def test_jpeg_files_have_the_same_bytes(d):
    image = d.ints(0, 256, [*d.ints(1, 60, 2), d.pick(1, 3)]).astype(np.uint8)
    flags = {name: d.flag() for name in ("progressive", "optimize_size", "chroma_downsampling")}
    density = {"density_unit": d.pick("in", "cm"), "x_density": 72, "y_density": 600}
    check(
        "EncodeJpeg",
        image,
        quality=int(d.ints(101)),
        xmp_metadata=d.pick("", "<x/>"),
        **flags,
        **density,
    )
    check("EncodeJpegVariableQuality", image, I32(d.ints(101)))


def test_png_files_are_read_by_tensorflow(d):
    t = d.pick(np.uint8, np.uint16)
    images = d.ints(0, 65536, [2, *d.ints(1, 9, 2), d.ints(1, 5)]).astype(t)
    model = eager.model_of("EncodePng", [images], ["string"], {"compression": int(d.ints(-1, 10))})
    for file, image in zip(eager.run(model, images)[0], images, strict=True):
        np.testing.assert_array_equal(tf.io.decode_png(file, dtype=t), image)


def test_sequence_examples(d):
    def serialized():
        proto = tf.train.SequenceExample()
        for key in d.rng.choice(list("abc"), d.ints(0, 4), replace=False):
            proto.context.feature[key].int64_list.value.extend(d.ints(0, 99, 2))
            for _ in range(d.ints(0, 4)):
                step = proto.feature_lists.feature_list[key].feature.add()
                step.bytes_list.value.extend(d.array(object, 2 if key == "b" else d.ints(0, 3)))
        return proto.SerializeToString()

    nothing, keys = texts([]), [texts([key]) for key in (b"a", b"b", b"c")]
    attrs = {
        "context_sparse_types": [tf.int64],
        "context_dense_shapes": [tf.TensorShape([2])],
        "feature_list_sparse_types": [tf.string],
        "feature_list_dense_types": [tf.string],
        "feature_list_dense_shapes": [tf.TensorShape([1, 2])],
    }
    counts = {
        f"N{name}": 1 for name in ("context_sparse", "feature_list_sparse", "feature_list_dense")
    }
    ragged = {
        "context_ragged_value_types": [tf.int64],
        "context_ragged_split_types": [tf.int32],
        "feature_list_ragged_value_types": [tf.string],
        "feature_list_ragged_split_types": [tf.int64],
    }
    defaults = [longs([5, 6])]
    batch = np.array([serialized() for _ in range(3)], object)
    single = np.array(serialized(), object)
    inputs = batch, nothing, *keys, *keys, np.array([True]), defaults
    check("ParseSequenceExampleV2", *inputs, **attrs, **counts, **ragged)
    # For a single example, TensorFlow leaves the splits of ragged features uninitialised.
    inputs = single, nothing, *[*keys[:2], nothing] * 2, np.array([True]), defaults
    check("ParseSequenceExampleV2", *inputs, **attrs, **counts)
    counts["Ncontext_dense"] = 1
    names = {f"{name[1:]}_keys": ["a" if "sparse" in name else "b"] for name in counts}
    names["feature_list_dense_missing_assumed_empty"] = ["b"]
    check("ParseSequenceExample", batch, nothing, defaults, **attrs, **counts, **names)
    scalars = [[key.reshape([])] for key in keys[:2] * 2]
    check(
        "ParseSingleSequenceExample",
        single,
        keys[1],
        *scalars,
        defaults,
        texts(b""),
        derived=counts,
        **attrs,
    )
    attrs = {"sparse_keys": ["a"], "dense_keys": ["b"], "sparse_types": [tf.int64]}
    check(
        "ParseSingleExample",
        single,
        defaults,
        num_sparse=1,
        dense_shapes=[tf.TensorShape([2])],
        **attrs,
    )
