"""CBOW and skip-gram with negative sampling (Mikolov et al. 2013; thesis 2.2.3).

The text is split into short blocks whose words share their noise words, each weighted so that the
expected gradient is word2vec's. A block's scores are then two small matrix products, and each
vector is read and written once a block instead of once a pair.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, ScalarLike
from tqdm import tqdm

from tensornli.distributional.corpus import BREAK, Corpus
from tensornli.distributional.options import SpaceConfig
from tensornli.errors import DivergenceError

_CENTRES_PER_BLOCK = 24
_BLOCKS_PER_STEP = 16
_STEPS_PER_CALL = 32

# The updates of one step add up, and too many to one vector overshoot. So a noise word stands for a limited
# number of pairs, and a word that expects too many updates in a step has its learning rate lowered to match.
_PAIRS_PER_NOISE_WORD = 45
_MOST_UPDATES_PER_STEP = 60

_LEAST_SHARE_OF_RATE = 1e-4
_DIVERGED_ABOVE = 1000

# Each word's input vector, which is the result, and its output vector.
Tables = tuple[Float[Array, "words d"], Float[Array, "words d"]]


class Blocks(NamedTuple):
    """Runs of text. A block spans its centre words, and a window's width of margin on each side."""

    words: Int[np.ndarray, "*blocks span"]
    passages: Int[np.ndarray, "*blocks span"]  # The number of each word's passage.
    reach: Int[np.ndarray, "*blocks centres"]  # How far each centre's window reaches, or 0 for padding.
    noise: Int[np.ndarray, "*blocks noise"]  # The noise words that the block's words share.


def skipgram_loss(
    around: Float[Array, "span d"],
    centres: Float[Array, "centres d"],
    noise: Float[Array, "noise d"],
    near: Float[Array, "span centres"],
    negatives: ScalarLike,
) -> Float[Array, ""]:
    """Sums −log σ(u·v) − k E log σ(−u·n) over each centre v and each of its neighbours u.

    The u are input vectors, and v and the noise words n are output vectors. `near` is 1 where a word is in a
    centre's window, and k is `negatives`.
    """
    true = jnp.sum(near * jax.nn.softplus(-around @ centres.T))
    return true + negatives * near.sum(axis=1) @ jax.nn.softplus(around @ noise.T).mean(axis=1)


def cbow_loss(
    around: Float[Array, "span d"],
    centres: Float[Array, "centres d"],
    noise: Float[Array, "noise d"],
    near: Float[Array, "span centres"],
    negatives: ScalarLike,
) -> Float[Array, ""]:
    """Computes `skipgram_loss` with one u for each centre: the mean of its neighbours."""
    total, count = near.T @ around, near.sum(axis=0)
    # This has the mean's value and the sum's gradient: as in word2vec, each neighbour gets all of u's.
    mean = total + jax.lax.stop_gradient(total / jnp.maximum(count, 1)[:, None] - total)
    true = jax.nn.softplus(-jnp.sum(mean * centres, axis=1))
    return (count > 0) @ (true + negatives * jax.nn.softplus(mean @ noise.T).mean(axis=1))


def window_mask(block: Blocks) -> Bool[Array, "span centres"]:
    """Tells which words of one block are within each centre's reach, and in its passage."""
    span, centres = len(block.words), len(block.reach)
    positions = np.arange(centres) + (span - centres) // 2
    distance = np.abs(np.arange(span)[:, None] - positions)
    same_passage = block.passages[:, None] == block.passages[positions]
    return jnp.asarray(same_passage & (distance > 0) & (block.reach >= distance))


def train_word2vec(
    corpus: Corpus, words: int, config: SpaceConfig, progress: bool = False
) -> Float[np.ndarray, "words d"]:
    """Trains input vectors for the commonest `words`, with a learning rate that falls linearly to zero."""
    random = np.random.default_rng(config.seed)
    counts = corpus.counts[:words].astype(np.float64)
    keep_prob = _keep_prob(counts, config.subsample)
    kept_counts, noise_weights = keep_prob * counts, counts**config.smoothing
    noise_cdf = np.cumsum(noise_weights) / noise_weights.sum()
    damping = _damping(kept_counts, noise_weights, config)
    initial = random.uniform(-1, 1, (words, config.size)) / config.size
    tables = (jnp.asarray(initial, jnp.float32), jnp.zeros(initial.shape, jnp.float32))
    total, done = config.epochs * kept_counts.sum(), 0  # In centre words.
    with tqdm(
        desc=config.method, total=int(total), unit_scale=True, disable=None if progress else True
    ) as bar:
        for _ in range(config.epochs):
            for blocks in _blocks_of_one_epoch(corpus, keep_prob, noise_cdf, config, random):
                centres = (blocks.reach > 0).sum(axis=(1, 2))
                done_before_step = done + centres.cumsum() - centres
                rates = config.learning_rate * np.maximum(1 - done_before_step / total, _LEAST_SHARE_OF_RATE)
                jax.block_until_ready(tables)  # So that batches do not pile up.
                tables = _take_steps(
                    tables, blocks, rates.astype(np.float32), damping, config.method, config.negatives
                )
                done += centres.sum()
                bar.update(min(int(centres.sum()), int(total - bar.n)))
    vectors = np.array(tables[0])
    if not np.abs(vectors).max() < _DIVERGED_ABOVE:  # This also catches NaN.
        raise DivergenceError(f"{config.method} diverged; lower --learning_rate")
    return vectors


