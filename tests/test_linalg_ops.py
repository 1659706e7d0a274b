"""Products, solvers and decompositions against NumPy's, and what they refuse."""

import random
import re

import numpy as np
import pytest

from tests.casekit.runners import Refused
from tests.modelkit import Interpreter, Model, run
from tests.test_array_ops import Node
from tests.test_signal_ops import noise

WIDE = ["float64", "complex128"]


def flex(op, *inputs, outputs=1, **attrs):
    return Node(
        op, [np.asarray(x, order="C") for x in inputs], attrs, outputs, inputs[0].dtype.name
    )


def einsum(equation, *inputs):
    return flex("Einsum", *inputs, equation=equation)


def whole(shape, dtype="float32"):
    """Small integers, whose sums of products are exact in every type."""
    values = np.round(noise(shape, dtype if dtype.startswith("complex") else "float32") * 1.5)
    return np.asarray(np.abs(values) if dtype.startswith("uint") else values).astype(dtype)


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def assert_close(got, want, tolerance=1e-12):
    assert got.shape == np.shape(want)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * np.abs(want).max(initial=0))


@pytest.mark.parametrize("dtype", ["float32", "float16", "int32", "uint8", "complex64", *WIDE])
@pytest.mark.parametrize("flips_x", [False, True])
@pytest.mark.parametrize("flips_y", [False, True])
def test_products(dtype, flips_x, flips_y):
    x, y = whole([2, 1, 13, 37], dtype), whole([3, 37, 21], dtype)
    given = adjoint(x) if flips_x else x, adjoint(y) if flips_y else y
    flex("BatchMatMulV2", *given, adj_x=flips_x, adj_y=flips_y).gives(x @ y)
    x, y = x[1, 0], y[2]
    given = x.T if flips_x else x, y.T if flips_y else y
    flex("MatMul", *given, transpose_a=flips_x, transpose_b=flips_y).gives(x @ y)


def test_integer_products_wrap():
    x = np.full([2, 3], 2**62 + 12345, np.int64)
    flex("MatMul", x, x.T).gives(x @ x.T)


def test_long_dot_products_stay_accurate():
    x = np.full(2**20, 0.1, np.float32)
    assert_close(*einsum("i,i->", x, x).run(), 2**20 * float(x[0]) ** 2, 1e-7)


def test_long_matrix_products_stay_accurate():
    x, y = np.abs(noise([7, 40_001], "float32")), np.full([40_001, 19], 0.1, np.float32)
    y *= np.arange(19)
    assert_close(*flex("MatMul", x, y).run(), x.astype(float) @ y, 3e-7)


@pytest.mark.parametrize("flips", [False, True])
@pytest.mark.parametrize("sizes", [(200, 300, 150), (401, 3, 1100), (5, 9000, 3)])
def test_varying_factors_are_multiplied_in_blocks(sizes, flips):
    rows, depth, columns = sizes
    x, y = noise([2, rows, depth], "float32"), noise([2, depth, columns], "float32")
    given = [np.ascontiguousarray(adjoint(z) if flips else z) for z in (x, y)]
    model = Model()
    inputs = [model.main.input(z.shape) for z in given]
    model.main.flex("BatchMatMulV2", inputs, [model.main.output([])], adj_x=flips, adj_y=flips)
    with Interpreter(model) as one, Interpreter(model, 3) as three:
        (got,) = one.run(None, given)
        assert_close(got, x.astype(float) @ y, 2e-6)
        np.testing.assert_array_equal(three.run(None, given)[0], got)
        assert one.profile(*given)[0].multiply_adds == got.size * depth
        # Beside the tensors there is room for a block, and no copy of a whole factor.
        assert one.memory_use().peak_bytes < x.nbytes + y.nbytes + got.nbytes + 300_000


@pytest.mark.parametrize(("dtype", "depth"), [("complex64", 131), ("complex128", 3), ("int64", 70)])
def test_wide_products_span_several_blocks(dtype, depth):
    x, y = whole([2, 100, depth], dtype), whole([2, 260, depth], dtype)
    flex("BatchMatMul", x, y, adj_y=True).gives(x @ adjoint(y))
    flex("BatchMatMul", x[..., :1], y[..., :1], adj_y=True).gives(x[..., :1] @ adjoint(y[..., :1]))


def random_equation(chance):
    """With the shapes of its inputs."""
    lengths = {name: chance.choice([0, *[1, 2, 3, 5, 18] * 6]) for name in "abcd"}
    broadcast = [chance.randint(2, 3) for _ in range(chance.choice([0, 0, 1, 2]))]
    terms, shapes = [], []
    for _ in range(chance.choice([1, 2, 2])):
        term = chance.choices("abcd", k=chance.randint(0, 3))
        shape = [lengths[name] for name in term]
        if broadcast and chance.random() < 0.8:
            at = chance.randint(0, len(term))
            term.insert(at, "...")
            shape[at:at] = [chance.choice([1, n, n]) for n in broadcast[chance.randint(0, 1) :]]
        terms.append(term)
        shapes.append(shape)
    names = sorted({name for term in terms for name in term})
    kept = [name for name in names if name == "..." or chance.random() < 0.6]
    chance.shuffle(kept)
    return ",".join(map("".join, terms)) + "->" + "".join(kept), shapes


