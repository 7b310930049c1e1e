"""One step of a simple recurrent network: equations 1–9 of Zuidema (1999), §2.1.

    h = f(W·input + W·context − θ)     (1)      δᴼ = o(1 − o)·(target − o)     (4)
    o = f(W·h − θ)                     (2)      δᴴ = h(1 − h)·Σ W·δᴼ           (5)
    f(x) = 1 / (1 + e⁻ˣ)               (3)      W += r·δ·source,  θ −= r·δ     (6–9)

`backward` only leaves r·δ behind. The next `forward` adds it to each weight as it reads that weight, which
halves the trips to memory. So the weights are up to date only after a step in which nothing was learnt.

`now` is the present frame's first tile. It alternates between 0 and `net.frame`. Lanes that are not `live`
keep their activations and learn nothing.
"""

from numpy import intp, uint

from fastrule.simd import (
    LANES,
    Fixed,
    Lanes,
    element,
    fma,
    gather,
    inlined,
    lane,
    load,
    logistic,
    maximum,
    select,
    splat,
    store,
)
from fastrule.srn.network import Layer, Net

LOSSES = PAPER, SIGNED_SQUARE, CROSS_ENTROPY = range(3)
Span = tuple[int, int, int]


@inlined
def unit(tiles: Lanes, per_tile: Fixed, at: int, index: int) -> Lanes:
    """Unit `index` of the layer that starts at tile `at`, in all the lanes of its run."""
    if per_tile.value == 1:
        return load(tiles, at + index)
    return element(tiles, at * LANES + index)


@inlined
def present(net: Net, now: int, symbol: Lanes, previous: Lanes) -> Span:
    """Set the input to `symbol`. Returns the input units that matter to this step or the last."""
    for tile in range(net.context_at):
        store(net.frames, now + tile, select(load(net.unit_numbers, tile) == symbol, 1.0, 0.0))
    if net.units_per_tile.value == 1:
        return 0, net.output.units, 1
    a, b = lane(symbol, 0), lane(previous, 0)
    return min(a, b), max(a, b) + 1, max(1, abs(a - b))


@inlined
def forward(net: Net, now: int, inputs: Span, remember: Lanes, live: Lanes, learning: bool) -> None:
    """Equations 1–3, and the last step's 6–9. The context is cleared where `remember` is false."""
    width, before = net.hidden_block, net.frame - now
    for block in range(net.hidden.blocks):
        tile = block * width.value
        context = select(remember, load(net.frames, before + net.hidden.at + tile, width), 0.0)
        store(net.frames, now + net.context_at + tile, context)
    _layer(net, net.hidden, width, now, inputs, net.output.units, net.context_at, live, learning)
    _layer(net, net.second, width, now, (0, 0, 1), 0, net.hidden.at, live, learning)
    _layer(net, net.output, net.output_block, now, (0, 0, 1), 0, net.top_at, live, learning)


@inlined
def _layer(
    net: Net,
    layer: Layer,
    width: Fixed,
    now: int,
    inputs: Span,
    skip: int,
    source_at: int,
    live: Lanes,
    learning: bool,
) -> None:
    """A layer fed by `inputs`, whose weights take `skip` rows, and by the hidden units at `source_at`."""
    weights, frames, per_tile, before = net.weights, net.frames, net.units_per_tile, net.frame - now
    for block in range(layer.blocks):
        tile, row = layer.at + block * width.value, layer.weights + block * layer.rows * width.value
        change, total = load(net.deltas, tile, width), load(weights, row, width)
        if learning:
            total += change
            store(weights, row, total)
        row += width.value
        i = inputs[0]
        while i < inputs[1]:
            sources = unit(frames, per_tile, before, i), unit(frames, per_tile, now, i)
            total = _connect(weights, row + i * width.value, width, change, sources, total, learning)
            i += inputs[2]
        row += skip * width.value
        for i in range(net.hidden.units):
            sources = (
                unit(frames, per_tile, before + source_at, i),
                unit(frames, per_tile, now + source_at, i),
            )
            total = _connect(weights, row + i * width.value, width, change, sources, total, learning)
        store(frames, now + tile, select(live, logistic(total), load(frames, before + tile, width)))


@inlined
def _connect(
    weights: Lanes,
    row: int,
    width: Fixed,
    change: Lanes,
    sources: tuple[Lanes, Lanes],
    total: Lanes,
    learning: bool,
) -> Lanes:
    """Add one source unit to `total`. `sources` is its activation at the last step and at this one."""
    w = load(weights, row, width)
    if learning:
        w = fma(change, sources[0], w)
        store(weights, row, w)
    return fma(w, sources[1], total)


