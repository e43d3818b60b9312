"""The English task: pairs like those of the probes in English, none of which has a probe's form.

Each is a probe's form with a few changes, which the oracle labels. So the laws do occur in it, beside other
premises, determiners and negations.
"""

from __future__ import annotations

import random
from collections.abc import Iterator
from itertools import islice, permutations

from tensornli.logic.english.readings import bracket_english
from tensornli.logic.lexicon import own_lexicon
from tensornli.probes import proving
from tensornli.tasks.laws import LAWS, Inference, forms_of, is_slot
from tensornli.tasks.splits import TEST, TRAIN
from tensornli.tasks.task import Datasets, Task
from tensornli.tasks.wordings import WORDINGS, Vocabulary
from tensornli.trees.examples import NEUTRAL, Dataset, Example
from tensornli.trees.tree import Tree

# There are few words, since a network must learn from the data alone which of them are the same.
_LINES = ("nouns: baker pilot poet lawyer tourist", "verbs: sing swim ski snore", "transitive: admire envy")
_DETERMINERS = tuple(WORDINGS["every"].determiners)
_PAIRS_OF_A_FORM = 3  # A form's label is proved once, and then holds for any words.
_CHANGES = (1, 1, 2, 3)
_TRAINING_PAIRS_PER_TEST_PAIR = 10

Shape = tuple[str | None, ...]


def make(seed: int, size: int, balance: float) -> Datasets:
    """Samples the pairs. No form is in both sets."""
    rng, vocabulary = random.Random(seed), Vocabulary("", own_lexicon(_LINES, "the English task"))
    forms = _new_forms(rng, vocabulary)
    sets = {}
    for side, total in {TRAIN: size, TEST: max(size // _TRAINING_PAIRS_PER_TEST_PAIR, 1)}.items():
        missing = {True: round(balance * total), False: total - round(balance * total)}  # Neutral, or not.
        examples: list[Example] = []
        while any(missing.values()):
            form, label = next(forms)
            count = min(_PAIRS_OF_A_FORM, missing[label == NEUTRAL])
            missing[label == NEUTRAL] -= count
            for texts in islice(_wordings_of(form, vocabulary, rng), count):
                premise, hypothesis = (bracket_english(text, vocabulary.lexicon) for text in texts)
                examples.append(Example(label, premise, hypothesis))
        sets[side] = Dataset(tuple(rng.sample(examples, total)), lexicon=_LINES)
    return sets


def _new_forms(rng: random.Random, vocabulary: Vocabulary) -> Iterator[tuple[Inference, str]]:
    """Yields distinct forms with their labels, from every law equally often."""
    of_laws = [[each for form in forms_of(law) for each in (form.law, form.control)] for law in LAWS]
    seen = {shape_of(form) for forms in of_laws for form in forms}
    while True:
        form = rng.choice(rng.choice(of_laws))
        for _ in range(rng.choice(_CHANGES)):
            form = _changed(form, rng)
        if (shape := shape_of(form)) in seen or not vocabulary.can_fill(form.slots):
            continue
        seen.add(shape)
        if label := proving.label_on_every_reading(
            *next(_wordings_of(form, vocabulary, rng)), vocabulary.lexicon
        ):
            yield form, label


def shape_of(form: Inference) -> Shape:
    """Gives what stays of a form when its slots are renamed and its premises reordered."""

    def renamed(premises: tuple[Tree, ...]) -> Shape:
        names: dict[str, str] = {}
        nodes = (node for tree in (form.hypothesis, *premises) for node in tree.postfix)
        return tuple(names.setdefault(x, f"{x[0]}{len(names)}") if x and is_slot(x) else x for x in nodes)

    return min(map(renamed, permutations(form.premises)), key=repr)


def _changed(form: Inference, rng: random.Random) -> Inference:
    """Replaces a determiner or a slot, or negates a verb: in one sentence, or in all of them."""
    sentences = [*form.premises, form.hypothesis]
    place = rng.randrange(len(sentences))
    word = rng.choice([each for each in sentences[place].words if is_slot(each) or each in _DETERMINERS])
    if word in _DETERMINERS:
        new = Tree.leaf(rng.choice(_DETERMINERS))
    elif word.startswith("V") and _takes_negation(form, word) and rng.random() < 0.7:
        new = Tree.pair("not", word)
    else:
        new = Tree.leaf(f"{word[0]}{rng.randint(1, 3)}")
    for number in range(len(sentences)) if rng.random() < 0.4 else [place]:
        sentences[number] = sentences[number].substitute({word: new})
    return Inference(tuple(sentences[:-1]), sentences[-1])


def _takes_negation(form: Inference, verb: str) -> bool:
    """A third negation has no English, and the scope of one before "and" would hang on the wording."""
    text = " ".join(map(str, (*form.premises, form.hypothesis)))
    return " and " not in text and f"( not ( not {verb} ) )" not in text


def _wordings_of(form: Inference, vocabulary: Vocabulary, rng: random.Random) -> Iterator[tuple[str, str]]:
    while True:
        words, write = vocabulary.draw(form.slots, rng), rng.choice(list(WORDINGS.values())).write
        premises = rng.sample(form.premises, len(form.premises))
        yield " ".join(write(each, words) for each in premises), write(form.hypothesis, words)


TASK = Task(make, size=30_000, balance=0.5)
