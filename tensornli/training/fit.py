"""Training into run folders: one folder for each setting of the scalars, from one program."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import jax

from tensornli.config import Config
from tensornli.data.examples import Dataset
from tensornli.data.vectors import WordVectors
from tensornli.errors import InputError
from tensornli.files import read_bytes, write_atomically
from tensornli.training import folder as store
from tensornli.training.checkpoint import pack_checkpoint, unpack_checkpoint
from tensornli.training.hosts import Message, Post
from tensornli.training.preparation import describe, make_study
from tensornli.training.run import Run, load_run
from tensornli.training.study import Group, Lane, Study, make_groups


def fit(
    configs: Mapping[Path, Config],
    seeds: Sequence[int],
    data: Mapping[str, Dataset],
    *,
    watch: Mapping[str, Dataset] | None = None,
    vectors: WordVectors | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> list[Run]:
    """Trains `seeds` under each config, going on from wherever an earlier call was cut off.

    The configs may differ in their scalars only. `data["valid"]`, or else a share of the training
    pairs, stops each seed and picks its epoch. `data["test"]` is only checked and recorded, and the
    sets in `watch` are scored into the history. Of several hosts, only the first gets the runs.
    """
    shared, pairs, given = describe(next(iter(configs.values())), seeds, data, vectors)
    manifests = {folder: dataclasses.replace(shared, config=config) for folder, config in configs.items()}
    common = dataclasses.replace(shared, config=Config.shared(*configs.values()))
    plan, post = _Plan(manifests, make_study(common, data, watch or {}, given)), Post()
    if post.me:
        _follow(plan, post)
        return []
    _lead(plan, post, pairs, overwrite, progress)
    return [load_run(folder) for folder in configs]


class _Plan:
    """The jobs, one for each folder and seed, numbered alike in every process."""

    def __init__(self, manifests: Mapping[Path, store.Manifest], study: Study) -> None:
        self.manifests, self.study = manifests, study
        self.jobs = [(folder, seed) for folder, each in manifests.items() for seed in each.seeds]
        self.width = study.vmap_width(len(self.jobs))

    def summary(self) -> str:
        """All that the processes must agree on."""
        runs = [
            (
                each.config,
                each.seeds,
                [part["sha256"] for part in (*each.data.values(), *filter(None, [each.vectors]))],
            )
            for each in self.manifests.values()
        ]
        return repr((runs, self.width))

    def path(self, job: int) -> Path:
        return store.checkpoint_path(*self.jobs[job])

    def share_of(self, process: int) -> list[int]:
        return [job for job in range(len(self.jobs)) if job // self.width % jax.process_count() == process]

    def groups(self, process: int, orders: Message, deliver: Callable[[Message], None]) -> list[Group]:
        """A process's lanes, from the runs' `ids` and the checkpoints `stored` in its orders."""
        ids, like = dict(zip(self.manifests, orders["ids"], strict=True)), self.study.trainer.shapes()

        def lane(job: int) -> Lane:
            (folder, seed), content = self.jobs[job], orders["stored"].get(str(job))
            if content is None:
                checkpoint = self.study.begin(seed)
            else:
                checkpoint = unpack_checkpoint(content, self.path(job), seed, ids[folder], like)
            scalars = self.manifests[folder].config.scalars()
            return Lane(
                checkpoint,
                scalars,
                lambda now: deliver({"job": job, "content": pack_checkpoint(now, ids[folder])}),
            )

        return make_groups(list(map(lane, self.share_of(process))), self.width)


def _lead(plan: _Plan, post: Post, pairs: bytes, overwrite: bool, progress: bool) -> None:
    """The first process, often the only one: it holds the folders, and writes for all."""

    def write(message: Message) -> None:
        if "error" in message:
            raise InputError(message["error"])
        write_atomically(plan.path(message["job"]), message["content"])

    def collect(wait: bool = False) -> None:
        for message in post.collect(wait):
            write(message)

    def orders_for(process: int, ids: list[str]) -> Message:
        paths = {str(job): plan.path(job) for job in plan.share_of(process)}
        stored = {job: read_bytes(path) for job, path in paths.items() if path.exists()}
        return {"summary": plan.summary(), "ids": ids, "stored": stored}

    with contextlib.ExitStack() as held:
        try:
            for folder, manifest in plan.manifests.items() if not overwrite else ():
                store.check_free(folder, manifest)  # All of them, before any is written.
            ids = [
                held.enter_context(store.claim(*each, pairs, overwrite)).id for each in plan.manifests.items()
            ]
            orders = [orders_for(process, ids) for process in range(jax.process_count())]
        except InputError as error:
            for other in post.others:
                post.send(other, {"error": str(error)})
            raise
        for other in post.others:
            post.send(other, orders[other])
        plan.study.run(plan.groups(0, orders[0], write), progress, collect)
        collect(wait=True)


def _follow(plan: _Plan, post: Post) -> None:
    """Any other process: it trains its share, and sends each checkpoint to the first."""
    try:
        orders = post.receive(0) or {}
        if "error" in orders:
            raise InputError(orders["error"])
        if orders["summary"] != plan.summary():
            raise InputError(f"process {post.me} has other settings or data than process 0")
        plan.study.run(plan.groups(post.me, orders, partial(post.send, 0)), progress=False)
    except InputError as error:
        post.send(0, {"error": str(error)})
        raise
    finally:
        post.send(0, {})
