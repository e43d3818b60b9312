"""The command line: flags in, tables or JSON out. No science lives here.

- `main`: runs a command, prints its result and chooses the exit status.
- `command`: `Command`, `Flag`, and the flags that several commands share.
- `text`: the parts of results that several commands print.
- `train`, `analysis`, `probe`, `studies`, `tasks`, `relate`, `data`, `vectors`: the commands, by subject.

To add a command, make a `Command` from a function that computes its result and one that formats it, and list
it in `main`. Every module here is imported for `--help`, so it reaches JAX only through `tensornli.NAME`.
"""
