"""Composition without a neural network, after Kartsaklis and Sadrzadeh's tutorial (2016).

The subpackages follow the way of the data:

- `spaces` turns a corpus into word vectors.
- `grammar` gives a phrase its pregroup types and their reduction.
- `composing` turns the words' vectors and the reduction into the phrase's vector.
- `scoring` compares words and phrases with human judgements.

`options.py` holds the settings, and the tables of methods with the settings that each reads. Each
subpackage's docstring says how to add a method, a type or a benchmark.
"""
