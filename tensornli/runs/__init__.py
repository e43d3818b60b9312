"""From data to a folder of trained seeds, and back. Start at `train.py`.

- `network.py`: the public `Network`, which joins the layers of core/ to a vocabulary and labels.
  `building.py` makes one for some data, `encoding.py` turns its examples into arrays, and `patching.py`
  replaces the vector of a node.
- `seeds.py`: trains many seeds, with progress and saves in between. `devices.py` and `hosts.py` fit
  that to the machine.
- `outcome.py`: what `train` stores and says at its end, with the advice of `diagnosis.py`.
- `folder.py`, `checkpoint.py` and `results.py`: the files of a run folder.
- `run.py` opens or saves a finished run, and `evaluation.py` scores it on labelled data.
"""
