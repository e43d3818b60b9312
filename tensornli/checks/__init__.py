"""Checks that a user can run on a model or a machine. Each is also a command.

- `gradcheck.py` compares `jax.grad` with `core/backpropagation.py`, and that with finite differences.
- `model_contract.py` checks what every model must do, a user's own included.
- `device_check.py` compares an accelerator with the CPU, and times it.
"""
