"""An engine against itself, under conditions that must make no difference.

A self-check is a baseline and a condition. The engine first plays some runs plainly, which
`baseline` keeps. It then plays them under the condition (`playing`), and every step must be the
same. `plans` says which conditions a job tries on which runs, `support` what an engine or machine
lacks for one, and `notes` what a pass may claim. The conditions themselves are in
`model/conditions.py`, because findings store them.
"""
