"""The one way to ask a model, and the reading of what it says: a label, a score for each, or free text.

docs/any-model.md states the rule for free text. Whatever that does not cover is unanswered, never guessed.
"""

import math
import re
import unicodedata
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Shaped
from scipy import special

from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io.labels import THREE_WAY, inference_label, normalise_label, parse_label_names
from tensornli.io.records import PandasFrame
from tensornli.logic.relations import agrees
from tensornli.probes.lookup import Subject
from tensornli.probes.probe import Probe
from tensornli.stats import RunDescription
from tensornli.trees.examples import ENTAILMENT, NO_LABEL, NON_ENTAILMENT

# A question is the pair, and then how to answer.
PAIR_PROMPT = (
    "Take the premise as true, and ignore what is true of the real world.\n\n"
    "Premise: {premise}\nHypothesis: {hypothesis}\n\n"
)
WRITE_PROMPT = (
    "The label is entailment if the hypothesis must be true, contradiction if it must be false, and neutral "
    'if it may be either. You may reason first. End with "Final answer:" and the label.'
)


@dataclass(frozen=True)
class Answers:
    """A model's answers, with a row for each seed that did not diverge. An outside model has one seed."""

    description: RunDescription
    labels: tuple[str, ...]  # The answers that results count.
    own_labels: tuple[str, ...]  # Those that the model chooses among, as far as is known.
    predicted: Shaped[np.ndarray, "seeds pairs"]  # `NO_LABEL` where what it said is no label.
    probabilities: Float[np.ndarray, "seeds pairs labels"] | None
    seen: Bool[np.ndarray, "pairs"]  # Whether it was trained on each pair, as far as is known.
    revision: str | None = None  # Which weights a pretrained model had.

    @property
    def seeds(self) -> list[int]:
        """The seed of each row."""
        return [seed for seed in self.description["seeds"] if seed not in self.description["diverged"]]


class ProbedModel(ABC):
    """Anything that can take a probe."""

    name: str

    @property
    def subject(self) -> Subject:
        """What decides the pairs that it can read."""
        return Subject(self.name)

    @abstractmethod
    def answer(self, probe: Probe) -> Answers:
        """Returns its answers, in the order of the probe's pairs."""


class Reply(NamedTuple):
    """What an outside model says of one pair: a label or `NO_LABEL`, and any score for each label."""

    label: str
    scores: Mapping[str, float] | None = None


def outside_answers(name: str, replies: Sequence[Reply]) -> Answers:
    """Collects an outside model's replies.

    Its own labels are those that it scores or answers. One that uses a single label is taken to have three.
    """
    own = {label for reply in replies for label in (reply.label, *(reply.scores or ()))} - {NO_LABEL}
    labels = (*THREE_WAY, NON_ENTAILMENT) if NON_ENTAILMENT in own else THREE_WAY
    if len(own) > len(THREE_WAY) or (len(own) < 2 and NON_ENTAILMENT not in own):
        own = set(THREE_WAY)
    probabilities = _probabilities(name, replies, labels)
    return Answers(
        description=RunDescription(model=name, labelling=None, trees=None, seeds=[0], diverged=[]),
        labels=labels,
        own_labels=tuple(label for label in labels if label in own or label == ENTAILMENT),
        predicted=np.array([[reply.label for reply in replies]]),
        probabilities=None if probabilities is None else probabilities[None],
        seen=np.zeros(len(replies), bool),
    )


def _probabilities(
    name: str, replies: Sequence[Reply], labels: Sequence[str]
) -> Float[np.ndarray, "pairs labels"] | None:
    """Takes probabilities as they are, percentages, and logits, which are recognised by negative values."""
    if not any(reply.scores for reply in replies):
        return None
    rows = np.array([[(x.scores or {}).get(label, np.nan) for label in labels] for x in replies], float)
    if all(reply.scores for reply in replies):
        if (rows < 0).any():
            return special.softmax(np.nan_to_num(rows, nan=-np.inf), axis=1)
        for whole in (1, 100):
            if np.allclose(np.nansum(rows, axis=1) / whole, 1, atol=0.02):
                return np.nan_to_num(rows) / whole
    message = f"{name}: not every pair has probabilities that sum to 1, so there is no `ranked`"
    warnings.warn(message, DataWarning, stacklevel=2)
    return None


