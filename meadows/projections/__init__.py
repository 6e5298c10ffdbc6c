"""Folds of the log. They hold offsets and keys, never message bodies.

Each fold has an inverse, used when a commit fails. Handlers append only records that change
something, which is what makes the inverses exact.
"""
