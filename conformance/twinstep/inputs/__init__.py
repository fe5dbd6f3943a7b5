"""What a step can be given: a listed choice, a button mask, or a value that fits a JSON Schema.

To the rest of the harness, every input is a choice, which is a string. An `InputSpace` knows what
kind of input the strings stand for, and so how to draw, check, simplify and show them. For
structured inputs, `schema.py` reads the schema into a tree of `Shape`s, one for each of its parts.
Every draw follows from the job's seed and the run's number, so work can be split in any way.
"""
