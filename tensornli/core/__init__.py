"""The tree networks of Repplinger's 2017 thesis, as pure JAX functions. Read the files in this order.

    composition.py      the tensor term and the other composition functions    eq. 4.3 to 4.5
    evaluator.py        applies one at every node of a batch of trees          Figure 4.2
    network.py          word vectors, the comparison, the softmax, the loss    Figure 5.1
    fit.py              the gradient update, epochs and early stopping         section 4.6
    optimizers.py       AdaGrad, AdaDelta and the others, from optax           section 4.6.3
    backpropagation.py  the same gradient by hand in NumPy, as a check         section 4.6.2

To add a composition function, see the example under `Composition` in composition.py.
"""
