"""From failures to findings.

Every failure takes the same way, whichever job met it. A `Scenario` says what to play and what to
compare, and a `Reproducer` plays scenarios in search of one failure, within one budget. An
`Investigation` then takes these stages in order:

    locate, confirm, shrink, confirm, follow, look inside the step, shrink again

A stage is skipped where a side cannot do it: a recording, for one, cannot play another run.
`findings` joins the failures of one bug before they are investigated, and `limits` holds every
bound on this work.
"""
