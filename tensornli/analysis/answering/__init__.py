"""The ways from a model to its `answers.Answers` to a probe. The scorer sees nothing else of a model.

| Module | The model is |
|---|---|
| `runs` | One of our runs. Only this module loads JAX. |
| `functions` | A Python function of the premises and the hypotheses |
| `predictions` | A file of answers, such as the samples of lm-evaluation-harness |
| `pretrained` | A Hugging Face classifier. `stored_logits` lets it resume. |

`labels` finds the label in what an outside model said, and `prose` in a text. To add a kind of model, write
an `answers.Model`.
"""
