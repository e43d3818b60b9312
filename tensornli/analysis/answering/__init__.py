"""The ways from a model to its `answers.Answers` to a probe. The scorer sees nothing else of a model.

| Module | The model is |
|---|---|
| `runs` | One of our runs |
| `functions` | A Python function of the premises and the hypotheses |
| `predictions` | A file of answers, such as the samples of lm-evaluation-harness |
| `pretrained` | A Hugging Face classifier. `stored_logits` lets it resume. |

`models` tells them apart. To add one, write a class with a `name` and an `answer`, as `Predictions` has, and
name it there.
"""
