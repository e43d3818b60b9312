"""Where reading stops, a wording that the fragment has."""

from collections.abc import Sequence

from tensornli.logic.english.morphology import dictionary_entry
from tensornli.logic.english.tagging import Token

_BY_WORDS = {
    "i me we us you myself yourself ourselves": "use a name, as in 'Ann sings'",
    "my mine your yours his hers its our ours their theirs whose": 'name the owner, as in "Ann\'s dog"',
    "when whenever where while until": "for a rule, write 'if ... then ...'",
    "because since although though so however therefore thus hence yet despite": (
        "write two sentences, or join them with 'and' or 'but'"
    ),
    "otherwise else whether": "write each case as 'if ... then ...'",
    "imply implies entail entails": "write 'if P then Q'",
    "never": "write 'does not'",
    "always still already again too just ever": "leave it out, if the inference does not turn on it",
    "even": "leave it out or, of numbers, write 'number that is not odd'",
    "often sometimes usually seldom rarely": "count things, as in 'most dogs bark' or 'some dogs bark'",
    "maybe perhaps": "write 'might', as in 'Ann might sing'",
    "shall would ought": "write 'will', 'should' or 'must'",
    "except besides but": "write an exception as in 'every dog that is not old barks'",
    "another other others same different": "name each thing, or count them, as in 'at least two dogs'",
    "half percent majority minority almost nearly enough": "write 'most', 'many' or a number",
    "much": "leave it out",
    "dozen dozens hundred hundreds thousand thousands million millions billion billions couple pair": (
        "write a number up to 1,000 in digits"
    ),
    "more less fewer least than as": "compare as in 'is taller than Bob', or count: 'more than two dogs'",
    "only": "write it as in 'only members vote', 'only Ann sings' or 'only if'",
    "here now today yesterday tomorrow together alone twice once anywhere everywhere nowhere somewhere": (
        "leave it out of every sentence, or say it with a preposition, as in 'sings on Monday'"
    ),
    "that": "it may open a relative clause, as in 'a dog that barks', but no report",
    "then": "open the sentence with 'if'",
    ",": "end a list with 'and' or 'or', or write several sentences",
    "; :": "end each sentence with a full stop",
    "?": "write the hypothesis as a statement",
    "-> → ⊃ ↔ ∧ ∨ ¬ ~ ! & | - > ( ) -lrb- -rrb-": "write logic in words, as in 'if P and not Q, then R'",
}
_ADVICE = {word: advice for words, advice in _BY_WORDS.items() for word in words.split()}
_EXAMPLE = "write a plain statement, as in 'Every dog that sees a cat barks' or 'If Ann sings, Bob dances'"


def advice_at(tokens: Sequence[Token], position: int) -> str:
    """Suggests how to reword a sentence that the parser could not follow past a position."""
    word = tokens[position].text.lower() if position < len(tokens) else ""
    if tokens[0].usual & {"BE", "DO", "WILL"}:
        return _ADVICE["?"]
    before = tokens[position - 1] if position else tokens[0]
    if before.text.lower() in ("only", "all") and (word == "that" or before.text.lower() == "only"):
        return _ADVICE["only"] if "ONLY" in before.usual else "write 'everything that'"
    if word in _ADVICE:
        return _ADVICE[word]
    if not word:
        return f"the sentence is not complete; {_EXAMPLE}"
    if "INDEFINITE" in before.usual or (
        "THERE" in tokens[0].usual and "INDEFINITE" in tokens[position].usual
    ):
        return "give it a relative clause, as in 'nothing that is red is round' or 'someone who sings dances'"
    if "ADVERB" in tokens[position].usual and set(dictionary_entry(word)) <= {"ADV"}:
        return "leave the adverb out, or write an adjective, as in 'is a fast runner'"
    if position and tokens[position].usual & {"DETERMINER", "THE", "NAME"}:
        return "write a second object with 'to', and open a relative clause with 'that' or 'who'"
    return _EXAMPLE
