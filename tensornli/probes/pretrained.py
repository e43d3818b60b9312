"""The answers of a Hugging Face classifier for natural language inference.

PyTorch and transformers belong to the extra `pretrained`, and are slow to load, so they are imported late.
"""

import contextlib
import hashlib
import inspect
import json
import os
import sqlite3
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import groupby
from typing import Any

from scipy import special
from tqdm.auto import tqdm

from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io.formats import Reading
from tensornli.io.labels import inference_label
from tensornli.io.text import PathLike, cache_folder
from tensornli.logic.relations import agrees
from tensornli.probes.answers import Answers, LabelReader, ProbedModel, outside_answers
from tensornli.probes.probe import Probe
from tensornli.trees.examples import ENTAILMENT

_BATCH_SIZE = 32
_CREATE = "CREATE TABLE IF NOT EXISTS logits (model, input, output, PRIMARY KEY (model, input))"


class LogitCache:
    """Logits in the user's cache folder, by a model's checksum and its input, so that a command can resume.

    If the folder cannot be used, there is one warning, and nothing is stored.
    """

    def __init__(self, model: str) -> None:
        self._model, self._is_usable = model, True

    def read(self) -> dict[str, list[float]]:
        rows = self._execute("SELECT input, output FROM logits WHERE model = ?", [self._model])
        return {text: json.loads(output) for text, output in rows}

    def write(self, logits: Mapping[str, list[float]]) -> None:
        values = [each for text, output in logits.items() for each in (self._model, text, json.dumps(output))]
        rows = ", ".join(["(?, ?, ?)"] * len(logits))
        self._execute(f"INSERT OR REPLACE INTO logits VALUES {rows}", values)

    def _execute(self, statement: str, values: Sequence[str]) -> list[tuple[str, str]]:
        if not self._is_usable:
            return []
        try:
            path = cache_folder("answers") / "logits.sqlite"
            with contextlib.closing(sqlite3.connect(path, timeout=30)) as database, database:
                database.execute(_CREATE)
                return database.execute(statement, values).fetchall()
        except (OSError, RuntimeError, sqlite3.Error) as error:
            self._is_usable = False
            message = f"tensornli's cache folder cannot keep answers, so this could not resume: {error}"
            warnings.warn(message, DataWarning, stacklevel=2)
            return []


Tokens = Mapping[str, list[int]]  # What the tokeniser makes of one pair, by the name of the model's argument.


