"""CBOW and skip-gram with negative sampling (Mikolov et al. 2013; thesis 2.2.3).

The text is cut into short blocks whose words share their noise words, each weighted so that the
expected gradient is word2vec's. A block's scores are then two small matrix products, and each
vector is read and written once a block instead of once a pair.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int
from tqdm import tqdm

from tensornli.base.errors import DivergenceError
from tensornli.distributional.options import SpaceConfig
from tensornli.distributional.spaces.corpus import BREAK, Corpus

_CENTRES, _BLOCKS, _STEPS = 24, 16, 32  # In a block, in a step, and in a call.

# The updates of one step add up, and too many to one vector overshoot. So a noise word stands for at most
# so many pairs, and a word that expects more than so many updates a step has its rate lowered to match.
_PAIRS_FOR_NOISE, _MOST_UPDATES = 45, 60
_DIVERGED = 1000

Tables = tuple[Float[Array, "words d"], Float[Array, "words d"]]


class Blocks(NamedTuple):
    """Stretches of text. `words` has a window's width of margin on each side of its centres."""

    words: Int[np.ndarray, "*blocks span"]
    passages: Int[np.ndarray, "*blocks span"]
    reach: Int[np.ndarray, "*blocks centres"]
    noise: Int[np.ndarray, "*blocks noise"]


def skipgram(
    around: Float[Array, "span d"],
    centres: Float[Array, "centres d"],
    noise: Float[Array, "noise d"],
    near: Bool[Array, "span centres"],
    negatives: float,
) -> Float[Array, ""]:
    """The sum, over neighbours u and v, of −log σ(u·v) − k E log σ(−u·n), for noise words n."""
    true = jnp.sum(near * jax.nn.softplus(-around @ centres.T))
    return true + negatives * near.sum(axis=1) @ jax.nn.softplus(around @ noise.T).mean(axis=1)


def cbow(
    around: Float[Array, "span d"],
    centres: Float[Array, "centres d"],
    noise: Float[Array, "noise d"],
    near: Bool[Array, "span centres"],
    negatives: float,
) -> Float[Array, ""]:
    """The same, where u is the mean of v's neighbours. As in word2vec, each gets u's whole gradient."""
    total, count = near.T @ around, near.sum(axis=0)
    mean = total + jax.lax.stop_gradient(total / jnp.maximum(count, 1)[:, None] - total)
    true = jax.nn.softplus(-jnp.sum(mean * centres, axis=1))
    return (count > 0) @ (true + negatives * jax.nn.softplus(mean @ noise.T).mean(axis=1))


def neighbouring(block: Blocks) -> Bool[Array, "span centres"]:
    """Which words are within each centre's reach, and in its passage."""
    span, centres = len(block.words), len(block.reach)
    places = np.arange(centres) + (span - centres) // 2
    distance = np.abs(np.arange(span)[:, None] - places)
    together = block.passages[:, None] == block.passages[places]
    return jnp.asarray(together & (distance > 0) & (block.reach >= distance))


def train_word2vec(
    corpus: Corpus, words: int, config: SpaceConfig, progress: bool = False
) -> Float[np.ndarray, "words d"]:
    """The input vectors of the commonest `words`."""
    random, counts = np.random.default_rng(config.seed), corpus.counts[:words].astype(np.float64)
    relative = config.subsample * counts.sum() / counts
    keep = np.minimum(np.sqrt(relative) + relative, 1) if config.subsample else np.ones(words)
    kept, noise = keep * counts, counts**config.smoothing
    updates = (
        _BLOCKS
        * _CENTRES
        * (config.window + 1)
        * (kept / kept.sum() + config.negatives * noise / noise.sum())
    )
    damping = jnp.asarray(np.minimum(_MOST_UPDATES / updates, 1), jnp.float32)
    start = random.uniform(-1, 1, (words, config.size)) / config.size
    tables = (jnp.asarray(start, jnp.float32), jnp.zeros(start.shape, jnp.float32))
    total, done = config.epochs * kept.sum(), 0
    with tqdm(
        desc=config.method, total=int(total), unit_scale=True, disable=None if progress else True
    ) as bar:
        for _ in range(config.epochs):
            for blocks in _blocks(corpus, keep, np.cumsum(noise) / noise.sum(), config, random):
                centres = (blocks.reach > 0).sum(axis=(1, 2))
                rates = config.learning_rate * np.maximum(
                    1 - (done + centres.cumsum() - centres) / total, 1e-4
                )
                jax.block_until_ready(tables)  # So that batches do not pile up.
                tables = _steps(tables, blocks, np.float32(rates), damping, config.method, config.negatives)
                done += centres.sum()
                bar.update(min(int(centres.sum()), int(total - bar.n)))
    if not np.abs(found := np.array(tables[0])).max() < _DIVERGED:
        raise DivergenceError(f"{config.method} diverged; lower --learning_rate")
    return found


def _blocks(
    corpus: Corpus, keep: np.ndarray, noise: np.ndarray, config: SpaceConfig, random: np.random.Generator
) -> Iterator[Blocks]:
    """One epoch. Rare and thinned words go before windows are laid, and each centre draws its own reach."""
    call, window = _STEPS * _BLOCKS, config.window
    draws = -(-_CENTRES * (window + 1) * config.negatives // _PAIRS_FOR_NOISE)
    for chunk in corpus.chunks(random):
        passages = np.cumsum(chunk == BREAK, dtype=np.int32)
        chosen = np.flatnonzero((chunk != BREAK) & (chunk < len(keep)))
        chosen = chosen[random.random(len(chosen)) < keep[chunk[chosen]]]
        count = -(-len(chosen) // (_CENTRES * call)) * call
        spare = count * _CENTRES - len(chosen)
        words = np.pad(chunk[chosen], (window, window + spare))
        passages = np.pad(passages[chosen], (window, window + spare), constant_values=BREAK)
        reach = np.pad(random.integers(1, window + 1, len(chosen), np.int32), (0, spare))
        for starts in _CENTRES * random.permutation(count).reshape(-1, _STEPS, _BLOCKS, 1):
            span = starts + np.arange(_CENTRES + 2 * window)
            drawn = np.searchsorted(noise[:-1], random.random((_STEPS, _BLOCKS, draws))).astype(np.int32)
            yield Blocks(words[span], passages[span], reach[span[..., :_CENTRES]], drawn)


@partial(jax.jit, static_argnums=4, donate_argnums=0)
def _steps(
    tables: Tables, blocks: Blocks, rates: Array, damping: Float[Array, "words"], method: str, negatives: int
) -> Tables:
    margin = (blocks.words.shape[-1] - _CENTRES) // 2

    def cost(around: Array, others: Array, block: Blocks) -> Array:
        near = neighbouring(block).astype(around.dtype)
        function = skipgram if method == "skipgram" else cbow
        return function(around, others[:_CENTRES], others[_CENTRES:], near, negatives)

    def step(tables: Tables, item: tuple[Blocks, Array]) -> tuple[Tables, None]:
        block, rate = item
        rows = (block.words, jnp.hstack([block.words[:, margin:-margin], block.noise]))
        vectors = (table[own] for table, own in zip(tables, rows, strict=True))
        grads = jax.vmap(jax.grad(cost, (0, 1)))(*vectors, block)
        inputs, outputs = (
            table.at[own].add(-rate * damping[own][..., None] * grad)
            for table, own, grad in zip(tables, rows, grads, strict=True)
        )
        return (inputs, outputs), None

    return jax.lax.scan(step, tables, (blocks, rates))[0]
