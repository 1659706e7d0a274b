"""The image, pooling and detection ops against TensorFlow's, on seeded inputs."""

import io
import itertools

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from tests import image_files as files
from tests.modelkit import Model, Refused, run


def agree(op, inputs, outputs=("float32",), tolerance=0, **attrs):
    """Both give the same results, or both refuse. Returns whether there were results."""
    arrays = {
        name: np.asarray(x, {bytes: object, int: "int32", float: "float32"}.get(type(x)))
        for name, x in inputs.items()
    }
    model = Model()
    sources = [
        model.main.input(x.shape, "string" if x.dtype == object else x.dtype.name)
        for x in arrays.values()
    ]
    known = {name: value for name, value in attrs.items() if name != "dtype"}
    model.main.flex(op, sources, [model.main.output([], dtype) for dtype in outputs], **known)
    try:
        wanted = getattr(tf.raw_ops, op)(**{k: tf.constant(x) for k, x in arrays.items()}, **attrs)
    except tf.errors.OpError:
        with pytest.raises(Refused):
            run(model, *arrays.values())
        return False
    for got, want in zip(run(model, *arrays.values()), tf.nest.flatten(wanted), strict=True):
        assert got.shape == want.shape, attrs
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance, err_msg=str(attrs))
    return True


def combinations(**choices):
    for values in itertools.product(*choices.values()):
        yield dict(zip(choices, values, strict=True))


def encoded(kind, mode, size=(37, 43), seed=0, **options):
    noise = np.random.default_rng(seed).integers(0, 256, (*size, 4), np.uint8)
    stream = io.BytesIO()
    Image.fromarray(noise).convert("RGB" if mode == "P" else mode).convert(mode).save(
        stream, kind, **options
    )
    return stream.getvalue()


JPEGS = {
    "444": encoded("JPEG", "RGB", subsampling=0),
    "422": encoded("JPEG", "RGB", subsampling=1, restart_marker_blocks=3),
    "420": encoded("JPEG", "RGB", subsampling=2),
    "tiny": encoded("JPEG", "RGB", size=(3, 2)),
    "progressive": encoded("JPEG", "RGB", progressive=True),
    "grey": encoded("JPEG", "L"),
    "cmyk": encoded("JPEG", "CMYK"),
    "plain_cmyk": encoded("JPEG", "CMYK").replace(b"Adobe", b"Other"),
}


@pytest.mark.parametrize("name", JPEGS)
def test_jpeg_attributes(name):
    for attrs in combinations(
        channels=[0, 1, 3, 4],
        ratio=[1, 2, 4, 8],
        fancy_upscaling=[False, True],
        dct_method=["", "INTEGER_ACCURATE"],
    ):
        agree("DecodeJpeg", {"contents": JPEGS[name]}, ["uint8"], **attrs)
        inputs = {
            "contents": JPEGS[name],
            "crop_window": np.int32([5, 19, 16, 20]) // attrs["ratio"],
        }
        agree("DecodeAndCropJpeg", inputs, ["uint8"], **attrs)


@pytest.mark.parametrize("name", JPEGS)
def test_jpegs_that_are_cut_short(name):
    file = JPEGS[name]
    for size in [*range(3, len(file), 61), len(file) - 2, len(file) - 1]:
        inputs = {"contents": file[:size].rstrip(b"\xff")}  # TensorFlow hangs on half a marker.
        for attrs in {}, {"acceptable_fraction": 0.3}, {"try_recover_truncated": True}:
            agree("DecodeJpeg", inputs, ["uint8"], **attrs)


@pytest.mark.parametrize("transparent", [False, True])
@pytest.mark.parametrize(
    ("colour_type", "channels", "depths"),
    [
        (files.GREY, 1, [1, 2, 4, 8, 16]),
        (files.RGB, 3, [8, 16]),
        (files.PALETTE, 1, [1, 4, 8]),
        (files.GREY_ALPHA, 2, [8, 16]),
        (files.RGBA, 4, [8, 16]),
    ],
)
def test_every_kind_of_png(colour_type, channels, depths, transparent):
    rng = np.random.default_rng(1)
    for bits in depths:
        samples = rng.integers(0, 2**bits, (5, 11, channels))
        chunks = {"gAMA": (45455).to_bytes(4)} if bits == 16 else {}
        if colour_type == files.PALETTE:
            chunks["PLTE"] = rng.bytes(3 << bits)
        if transparent and channels % 2:
            chunks["tRNS"] = samples[0, 0].astype(">u2").tobytes()
        inputs = {"contents": files.png(samples, colour_type, bits, **chunks)}
        for attrs in combinations(channels=[0, 1, 3, 4], dtype=["uint8", "uint16", "float32"]):
            assert agree("DecodeImage", inputs, [attrs["dtype"]], **attrs)


