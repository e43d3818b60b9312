"""Ways to compose: from the vectors of words to the vector of a phrase.

`meaning.compose` is the entry point, and `composer.Composer` applies the chosen method. A mixture
(`mixtures`) joins vectors two at a time. A categorical method gives each word a tensor (`relational`,
`regression`), often from the arguments that it takes in a parsed corpus (`word_arguments`,
`observed_phrases`, `word_data`), and `functor` contracts those along the phrase's reduction. `truth`
does the same with tensors from a finite model.

To add a mixture, write a function of two vectors in `mixtures.py`, and list its name and the settings
that it takes in `options.MIXTURES`. A categorical method goes in `options.CATEGORICAL`, and builds its
`WordTensor` in `Composer._build_tensor`.
"""
