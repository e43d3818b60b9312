"""The networks, as pure functions of their weights. Nothing here trains, or touches a file.

`classifier.py` puts one network together from these parts, in the order that the data takes:

- `embedding.py` turns word numbers into vectors, and `senses.py` lets the context choose among a word's.
- `tree_encoder.py` runs a `Composition` (in `composition.py`) over trees, through `tree_evaluator.py`.
  `sequence_encoder.py` runs an `Encoder` over the words in order.
- A second `Composition` compares the two sentences.
- `heads.py` gives the logits and their cost, and `losses.py` has the losses and the penalties.

`composition.py` has the thesis's own functions, and `zoo/` all the others. `lookup.py` finds one by name.

To add a model, write a file in `zoo/` that defines a `Composition` or an `Encoder` under the model's name
in capitals, and add its line to `tensornli/settings/models.py`. From outside the package, call
`register_model` instead. `check_model` tests either.
"""
