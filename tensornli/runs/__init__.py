"""Training: from a network as pure functions to a folder of trained seeds.

The pure part, which `jit` and `vmap` can take whole:

- `building` makes a `Network` (in `network`) for a data set.
- `trainer` is one seed's whole run, with `optimizers`, `stopping` and `history`. `fitted` is its result.

The driver around it:

- `train_folders` trains seeds into run folders, after `preparation` has checked and batched the data.
- `study` trains one `seed_group` after another, and shows progress and saves in between.
- `devices`, `hosts`, `memory`, `compiler_hints` and `jax_settings` fit the work to the machine.

What it leaves on disk:

- `folder`, `checkpoint` and `results` are the files of a run folder, and `run` opens a finished one.
- `earlier_releases` lets a folder go on under the recipe that it was made with.

To add an optimizer, write its line in `optimizers.py`, and declare it in `settings/config.py`.
"""
