"""The words that the fragment knows: determiners, other function words, and classes of content words.

The lists are model-written. A content word that is in none gets the cautious treatment of its category,
unless an assumption is granted.
"""

from typing import NamedTuple

from tensornli.logic.formulas import ALL, NO, NOT_ALL, SOME, SOME_BUT_NOT_ALL, Determiner, comparison


def _words(*texts: str) -> frozenset[str]:
    """Splits lists of words, in which `_` stands for a space."""
    return frozenset(word.replace("_", " ") for text in texts for word in text.split())


# Determiners

SINGULAR, PLURAL = "SINGULAR", "PLURAL"


class Quantifier(NamedTuple):
    """The meaning of an English determiner."""

    says: Determiner
    presupposes: Determiner | None = None  # About the size of its restrictor, if it is strong.
    number: str | None = None  # That of its noun, if it takes only one. It helps to choose among parses.
    is_definite: bool = False  # A hypothesis must prove what it presupposes.
    is_negated: bool = False  # It denies `says`, as a lexicon's own determiner may.


_TWO, _ALL_BUT_TWO = comparison("exactly", "2"), comparison("exactly", "2", exceptions=True)

# A definite also asserts what it presupposes, since a hypothesis presupposes nothing.
THE_MANY = Quantifier(Determiner(ALL.bounds + SOME.bounds), SOME, PLURAL, is_definite=True)
ANY_AT_ALL = Quantifier(ALL)  # "Any trespasser is fined" does not suggest that there is one.
DETERMINERS = {
    "every": Quantifier(ALL, SOME, SINGULAR),
    "every single": Quantifier(ALL, SOME, SINGULAR),
    "each": Quantifier(ALL, SOME, SINGULAR),
    "all": Quantifier(ALL, SOME, PLURAL),
    "not every": Quantifier(NOT_ALL, SOME, SINGULAR),
    "not all": Quantifier(NOT_ALL, SOME, PLURAL),
    "most": Quantifier(comparison("more than", "1/2"), SOME, PLURAL),
    "both": Quantifier(Determiner(ALL.bounds + _TWO.bounds), _TWO, PLURAL, is_definite=True),
    "neither": Quantifier(Determiner(NO.bounds + _ALL_BUT_TWO.bounds), _TWO, SINGULAR, is_definite=True),
    "some": Quantifier(SOME),
    "any": Quantifier(SOME),  # Where nothing negates or supposes it, it is `ANY_AT_ALL`.
    "one or more": Quantifier(SOME, number=PLURAL),
    "a": Quantifier(SOME, number=SINGULAR),
    "an": Quantifier(SOME, number=SINGULAR),
    "a certain": Quantifier(SOME, number=SINGULAR),
    "certain": Quantifier(SOME, number=PLURAL),
    "no": Quantifier(NO),
    "none": Quantifier(NO),
    "some but not all": Quantifier(SOME_BUT_NOT_ALL, number=PLURAL),
    "many": Quantifier(Determiner((), "many"), number=PLURAL),
    "few": Quantifier(Determiner((), "few"), number=PLURAL),
    "several": Quantifier(Determiner((), "several"), number=PLURAL),
    "a few": Quantifier(Determiner(SOME.bounds, "a few"), number=PLURAL),
    "at least a few": Quantifier(Determiner(SOME.bounds, "a few"), number=PLURAL),
    "a lot of": Quantifier(Determiner(SOME.bounds, "a lot of")),
}
INDEFINITES = {
    start + end: DETERMINERS[determiner]
    for start, determiner in (("some", "a"), ("every", "every"), ("no", "no"), ("any", "any"))
    for end in ("thing", "one", "body")
}

# What may stand before a number. A bare number means "at least", as `two` does in the tasks.
COMPARISONS = {
    **{each: each for each in ("at least", "at most", "exactly", "more than", "fewer than", "less than")},
    "no more than": "at most",
    "no fewer than": "at least",
    "only": "exactly",
    "": "at least",
}
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBERS = {
    **{word: count for count, word in enumerate(_UNITS)},
    **{word: 10 * tens for tens, word in enumerate(_TENS, 2)},
    **{
        f"{word}{between}{_UNITS[unit]}": 10 * tens + unit
        for tens, word in enumerate(_TENS, 2)
        for unit in range(1, 10)
        for between in "- "
    },
    **{f"{_UNITS[hundreds]} hundred": 100 * hundreds for hundreds in range(1, 10)},
    "a dozen": 12,
    "a hundred": 100,
    "a thousand": 1000,
    "one thousand": 1000,
}


# Other function words

