"""Train many small networks in one compiled loop, with Adam and early stopping. Needs JAX."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from loadprint.arrays import Floats, Ints

Logits = Callable[[Any, Any, Any], Any]
Weights = tuple[Floats, ...]


@partial(jax.jit, static_argnames=("logits", "sparsity"))
def _train(
    logits: Logits,
    starts: Any,
    samples: Any,
    schedule: Any,
    training: Any,
    stopping: Any,
    rate: float,
    decay: float,
    sparsity: float,
    patience: int,
) -> Any:
    steps = schedule.shape[0] * schedule.shape[1]
    adam = optax.adamw(optax.cosine_decay_schedule(rate, steps), weight_decay=decay)
    rows, wanted = training

    def loss(weights: Any, batch: Any) -> Any:
        error = optax.softmax_cross_entropy(logits(jnp, weights, rows[batch]), wanted[batch]).mean()
        if not sparsity:
            return error
        # A group lasso, which silences whole inputs.
        return error + sparsity * jnp.sqrt((weights[0] ** 2).sum(axis=1) + 1e-8).sum()

    def step(state: Any, batch: Any) -> Any:
        weights, moments = state
        change, moments = adam.update(jax.grad(loss)(weights, batch), moments, weights)
        return (optax.apply_updates(weights, change), moments), None

    def train_member(start: Any, sample: Any) -> Any:
        def epoch(loop: Any) -> Any:
            number, state, best, lowest, best_number = loop
            state, _ = jax.lax.scan(step, state, sample[schedule[number]])
            # Brier's score: on unseen meters the log loss rises long before accuracy peaks.
            error = ((jax.nn.softmax(logits(jnp, state[0], stopping[0])) - stopping[1]) ** 2).sum()
            kept = jax.tree.map(
                partial(jnp.where, error <= lowest),
                (state[0], error, number),
                (best, lowest, best_number),
            )
            return number + 1, state, *kept

        def going(loop: Any) -> Any:
            return (loop[0] < len(schedule)) & (loop[0] - loop[4] <= patience)

        first = (0, (start, adam.init(start)), start, jnp.float32(jnp.inf), 0)
        return jax.lax.while_loop(going, epoch, first)[2]

    return jax.vmap(train_member)(starts, samples)


def initial_weights(shapes: Sequence[tuple[int, ...]], random: np.random.Generator) -> Weights:
    """Glorot's uniform matrices, and biases of 0."""
    limits = [np.sqrt(6 / sum(shape)) * (len(shape) == 2) for shape in shapes]
    return tuple(
        random.uniform(-limit, limit, shape).astype(np.float32)
        for shape, limit in zip(shapes, limits, strict=True)
    )


def train_networks(
    logits: Logits,
    starts: Sequence[Weights],
    samples: Ints,
    schedule: Ints,
    training: tuple[Floats, Ints],
    stopping: tuple[Floats, Ints],
    *,
    rate: float,
    decay: float,
    sparsity: float,
    patience: int,
) -> list[Weights]:
    """Each network's weights at its best epoch.

    ``samples`` holds each network's training rows, and ``schedule``, of shape (epochs, batches,
    batch size), the places in that sample which each step reads. A network stops ``patience``
    epochs after its best one on the ``stopping`` rows; without any, it runs to the end.
    """
    indicators = np.eye(len(starts[0][-1]), dtype=np.float32)
    data = [(np.ascontiguousarray(x, np.float32), indicators[y]) for x, y in (training, stopping)]
    stacked = tuple(np.stack(layer) for layer in zip(*starts, strict=True))
    best = _train(
        logits, stacked, samples, schedule, data[0], data[1], rate, decay, sparsity, patience
    )
    return list(zip(*(np.asarray(layer) for layer in best), strict=True))
