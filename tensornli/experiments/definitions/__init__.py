"""The experiments that come with tensornli, as data.

- `thesis.py`: the tables and figures of Repplinger (2017). `findings.py` words the result of `main`.
- `questions.py`: the questions that the thesis leaves open.
- `language.py`: SICK and SST.
- `encoders.py`: the other models, on logic and on natural language.
- `composition.py`: word spaces, and ways to compose them.

Each has a table `EXPERIMENTS`, which `experiments/catalogue.py` gathers. To add an experiment, add an
entry. `tensornli --help` imports these files, so they import neither JAX nor SciPy.
"""
