"""From data to a folder of trained seeds, and back. Start at `train.py`.

- `network.py`: the public `Network`, which joins the layers of core/ to a vocabulary and labels.
  `encoding.py` turns its examples into arrays, and `sites.py` and `patching.py` replace the vector of a node.
- `seeds.py`: trains many seeds, with progress and saves in between. `devices.py`, `hosts.py` and
  `jax_settings.py` fit that to the machine.
- `folder.py`, `checkpoint.py` and `results.py`: the files of a run folder.
- `run.py` opens a finished run, and `evaluation.py` scores it on labelled data.
"""
