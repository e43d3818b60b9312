"""Training into run folders: one folder for each setting of the scalars, from one program."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jax

from tensornli.config import Config
from tensornli.data.batches import encode
from tensornli.data.examples import Dataset
from tensornli.data.quantifiers import labelling
from tensornli.data.splits import hold_out_pairs
from tensornli.data.vocabulary import Vocabulary
from tensornli.errors import InputError
from tensornli.files import read_bytes, write_atomically
from tensornli.training import folder as store
from tensornli.training.checkpoint import Checkpoint, pack_checkpoint, unpack_checkpoint
from tensornli.training.hosts import Post
from tensornli.training.run import Run, load_run, network_of
from tensornli.training.study import Lane, Study, make_groups
from tensornli.training.trainer import Trainer

_MOST_PARAMETERS = 2**28  # With gradients and the optimizer's state, about 6 GB for each seed in flight.


def fit(
    configs: Mapping[Path, Config],
    seeds: Sequence[int],
    data: Mapping[str, Dataset],
    *,
    watch: Mapping[str, Dataset] | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> list[Run]:
    """Trains `seeds` under each config, going on from wherever an earlier call was cut off.

    The configs may differ in their scalars only. `data["valid"]`, or else a share of the training
    pairs, stops each seed and picks its epoch. `data["test"]` is only checked and recorded, and the
    sets in `watch` are scored into the history. Of several hosts, only the first gets the runs.
    """
    shared, pairs = _describe(next(iter(configs.values())), seeds, data)
    manifests = {folder: dataclasses.replace(shared, config=config) for folder, config in configs.items()}
    study = _make_study(
        dataclasses.replace(shared, config=Config.shared(*configs.values())), data, watch or {}
    )
    jobs = [(folder, seed) for folder in configs for seed in seeds]
    width, post = study.vmap_width(len(jobs)), Post()
    like = study.trainer.shapes()
    summary = repr(
        (
            list(configs.values()),
            list(seeds),
            {part: each["sha256"] for part, each in shared.data.items()},
            width,
        )
    )

    def path(job: int) -> Path:
        return store.checkpoint_path(*jobs[job])

    def share_of(process: int) -> list[int]:
        return [job for job in range(len(jobs)) if job // width % jax.process_count() == process]

    def train(ids: Sequence[str], stored: Mapping[str, bytes], deliver: Any, between_epochs: Any) -> None:
        def save(job: int, checkpoint: Checkpoint) -> None:
            deliver({"job": job, "content": pack_checkpoint(checkpoint, ids[job // len(seeds)])})

        def lane(job: int) -> Lane:
            (folder, seed), content = jobs[job], stored.get(str(job))
            if content is None:
                return Lane(study.begin(seed), configs[folder].scalars(), partial(save, job))
            checkpoint = unpack_checkpoint(content, path(job), seed, ids[job // len(seeds)], like)
            return Lane(checkpoint, configs[folder].scalars(), partial(save, job))

        study.run(
            make_groups(list(map(lane, share_of(post.me))), width), progress and not post.me, between_epochs
        )

    if post.me:
        try:
            orders = post.receive(0) or {}
            if "error" in orders or orders["summary"] != summary:
                raise InputError(
                    orders.get("error", f"process {post.me} has other settings or data than process 0")
                )
            train(orders["ids"], orders["stored"], partial(post.send, 0), lambda: None)
        except InputError as error:
            post.send(0, {"error": str(error)})
            raise
        finally:
            post.send(0, {})
        return []

    def write(message: Mapping[str, Any]) -> None:
        if "error" in message:
            raise InputError(message["error"])
        write_atomically(path(message["job"]), message["content"])

    def collect(wait: bool) -> None:
        for message in post.collect(wait):
            write(message)

    with contextlib.ExitStack() as held:
        try:
            for folder in manifests if not overwrite else ():
                store.check_free(folder, manifests[folder])  # All of them, before any is written.
            ids = [held.enter_context(store.claim(*each, pairs, overwrite)).id for each in manifests.items()]
            stored = [
                {str(job): read_bytes(path(job)) for job in share_of(process) if path(job).exists()}
                for process in range(jax.process_count())
            ]
        except InputError as error:
            for other in post.others:
                post.send(other, {"error": str(error)})
            raise
        for other in post.others:
            post.send(other, {"summary": summary, "ids": ids, "stored": stored[other]})
        train(ids, stored[0], write, partial(collect, False))
        collect(wait=True)
    return [load_run(folder) for folder in configs]


def _make_study(manifest: store.Manifest, data: Mapping[str, Dataset], watch: Mapping[str, Dataset]) -> Study:
    config, vocabulary = manifest.config, Vocabulary(manifest.vocabulary)
    if "valid" in data:
        train, valid = data["train"], data["valid"]
        vocabulary.warn_of_missing(valid.words, valid.name)
    else:
        train, valid = hold_out_pairs(data["train"], config.valid_share)
    watched = {
        name: encode(each, vocabulary, manifest.labels) for name, each in {**watch, "valid": valid}.items()
    }
    encoded = encode(train, vocabulary, manifest.labels, config.share_subtrees)
    return Study(Trainer(network_of(manifest), len(train)), encoded, watched)


def _describe(
    config: Config, seeds: Sequence[int], data: Mapping[str, Dataset]
) -> tuple[store.Manifest, bytes]:
    """Checks a run's inputs, before anything is written. Gives its manifest and its file of trained pairs."""
    train = data["train"]
    for each in data.values():
        each.require_labels(train.labels)
    if len(train.labels) < 2:
        raise InputError(
            f"{train.name}: every pair has the label {train.labels[0]!r}, so there is nothing to learn"
        )
    pairs = store.pack_pairs([h for part, each in data.items() if part != "test" for h in each.pair_hashes()])
    manifest = store.Manifest(
        config=config,
        seeds=list(seeds),
        vocabulary=list(train.words),
        labels=list(train.labels),
        data={
            part: {"name": each.name, "pairs": len(each), "sha256": each.digest()}
            for part, each in data.items()
        },
        labelling=labelling(train),
        pairs_sha256=hashlib.sha256(pairs).hexdigest(),
    )
    if (count := network_of(manifest).parameter_count()) > _MOST_PARAMETERS:
        raise InputError(
            f"word_dim {config.word_dim} and compare_dim {config.compare_dim} give {count:,} parameters "
            f"a seed; the limit is {_MOST_PARAMETERS:,}"
        )
    return manifest, pairs
