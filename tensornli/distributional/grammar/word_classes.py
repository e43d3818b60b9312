"""The pregroup types of English word classes, where `n` is a noun phrase and `s` a sentence."""

from tensornli.distributional.grammar.pregroup import parse_type

NOUN = parse_type("n")
SENTENCE = parse_type("s")
MODIFIER = parse_type("n n^l")  # An adjective, or the first noun of a compound.
INTRANSITIVE = parse_type("n^r s")
TRANSITIVE = parse_type("n^r s n^l")
WITHOUT_SUBJECT = parse_type("s n^l")  # The verb of a phrase such as "use knowledge".
BEFORE_VERB = parse_type("n^r s s^l n")  # An adverb between a subject and its verb.

VERBS = (INTRANSITIVE, WITHOUT_SUBJECT, TRANSITIVE)
ADVERBS = (parse_type("s^r s"), BEFORE_VERB, parse_type("s s^l"), MODIFIER)
PREPOSITIONS = (parse_type("n^r n n^l"), parse_type("s^r s n^l"))  # After a noun, and after a sentence.