# A reasoning model's thoughts, up to their end mark; a start mark; and Markdown, LaTeX and emoji.
_THOUGHTS = re.compile(r"(?s).*(?:[<\[]/(?:think|thinking|reasoning)[>\]]|<\|channel\|>final<\|message\|>)")
_UNFINISHED_THOUGHTS = re.compile(r"[<\[](?:think|thinking|reasoning)[>\]]|<\|channel\|>")
_DECORATION = re.compile(
    r"~~[^~]*~~|\\(?:text\w*|math\w+)|\\[()\[\]]|```\w*|(?<!\w)['_>]+|(?<!['_])['_]++(?!\w)"
    r"""|[*"“”`$\[\]#✅✓✔]"""
)
_NAME = "(?:answer|label|prediction|verdict|classification|relation)"
_IS = r"(?: ?:| ?[–—-] | ?\n| is\b(?: therefore)?:?)"
# What announces an answer: "Final answer:" or its like, a key in JSON, or "So the answer is".
_MARK = re.compile(
    rf"(?P<final>\\boxed ?{{|<answer>|(?<![a-z])final[ _]answer{_IS})"
    rf"|(?P<key>[{{,]\s?(?:predicted_)?{_NAME} :)"
    rf"|(?:^|(?<=[\n.!]))[ -]*(?:(?:so|therefore|thus|hence),? )?(?:the |my )?(?:correct )?{_NAME}{_IS}"
)
# The first phrase, after any letter of an option, and after the prompt's own "The label is".
_PHRASE = re.compile(
    r"[\s{(]*(?:[abc][.)] (?=\w)|the label is )?(.*?)(?= ?(?:$|[\n.!,;:()}<–—]| - | because\b| since\b))"
)
_RETRACTION = re.compile(
    r"(?:^|[\n.!,;:(–—-])[ }]*(?:but |oh,? |now )?"
    r"(?:wait|hold on|actually|hmm+|correction|sorry|i mean|i was wrong|on (?:second thought|reflection)"
    r"|let(?: me|'s) (?!know|explain|break)|or |right\?|(?:no|not|nope|false) ?(?:$|[\n.!,;)]))"
)
_NEXT_KEY = re.compile(r" ,\s\w+ :")  # In JSON, whose quotation marks have become spaces.
_DOUBT = re.compile(r"^ ?:|[\n.!] ?(?:but|however|alternatively)\b")
_NOT_FOLLOWING = re.compile(r"(?:not|n't) (?:\w+ly )?(?:follow|entail|hold)")
_NAMED_LABEL = re.compile(r"entailment|neutral|contradiction")
_NEGATION = re.compile(r"\b(?:no|not|non|neither|nor|than|cannot)\b|n't")