def _keep_prob(counts: Float[np.ndarray, "words"], subsample: float) -> Float[np.ndarray, "words"]:
    """The probability that an occurrence of each word survives word2vec's subsampling."""
    if not subsample:
        return np.ones(len(counts))
    relative = subsample * counts.sum() / counts
    return np.minimum(np.sqrt(relative) + relative, 1)


def _damping(
    kept_counts: Float[np.ndarray, "words"], noise_weights: Float[np.ndarray, "words"], config: SpaceConfig
) -> Float[Array, "words"]:
    """The factor on each word's learning rate, which is below 1 only for the commonest words."""
    pairs = _BLOCKS_PER_STEP * _CENTRES_PER_BLOCK * (config.window + 1)
    uses_per_pair = kept_counts / kept_counts.sum() + config.negatives * noise_weights / noise_weights.sum()
    return jnp.asarray(np.minimum(_MOST_UPDATES_PER_STEP / (pairs * uses_per_pair), 1), jnp.float32)


def _blocks_of_one_epoch(
    corpus: Corpus,
    keep_prob: Float[np.ndarray, "words"],
    noise_cdf: Float[np.ndarray, "words"],
    config: SpaceConfig,
    random: np.random.Generator,
) -> Iterator[Blocks]:
    """Yields the blocks of each call of `_take_steps`, in a random order.

    As in word2vec, rare and subsampled words are dropped first, and each centre draws its window's size.
    """
    window, blocks_per_call = config.window, _STEPS_PER_CALL * _BLOCKS_PER_STEP
    noise_words = math.ceil(_CENTRES_PER_BLOCK * (window + 1) * config.negatives / _PAIRS_PER_NOISE_WORD)
    for chunk in corpus.chunks(random):
        kept = np.flatnonzero((chunk != BREAK) & (chunk < len(keep_prob)))
        kept = kept[random.random(len(kept)) < keep_prob[chunk[kept]]]
        blocks = math.ceil(len(kept) / (_CENTRES_PER_BLOCK * blocks_per_call)) * blocks_per_call
        padding = blocks * _CENTRES_PER_BLOCK - len(kept)
        words = np.pad(chunk[kept], (window, window + padding))
        passages = np.cumsum(chunk == BREAK, dtype=np.int32)
        passages = np.pad(passages[kept], (window, window + padding), constant_values=BREAK)
        reach = np.pad(random.integers(1, window + 1, len(kept), np.int32), (0, padding))
        for numbers in random.permutation(blocks).reshape(-1, _STEPS_PER_CALL, _BLOCKS_PER_STEP, 1):
            span = _CENTRES_PER_BLOCK * numbers + np.arange(_CENTRES_PER_BLOCK + 2 * window)
            draws = random.random((_STEPS_PER_CALL, _BLOCKS_PER_STEP, noise_words))
            noise = np.searchsorted(noise_cdf[:-1], draws).astype(np.int32)
            yield Blocks(words[span], passages[span], reach[span[..., :_CENTRES_PER_BLOCK]], noise)


@partial(jax.jit, static_argnames="method", donate_argnames="tables")
def _take_steps(
    tables: Tables,
    blocks: Blocks,
    rates: Float[Array, "steps"],
    damping: Float[Array, "words"],
    method: str,
    negatives: ScalarLike,
) -> Tables:
    """Takes a step of gradient descent for each rate, and touches only the rows that the step uses."""
    margin = (blocks.words.shape[-1] - _CENTRES_PER_BLOCK) // 2
    loss = skipgram_loss if method == "skipgram" else cbow_loss

    def block_loss(inputs: Float[Array, "span d"], outputs: Float[Array, "rows d"], block: Blocks) -> Array:
        centres, noise = outputs[:_CENTRES_PER_BLOCK], outputs[_CENTRES_PER_BLOCK:]
        return loss(inputs, centres, noise, window_mask(block).astype(inputs.dtype), negatives)

    def step(tables: Tables, blocks_and_rate: tuple[Blocks, Array]) -> tuple[Tables, None]:
        (inputs, outputs), (blocks, rate) = tables, blocks_and_rate
        input_rows = blocks.words
        output_rows = jnp.hstack([blocks.words[:, margin:-margin], blocks.noise])
        gradients = jax.vmap(jax.grad(block_loss, argnums=(0, 1)))
        input_grads, output_grads = gradients(inputs[input_rows], outputs[output_rows], blocks)
        inputs = inputs.at[input_rows].add(-rate * damping[input_rows][..., None] * input_grads)
        outputs = outputs.at[output_rows].add(-rate * damping[output_rows][..., None] * output_grads)
        return (inputs, outputs), None

    return jax.lax.scan(step, tables, (blocks, rates))[0]
