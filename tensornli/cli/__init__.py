"""The command line: flags in, tables or JSON out. No science lives here.

Each `*_commands.py` holds the commands of one subject. To add a command, make a `command.Command` from a
function that computes its result and one that shows it, and list it in `main.py`. A module here is
imported for every command, so it reaches JAX and other slow imports only through `tensornli.NAME`.
"""