def _answer_in(text: str, label_of: Callable[[str], str | None]) -> str | None:
    """Reads the last marked answer, or else the label that the text opens with, unless it is taken back."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    if thoughts := _THOUGHTS.match(text):
        text = text[thoughts.end() :]
    if _UNFINISHED_THOUGHTS.search(text):
        return None
    text = re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", _DECORATION.sub(" ", text)).strip()
    # A model that was not tuned to stop may answer, and then make up another problem.
    own_problem, invented, _ = text.partition("\npremise:")
    return (invented and _answer(own_problem, label_of)) or _answer(text, label_of)


def _answer(text: str, label_of: Callable[[str], str | None]) -> str | None:
    marks = list(_MARK.finditer(text))
    if len({_phrase_at(text, each.end())[0] for each in marks if each["key"]}) > 1:
        return None  # Such as a list of all the labels, each with its score.
    mark = marks[-1] if marks else None
    final = next((each for each in reversed(marks) if each["final"]), None)
    if mark and final and not _RETRACTION.search(text[final.end() : mark.start()]):
        mark = final  # A mark after the final answer is an aside.
    phrase, rest = _phrase_at(text, mark.end() if mark else 0)
    if not mark and len(phrase) < 2 and rest.strip(".) "):  # As in "1. First," or "E.g.".
        return None
    label = label_of(phrase)
    if _NEXT_KEY.match(rest):
        return label
    return None if label is None or _takes_back(label, rest, is_final=bool(mark and mark is final)) else label


def _phrase_at(text: str, start: int) -> tuple[str, str]:
    """Returns the phrase that begins there, and the text after it."""
    found = _PHRASE.match(text, start)
    assert found is not None
    return found[1].strip(), text[found.end() :]


def _takes_back(label: str, rest: str, is_final: bool) -> bool:
    """Says whether the text after an answer has second thoughts, denies that label or asserts another.

    The reasons for a final answer may name other labels, as in "proof by contradiction".
    """
    if _RETRACTION.search(rest) or (label == ENTAILMENT and _NOT_FOLLOWING.search(rest)):
        return True
    if not is_final and _DOUBT.search(rest):
        return True
    clauses = re.split(r"[\n.!;]|\b(?:but|so)\b", rest)
    for clause in clauses[:1] if is_final else clauses:
        negation = _NEGATION.search(clause)
        for named in _NAMED_LABEL.finditer(clause):
            if agrees(label, named[0]):
                if _NEGATION.search(clause, max(named.start() - len("not an "), 0), named.start()):
                    return True
            elif negation is None or negation.start() > named.start():
                return True
    return False


Said = str | Mapping[str, float]


class LabelReader:
    """Finds the label that a model means. `label_names` is as for `read_pairs`."""

    def __init__(self, label_names: str = "") -> None:
        self.names, renamings = parse_label_names(label_names)
        numbered = {f"{start}{n}": name for n, name in enumerate(self.names) for start in ("", "label_")}
        self._renamings = numbered | renamings
        for name in self._renamings.values():
            if name != NO_LABEL and not inference_label(name):
                raise InputError(f"label_names: {excerpt(name)} is none of {', '.join(THREE_WAY)}")

    def label(self, name: str) -> str | None:
        """Returns the label that a name spells, `NO_LABEL` for a missing value, or else `None`."""
        spelling = normalise_label(name)
        renamed = self._renamings.get(spelling, spelling)
        return NO_LABEL if renamed == NO_LABEL else inference_label(renamed)

    def label_in_text(self, text: str) -> str:
        """Reads free text, and returns `NO_LABEL` if it has no plain answer.

        >>> texts = ["**Neutral**. There is no entailment.", "Let me see. Final answer: contradiction"]
        >>> texts += ["Entailment: no", "entailment, or neutral", "Answer: entailment. Wait, no."]
        >>> [LabelReader().label_in_text(text) for text in texts]
        ['neutral', 'contradiction', '-', '-', '-']
        """

        def label_of(phrase: str) -> str | None:
            # One letter may be an option of the user's prompt, so it means only what they have said.
            return self.label(phrase) if len(phrase) > 1 or phrase in self._renamings else None

        return _answer_in(text, label_of) or NO_LABEL

    def reply(self, said: Said, is_prose: bool = False) -> Reply:
        """Reads one answer. Unless the model writes prose, a bare word must be a label."""
        if isinstance(said, str):
            is_bare = not is_prose and _is_bare(said)
            return Reply(self._known_label(said) if is_bare else self.label_in_text(said))
        # Scripts write these for a request that failed.
        if len(said) > 1 and set(said.values()) in ({0}, {-1}):
            return Reply(NO_LABEL)
        scores: dict[str, float] = {}
        for name, score in said.items():
            if not math.isfinite(score):
                raise InputError(f"the probability of {excerpt(name)} is {score}")
            label = self._known_label(name)
            if label in scores and min(score, scores[label]) < 0:
                raise InputError(f"two logits are both for {label}; give probabilities")
            scores[label] = scores.get(label, 0) + score
        if len(scores) < 2:
            raise InputError(f"a probability for {', '.join(scores) or 'no label'} alone decides nothing")
        # The answer is the model's own first choice, so giving two labels one name cannot change it.
        return Reply(self._known_label(max(said, key=said.__getitem__)), scores)

    def _known_label(self, name: str) -> str:
        if (label := self.label(name)) is None:
            raise InputError(
                f"unknown label {excerpt(name)}; write {', '.join(THREE_WAY)}, or say what it means with "
                "--label_names, as in entailment,neutral,contradiction for 0,1,2 or yes=entailment,unsure=-"
            )
        return label


def is_prose(answers: Sequence[Said]) -> bool:
    """Says whether most of a model's answers are more than a bare word."""
    return 2 * sum(isinstance(each, str) and not _is_bare(each) for each in answers) > len(answers)


