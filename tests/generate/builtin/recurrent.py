"""LSTMs, RNNs and SVDF. Their state lives in variable tensors, from one step to the next.

    cifg   no input gate       peephole, projection, layernorm, clip   those parts of an LSTM
    major  time is the first axis      merged   both directions in one output
    aux    a second input with weights of its own      linked   the backward direction's own input

nn.py has the words for weights.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tests.generate.builtin.flatmodel import F32, QI8, QI16, QI32, QU8, Kind, Quant, Tensor
from tests.generate.builtin.kit import ACTIVATIONS, Case, Shape, recipe
from tests.generate.builtin.nn import symmetric, weight_kind, weights

TANH = ACTIVATIONS["tanh"]
Operands = list[Tensor | None]


def _state(shape: Shape, kind: Kind = F32, quant: Quant | None = None) -> Tensor:
    return Tensor(kind, shape, quant=quant, variable=True)


def _matrix(c: Case, x: Tensor, rows: int, columns: int) -> Tensor:
    return weights(c, x, [rows, columns], per_channel=False)


def _vector(c: Case, size: int, kind: Kind, span: tuple[float, float] = (-1, 1)) -> Tensor:
    values = c.values([size], F32, span, fixed=True)
    return c.const(values, kind, symmetric(values, kind) if kind.quantised else None)


def _bias(c: Case, size: int, scale: float | None) -> Tensor:
    values = c.values([size], F32, (-0.7, 0.7), fixed=True)
    return c.const(values, QI32, Quant(scale)) if scale else c.const(values, F32)


def _scale(*tensors: Tensor) -> float | None:
    """Of their product, if they are all quantised."""
    quants = [t.params() for t in tensors]
    return float(np.prod([q.scale for q in quants])) if all(quants) else None


def _sequence(c: Case, batch: int, width: int) -> Tensor:
    length = c.free(batch + 1, batch + 4)
    leading = [length, batch] if c.has("major") else [batch, length]
    return c.input([*leading, width] if "SEQUENCE" in c.name else [batch, width], span=(-2, 1.5))


def _options(c: Case, **more: Any) -> dict[str, Any]:
    if "SEQUENCE" in c.name:
        more["time_major"] = c.has("major")
    if "BIDIRECTIONAL" in c.name:
        more["merge_outputs"] = c.has("merged")
    if "LSTM" in c.name and c.has("clip"):
        more.update(cell_clip=c.rng.uniform(0.25, 0.4), proj_clip=c.rng.uniform(0.3, 0.5))
    activation = c.activation() or (0 if c.has("linear") else TANH)
    return {
        "fused_activation_function": activation,
        "asymmetric_quantize_inputs": c.has("asym"),
        **more,
    }


class _Lstm:
    """The operands of one direction. Lists run over the input, forget, cell and output gates."""

    def __init__(self, c: Case, x: Tensor, batch: int, width: int) -> None:
        self.gates = [not c.has("cifg"), True, True, True]
        integer, projected = x.kind.quantised, c.has("projection")
        self.cells = cells = c.number("cells", 5)
        outputs = cells - 2 if projected else cells
        hidden = Tensor(x.kind, [0], quant=c.quant(x.kind, (-1, 1)))
        self.quant = c.quant(x.kind, (-1.5, 1.5)) if projected else hidden.params()

        direct = self.each(lambda: _matrix(c, x, cells, width))
        if c.has("diagonal"):
            recurrent = self.each(lambda: _vector(c, cells, F32))
        else:
            recurrent = self.each(lambda: _matrix(c, x, cells, outputs))
        peepholes: Operands = [None] * 3
        if c.has("peephole"):
            peepholes = self.each(lambda: _vector(c, cells, QI16 if integer else weight_kind(c, x)))
            del peepholes[2]
        self.norms: Operands = [None] * 4
        scales = [w and _scale(x, w) for w in direct]
        if c.has("layernorm"):
            self.norms = self.each(lambda: _vector(c, cells, QI16 if integer else F32, (0.4, 1.4)))
            scales = [n and integer and n.params().scale / 1024 for n in self.norms]
        biases = [
            _bias(c, cells, s) if gate else None for gate, s in zip(self.gates, scales, strict=True)
        ]
        projection: Operands = [None, None]
        if projected:
            w = _matrix(c, x, outputs, cells)
            projection = [w, None if c.has("nobias") else _bias(c, outputs, _scale(hidden, w))]
        self.parameters = [*direct, *recurrent, *peepholes, *biases, *projection]

        cell = (QI16, Quant(2.0 ** -c.between(11, 12))) if integer else (F32, None)
        self.states = [_state([batch, outputs], x.kind, self.quant), _state([batch, cells], *cell)]
        sums = [Tensor(QI16, [0], quant=Quant(c.rng.uniform(8, 12) / 2**15)) for _ in range(4)]
        self.intermediates = [*sums, hidden] if integer else []

    def each(self, make: Any) -> Operands:
        return [make() if gate else None for gate in self.gates]


LSTMS = "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM"


@recipe(LSTMS, "f32 qi8", "state cells8_cifg_peephole_state cells9_projection_clip_state")
@recipe(LSTMS, "f32 qi8", "peephole_projection_layernorm_state")
@recipe(LSTMS, "f32", "hybrid_state cifg_peephole_projection_layernorm_hybrid_asym_state")
@recipe("LSTM", "f32", "relu6_state cifg_layernorm_state projection_nobias_state hybrid_u8w_state")
@recipe("UNIDIRECTIONAL_SEQUENCE_LSTM", "f32 qi8", "major_twice cells17_resize")
@recipe("UNIDIRECTIONAL_SEQUENCE_LSTM", "f32", "major_hybrid_clip_twice diagonal_twice f16w_twice")
def lstm(c: Case) -> None:
    batch, width = c.between(1, 3), c.pick(3, 6, 11)
    x = _sequence(c, batch, width)
    cell = _Lstm(c, x, batch, width)
    norms = cell.norms if c.has("layernorm") or c.flip() else []  # Old files have 20 operands.
    options = _options(c, **({"diagonal_recurrent_tensors": True} if c.has("diagonal") else {}))
    c.byte_limit = 14000
    operands = [x, *cell.parameters, *cell.states, *norms]
    c.emit(c.name, operands, [c.result(x.kind, cell.quant)], cell.intermediates, **options)


@recipe("LSTM", "f32 qu8", "basic_twice")
def basic_lstm(c: Case) -> None:
    """The kernel with one weight matrix, whose state is passed in and out."""
    batch, width, cells = c.between(1, 3), c.pick(3, 5), c.pick(4, 7)
    wide = QI16 if c.kind == QU8 else F32
    unit, state = (Quant(2.0**-7, 128), Quant(2.0**-11)) if c.kind == QU8 else (None, None)
    x, h = (c.input([batch, n], span=(-1, 1), like=unit) for n in (width, cells))
    w = _matrix(c, x, 4 * cells, width + cells)
    operands = [x, h, w, _bias(c, 4 * cells, _scale(x, w))]
    operands.append(c.input([batch, cells], wide, (-2, 2), state))
    results = [c.result(*like) for like in ((c.kind, unit), (wide, state)) * 2]
    c.emit("LSTM", operands, results, fused_activation_function=TANH, kernel_type=1)
    c.output(*results[:2])


def _second_input(c: Case, x: Tensor) -> Tensor | None:
    return c.input(x.shape or [], span=(-2, 1.5)) if c.has("aux", "linked") else None


def _directions(c: Case) -> list[Tensor]:
    return [c.result(F32) for _ in range(1 if c.has("merged") else 2)]


# TFLite's merged LSTM writes past its states unless it is time-major, and its time-major hybrid RNN
# goes through the sequence once for each step. tests/test_recurrent_ops.py covers those two.
BIDIRECTIONAL = "twice major_merged_twice major_linked_twice"


@recipe("BIDIRECTIONAL_SEQUENCE_LSTM", "f32", BIDIRECTIONAL + " major_aux_merged_twice")
@recipe("BIDIRECTIONAL_SEQUENCE_LSTM", "f32", "major_hybrid_twice major_merged_hybrid_asym_resize")
@recipe("BIDIRECTIONAL_SEQUENCE_LSTM", "f32", "cifg_peephole_twice major_projection_clip_twice")
def bidirectional_lstm(c: Case) -> None:
    batch, width = c.between(2, 3), c.pick(4, 6)
    x = _sequence(c, batch, width)
    forward, backward = _Lstm(c, x, batch, width), _Lstm(c, x, batch, width)
    operands = [x, *forward.parameters, *backward.parameters, *forward.states, *backward.states]
    operands.append(_second_input(c, x))
    for side in (forward, backward):
        used = [gate and c.has("aux") for gate in side.gates]
        operands += [_matrix(c, x, side.cells, width) if gate else None for gate in used]
    c.byte_limit = 14000
    c.emit(c.name, operands, _directions(c), **_options(c))


def _rnn(c: Case, x: Tensor, batch: int, width: int, units: int) -> list[Tensor]:
    matrices = [_matrix(c, x, units, columns) for columns in (width, units)]
    return [*matrices, _bias(c, units, None), _state([batch, units])]


@recipe("RNN UNIDIRECTIONAL_SEQUENCE_RNN", "f32", "state relu_hybrid_state hybrid_asym_state")
@recipe("RNN", "f32", "relu6_state linear_state")
@recipe("UNIDIRECTIONAL_SEQUENCE_RNN", "f32", "major_relu_resize major_hybrid_twice")
def rnn(c: Case) -> None:
    batch, width = c.between(2, 3), c.pick(3, 5, 17)
    x = _sequence(c, batch, width)
    c.op(c.name, x, *_rnn(c, x, batch, width, c.pick(4, 7, 9)), **_options(c))


@recipe("BIDIRECTIONAL_SEQUENCE_RNN", "f32", BIDIRECTIONAL + " aux_merged_twice")
@recipe("BIDIRECTIONAL_SEQUENCE_RNN", "f32", "hybrid_twice merged_hybrid_asym_relu_resize")
def bidirectional_rnn(c: Case) -> None:
    batch, width, sizes = c.between(2, 3), c.pick(3, 5), c.rng.sample([3, 4, 7], 2)
    x = _sequence(c, batch, width)
    operands: Operands = [x, *(t for units in sizes for t in _rnn(c, x, batch, width, units))]
    operands.append(_second_input(c, x))
    operands += [_matrix(c, x, units, width) if c.has("aux") else None for units in sizes]
    c.emit(c.name, operands, _directions(c), **_options(c))


@recipe("SVDF", "f32", "rank1_linear_state rank2_relu_state rank3_nobias_memory2_state")
@recipe("SVDF", "f32", "rank1_relu_hybrid_state rank2_linear_hybrid_asym_state")
@recipe("SVDF", "qi8", "rank1_relu_state rank2_relu_memory2_state")
def svdf(c: Case) -> None:
    """The int8 kernel insists on RELU as its activation, and then does not apply it."""
    batch, width, units, rank = c.between(2, 3), c.pick(5, 17), c.pick(3, 5), c.number("rank", 1)
    filters, memory, integer = units * rank, c.number("memory", c.pick(3, 5, 9)), c.kind == QI8
    x = _sequence(c, batch, width)
    taps = c.values([filters, memory], F32, (-0.7, 0.7), fixed=True)
    kind = QI16 if integer else weight_kind(c, x)
    time = c.const(taps, kind, symmetric(taps, kind) if kind.quantised else None)
    state = _state([batch, memory * filters], *((QI16, Quant(6 / 2**15)) if integer else ()))
    offset = None if c.has("nobias") else _bias(c, units, _scale(state, time))
    operands = x, _matrix(c, x, filters, width), time, offset, state
    c.op("SVDF", *operands, like=c.quant(c.kind, (-4, 4)), **_options(c, rank=rank))
