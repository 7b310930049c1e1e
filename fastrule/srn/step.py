"""One step of a simple recurrent network: equations 1–9 of Zuidema (1999), §2.1.

    h = f(W·input + W·context − θ)     (1)      δᴼ = o(1 − o)·(target − o)     (4)
    o = f(W·h − θ)                     (2)      δᴴ = h(1 − h)·Σ W·δᴼ           (5)
    f(x) = 1 / (1 + e⁻ˣ)               (3)      W += r·δ·source,  θ −= r·δ     (6–9)

`backward` only leaves r·δ behind. The next `forward` adds it to each weight as it reads that weight, which
saves a trip to memory. So the weights are up to date only after a step at rate 0.

`now` is the first tile of the present frame in the ring of frames. The context is the last frame's hidden
layer times the present frame's *keep*, which is 0 where the context is cleared and otherwise 1.
"""

from typing import Any

from numpy import intp, uint

from fastrule.simd import (
    LANES,
    Fixed,
    Lanes,
    each_register,
    element,
    first_register,
    fma,
    gather,
    inlined,
    lane,
    load,
    maximum,
    minimum,
    rotate_registers,
    scaled_logistic,
    select,
    splat,
    store,
    to_float,
)
from fastrule.srn.network import KEEP, SCALE, SYMBOL, UNSCALE, Layer, Net

PAPER, SIGNED_SQUARE, CROSS_ENTROPY = range(3)
CLIP = 1.0  # on r·δ at earlier steps, which can otherwise explode
Inputs = tuple[Lanes, Lanes, Any]
"""The last step's symbol and this one's. Then None; or, in their place, both steps' real-valued inputs."""
Sources = tuple[tuple[int, Lanes], tuple[int, Lanes]]
"""For the last step and this one: where some hidden units lie, and a factor of 0 or 1 on them."""
Sums = tuple[bool, int, Lanes]
"""Whether a block waits for its logistic, where its activations belong, and its sums."""


@inlined
def unit(tiles: Lanes, per_tile: Fixed, at: int, index: int) -> Lanes:
    """Unit `index` of the layer that starts at tile `at`, in all the lanes of its run."""
    if per_tile.value == 1:
        return load(tiles, at + index)
    return element(tiles, at * LANES + index)


@inlined
def earlier(net: Net, now: int) -> int:
    return (now if now else len(net.frames)) - net.frame


@inlined
def later(net: Net, now: int) -> int:
    return now + net.frame if now + net.frame < len(net.frames) else 0


@inlined
def _keep(net: Net, then: int) -> Lanes:
    return load(net.frames, then + KEEP) if net.clears.value else splat(1.0)


@inlined
def no_change(net: Net) -> Lanes:
    """What `forward` takes in place of `backward`'s result before the first step."""
    return splat(0.0, net.hidden_block)


@inlined
def frozen_forward(net: Net, now: int, symbol: Lanes, remember: Lanes) -> None:
    forward(net, now, (symbol, symbol, None), remember, no_change(net), False)


@inlined
def forward(net: Net, now: int, inputs: Inputs, remember: Lanes, change: Lanes, learning: bool) -> None:
    """Equations 1–3, and the last step's 5–9. The context is cleared where `remember` is false."""
    frames, width, before, one = net.frames, net.hidden_block, earlier(net, now), splat(1.0)
    if net.clears.value:
        store(frames, now + KEEP, select(remember, 1.0, 0.0))
    if net.depth > 1:
        store(frames, now + SYMBOL, to_float(inputs[1]))

    change, waiting = _recurrent_block(net, now, 0, inputs, change, (False, 0, change), learning)
    for block in range(1, net.hidden.blocks):
        change, waiting = _recurrent_block(net, now, block, inputs, change, waiting, learning)

    first = (before + net.hidden.at, one), (now + net.hidden.at, one)
    for block in range(net.second.blocks):
        waiting = _upper_block(net, net.second, width, now, block, first, waiting, learning)

    top = (before + net.top_at, one), (now + net.top_at, one)
    for block in range(net.output.blocks):
        _, at, sums = _upper_block(net, net.output, net.output_block, now, block, top, waiting, learning)
        each_register(_activate, frames, at, sums)
        waiting = False, waiting[1], waiting[2]


