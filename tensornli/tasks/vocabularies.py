"""The built-in word lists. They, and what they take for common sense, are model-labelled."""

from dataclasses import replace
from functools import cache
from itertools import product

from tensornli.errors import InputError
from tensornli.logic.english.morphology import Entry
from tensornli.logic.lexicon import TRANSITIVE, VERB, own_lexicon
from tensornli.logic.worlds import Extension, World
from tensornli.tasks.wordings import NAMES, WordList

_ADJECTIVES = "adjectives: tall young tired cheerful"  # Only the sanity items have any.

# Anyone can be any of these at once, and do any of these, so no word implies or excludes another.
_ORDINARY = (
    "nouns: baker pilot poet lawyer tourist teacher doctor plumber voter dentist banker gardener tenant",
    "nouns: chemist librarian pianist vegetarian taxpayer",
    "verbs: sing swim ski snore knit gamble meditate recycle jog sew whistle procrastinate",
    "transitive: admire envy visit invite interview praise",
    _ADJECTIVES,
)
_NONSENSE = (
    "nouns: wug blicket toma zorp nilp plim snarp vorn quib drell mib tupa brin lurt",
    "verbs: gorp blick zib mork prell glump tiv sprock frell klim",
    "transitive: pilk tulk gleeb krat dwem wob",
    _ADJECTIVES,
)

_FIRST_SYLLABLES = "bar dol fen gur kel mon pav sor tig zel lom ruv".split()
_LAST_SYLLABLES = "bick dop flet gub kip mott nug vert wump brun dift plog".split()
# A long proof needs more words than any law. In the lists above, these would change every probe's sample.
_FOR_LONG_PROOFS = {
    "ordinary": (
        "nouns: acrobat actor archer architect archivist astronaut astronomer athlete auditor barber",
        "nouns: bartender beekeeper biologist blacksmith botanist boxer brewer bricklayer broker butcher",
        "nouns: butler camper canoeist carpenter cartoonist cashier caterer cellist chauffeur chef clerk",
        "nouns: climber columnist comedian commuter composer conductor courier curator cyclist dancer",
        "nouns: decorator detective diarist dietitian diplomat diver drummer economist editor electrician",
        "nouns: engraver farmer fencer firefighter florist flutist forester geologist glazier goldsmith",
        "nouns: golfer grocer guitarist hairdresser hiker historian hunter illustrator innkeeper inventor",
        "nouns: janitor jeweller jockey journalist juggler landlord lifeguard linguist locksmith",
        "nouns: lumberjack magician mechanic miner navigator novelist optician organist painter paramedic",
        "nouns: pensioner pharmacist philosopher photographer physicist playwright porter potter printer",
        "nouns: programmer puppeteer rancher receptionist referee roofer rower sailor saxophonist scout",
        "nouns: sculptor senator shepherd sheriff shoemaker shopkeeper skater snowboarder soldier",
        "nouns: statistician surfer surveyor tailor therapist translator trumpeter typist upholsterer",
        "nouns: usher veteran violinist volunteer waiter watchmaker weaver welder wrestler zookeeper",
        "verbs: doodle yodel hum blush giggle yawn fidget mumble daydream sneeze travel frown",
    ),
    "nonsense": (
        "nouns: " + " ".join(map("".join, product(_FIRST_SYLLABLES, _LAST_SYLLABLES))),
        "verbs: blorf crend dwick flurp gwint klomp plick skerb snerg trell vump zonch",
    ),
}

_TYPICAL_VERBS = {
    "dog": "bark",
    "cat": "meow",
    "horse": "gallop",
    "cow": "moo",
    "snake": "slither",
    "owl": "hoot",
    "duck": "quack",
    "wolf": "howl",
    "mouse": "squeak",
    "lion": "roar",
}
_CLASSES = {"animal": [*_TYPICAL_VERBS], "mammal": ["dog", "cat", "horse", "cow", "wolf", "mouse", "lion"]}
_VERBS_OF_EVERYONE = ("breathe", "sleep")
_HUNTERS = {
    "dog": ("cat", "duck"),
    "cat": ("mouse",),
    "snake": ("mouse",),
    "owl": ("mouse", "snake"),
    "wolf": ("cow", "horse", "duck"),
    "lion": ("cow", "horse", "dog"),
}
_ANIMALS_PER_KIND = 3  # The forms count up to three.


@cache
def vocabularies() -> dict[str, WordList]:
    """The built-in word lists, by the names that `--vocabulary` takes."""
    animals = [
        f"nouns: {' '.join([*_TYPICAL_VERBS, *_CLASSES])}",
        f"verbs: {' '.join([*_TYPICAL_VERBS.values(), *_VERBS_OF_EVERYONE])}",
        "transitive: chase fear",
        _ADJECTIVES,
        *(f"{kind} < {wider}" for wider, kinds in _CLASSES.items() for kind in kinds),
        "mammal < animal",
    ]
    return {
        "ordinary": WordList("ordinary", own_lexicon(_ORDINARY, "ordinary"), relative_pronoun="who"),
        "nonsense": WordList("nonsense", own_lexicon(_NONSENSE, "nonsense")),
        "implausible": WordList("implausible", own_lexicon(animals, "implausible"), _common_sense()),
    }


@cache
def long_vocabularies() -> dict[str, WordList]:
    """The lists of unrelated words, with enough nouns for the longest proof."""
    short = vocabularies()
    return {
        name: replace(short[name], lexicon=own_lexicon([*short[name].lexicon.lines, *more], name))
        for name, more in _FOR_LONG_PROOFS.items()
    }


def long_vocabulary(name: str) -> WordList:
    if name not in (known := long_vocabularies()):
        raise InputError(f"the ladder's vocabulary is {' or '.join(known)}, not {name!r}")
    return known[name]


def _common_sense() -> World:
    """Makes a world with a few typical animals of each kind, and a person for each name."""
    things = [*(kind for kind in _TYPICAL_VERBS for _ in range(_ANIMALS_PER_KIND)), *NAMES]

    def members(*kinds: str) -> set[int]:
        return {number for number, kind in enumerate(things) if kind in kinds}

    hunts = {pair for kind, prey in _HUNTERS.items() for pair in product(members(kind), members(*prey))}
    extensions: dict[str, Extension] = {
        **{kind: members(kind) for kind in things},
        **{wider: members(*kinds) for wider, kinds in _CLASSES.items()},
        **{Entry(VERB, verb).name: members(kind) for kind, verb in _TYPICAL_VERBS.items()},
        **{Entry(VERB, verb).name: members(*things) for verb in _VERBS_OF_EVERYONE},
        Entry(TRANSITIVE, "chase").name: hunts,
        Entry(TRANSITIVE, "fear").name: {(prey, hunter) for hunter, prey in hunts},
    }
    return World(len(things), extensions)
