"""Auditing a game's own checksum: whether it covers the whole state, and nothing else.

Independent runs seldom reach two states that differ in one field alone, so `sampling` makes such
states on purpose, with branches from one state, and `edits` with edited saves. `collisions` decides
which equal checksums are more than chance. `auditing` makes a failure of each such pair, or
else has `coverage` say what the pass has shown.
"""
