"""What to train and how. Nothing here loads JAX, so `--help` and the checking of flags are quick.

- `config.py`: `Config`, with every setting's default, help and limits. A new field becomes a flag of `train`.
  Its default must leave stored runs as they are.
- `models.py`: one record for each model, with the settings that it reads.
- `recipes.py`: the named recipes, and `configure`, which fills a `Config` from one.
"""
