"""Examples and word vectors, from their files to the arrays that a network takes. Nothing here imports JAX.

| Module | Subject |
|---|---|
| `examples` | `Example` and `Dataset` |
| `example_files` | Reading and writing data sets: `read_pairs` and `write_pairs` |
| `formats/` | The formats of those files |
| `tables/` | The one reader of tables, in any container |
| `inference_labels` | The spellings of entailment, neutral and contradiction |
| `splits` | Holding data out |
| `vocabulary` | Words and their numbers |
| `batching/` | Data sets as arrays |
| `word_vectors`, `vector_formats` | Pretrained vectors, and the formats of their files |
| `download` | The public data sets |
| `spacy_model` | The optional parser |

To add a file format, see `tensornli.data.formats`. To add a public data set, give it a citation and its
files in `public_sets.toml`.
"""
