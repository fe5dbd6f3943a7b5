"""Renderings of a report: for the terminal, as JUnit XML, as a page, and as regression cases.

Each reads a finished report and changes nothing in it, so a merged report looks like that of one
job. The sentences that several of them share are in `wording`.
"""
