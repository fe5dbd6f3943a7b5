"""The ladder of cases that `check` climbs, for any family that has a suite.

Cases stand in rungs, and a rung is judged only if those that it stands on hold. So a port's author
sees the first thing to mend, and not all that follows from it.
"""
