"""Playing runs on sources of results, and counting what they show.

A `Runner` plays each run on every source and compares the answers. `Totals` counts the outcomes and
keeps the first failure of each kind, so memory does not grow with the job. Totals merge, which lets
units of work run in other processes. `too_little` says when agreement is no evidence.
"""
