"""Composition without a neural network, after Kartsaklis and Sadrzadeh's tutorial (2016).

Start with `methods.py`, which has the equation of every way to compose. The files follow the data:

- Word vectors. `corpus` reads text, `counting` and `word2vec` make vectors of it, and `space` compares them.
- Grammar. `word_types` finds each word's pregroup types, and `pregroup` reduces them.
- Meaning. `methods` builds word tensors, from the nouns that `arguments` finds in a parsed corpus, and
  `truth` builds them from a finite model. `functor` contracts them, and `compose` takes a phrase through
  all of these steps.
- Evaluation. `benchmarks` reads human judgements, and `similarity` scores a method against them.

`options` has the settings.
"""