@inlined
def judge(net: Net, now: int, target: Lanes) -> tuple[Lanes, Lanes]:
    """The symbol with the highest output, and the squared error summed over the outputs (§2.3)."""
    predicted, highest, squared = splat(0), splat(-1.0), splat(0.0)
    for k in range(net.output.units):
        o = unit(net.frames, net.units_per_tile, now + net.output.at, k)
        predicted, highest = select(o > highest, k, predicted), maximum(o, highest)
        error = select(target == k, o - 1.0, o)
        squared = fma(error, error, squared)
    return predicted, squared


@inlined
def backward(net: Net, now: int, target: Lanes, level: Lanes, rate: Lanes, live: Lanes, loss: int) -> None:
    """Equations 4–5, times the rate. Output `target` should be at `level`, and the others at 0."""
    width, rate = net.output_block, select(live, rate, 0.0)
    for block in range(net.output.blocks):
        tile = block * width.value
        o = load(net.frames, now + net.output.at + tile, width)
        error = select(load(net.unit_numbers, tile, width) == target, level, 0.0) - o
        if loss == SIGNED_SQUARE:
            error *= maximum(error, -error)
        error *= rate
        store(net.deltas, net.output.at + tile, error if loss == CROSS_ENTROPY else error * fma(-o, o, o))
    _pass_back(net, net.output, width, 0, net.output.at, now + net.top_at, net.top_at)
    if net.second.blocks:
        _pass_back(net, net.second, net.hidden_block, 0, net.second.at, now + net.hidden.at, net.hidden.at)
    if net.depth > 1:
        _through_time(net, now, live)


@inlined
def _pass_back(
    net: Net, layer: Layer, width: Fixed, skip: int, deltas_at: int, sources_at: int, into: int
) -> None:
    """Equation 5: from a layer's deltas to those of the hidden units that feed it."""
    block_width, per_tile, stride = net.hidden_block, net.units_per_tile, width.value
    for block in range(net.hidden.blocks):
        tile = block * block_width.value
        h = load(net.frames, sources_at + tile, block_width)
        total = h * 0.0
        for k in range(layer.units):
            # The weights from this block's units to unit k: a column of the layer's matrix.
            k_block, k_place = divmod(uint(k), uint(stride * per_tile.value))
            row = layer.weights + (intp(k_block) * layer.rows + 1 + skip) * stride
            if per_tile.value == 1:
                column = load(net.weights, row + tile * stride + intp(k_place), block_width, stride)
            else:
                rows = load(net.unit_numbers, tile, block_width) * (stride * LANES)
                column = gather(net.weights, rows + (row * LANES + intp(k_place)))
            total = fma(column, unit(net.deltas, per_tile, deltas_at, k), total)
        store(net.deltas, into + tile, total * fma(-h, h, h))


@inlined
def _through_time(net: Net, now: int, live: Lanes) -> None:
    """Carry δᴴ back through depth − 1 earlier steps, and apply their updates at once.

    A cleared context is 0, so its slope h(1 − h) stops the error there.
    """
    layer, width, frame, symbols = net.hidden, net.hidden_block, net.frame, net.output.units
    for age in range(1, net.depth):
        context = (now if age == 1 else age * frame) + net.context_at
        _pass_back(net, layer, width, symbols, (age - 1) * frame + layer.at, context, age * frame + layer.at)
    for block in range(layer.blocks):
        tile = layer.at + block * width.value
        for i in range(-1, symbols + layer.units):  # the bias, the inputs, the context
            row = layer.weights + (block * layer.rows + 1 + i) * width.value
            at, index = (0, max(i, 0)) if i < symbols else (net.context_at, i - symbols)
            w = load(net.weights, row, width)
            for age in range(1, net.depth):
                source = (
                    splat(1.0)
                    if i < 0
                    else unit(net.frames, net.units_per_tile, (age + 1) * frame + at, index)
                )
                w = fma(load(net.deltas, age * frame + tile, width), source, w)
            store(net.weights, row, w)
    for age in range(net.depth - 1, 0, -1):
        newer, older = now if age == 1 else age * frame, (age + 1) * frame
        for tile in range(layer.at):
            store(
                net.frames,
                older + tile,
                select(live, load(net.frames, newer + tile), load(net.frames, older + tile)),
            )
