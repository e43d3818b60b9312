"""Word spaces: reading a corpus, making vectors from it, and comparing those vectors.

`building.build_vectors` is the entry point. It reads text or CoNLL-U (`corpus`, `conllu`), and then
counts contexts (`counting`) or trains word2vec (`word2vec`). `parsing` makes CoNLL-U with spaCy.
`space` has cosines, neighbours and analogies, and `inclusion` the measures of entailment.

To add a method, write a function from a `Corpus` to a table with a row for each word, call it from
`building.vectors_of`, and list the settings that it reads in `options.VECTOR_SETTINGS`.
"""
