"""What a trained run does, and why. Nothing here trains a network, draws or prints.

- `prediction`: its answer to one example, or to each row of a file.
- `probing`: whether it, or an outside model, follows a logical law.
- `geometry`: the vectors of its phrases, and how they are arranged.
- `interventions`: which variables of the logic those vectors hold.
- `editing`: small edits of its weights that switch a law off.
- `measure`: every metric of every seed, for studies and reports.

To add an analysis, write a function from a run to a `TypedDict`, with `stats.summarise` for each metric.
A line in `tensornli/__init__.pyi` makes it public, and a call from `measure` has studies record it.
"""