@inlined
def _recurrent_block(
    net: Net, now: int, block: int, inputs: Inputs, change: Lanes, waiting: Sums, learning: bool
) -> tuple[Lanes, Sums]:
    """The next block's r·δ, and this block's sums."""
    layer, width, before, (previous, symbol, levels) = net.hidden, net.hidden_block, earlier(net, now), inputs
    row = layer.weights + block * layer.rows * width.value
    total = each_register(_bias, net.weights, row, change, learning)
    i, last, stride = 0, net.output.units - 1, 1
    if net.units_per_tile.value > 1:  # a lone run has just two input units that matter
        a, b = lane(symbol, 0), lane(previous, 0)
        i, last, stride = min(a, b), max(a, b), max(1, abs(a - b))
    while i <= last:
        total = _add_input(
            net, row + (1 + i) * width.value, change, total, previous, symbol, levels, i, learning
        )
        i += stride
    upcoming = _hidden_deltas(net, before, block + 1) if block + 1 < layer.blocks else change
    context = (earlier(net, before) + layer.at, _keep(net, before)), (before + layer.at, _keep(net, now))
    row, spacing = row + layer.first_hidden_row * width.value, 2 if layer.units >= 2 * width.value else 1
    total = _add_hidden(net, row, width, context, change, total, waiting, spacing, learning)
    return upcoming, (True, now + layer.at + block * width.value, total)


@inlined
def _add_input(
    net: Net, row: int, change: Lanes, total: Lanes, previous, symbol, levels: Any, i: int, learning: bool
) -> Lanes:
    if levels is None:
        return each_register(_connect, net.weights, row, change, previous == i, symbol == i, total, learning)
    return each_register(_connect, net.weights, row, change, levels[0][i], levels[1][i], total, learning)


@inlined
def _upper_block(
    net: Net, layer: Layer, width: Fixed, now: int, block: int, below: Sources, waiting: Sums, learning: bool
) -> Sums:
    tile, row = layer.at + block * width.value, layer.weights + block * layer.rows * width.value
    change = load(net.deltas, tile, width) * SCALE
    total = each_register(_bias, net.weights, row, change, learning)
    return (
        True,
        now + tile,
        _add_hidden(net, row + width.value, width, below, change, total, waiting, 1, learning),
    )


@inlined
def _bias(tile: int, weights: Lanes, row: int, change: Lanes, learning: bool) -> Lanes:
    bias = load(weights, row + tile)
    if learning:
        bias += change
        store(weights, row + tile, bias)
    return bias


@inlined
def _add_hidden(
    net: Net,
    row: int,
    width: Fixed,
    sources: Sources,
    change: Lanes,
    total: Lanes,
    waiting: Sums,
    spacing: int,
    learning: bool,
) -> Lanes:
    """Add a layer of hidden units to `total`. After every `spacing`, activate a tile of the waiting block."""
    frames, per_tile, (waits, at, sums) = net.frames, net.units_per_tile, waiting
    (old_at, old_factor), (new_at, new_factor) = sources
    change, without_hidden = change * (old_factor != 0), total  # quicker than a factor on each unit
    units, tiles = intp(net.hidden.units + 0), net.hidden_block.value
    for tile in range(tiles):
        if waits:
            _activate(tile, frames, at, first_register(sums))
            sums = rotate_registers(sums)
        for i in range(
            min(units, tile * spacing), units if tile == tiles - 1 else min(units, (tile + 1) * spacing)
        ):
            old, new = unit(frames, per_tile, old_at, i), unit(frames, per_tile, new_at, i)
            total = each_register(
                _connect, net.weights, row + i * width.value, change, old, new, total, learning
            )
    return select(new_factor != 0, total, without_hidden)


@inlined
def _connect(
    tile: int, weights: Lanes, row: int, change: Lanes, old: Lanes, new: Lanes, total: Lanes, learning: bool
) -> Lanes:
    """Add one source unit to `total`, given its activation at the last step and at this one."""
    w = load(weights, row + tile)
    if learning:
        w += change * old  # not fused: on AMD cores a store holds up fused multiply-adds
        store(weights, row + tile, w)
    return fma(w, new, total)


@inlined
def _activate(tile: int, frames: Lanes, at: int, total: Lanes) -> Lanes:
    activation = scaled_logistic(total)
    store(frames, at + tile, activation)
    return activation


@inlined
def judge(net: Net, now: int, target: Lanes) -> tuple[Lanes, Lanes]:
    """The symbol with the highest output, and the squared error summed over the outputs (§2.3)."""
    predicted, highest, squared, number = splat(0), splat(-1.0), splat(0.0), splat(0)
    for k in range(net.output.units):
        o = unit(net.frames, net.units_per_tile, now + net.output.at, k)
        predicted, highest = select(o > highest, number, predicted), maximum(o, highest)
        error = select(target == number, o - 1.0, o)
        squared, number = fma(error, error, squared), number + 1
    return predicted, squared