# Each category of grammar.lark, with its words.
_CLASSES = {
    "AND": "and",
    "OR": "or",
    "BOTH": "both",
    "EITHER": "either",
    "NEITHER": "neither",
    "NOR": "nor",
    "NOT": "not n't",
    "BUT": "but",
    "IF": "if",
    "PROVISO": "unless",
    "ONLY": "only",
    "WHOEVER": "whoever whatever",
    "PRONOUN": "it he him she her they them",
    "REFLEXIVE": "itself himself herself themselves themself",
    "GET": "get gets got",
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
    "WILL": "will wo 'll",  # The tokeniser splits "won't" into "wo" and "n't".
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
ALSO_CONTENT_WORDS = _words("has have had fail fails failed can back get gets got")

CATEGORIES: dict[str, frozenset[str]] = {
    word: frozenset(category for category, others in _CLASSES.items() if word in others.split())
    for words in _CLASSES.values()
    for word in words.split()
}

BOTH_WAYS = ("if and only if", "if , and only if ,", "iff")
# Runs of words that act as one.
PHRASES = {
    **dict.fromkeys(("it is not the case that", "it is not true that", "it is false that"), "DENIAL"),
    **dict.fromkeys((*BOTH_WAYS, "only if"), "PROVISO"),
    "provided that": "IF",
}
AUXILIARIES = _words("is 's was will wo 'll be been has had does did not n't")
# Before these, "it" refers to nothing. "It is cold" may be about the soup.
WEATHER = _words(
    """rain rains rained raining snow snows snowed snowing hail hails hailed hailing drizzle drizzles drizzled
    drizzling thunder thunders thundered thundering cloudy foggy overcast rainy snowy stormy sunny windy day
    daytime night monday tuesday wednesday thursday friday saturday sunday spring summer autumn winter"""
)
OF_THE_WEATHER = WEATHER | AUXILIARIES | _words("and or but both either neither nor , hot cold warm cool")
# These are parsed as superlatives.
RANKS = _words("first second third last next best worst")
TITLES = _words("Mr Mrs Ms Dr Prof St")  # A full stop after these ends no sentence.
SPELT_OUT = {
    "ca": "can",  # Of "can't".
    "cannot": "can not",
    "cant": "can not",
    "wont": "will not",
    "not_all": "not all",  # The tasks write a negated determiner as one word.
    **{f"{verb}nt": f"{verb} not" for verb in "do does did is are was were has have could".split()},
}
SAME_IN_THE_PLURAL = _words(
    "aircraft bison cattle cod deer fish moose offspring police salmon series sheep species trout"
)
# Before `of` these are amounts, and no things.
AMOUNTS = _words(
    """couple lot lots number pair rest fraction portion quarter quarters third thirds fourth fourths fifth
    fifths sixth sixths seventh sevenths eighth eighths ninth ninths tenth tenths"""
)
# Before a number these may change it, as in "owns about five dogs".
HEDGES = _words("about above around below between beyond near over to under within")
IGNORED = frozenset({"also"})

# The open vocabulary would take these for nouns, verbs or adjectives.
UNREAD = _words(
    """i me my mine you your yours his hers its we us our ours their theirs myself yourself ourselves
    another other others same different such even just almost nearly never always often sometimes usually
    seldom rarely ever still yet already again too so as than more less fewer least much half enough because
    although though until while whenever since whether except besides despite when where why how what whose
    therefore thus hence however maybe perhaps here now today yesterday tomorrow together alone twice once
    shall would ought dozen dozens hundred hundreds thousand thousands million millions billion billions
    percent majority minority anywhere everywhere nowhere somewhere otherwise else
    imply implies entail entails"""
)


# Adjectives

COLOURS = _words(
    """beige black blond blonde blue brown crimson gray green grey indigo maroon orange pink purple red
    scarlet turquoise violet white yellow"""
)
# A grey elephant is a grey animal. Any other adjective may be relative to its noun, as `small` is.
ABSOLUTE = COLOURS | _words(
    # Patterns
    "checked dotted freckled speckled spotted striped transparent",
    # Shapes and bodies
    """circular cubic cylindrical hexagonal hollow oval rectangular round spherical square triangular bald
    bearded feathered four-legged furry horned two-legged winged warm-blooded cold-blooded""",
    # Sex, life and health
    """female male alive living dead mortal immortal married unmarried divorced widowed pregnant adult
    newborn blind deaf left-handed right-handed asleep awake""",
    # Kinds of living thing
    "aquatic carnivorous herbivorous omnivorous nocturnal feline canine human vegan vegetarian venomous",
    # States that hold wholly or not at all
    """barking sleeping boiled broken closed cooked empty frozen locked naked sealed stolen unlocked
    vaccinated edible poisonous""",
    # Numbers
    "composite divisible odd prime",
)
# Whoever is mortal is a mortal. Whoever is patient need not be a patient.
SAME_AS_NOUNS = _words(
    """adult canine composite feline female gas human immortal liquid male metal mortal prime rectangle
    solid square vegan vegetarian"""
)
# A German teacher may teach German. Before any other noun, a nationality is absolute.
WITH_A_SUBJECT = _words(
    "book class course exam expert learner lesson professor scholar speaker student teacher translator tutor"
)

# These compare no degrees: "as well as", "as many as", "rather than".
NOT_COMPARED = _words("few far many rather soon well")
# "Shorter than" is "taller than" the other way round.
OPPOSITES = frozenset(
    tuple(each.split("-"))
    for each in """bigger-smaller larger-smaller taller-shorter longer-shorter higher-lower wider-narrower
    thicker-thinner fatter-thinner heavier-lighter darker-lighter older-younger older-newer earlier-later
    faster-slower quicker-slower hotter-colder warmer-colder warmer-cooler richer-poorer stronger-weaker
    better-worse harder-easier harder-softer louder-quieter""".split()
)
# These are said of a kind, and of none of its members.
OF_A_KIND = _words("abundant common endangered extinct numerous plentiful rare scarce uncommon widespread")

# A fake gun need not be a gun. Any other adjective or participle keeps its noun.
LOSE_THEIR_NOUN = _words(
    # What is only said, believed or feared
    """accused alleged apparent arguable assumed believed claimed debatable disputed doubtful dubious feared
    nominal notional ostensible perceived presumed presumptive professed purported putative questionable
    reported reputed rumored rumoured seeming self-appointed self-declared self-described self-proclaimed
    self-styled so-called supposed suspect suspected unconfirmed unproven unverified""",
    # What is only possible, or meant to be
    """anticipated aspiring budding conceivable desired expected forecast hoped-for hopeful hypothetical
    impossible improbable intended likely planned plausible possible potential predicted probable projected
    promised proposed prospective scheduled theoretical unlikely wannabe would-be""",
    # What was, or will be
    """abolished bygone defrocked defunct demolished deposed destroyed disbarred discharged dismissed
    dissolved earlier emeritus erstwhile eventual ex expelled expired fired former forthcoming future
    impending incoming lapsed last late melted next old-time once one-time onetime ousted outgoing past
    previous prior recovered reformed retired sacked sometime soon-to-be then upcoming""",
    # What did not come about, or only in part
    """aborted abortive absent attempted averted avoided canceled cancelled failed foiled halfway incomplete
    missed missing near nonexistent non-existent partial postponed prevented thwarted unborn unbuilt
    unfinished unwritten""",
    # Imitations and inventions
    """animated artificial bogus cardboard cartoon clockwork counterfeit decoy dummy ersatz fabled
    fabricated fake faked false faux feigned fictional fictitious forged fraudulent illusory imaginary
    imagined imitation inflatable invented legendary made-up make-believe mechanical miniature mock model
    mythical mythological phantom phoney phony plush pretend pretended pseudo quasi replica robotic sham
    simulated spurious stuffed synthetic toy unreal virtual""",
    # Stand-ins
    "acting assistant associate deputy foster honorary interim shadow stand-in substitute surrogate vice",
)
LOSING_PREFIXES = ("ex-", "pseudo-", "quasi-", "semi-", "half-", "vice-", "would-")
IDIOMS = _words(
    """big_cheese black_hole black_sheep black_widow blue_moon cold_turkey dark_horse flying_fish flying_fox
    flying_saucer guinea_pig hot_dog hot_potato lame_duck old_flame red_herring red_panda red_tape
    rocking_horse shooting_star sitting_duck white_ant white_elephant"""
)
# A wooden box is a box, and a wooden horse no horse. So a material keeps only the nouns of `ARTEFACTS`.
MATERIALS = _words(
    """aluminium aluminum brass brick bronze ceramic chocolate clay concrete copper cotton glass gold golden
    hardwood iron ivory leather marble metal metallic paper plastic porcelain rubber silk silver steel stone
    tin wax wood wooden wool woolen woollen"""
)
ARTEFACTS = _words(
    """bag ball bar barrel basket bed belt bench block boat bottle bowl box bracelet bridge bucket building
    button cabinet cage chain chair coat coin container crate cube cup desk dish door dress fence floor fork
    frame gate glove hat house jacket jar key knife ladder lid mailbox medal mug necklace object pan pipe
    plate pole pot ring rod roof scarf shelf shirt shoe sphere spoon statue stick stool table thing tool
    tower toy tray tube vase wagon wall watch wheel wheelbarrow window wire"""
)
# An unknown word with none of these endings may be the first half of a compound.
ADJECTIVE_ENDINGS = ("y", "ish", "ous", "ful", "al", "ic", "ive", "less", "ble", "ant", "ent", "ed", "ing")


# Verbs, and other words that take an object

# Whoever seeks a unicorn does not show that there is one. Nothing is proved from the parts of such an object.
INTENSIONAL = _words(
    # Wanting and looking
    """aim_at aim_for apply_for ask_for await beg_for call_for crave demand deserve desire hope_for hunt_for
    long_for look_for need order pray_for prefer request require search_for seek shop_for strive_for
    wait_for want wish_for yearn_for""",
    # Lacking and owing
    "lack miss offer omit owe pledge promise skip",
    # Keeping from happening
    """abolish abort avert avoid ban call_off cancel deny deter escape evade foil forbid forestall hinder
    postpone preclude prevent prohibit refuse rule_out stave_off thwart veto ward_off""",
    # Looking ahead
    """anticipate attempt consider contemplate expect forecast foresee intend plan plot predict prepare_for
    propose risk schedule suggest threaten""",
    # Believing, imagining and pretending
    """allege assume believe_in claim conceive doubt dream dream_of envisage envision fake fancy feign
    hallucinate imagine imitate impersonate mimic postulate pretend simulate suspect think_of visualise
    visualize worship""",
    # Being like
    "act_like look_like resemble seem seem_like sound_like smell_like taste_like",
    # Pictures, and attitudes, before a preposition
    """cartoon_of description_of drawing_of dream_of fear_of idea_of image_of lack_of model_of painting_of
    picture_of plan_of portrait_of possibility_of risk_of sculpture_of sketch_of statue_of story_of
    threat_of afraid_of capable_of fearful_of free_from free_of frightened_of ready_for safe_from scared_of
    terrified_of short_of accused_of suspected_of charged_with""",
)
# After these, nothing shows that the object exists: "a book about a unicorn", "saved Bob from an accident".
INTENSIONAL_PREPOSITIONS = _words("about against for")
KEEPING_FROM = _words("guard keep protect rescue save shield spare")
# Whoever draws a unicorn does not show that there is one, though whoever draws every cat draws real ones.
DEPICTING = _words(
    """carve depict describe design discuss draw dread fear hunt invent mention paint picture play portray
    recommend represent sculpt sketch"""
)
# Whoever likes poodles need not like dogs, so a bare plural after these does not mean "some".
ATTITUDES = _words(
    """admire adore appreciate despise detest dislike distrust dread enjoy envy fear hate like loathe love
    resent respect tolerate trust understand value"""
)
# Whoever is building a house does not show that there is one yet.
CREATING = _words("assemble bake build compose construct cook create dig knit make prepare produce sew write")

# After a passive, "by" and one of these may say where, when or how, and not who did it.
NO_AGENTS = _words(
    """bank bar beach bed bridge coast corner desk door entrance exit fence fire fireplace fountain gate
    harbor harbour lake pond pool river road roadside sea shore side station stream table tree wall water
    window afternoon dawn deadline dusk end evening lunchtime midday midnight morning night noon sunrise
    sunset time weekend accident air bus car chance email hand law mail mistake phone plane post ship
    train""",
)
# Their words do not have their usual meanings. The first word may have any form.
PHRASAL_IDIOMS = _words(
    """bite_the_bullet bite_the_dust break_a_leg break_the_bank break_the_ice bury_the_hatchet
    call_the_shots chew_the_fat cut_the_mustard draw_a_blank drop_the_ball face_the_music have_a_ball
    have_a_cow hit_the_books hit_the_hay hit_the_road hit_the_roof hit_the_sack hold_the_fort jump_the_gun
    kick_the_bucket lend_a_hand lose_the_plot miss_the_boat pass_the_buck pull_the_plug ring_a_bell
    rock_the_boat shoot_the_breeze smell_a_rat spill_the_beans steal_the_show take_the_cake
    throw_in_the_towel tie_the_knot turn_the_tables a_piece_of_cake a_pain_in_the_neck in_a_pickle
    in_hot_water in_the_doghouse in_the_red in_the_same_boat off_the_hook on_the_ball on_thin_ice
    over_the_hill over_the_moon under_the_weather"""
)

# Whoever is a doctor in a dream is no doctor.
FICTIONS = _words("cartoon dream fantasy film game joke legend movie myth name novel play story tale theory")

# Whoever sleeps in a box sleeps. With other prepositions that may fail, as in "looks after".
LOCATIVES = _words("behind below beneath beside in inside near outside under within")
SAME_IN_THE_PAST = _words(
    "beat bet broadcast burst cast come cost cut hit hurt let put quit read run set shut split spread upset"
)


# Groups

# What is true of a group need not be true of a member. These are collective without an object.
COLLECTIVE = _words(
    """agree assemble collaborate collide compete congregate converge cooperate differ disagree disperse
    gather kiss marry meet merge scatter unite alike compatible equal identical numerous parallel similar
    band committee couple crowd duo family group pair team trio"""
)
# These say what the members of a group are to each other.
RECIPROCAL = _words(
    """acquainted allied connected divorced engaged married related separated adjacent close allies brothers
    classmates colleagues cousins enemies friends lovers neighbors neighbours opposites partners relatives
    rivals roommates siblings sisters spouses strangers teammates twins"""
)
# These are collective with an object.
COLLECTIVE_WITH_OBJECT = _words(
    "compose constitute elect encircle fill form outnumber outweigh share surround"
)
# "Ann and Bob" may do these together, where "all porters" each do them.
DONE_TOGETHER = _words("build carry cost lift pull push split weigh write")


# Nouns and names

# "The mayor" presupposes that there is just one. "The dog" may be one of many.
ONE_AT_A_TIME = _words(
    """ceo chairman chancellor emperor empress governor king mayor moon pope president prime_minister queen
    sky sun universe world"""
)
# The same, after a possessor or before `of`.
ONE_EACH = _words("author capital centre center father head husband leader mother owner spouse wife")
# Each of these is someone. Whether "everyone" covers any other noun is in doubt.
PEOPLE = _words(
    """adult baby boy brother child daughter father friend gentleman girl husband kid lady man mother
    neighbor neighbour parent sister son teenager wife woman actor artist athlete author baker chef citizen
    clerk cook customer dancer dentist doctor driver employee engineer farmer guest judge king lawyer
    linguist logician manager mathematician mayor musician nurse painter passenger patient philosopher pilot
    player poet politician president professor pupil queen sailor scientist singer soldier student teacher
    thief tourist visitor voter waiter worker writer"""
)
# After a number these measure, and do not count: 60 kilos are not 50.
UNITS = _words(
    """cent centimeter centimetre day degree dollar euro foot gallon gram hour inch kilo kilogram kilometer
    kilometre liter litre meter metre mile minute month ounce pound second time ton tonne week yard year"""
)
# At the start of a sentence these are no names.
MASS_NOUNS = _words(
    """air alcohol beer blood bread butter cheese coal coffee copper fire food fruit glass gold grass honey
    ice iron juice lead life love meat metal milk money music oil oxygen paper plastic rain rice salt sand
    silver smoke snow steel sugar tea time water wine wood wool"""
)
# These names are no one's.
PLACES_AND_TIMES = _words(
    """Africa America Antarctica Asia Australia Europe Scandinavia Argentina Austria Belgium Brazil Britain
    Canada Chile China Denmark Egypt England Finland France Germany Greece India Iran Ireland Italy Japan
    Kenya Korea Mexico Nigeria Norway Peru Poland Portugal Russia Scotland Spain Sweden Switzerland Turkey
    Ukraine Wales Amsterdam Athens Beijing Berlin Boston Cairo California Chicago Delhi Dublin Lisbon London
    Madrid Moscow New_York Oslo Oxford Paris Rome Texas Tokyo Vienna Earth Everest Jupiter Mars Mercury
    Neptune Pluto Saturn Venus Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February
    March July September October November December Christmas Easter"""
)


def is_intensional(governor: str) -> bool:
    """Whether a verb, or a word with its preposition, is listed as one whose object need not exist."""
    first, _, last = governor.partition(" ")
    return governor in INTENSIONAL or (first in KEEPING_FROM and last == "from")


def is_about_people(word: str) -> bool:
    """Tells "nobody" and "whoever" from "nothing" and "whatever"."""
    return not word.endswith("thing") and word != "whatever"


def loses_its_noun(word: str) -> bool:
    """Whether a word in lower case is listed as one after which a noun need not hold, as "fake" is."""
    return word in LOSE_THEIR_NOUN or word.startswith(LOSING_PREFIXES)


def is_nationality(word: str) -> bool:
    """Whether a word that was written with a capital, given here in lower case, looks like "Swedish"."""
    return " " not in word and word.endswith(("an", "ish", "ese", "ic", "ch", "eek", "iss", "ai", "i"))
