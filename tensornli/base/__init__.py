"""What every other package uses: errors, files, signals and the wording of messages.

`writing.py` writes a file whole or not at all, `outputs.py` has the rule for what a command may replace,
and `own_files.py` recognises the files of runs, experiments and reports. `tokeniser.py` cuts text into words.

Nothing here knows about logic or models, or imports another package of ours. Add a module only for
something that is true of any program and that no library does for us.
"""