class Pretrained(ProbedModel):
    """A Hugging Face classifier of premises and hypotheses, which `probe` and `compare` take.

    It runs in float32, on a GPU if PyTorch finds one. Code that comes with a model is never run. Its logits
    are kept in the user's cache folder, so the same call again resumes.

    Args:
        source: Its name on the hub, or its folder.
        name: What results call it. By default, `source`.
        label_names: The meaning of each output, in order, if its configuration does not say.

    Raises:
        InputError: If the extra `pretrained` is missing, the model cannot be found or has other labels, or
            two accounts of its labels disagree.
    """

    def __init__(
        self,
        source: PathLike,
        name: str | None = None,
        label_names: str | Sequence[str] = "",
        progress: bool = True,
    ) -> None:
        self._source, self._progress = os.fspath(source), progress
        self.name = name or self._source
        reader = LabelReader(Reading.of(label_names=label_names).label_names)
        if not (find_spec("torch") and find_spec("transformers")):
            raise InputError('a pretrained model needs the extra `pretrained`: pip install ".[pretrained]"')
        # Otherwise JAX takes three quarters of the GPU's memory when it starts, and transformers 4 loads it.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        os.environ.setdefault("USE_FLAX", "0")
        import transformers

        with self._explaining("cannot be loaded"):
            self._config = transformers.AutoConfig.from_pretrained(self._source, trust_remote_code=False)
        self._labels = self._read_labels(reader)

    def answer(self, probe: Probe) -> Answers:
        """Loads the weights, and classifies the pairs that are not in the cache."""
        tokeniser, model = self._load()
        options = {} if _takes_token_types(model) else {"return_token_type_ids": False}
        inputs = [dict(tokeniser(x.premise, x.hypothesis, verbose=False, **options)) for x in probe.pairs]
        limit = _max_tokens(tokeniser, model)
        for pair, tokens in zip(probe.pairs, inputs, strict=True):
            if _length(tokens) > limit:
                place = f"{probe.name}: id {excerpt(pair.id)}"
                raise InputError(f"{place} has more than {self.name}'s {limit} tokens")
        checksum, reader = _checksum(model), LabelReader(",".join(self._labels))
        rows = special.softmax(self._logits(model, inputs, LogitCache(checksum)), axis=1)
        replies = [reader.reply({str(n): share for n, share in enumerate(row)}) for row in rows]
        revision = getattr(model.config, "_commit_hash", None) or f"sha256:{checksum}"
        return replace(outside_answers(self.name, replies), revision=revision)

    def _logits(self, model: Any, inputs: Sequence[Tokens], cache: LogitCache) -> list[list[float]]:
        logits = cache.read()
        to_do = {key: each for each in inputs if (key := json.dumps(each)) not in logits}
        # A model without a padding token refuses batches, even those that need no padding.
        size = 1 if getattr(self._config, "pad_token_id", None) is None else _BATCH_SIZE
        done, hidden = len(inputs) - len(to_do), not self._progress
        with tqdm(desc=self.name, total=len(inputs), initial=done, unit="pair", disable=hidden) as bar:
            for batch in _batches_of_one_length(to_do.values(), size):
                with self._explaining("cannot classify a pair"):
                    found = dict(zip(map(json.dumps, batch), _classify(model, batch), strict=True))
                cache.write(found)
                logits |= found
                bar.update(len(batch))
        return [logits[json.dumps(each)] for each in inputs]

    def _read_labels(self, reader: LabelReader) -> list[str]:
        """A configuration names the outputs twice. The user may fill a gap, or choose between the two."""
        numbers = range(self._config.num_labels)
        stored = [str(self._config.id2label.get(number, "")) for number in numbers]
        backwards = {str(number): name for name, number in (self._config.label2id or {}).items()}
        accounts = {}
        for key, names in ("id2label", stored), ("label2id", [backwards.get(str(n), "") for n in numbers]):
            if any(meanings := [inference_label(name.lower()) or "" for name in names]):
                accounts[key] = meanings
        said = ", and ".join(f"{key} says {','.join(names)}" for key, names in accounts.items())
        own = [reader.label(name) or "" for name in stored]
        is_renamed = own != [LabelReader().label(name) or "" for name in stored]
        if reader.names or is_renamed:
            labels = [reader.label(name) or "" for name in reader.names] or own
            if len(labels) != len(stored):
                raise InputError(
                    f"{self._source}: has {len(stored)} outputs, and --label_names names {len(labels)}"
                )
            if accounts and not any(_agree(labels, each) for each in accounts.values()):
                raise InputError(
                    f"{self._source}: --label_names says {','.join(labels)}, but its configuration's {said}. "
                    "Leave the flag out; a study file can give each model its own"
                )
        elif len(accounts) == 2 and not _agree(*accounts.values()):
            raise InputError(f"{self._source}: its configuration's {said}; --label_names says which is right")
        else:
            labels = next(iter(accounts.values()), own)
        if not all(labels) or ENTAILMENT not in labels:
            raise InputError(
                f"{self._source}: its configuration calls its outputs {excerpt(', '.join(stored))}. If it "
                "classifies inferences, give their order, as in "
                "--label_names=entailment,neutral,contradiction; for a language model, see --lm_eval"
            )
        return labels

    def _load(self) -> tuple[Any, Any]:
        import torch
        import transformers

        with self._explaining("cannot be loaded"):
            tokeniser = transformers.AutoTokenizer.from_pretrained(self._source, trust_remote_code=False)
            model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
                self._source, trust_remote_code=False, output_loading_info=True, dtype=torch.float32
            )
        if report["missing_keys"]:
            raise InputError(
                f"{self._source}: has no trained weights for {min(report['missing_keys'])}, so it is no "
                "classifier; for a language model, see --lm_eval"
            )
        if len(tokeniser) <= len(tokeniser.all_special_tokens):
            raise InputError(f"{self._source}: has no tokeniser; save that into the same folder")
        device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        return tokeniser, model.to(device).eval()

    @contextlib.contextmanager
    def _explaining(self, failure: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The hub's client, safetensors and PyTorch each raise kinds of their own.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            if "trust_remote_code" in str(error):
                cause = "it needs its own code, which is never run; load it yourself, and probe a function"
            raise InputError(f"{self._source}: {failure}: {cause}") from None


def _takes_token_types(model: Any) -> bool:
    """A tokeniser may give them to a model that has no such argument, or only one type."""
    has_two = getattr(model.config, "type_vocab_size", 2) >= 2
    return has_two and "token_type_ids" in inspect.signature(model.forward).parameters


def _max_tokens(tokeniser: Any, model: Any) -> int:
    """XLNet has no limit, and says -1. RoBERTa numbers its positions from one after its padding token."""
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1
    return min(tokeniser.model_max_length, positions) if positions > 0 else tokeniser.model_max_length


def _agree(first: Sequence[str], second: Sequence[str]) -> bool:
    """Says whether two lists of labels can be of the same outputs. An empty label is an unknown one."""
    return all(not (x and y) or agrees(x, y) or agrees(y, x) for x, y in zip(first, second, strict=True))


def _length(tokens: Tokens) -> int:
    return len(tokens["input_ids"])


def _batches_of_one_length(inputs: Iterable[Tokens], size: int) -> Iterator[Sequence[Tokens]]:
    """No pair is padded, so no time goes to padding, and no answer depends on a pair's neighbours."""
    for _, group in groupby(sorted(inputs, key=_length), _length):
        alike = list(group)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def _classify(model: Any, batch: Sequence[Tokens]) -> list[list[float]]:
    import torch

    arguments = {name: torch.tensor([each[name] for each in batch], device=model.device) for name in batch[0]}
    with torch.inference_mode():
        return model(**arguments).logits.float().tolist()


def _checksum(model: Any) -> str:
    """Covers the settings and every weight, so a model that was trained further never gets old answers."""
    import torch

    digest = hashlib.sha256(model.config.to_json_string().encode())
    for weights in (*model.parameters(), *model.buffers()):
        digest.update(weights.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()
