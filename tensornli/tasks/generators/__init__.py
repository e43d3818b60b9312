"""The tasks, one in each file.

To add one, write a file here with a function that makes its data sets and a `TASK = Task(function, ...)`,
and add its line to `tasks.task_table.TASKS`. `transitive` is a short one to copy.
"""
