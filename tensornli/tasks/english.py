"""English pairs whose labels hold for every reader: the proof of such a label, and the task `english`.

Each pair of the task is a law's form with a few changes, and none has a law's own form. So the laws do occur
in it, but beside other premises, determiners and negations.
"""

import random
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import permutations

from tqdm import tqdm

from tensornli.io.jobs import map_all
from tensornli.logic.conventions import Conventions
from tensornli.logic.english.readings import bracket_english
from tensornli.logic.english.verdicts import holds_in_every_scope
from tensornli.logic.lexicon import Lexicon, own_lexicon
from tensornli.logic.limits import time_limit
from tensornli.logic.oracle import Oracle
from tensornli.logic.relate import EnglishPair
from tensornli.logic.relations import LABEL_CASES
from tensornli.tasks.laws import LAWS, Inference, forms_of, is_slot
from tensornli.tasks.splits import TEST, TRAIN, Datasets
from tensornli.tasks.wordings import WORDINGS, WordList
from tensornli.trees.examples import NEUTRAL, Dataset, Example
from tensornli.trees.tree import Tree

# There are few words, since a network must learn from the data alone which forms are of the same word.
_LINES = ("nouns: baker pilot poet lawyer tourist", "verbs: sing swim ski snore", "transitive: admire envy")
_DETERMINERS = tuple(WORDINGS["every"].determiners)
_PAIRS_PER_FORM = 3  # A form's label is proved once, and then holds for any words.
_CHANGES_PER_FORM = (1, 1, 2, 3)
_TRAINING_PAIRS_PER_TEST_PAIR = 10

Shape = tuple[str | None, ...]


def read_english(premise: str, hypothesis: str, lexicon: Lexicon | None, **conventions: str) -> EnglishPair:
    """Reads a pair under some `Conventions`. Without a lexicon, no word is related to another."""
    return EnglishPair([premise], hypothesis, _oracle(lexicon, **conventions))


@lru_cache(maxsize=64)
def _oracle(lexicon: Lexicon | None, **conventions: str) -> Oracle:
    return Oracle(lexicon, conventions=Conventions(**conventions), english=True)


def label_of(pair: EnglishPair) -> str | None:
    """Returns the three-way label, or `None` if the pair is undecided or has several readings."""
    return None if pair.meanings[1:] else pair.decide(LABEL_CASES).label


def label_on_every_reading(premise: str, hypothesis: str, lexicon: Lexicon) -> str | None:
    """Returns the label if it holds in every order of scopes, whichever nouns are assumed to have members.

    Two checks cover every reader: countermodels in which all nouns have members, and a proof that needs
    none to have any.
    """
    pair = read_english(premise, hypothesis, lexicon, restrictors="all")
    label = label_of(pair)
    if label is None:
        return None
    if label != NEUTRAL:
        pair = read_english(premise, hypothesis, lexicon, restrictors="none")
        if label_of(pair) != label:
            return None
    with time_limit():
        return label if holds_in_every_scope(pair.meanings[0], label) else None


def sample_english(seed: int, size: int = 30_000, balance: float = 0.5, progress: bool = False) -> Datasets:
    """Samples the pairs of the task. No form is in both sets."""
    rng, words = random.Random(seed), WordList("", own_lexicon(_LINES, "the English task"))
    forms, hidden = _new_forms(words, rng), None if progress else True
    sets = {}
    for side, total in {TRAIN: size, TEST: max(size // _TRAINING_PAIRS_PER_TEST_PAIR, 1)}.items():
        missing = {True: round(balance * total), False: total - round(balance * total)}  # Neutral, or not.
        rows = []
        with tqdm(desc=f"proving {side}", total=total, unit="pair", disable=hidden, leave=False) as bar:
            while any(missing.values()):
                form, label = next(forms)
                for _ in range(min(_PAIRS_PER_FORM, missing[label == NEUTRAL])):
                    rows.append((label, *_write(form, words, rng)))
                    missing[label == NEUTRAL] -= 1
                    bar.update()
        parsed = map_all(partial(parsed_example, words.lexicon), rows)
        examples = list(tqdm(parsed, f"parsing {side}", total, unit="pair", disable=hidden, leave=False))
        sets[side] = Dataset(tuple(rng.sample(examples, total)), lexicon=_LINES)
    return sets


def parsed_example(lexicon: Lexicon, row: tuple[str, str, str]) -> Example:
    """Parses the two sides that follow a label."""
    label, premise, hypothesis = row
    return Example(label, bracket_english(premise, lexicon), bracket_english(hypothesis, lexicon))


def _new_forms(words: WordList, rng: random.Random) -> Iterator[tuple[Inference, str]]:
    """Yields distinct forms with their labels, from every law equally often."""
    of_laws = [[each for form in forms_of(law) for each in (form.law, form.control)] for law in LAWS]
    seen = {shape_of(form) for forms in of_laws for form in forms}
    while True:
        form = rng.choice(rng.choice(of_laws))
        for _ in range(rng.choice(_CHANGES_PER_FORM)):
            form = _changed(form, rng)
        if (shape := shape_of(form)) in seen or not words.can_fill(form.slots):
            continue
        seen.add(shape)
        # Each label decides what is drawn next, so they are proved one at a time.
        (label,) = map_all(
            lambda texts: label_on_every_reading(*texts, words.lexicon), [_write(form, words, rng)]
        )
        if label:
            yield form, label


def shape_of(form: Inference) -> Shape:
    """Returns a key that stays the same when a form's slots are renamed or its premises reordered."""

    def renamed(premises: tuple[Tree, ...]) -> Shape:
        names: dict[str, str] = {}
        nodes = (node for tree in (form.hypothesis, *premises) for node in tree.postfix)
        return tuple(names.setdefault(x, f"{x[0]}{len(names)}") if x and is_slot(x) else x for x in nodes)

    return min(map(renamed, permutations(form.premises)), key=repr)


def _changed(form: Inference, rng: random.Random) -> Inference:
    """Replaces a determiner or a slot, or negates a verb: in one sentence, or in all of them."""
    sentences = list(form.sentences)
    place = rng.randrange(len(sentences))
    word = rng.choice([each for each in sentences[place].words if is_slot(each) or each in _DETERMINERS])
    if word in _DETERMINERS:
        new = Tree.leaf(rng.choice(_DETERMINERS))
    elif word.startswith("V") and _can_negate(form, word) and rng.random() < 0.7:
        new = Tree.pair("not", word)
    else:
        new = Tree.leaf(f"{word[0]}{rng.randint(1, 3)}")
    for number in range(len(sentences)) if rng.random() < 0.4 else [place]:
        sentences[number] = sentences[number].substitute({word: new})
    return Inference(tuple(sentences[:-1]), sentences[-1])


def _can_negate(form: Inference, verb: str) -> bool:
    """A third negation has no English, and the scope of one before "and" would depend on the wording."""
    text = " ".join(map(str, form.sentences))
    return " and " not in text and f"( not ( not {verb} ) )" not in text


def _write(form: Inference, words: WordList, rng: random.Random) -> tuple[str, str]:
    """Writes the premises and the hypothesis, with random words, wording and order of premises."""
    lemmas, wording = words.draw(form.slots, rng), rng.choice(list(WORDINGS.values()))
    premises = rng.sample(form.premises, len(form.premises))
    return " ".join(wording.write(each, lemmas) for each in premises), wording.write(form.hypothesis, lemmas)
