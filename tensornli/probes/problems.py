"""The ladder for training and testing language models: `problems` without end, and a `reward` for answers."""

from collections.abc import Iterator, Mapping
from typing import Any, TypedDict

from tensornli.errors import InputError
from tensornli.io.labels import THREE_WAY
from tensornli.logic.english.proofs import Step
from tensornli.logic.worlds import Countermodel
from tensornli.probes.answers import PAIR_PROMPT, WRITE_PROMPT, LabelReader
from tensornli.probes.probe import fingerprint
from tensornli.tasks.ladder import EVERY_LOGIC, Ladder, whole_number
from tensornli.tasks.vocabularies import long_vocabulary


class Problem(TypedDict):
    """An inference with its proved label.

    Attributes:
        set: The same for the three problems that differ only in three conditions.
        premise: All the premises, as one text. They are numbered from 1.
        label: `entailment`, `contradiction` or `neutral`.
        prompt: The whole question, which asks for "Final answer:" and the label.
        premises_used: The numbers of those that the proof needs, or `None` for a neutral problem.
        steps: The proof, as in `relate`, or `None` likewise. At 0 steps, its one line restates a premise.
        countermodel: For a neutral problem, a world with true premises and a false hypothesis.
    """

    id: str
    set: str
    premise: str
    hypothesis: str
    label: str
    prompt: str
    premises_used: list[int] | None
    steps: list[Step] | None
    countermodel: Countermodel | None


def problems(
    steps: int = 4,
    distractors: int = 0,
    logic: str = EVERY_LOGIC,
    seed: int = 0,
    vocabulary: str = "ordinary",
) -> Iterator[Problem]:
    """Yields problems without end, in sets of three. A set has each label once, in a random order.

    Args:
        steps: How many rules the shortest proof applies, from 0 to 45.
        distractors: How many more premises share a word with the others, and lead nowhere.
        logic: `rules`, `syllogisms`, `counting`, or `all` to let them take turns.
        seed: The same arguments give the same problems on any machine.
        vocabulary: `ordinary` or `nonsense`.

    Raises:
        InputError: At once, if an argument is out of range. A problem has at most 150 premises.

    Examples:
        >>> problem = next(problems(steps=1, logic="syllogisms", seed=22))
        >>> print(problem["premise"].replace(". ", ".\\n"))
        No doctor skis.
        At least one miner is a trumpeter.
        Every non-trumpeter skis.
        Every miner is a saxophonist.
        Every saxophonist skis.
        >>> problem["hypothesis"], problem["label"], problem["premises_used"]
        ('Every miner skis.', 'entailment', [4, 5])
    """
    ladder = Ladder((whole_number("steps", steps),), distractors, logic)
    stream = f"problems {whole_number('seed', seed)} {vocabulary}"
    sets = ladder.sets(ladder.steps[0], [long_vocabulary(vocabulary)], stream)

    def every_problem() -> Iterator[Problem]:
        for number, each in enumerate(sets):
            its_set = fingerprint(stream, *map(str, (*ladder.steps, ladder.distractors, logic, number)))
            for place, case in enumerate(each.cases()):
                yield Problem(
                    id=fingerprint(its_set, str(place)),
                    set=its_set,
                    premise=case.premise,
                    hypothesis=case.hypothesis,
                    label=case.label,
                    prompt=PAIR_PROMPT.format(premise=case.premise, hypothesis=case.hypothesis)
                    + WRITE_PROMPT,
                    premises_used=case.premises_used,
                    steps=case.steps,
                    countermodel=case.countermodel,
                )

    return every_problem()


def reward(problem: Mapping[str, Any], text: str | None) -> float:
    """Scores a written answer: 1 for the problem's label, and 0 for another or none.

    The text is read as `probe` reads it, which finds one label at most.

    Args:
        problem: One of `problems`, or anything else with its `label`.
        text: What the model wrote, without the prompt.

    Examples:
        >>> texts = ["It may be so. Final answer: neutral", "Final answer: neutral or entailment", ""]
        >>> [reward({"label": "neutral"}, text) for text in texts]
        [1.0, 0.0, 0.0]
    """
    if not isinstance(problem, Mapping) or problem.get("label") not in THREE_WAY:
        raise InputError(
            f"reward takes a problem first: a dict whose `label` is one of {', '.join(THREE_WAY)}"
        )
    if not isinstance(text, str | None):
        raise InputError(
            f"reward takes the model's text, not a {type(text).__name__}; of a chat, give the last `content`"
        )
    return float(LabelReader().label_in_text(text or "") == problem["label"])
