"""From examples to the arrays of fixed shape that a network reads. This runs on the host, without JAX.

An `InputForm` (in `input_form`) numbers a data set in the way that a model wants. The numbered examples
then cut themselves into `Batches` (in `batch`), by a plan that says which examples go together.

- `tree_batches` is for models that read trees. Their batches are stored as `packed_forests` or, where
  that is cheaper, as one `whole_forest`. `categories` labels the nodes for the models that need it.
- `word_batches` is for models that read words in order.
- `pool` shuffles and cuts the training batches, in `groups` with a sentence in common if it can.

To add a form of input, subclass `InputForm`. Its `encode` gives an object with the methods of
`NumberedExamples`, whose batches the model's reader understands.
"""
