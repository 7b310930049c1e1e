"""One step of a simple recurrent network: equations 1–9 of Zuidema (1999), §2.1.

    h = f(W·input + W·context − θ)     (1)      δᴼ = o(1 − o)·(target − o)     (4)
    o = f(W·h − θ)                     (2)      δᴴ = h(1 − h)·Σ W·δᴼ           (5)
    f(x) = 1 / (1 + e⁻ˣ)               (3)      W += r·δ·source,  θ −= r·δ     (6–9)

`backward` only leaves r·δ behind. The next `forward` adds it to each weight as it reads that weight, which
saves a trip to memory. So the weights are up to date only after a step at rate 0.

`now` is the first tile of the present frame in the ring of frames. The context is the last frame's hidden
layer times the present frame's *keep*, which is 0 where the context is cleared and otherwise 1.
"""

from numpy import intp, uint

from fastrule.simd import (
    LANES,
    Fixed,
    Lanes,
    each_register,
    element,
    fma,
    gather,
    inlined,
    lane,
    load,
    logistic,
    maximum,
    minimum,
    select,
    splat,
    store,
)
from fastrule.srn.network import Layer, Net

PAPER, SIGNED_SQUARE, CROSS_ENTROPY = range(3)
CLIP = 1.0  # on r·δ at earlier steps, which can otherwise explode
Span = tuple[int, int, int]
Source = tuple[int, Lanes]
"""Where some hidden units lie, and a factor of 0 or 1 on their activations."""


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
def present(net: Net, now: int, symbol: Lanes, previous: Lanes) -> Span:
    """Set the input to `symbol`. Returns the input units that matter to this step or the last."""
    width = net.output_block
    for block in range(net.output.blocks):
        tile = block * width.value
        store(net.frames, now + tile, select(load(net.unit_numbers, tile, width) == symbol, 1.0, 0.0))
    if net.units_per_tile.value == 1:
        return 0, net.output.units + 0, 1  # + 0 makes a Fixed an int
    a, b = lane(symbol, 0), lane(previous, 0)
    return min(a, b), max(a, b) + 1, max(1, abs(a - b))


@inlined
def _keep(net: Net, then: int) -> Lanes:
    return load(net.frames, then + net.keep_at) if net.clears.value else splat(1.0)


@inlined
def no_change(net: Net) -> Lanes:
    """What `forward` takes in place of `backward`'s result before the first step."""
    return splat(0.0, net.hidden_block)


@inlined
def frozen_forward(net: Net, now: int, symbol: Lanes, remember: Lanes) -> None:
    forward(net, now, present(net, now, symbol, symbol), remember, no_change(net), False)


@inlined
def forward(net: Net, now: int, inputs: Span, remember: Lanes, change: Lanes, learning: bool) -> None:
    """Equations 1–3, and the last step's 5–9. The context is cleared where `remember` is false."""
    before, one = earlier(net, now), splat(1.0)
    if net.clears.value:
        store(net.frames, now + net.keep_at, select(remember, 1.0, 0.0))
    context = (
        (earlier(net, before) + net.hidden.at, _keep(net, before)),
        (before + net.hidden.at, _keep(net, now)),
    )
    first = (before + net.hidden.at, one), (now + net.hidden.at, one)
    top = (before + net.top_at, one), (now + net.top_at, one)
    for block in range(net.hidden.blocks):
        _block(net, net.hidden, net.hidden_block, block, now, inputs, context, change, learning)
        if block + 1 < net.hidden.blocks:
            change = _hidden_deltas(net, before, block + 1)
    _upper_layer(net, net.second, net.hidden_block, now, first, learning)
    _upper_layer(net, net.output, net.output_block, now, top, learning)


@inlined
def _upper_layer(
    net: Net, layer: Layer, width: Fixed, now: int, hidden: tuple[Source, Source], learning: bool
) -> None:
    for block in range(layer.blocks):
        change = load(net.deltas, layer.at + block * width.value, width)
        _block(net, layer, width, block, now, (0, 0, 1), hidden, change, learning)


@inlined
def _block(
    net: Net,
    layer: Layer,
    width: Fixed,
    block: int,
    now: int,
    inputs: Span,
    hidden: tuple[Source, Source],
    change: Lanes,
    learning: bool,
) -> None:
    """Units fed by `inputs` and by some hidden units, as they were at the last step and as they are."""
    weights, frames, per_tile, before = net.weights, net.frames, net.units_per_tile, earlier(net, now)
    (old_at, old_factor), (new_at, new_factor) = hidden
    row = layer.weights + block * layer.rows * width.value
    total = load(weights, row, width)
    if learning:
        total += change
        store(weights, row, total)
    i = inputs[0]
    while i < inputs[1]:
        old, new = unit(frames, per_tile, before, i), unit(frames, per_tile, now, i)
        total = each_register(
            _connect, weights, row + (1 + i) * width.value, change, old, new, total, learning
        )
        i += inputs[2]
    row += layer.first_hidden_row * width.value
    change, without_hidden = select(old_factor != 0, change, 0.0), total  # quicker than a factor on each unit
    for i in range(net.hidden.units):
        old, new = unit(frames, per_tile, old_at, i), unit(frames, per_tile, new_at, i)
        total = each_register(_connect, weights, row + i * width.value, change, old, new, total, learning)
    total = select(new_factor != 0, total, without_hidden)
    each_register(_activate, frames, now + layer.at + block * width.value, total)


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
    activation = logistic(total)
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
        error = select(load(net.unit_numbers, tile, width) == target, level, 0.0) - o
        if loss == SIGNED_SQUARE:
            error *= maximum(error, -error)
        error *= rate
        store(net.deltas, net.output.at + tile, error if loss == CROSS_ENTROPY else error * fma(-o, o, o))
    for block in range(net.second.blocks):
        tile = net.second.at + block * net.hidden_block.value
        h = load(net.frames, now + tile, net.hidden_block)
        store(net.deltas, tile, _pass_back(net, net.output, width, net.output.at, block, h))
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
        store(net.deltas, layer.at + block * width.value, _hidden_deltas(net, now, block))
    then = now
    for age in range(1, net.depth):
        keep, then = _keep(net, then), earlier(net, then)
        for block in range(layer.blocks):
            tile = layer.at + block * width.value
            context = load(frames, then + tile, width) * keep
            deltas = _pass_back(net, layer, width, (age - 1) * net.frame + layer.at, block, context)
            store(net.deltas, age * net.frame + tile, minimum(CLIP, maximum(-CLIP, deltas)))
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
                    source = unit(frames, per_tile, then, i - 1) if i else splat(1.0)
                w = fma(load(net.deltas, age * net.frame + tile, width), source, w)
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
