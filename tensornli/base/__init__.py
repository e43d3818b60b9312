"""What every other package uses: errors, files, signals and the wording of messages.

Nothing here knows about logic or models, or imports another package of ours. Add a module only for
something that is true of any program and that no library does for us.
"""
