"""The jobs behind the commands and the Python API, one file for each command.

A job takes its settings as arguments and gives a Report, whatever goes wrong. To add one:

1. Declare its settings as a dataclass, from the shared groups in `job_support/settings.py`.
2. Write `work(settings, record)`, and decorate it with `@job(name, Settings)`. Open the engines
   with `open_job`, and hand `run_phases` a function that plays runs and counts them. Comparing,
   giving up, shrinking, grouping and Ctrl-C are then taken care of. Work only adds to the record;
   the report is made from it when the work is over.
3. List it in `cli/commands.py` and `twinstep/__init__.py`. Its options follow from its settings.
"""