def test_each_op_with_each_format():
    rng = np.random.default_rng(2)
    palette, indices = rng.integers(1, 256, (8, 3), np.uint8), rng.integers(0, 8, (9, 7))
    frames = [
        files.gif_frame(indices[:5], top=2, transparent=1),
        files.gif_frame(indices, left=3, transparent=2, interlaced=True),
    ]
    bitmaps = [encoded("BMP", mode) for mode in ("L", "RGB", "RGBA", "1")]
    animation = files.gif(palette, *frames)
    others = [encoded("GIF", "P"), encoded("PNG", "LA"), JPEGS["420"], JPEGS["grey"]]
    for file in animation, animation[:-1], *bitmaps, bitmaps[1] + b"\0", *others:
        inputs = {"contents": file}
        agree("DecodeGif", inputs, ["uint8"])
        for channels in 0, 1, 3, 4:
            for op in "DecodeJpeg", "DecodePng", "DecodeBmp":
                agree(op, inputs, ["uint8"], channels=channels)
            for attrs in combinations(
                dtype=["uint8", "uint16", "float32"], expand_animations=[False, True]
            ):
                agree("DecodeImage", inputs, [attrs["dtype"]], channels=channels, **attrs)


def images(rng, rank=4):
    shape = 2, *rng.integers(1, 40 if rank == 4 else 9, rank - 2), rng.choice([1, 3, 10])
    return rng.uniform(0, 99, shape).astype(rng.choice(["float32", "float64", "uint8", "float16"]))


def test_resizing():
    rng = np.random.default_rng(3)
    kernels = [
        "lanczos1",
        "lanczos3",
        "lanczos5",
        "gaussian",
        "box",
        "triangle",
        "keyscubic",
        "mitchellcubic",
    ]
    for _ in range(40):
        inputs = {"images": images(rng), "size": rng.integers(1, 60, 2, np.int32)}
        for attrs in combinations(align_corners=[False, True], half_pixel_centers=[False, True]):
            agree("ResizeBicubic", inputs, tolerance=1e-4, **attrs)
        for aligns in False, min(inputs["images"].shape[1:3]) > 1:
            assert agree("ResizeArea", inputs, tolerance=1e-4, align_corners=aligns)
        inputs["scale"] = np.float32(inputs["size"] / inputs["images"].shape[1:3])
        inputs["translation"] = np.float32(rng.uniform(-3, 3, 2) * rng.integers(2))
        for attrs in combinations(kernel_type=kernels, antialias=[False, True]):
            assert agree("ScaleAndTranslate", inputs, tolerance=2e-4, **attrs)


def test_crops_and_patches():
    rng = np.random.default_rng(4)
    for _ in range(60):
        inputs = {
            "image": images(rng),
            "boxes": np.float32(rng.integers(-3, 14, (9, 4)) / 10),
            "box_ind": rng.integers(0, 2, 9, np.int32),
            "crop_size": rng.integers(1, 12, 2, np.int32),
        }
        for method in "bilinear", "nearest":
            assert agree("CropAndResize", inputs, method=method, extrapolation_value=-2.0)
        x = inputs["image"]
        attrs = {k: [1, *rng.integers(1, 5, 2).tolist(), 1] for k in ("ksizes", "strides", "rates")}
        for padding in "SAME", "VALID":
            agree("ExtractImagePatches", {"images": x}, [x.dtype.name], padding=padding, **attrs)


def test_pooling():
    rng = np.random.default_rng(5)
    for padding in ["SAME", "VALID"] * 20:
        sizes, strides = ([1, *rng.integers(1, 4, 3).tolist(), 1] for _ in range(2))
        # With wider gaps, TensorFlow's 3-D kernels pad by less than nothing, unlike its others.
        strides = np.minimum(strides, np.add(sizes, 1)).tolist()
        x = np.pad(np.float32(images(rng, 5)), [(0, 0), *[(1, 1)] * 3, (0, 0)])
        attrs = {"ksize": sizes, "strides": strides, "padding": padding}
        assert agree("MaxPool3D", {"input": x}, **attrs)
        assert agree("AvgPool3D", {"input": x}, tolerance=1e-4, **attrs)
        del sizes[1], strides[1]
        x = np.where(x[:, 1] > 90, np.nan, x[:, 1] // 20).astype(rng.choice(["float32", "float64"]))
        outputs = [x.dtype.name, "int64"]
        assert agree(
            "MaxPoolWithArgmax", {"input": x}, outputs, include_batch_in_index=True, **attrs
        )


def test_suppression():
    rng = np.random.default_rng(6)
    for most in [-1, 0, 3, 20, 500] * 4:
        classes = int(rng.choice([0, 1, 5]))
        boxes = np.float32(rng.uniform(-0.1, 1.1, (2, 150, rng.choice([1, classes]), 4)))
        scores = np.float32(rng.uniform(-0.2, 1, (2, 150, classes)))
        thresholds = {"iou_threshold": float(rng.choice([0, 0.3, 0.7])), "score_threshold": 0.1}
        inputs = {"boxes": boxes, "scores": scores, "max_output_size_per_class": most}
        for attrs in combinations(pad_per_class=[False, True], clip_boxes=[False, True]):
            operands = inputs | {"max_total_size": 40} | thresholds
            agree("CombinedNonMaxSuppression", operands, ["float32"] * 3 + ["int32"], **attrs)
        inputs = {
            "boxes": np.float32(rng.integers(0, 9, (150, 4))),
            "scores": np.float32(rng.integers(0, 30, 150)),
            "max_output_size": most,
        }
        for sigma, pads in itertools.product([0.0, 0.4], [False, True]):
            operands = inputs | thresholds | {"soft_nms_sigma": sigma}
            outputs = ["int32", "float32", "int32"]
            agree("NonMaxSuppressionV5", operands, outputs, 1e-5, pad_to_max_output_size=pads)