@inlined
def backward(net: Net, now: int, target: Lanes, level: Lanes, rate: Lanes, loss: int) -> Lanes:
    """Equations 4–5, times the rate. Output `target` should be at `level`, and the others at 0.

    Returns the recurrent layer's first block of r·δ for the next `forward`, which works out the other blocks
    as it comes to them. Passing it through memory would hold up the whole step.
    """
    width = net.output_block
    for block in range(net.output.blocks):
        tile = block * width.value
        o = load(net.frames, now + net.output.at + tile, width)
        is_target = load(net.unit_numbers, tile, width) == target
        error = fma(-o, rate, level * rate * is_target)
        if loss == SIGNED_SQUARE:
            error *= maximum(level * is_target - o, o - level * is_target)
        store(net.deltas, net.output.at + tile, error if loss == CROSS_ENTROPY else error * fma(-o, o, o))
    for block in range(net.second.blocks):
        tile = net.second.at + block * net.hidden_block.value
        h = load(net.frames, now + tile, net.hidden_block)
        store(net.deltas, tile, _pass_back(net, net.output, width, net.output.at, block, h) * UNSCALE)
    if net.depth > 1:
        _through_time(net, now)
    return _hidden_deltas(net, now, 0)


@inlined
def _hidden_deltas(net: Net, then: int, block: int) -> Lanes:
    """r·δ of a block of the recurrent layer, while the layer above still owes its update."""
    h = load(net.frames, then + net.hidden.at + block * net.hidden_block.value, net.hidden_block)
    if net.second.blocks > 0:
        return _pass_back(net, net.second, net.hidden_block, net.second.at, block, h)
    return _pass_back(net, net.output, net.output_block, net.output.at, block, h)


@inlined
def _pass_back(net: Net, layer: Layer, width: Fixed, deltas_at: int, block: int, h: Lanes) -> Lanes:
    """Equation 5: from a layer's deltas to those of a block of the hidden units `h` that feed it."""
    tile, per_tile = block * net.hidden_block.value, net.units_per_tile
    total = _column(net, layer, width, tile, 0) * unit(net.deltas, per_tile, deltas_at, 0)
    for k in range(1, layer.units):
        total = fma(_column(net, layer, width, tile, k), unit(net.deltas, per_tile, deltas_at, k), total)
    return total * fma(-h, h, h)


@inlined
def _column(net: Net, layer: Layer, width: Fixed, tile: int, k: int) -> Lanes:
    """The weights to unit k of a layer from the block of hidden units at `tile`."""
    block = intp(uint(k) // uint(width.value * net.units_per_tile.value))  # unsigned division is quicker
    place = k - block * width.value * net.units_per_tile.value
    row = layer.weights + (block * layer.rows + layer.first_hidden_row) * width.value
    if net.units_per_tile.value == 1:
        return load(net.weights, row + tile * width.value + place, net.hidden_block, width.value)
    rows = load(net.unit_numbers, tile, net.hidden_block) * (width.value * LANES)
    return gather(net.weights, rows + (row * LANES + place))


@inlined
def _through_time(net: Net, now: int) -> None:
    """Carry δᴴ back through depth − 1 earlier steps, and apply their updates at once."""
    layer, width, frames, per_tile = net.hidden, net.hidden_block, net.frames, net.units_per_tile
    for block in range(layer.blocks):
        store(net.deltas, layer.at + block * width.value, _hidden_deltas(net, now, block) * UNSCALE)
    then = now
    for age in range(1, net.depth):
        keep, then = _keep(net, then), earlier(net, then)
        for block in range(layer.blocks):
            tile = layer.at + block * width.value
            context = load(frames, then + tile, width) * keep
            deltas = _pass_back(net, layer, width, (age - 1) * net.frame + layer.at, block, context)
            store(net.deltas, age * net.frame + tile, minimum(CLIP, maximum(-CLIP, deltas * UNSCALE)))
    for block in range(layer.blocks):
        tile = layer.at + block * width.value
        for i in range(layer.first_hidden_row + layer.units):
            row, then = layer.weights + (block * layer.rows + i) * width.value, now
            w = load(net.weights, row, width)
            for age in range(1, net.depth):
                then = earlier(net, then)
                if i >= layer.first_hidden_row:
                    h = unit(frames, per_tile, earlier(net, then) + layer.at, i - layer.first_hidden_row)
                    source = h * _keep(net, then)
                else:
                    source = select(load(frames, then + SYMBOL) == i - 1, 1.0, 0.0) if i else splat(1.0)
                w = fma(load(net.deltas, age * net.frame + tile, width), source * SCALE, w)
            store(net.weights, row, w)


@inlined
def hold(net: Net, now: int, live: Lanes) -> None:
    """After a step, make it as if the lanes that are not `live` had not taken it. Their rate must be 0."""
    for _ in range(net.depth):
        before = earlier(net, now)
        for tile in range(net.second.at):
            store(
                net.frames,
                now + tile,
                select(live, load(net.frames, now + tile), load(net.frames, before + tile)),
            )
        now = before
