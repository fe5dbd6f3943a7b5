"""Naming the mistake in a hash, from texts and the values that two sides gave for them.

`fitting` finds which of the `algorithms` one side uses, with its seed and how its result is cut.
`mistakes` then redoes that hash in each known wrong way, and names the way that gives exactly the
other side's values. Where nothing fits, nothing is said. Import this package only once there is a
difference to explain, since its libraries would slow every start.
"""