@pytest.mark.parametrize("dtype", ["float32", "int64", "complex64"])
def test_random_equations(dtype):
    chance = random.Random(dtype)
    for _ in range(120):
        equation, shapes = random_equation(chance)
        inputs = [whole(shape, dtype) for shape in shapes]
        (got,) = einsum(equation, *inputs).run()
        want = np.asarray(np.einsum(equation, *inputs))
        np.testing.assert_array_equal(got, want, f"{equation} of {shapes}", strict=True)


@pytest.mark.parametrize("equation", ["ij,kj->ki", "ij,ij->i", "ij->j"])
def test_einsum_in_bfloat16(equation):
    x, model = whole([5, 19]), Model()
    graph = model.main
    narrow, result = graph.tensor([], "bfloat16"), graph.tensor([], "bfloat16")
    count = 1 + equation.count(",")
    graph.builtin("CAST", [graph.input(x.shape)], [narrow])
    graph.flex("Einsum", [narrow] * count, [result], equation=equation)
    graph.builtin("CAST", [result], [graph.output([])])
    np.testing.assert_array_equal(*run(model, x), np.einsum(equation, *[x] * count))


def test_a_label_that_recurs_in_the_output_fills_a_diagonal():
    x = whole([3, 4])
    einsum("ij->ii", x).gives(np.diag(x.sum(1)))
    einsum("ij,kj->kik", x, x).gives(np.einsum("ij,kj,kl->kil", x, x, np.eye(3, dtype=x.dtype)))


@pytest.mark.parametrize("shape", [[6, 20], [2, 6, 20]])
def test_constant_weights_outlast_resizing_and_no_run_allocates(shape):
    weights, model = whole(shape), Model()
    inputs = [model.main.input([1, 6]), model.main.constant(weights)]
    equation = "...ji,...jk->...ki"
    model.main.flex("Einsum", inputs, [model.main.output([])], equation=equation)
    with Interpreter(model) as interpreter:
        for x in (whole([6, 3]), whole([4, 2, 6, 5]), whole([1, 6, 1])):
            interpreter.run(None, [x])
            allocations = interpreter.memory_use().allocations
            (got,) = interpreter.run(None, [x])
            assert interpreter.memory_use().allocations == allocations
            np.testing.assert_array_equal(got, np.einsum(equation, x, weights))


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize("size", [1, 2, 41])
def test_solvers(dtype, size):
    a, b = noise([5, size, size], dtype), noise([5, size, 3], dtype)
    assert_close(*flex("MatrixInverse", a).run(), np.linalg.inv(a))
    assert_close(*flex("MatrixSolve", a, b).run(), np.linalg.solve(a, b))
    assert_close(*flex("MatrixSolve", a, b, adjoint=True).run(), np.linalg.solve(adjoint(a), b))
    assert_close(*flex("MatrixDeterminant", a).run(), np.linalg.det(a))
    assert_close(np.stack(flex("LogMatrixDeterminant", a, outputs=2).run()), np.linalg.slogdet(a))
    definite = a @ adjoint(a) + np.eye(size)
    assert_close(*flex("Cholesky", np.tril(definite)).run(), np.linalg.cholesky(definite))


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("flips", [False, True])
@pytest.mark.parametrize("batches", [([3], []), ([], [3]), ([2, 1], [3])])
def test_triangular_solve(lower, flips, batches):
    a = noise([*batches[0], 6, 6], "complex128") + 4 * np.eye(6)
    b = noise([*batches[1], 6, 2], "complex128")
    triangle = np.tril(a) if lower else np.triu(a)
    (got,) = flex("MatrixTriangularSolve", a, b, lower=lower, adjoint=flips).run()
    assert_close(got, np.linalg.solve(adjoint(triangle) if flips else triangle, b))


def awkward(rows, columns, dtype):
    """Of full, low and no rank, with equal values, graded, and near the ends of the range."""
    x = noise([rows, columns], dtype)
    graded = x * 0.01 ** np.arange(columns)
    shifted = np.eye(rows, columns, 1)
    return np.array([x, x[:, :1] * x[:1], x * 0 + 1, x * 0, shifted, graded, x * 1e300, x / 1e280])


