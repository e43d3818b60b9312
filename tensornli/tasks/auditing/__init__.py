"""Checking a data set's labels.

`audit` puts the parts together: `grading` judges one row, `word_knowledge` finds what a false one may have
meant, `best_fit` looks for what the data's makers left unsaid, and `clashes` compares rows with each other.
`results` has the types, and `files` writes the page.
"""
