"""The closed classes of the fragment, and the words that it knows to be outside."""

# Each category of grammar.lark, with its words. Determiners have a table of their own.
_CLASSES = {
    "AND": "and",
    "OR": "or",
    "BOTH": "both",
    "EITHER": "either",
    "NEITHER": "neither",
    "NOR": "nor",
    "NOT": "not n't",
    "IF": "if",
    "THEN": "then",
    "COMMA": ",",
    "APOSTROPHE": "'s '",
    "THERE": "there",
    "THAT": "that who whom which",
    "THE": "the this these those",
    "ARTICLE": "a an",
    "BE": "is are was were am be 're 's",
    "BEEN": "been",
    "DO": "do does did",
    "WILL": "will wo 'll",  # The tokeniser cuts "won't" into "wo" and "n't".
    "HAVE": "has have had",
    "FAIL": "fail fails failed",
    "MODAL": "can could may might must should",
    "DEGREE": "very really extremely",
    "OF": "of",
    "BY": "by",
    "TO": "to",
    "PARTICLE": "away back down off out up",
    "PREPOSITION": """about above across after against along among around at before behind below beneath
        beside between beyond for from in inside into near on onto outside over past through to toward towards
        under upon with within without""",
    "PLACE": "at for in on",  # Before a bare noun, as in "on time", these modify the verb.
}
# These are also verbs or nouns, and take those categories too.
ALSO_CONTENT_WORDS = frozenset("has have had fail fails failed can back".split())

CATEGORIES: dict[str, frozenset[str]] = {
    word: frozenset(category for category, others in _CLASSES.items() if word in others.split())
    for words in _CLASSES.values()
    for word in words.split()
}

DENIALS = ("it is not the case that", "it is not true that", "it is false that")
# These go as superlatives do.
RANKS = frozenset("first second third last next best worst".split())
TITLES = frozenset("Mr Mrs Ms Dr Prof St".split())  # A full stop after these ends no sentence.
SPELT_OUT = {
    "ca": "can",  # Of "can't".
    "cannot": "can not",
    "cant": "can not",
    "wont": "will not",
    "not_all": "not all",  # The tasks write a negated determiner as one word.
    **{f"{verb}nt": f"{verb} not" for verb in "do does did is are was were has have could".split()},
}
SAME_IN_THE_PLURAL = frozenset(
    "aircraft bison cattle cod deer fish moose offspring police salmon series sheep species trout".split()
)
# Before `of` these are amounts, and no things.
AMOUNTS = frozenset(
    """couple lot lots number pair rest fraction portion quarter quarters third thirds fourth fourths fifth
    fifths sixth sixths seventh sevenths eighth eighths ninth ninths tenth tenths""".split()
)
# Before a number these may change it, as in "owns about five dogs".
HEDGES = frozenset("about above around below between beyond near over to under within".split())
IGNORED = frozenset({"also"})

# The open vocabulary would take these for nouns, verbs or adjectives.
UNREAD = frozenset(
    """i me my mine you your yours he him his she her hers it its we us our ours they them their theirs
    myself yourself himself herself itself ourselves themselves anyone anybody anything any
    another other others same different such only even just almost nearly never always often
    sometimes usually seldom rarely ever still yet already again too so as than more less fewer
    least much half enough but because although though unless until while whenever since whether
    except besides despite when where why how what whose whoever whatever therefore thus hence
    however maybe perhaps here now today yesterday tomorrow together alone twice once shall would
    ought dozen dozens hundred hundreds thousand thousands million millions billion billions
    percent majority minority""".split()
)