def _is_bare(text: str) -> bool:
    return re.fullmatch(r"([^\W_][\w-]*|-?[\d.]*)", normalise_label(text[:100])) is not None


AnswerFunction = Callable[[list[str], list[str]], Iterable[Any]]


class FunctionModel(ProbedModel):
    """A function from the premises and the hypotheses to a label, or probabilities, for each pair."""

    def __init__(self, function: AnswerFunction, label_names: str = "") -> None:
        self.function, self.label_names = function, label_names
        self.name = getattr(function, "__name__", type(function).__name__)

    def answer(self, probe: Probe) -> Answers:
        """Calls the function once, with all the pairs."""
        reader, pairs = LabelReader(self.label_names), probe.pairs
        given: Any = self.function([pair.premise for pair in pairs], [pair.hypothesis for pair in pairs])
        if isinstance(given, PandasFrame):
            given = given.to_dict("records")  # type: ignore[attr-defined]
        if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
            raise InputError(
                f"{self.name} must give a list with an answer for each pair, not {type(given).__name__}"
            )
        said = [each.tolist() if hasattr(each, "tolist") else each for each in given]
        if len(said) != len(pairs):
            raise InputError(f"{self.name} gave {len(said):,} answers for {len(pairs):,} pairs")
        replies, prose = [], is_prose(said)
        for pair, each in zip(pairs, said, strict=True):
            try:
                replies.append(reader.reply(_as_said(each, reader), prose))
            except (TypeError, ValueError) as error:  # An `InputError` is one too.
                place = f"{self.name}, on {pair.premise!r} and {pair.hypothesis!r}"
                raise InputError(f"{place}: {error}") from None
        if not reader.names and _is_row_of_numbers(said[0]):
            message = f"took its columns for {', '.join(THREE_WAY)}; label_names= gives their order"
            warnings.warn(f"{self.name}: {message}", DataWarning, stacklevel=3)
        return outside_answers(self.name, replies)


def _as_said(said: Any, reader: LabelReader) -> Said:
    """Takes a label, a row of probabilities, a dict of them, or the output of a transformers pipeline."""
    if isinstance(said, Mapping) and {"labels", "scores"} <= said.keys():
        said = dict(zip(said["labels"], said["scores"], strict=True))
    if isinstance(said, Mapping):
        return str(said["label"]) if "label" in said else {str(x): float(y) for x, y in said.items()}
    if _is_row_of_numbers(said):
        names = reader.names or THREE_WAY
        if len(said) != len(names):
            raise InputError(
                f"{len(said)} numbers are not one for each of {', '.join(names)}; see label_names="
            )
        return {str(n) if reader.names else names[n]: float(score) for n, score in enumerate(said)}
    if isinstance(said, list | tuple) and len(said) == 1:
        return _as_said(said[0], reader)
    if isinstance(said, list | tuple):
        return {str(each.get("label")): float(each.get("score")) for each in said}
    return "" if said is None else str(said)


def _is_row_of_numbers(said: object) -> bool:
    return isinstance(said, list | tuple) and not any(isinstance(each, Mapping) for each in said)
