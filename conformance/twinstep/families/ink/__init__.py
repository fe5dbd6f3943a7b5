"""The family `ink/1`: stories in inkle's language, played by inkjs, bink or another runtime.

A story is compiled once, and every engine loads the same JSON. `outline.py` reads the knots and
choices from it, so that a job can say what it covered. Where plain play cannot reach a knot, or a
known difference would hide all later ones, `variants.py` rewrites the compiled story into another
program, which is compared as well.
"""
