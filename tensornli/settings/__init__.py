"""What to train and how. Nothing here loads JAX, so `--help` and the checking of flags are quick.

- `config.py` has `Config`, with every setting's default, help and limits. `fields.py` enforces them.
- `recipes.py` has the named recipes, and `configure`, which fills a `Config` from one.
- `model_table.py` and `optimizer_table.py` name the models and optimizers, and the settings that each reads.
- `applicability.py` answers from those tables whether a setting applies to a run.
- `seeds.py` and `sweeps.py` check a list of seeds, and lay out the points of a sweep.

To add a setting, add a last field to `Config`, whose default keeps today's behaviour; it becomes a flag of
`train`. If only some models read it, name it in `PARTICULAR_SETTINGS` and on their lines of the table.
To add a recipe, add an entry to `RECIPES`.
"""