def assert_orthonormal(basis):
    assert_close(adjoint(basis) @ basis, np.eye(basis.shape[1]))


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (7, 3), (9, 14), (30, 30), (3, 0), (0, 2)])
def test_svd_and_qr(dtype, full, shape):
    batch, short = awkward(*shape, dtype), min(shape)
    widths = shape if full else (short, short)
    svd = flex("Svd", batch, outputs=3, full_matrices=full).run()
    qr = flex("Qr", batch, outputs=2, full_matrices=full).run()
    for a, s, u, v, q, r in zip(batch, *svd, *qr, strict=True):
        assert (u.shape[1], v.shape[1], q.shape[1]) == (*widths, widths[0])
        assert_close(s, np.linalg.svd(a, compute_uv=False))
        assert_close(u[:, :short] * s @ adjoint(v[:, :short]), a)
        assert_close(q @ np.triu(r), a)
        assert not np.tril(r, -1).any()
        for basis in (u, v, q):
            assert_orthonormal(basis)
    assert_close(flex("Svd", batch, outputs=3, compute_uv=False).run()[0], svd[0], 0)


@pytest.mark.parametrize(
    "root",
    [
        np.array([[3.0]]),
        np.array([[1.0, -2], [2, 1]]),
        np.array([[1.0, 2], [2, 4]]),
        np.array([[2.0, 1, 0], [0, 2, 1], [0, 0, 2]]),
        noise([25, 25], "float64") + 7 * np.eye(25),
        (noise([12, 12], "complex128") + 8 * np.eye(12)) * 1e140,
    ],
)
def test_square_root_is_the_principal_one(root):
    singular = np.linalg.matrix_rank(root) < len(root)
    assert_close(*flex("MatrixSquareRoot", root @ root).run(), root, 1e-7 if singular else 1e-12)


def test_square_root_of_a_cyclic_permutation():
    a = np.roll(np.eye(5), 1, 0)
    (root,) = flex("MatrixSquareRoot", a).run()
    assert_close(root @ root, a)


def test_what_has_no_answer_is_nan_and_spares_its_neighbours():
    a = np.array([[[4, 0], [0, 9]], [[-1, 0], [0, 4]], [[np.inf, 1], [np.nan, 4]]], np.float32)
    roots, nans = [[2, 0], [0, 3]], np.full([2, 2], np.nan)
    flex("MatrixSquareRoot", a).gives(np.array([roots, nans, nans], np.float32))
    flex("Cholesky", a[:2]).gives(np.array([roots, np.tril(nans)], np.float32))
    flex("MatrixDeterminant", a).gives(np.array([36, -4, np.nan], np.float32))
    np.testing.assert_array_equal(flex("Svd", a, outputs=3).run()[0], [[9, 4], [4, 1], nans[0]])


def test_a_determinant_does_not_overflow_on_the_way():
    a = np.diag([1e200, 1e200, -1e-200, 1e-200])
    assert_close(*flex("MatrixDeterminant", a).run(), -1)


X = whole([2, 3])
SQUARES = np.tile(np.eye(4, dtype=np.float32), [900, 1, 1])
SQUARES[[500, 800], 2] = 0


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (flex("MatMul", X, X), "rows of length 3 cannot meet columns of length 2"),
        (flex("MatMul", SQUARES, SQUARES), "both inputs must have rank 2"),
        (flex("BatchMatMul", SQUARES, SQUARES[:1]), "shapes [900] and [1], but must be alike"),
        (flex("BatchMatMulV2", SQUARES, SQUARES[:2]), "broadcast"),
        (einsum("ij", X), "equation 'ij': it has no '->'"),
        (einsum("ij,j,j->", X, X, X), "more than two inputs"),
        (einsum("ij,j->", X), "it is for 2 inputs, but there are 1"),
        (einsum("i->i", X), "a term names 1 axes, but its input has rank 2"),
        (einsum("i..j->i", X), "one ellipsis"),
        (einsum("ij->k", X), "no input has the axis 'k'"),
        (einsum("ij,ij->", X, X[:1]), "axis 'i' has both length 2 and length 1"),
        (einsum("...j->j", X), "1 axes broadcast, but the output has no ellipsis"),
        (einsum("ij->" + "i" * 300, X), "the output has rank 300"),
        (flex("MatrixInverse", X), "the matrix is 2 by 3, but must be square"),
        (flex("MatrixInverse", SQUARES), "matrix 500 is not invertible"),
        (flex("MatrixSolve", SQUARES, SQUARES), "matrix 500 is not invertible"),
        (flex("MatrixSolve", SQUARES, SQUARES[0]), "shapes [900] and [], but must be alike"),
        (flex("MatrixTriangularSolve", SQUARES, X), "has 4 rows, but the right-hand side has 2"),
        (flex("Svd", X), "it has 1 outputs, but the op has 3"),
        (flex("Cholesky", X.astype(np.int32)), "of type int32"),
    ],
)
def test_refusals(node, message):
    with pytest.raises(Refused, match=re.escape(message)):
        node.run()
