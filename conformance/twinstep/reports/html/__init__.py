"""The `--html` report: one page that needs no network.

`page` fills the templates, and each other module works out one section. Text from users and engines
is always escaped. What is shown of stories alone comes from `families/story/page.py`.
"""
