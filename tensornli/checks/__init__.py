"""Checks that a user can run on a model or a machine. Each is also a command.

- `gradcheck.py` holds `jax.grad` to `backpropagation.py`, which is written by hand and shares no code
  with the models, and that to finite differences.
- `model_contract.py` checks what every model must do, a user's own included.
- `device_check.py` checks an accelerator against the CPU, and times it.

To add a clause to the contract, write a function from a `_Trial` to an error in `model_contract.py`, and
give it a line with its limit in `_CHECKS`.
"""
