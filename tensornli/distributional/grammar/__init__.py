"""Pregroup grammar: the types of words, and the ways in which a phrase's types cancel.

`word_types.reductions` is the entry point. It takes the words' types from a file (`type_lexicon`)
or from spaCy's parse (`spacy_types`), and `chart` finds every reduction. `pregroup` defines types
and reductions, `word_classes` names the types of English, and `diagrams` draws. Nothing here loads JAX.

To add a function word, give it a line in `english.types`. To cover another construction without a
lexicon, add a rule to `spacy_types.entries_of_token`.
"""
