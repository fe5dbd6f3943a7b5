"""What a step can be given: a listed choice, a button mask, or a value that fits a JSON Schema.

To the rest of the harness, every input is a choice, which is a string. An `InputSpace` knows what
kind of input the strings stand for, and so how to draw, check, simplify and show them.
Every draw follows from the job's seed and the run's number, so work can be split in any way.

For structured inputs, `dialects.py` rewrites a JSON Schema in a few keywords, and `schema.py` reads
that into a tree of `Shape`s, which draw and simplify values. A drawn value goes in a run's `picks`
as its text, because picks that are left at an ending are dropped, whereas choices would be refused.
`InputSpace.storable` turns such picks into choices before a file or a command holds them.
"""
