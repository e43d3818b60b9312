"""The laws that have a probe in English, by name. Each is a function that yields the law's forms."""

LAWS = {
    "de_morgan": "tensornli.tasks.english.laws:de_morgan",
    "de_morgan_negated": "tensornli.tasks.english.laws:de_morgan_negated",
    "double_negation": "tensornli.tasks.english.laws:double_negation",
    "contraposition": "tensornli.tasks.english.laws:contraposition",
    "monotonicity": "tensornli.tasks.english.monotonicity:monotonicity",
    "converse": "tensornli.tasks.english.laws:converse",
    "transitivity": "tensornli.tasks.english.laws:transitivity",
    "syllogisms": "tensornli.tasks.english.syllogisms:syllogisms",
    "conservativity": "tensornli.tasks.english.laws:conservativity",
    "modus_ponens": "tensornli.tasks.english.laws:modus_ponens",
    "modus_tollens": "tensornli.tasks.english.laws:modus_tollens",
}
EVERY_LAW = "all"
