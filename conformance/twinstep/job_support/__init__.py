"""What the jobs share.

`job` is the edge of every job: it turns arguments into `settings`, hands the work a record, and
makes the report from it. `context` starts the engines and takes one program through its phases, and
`programs` does so for each program that the user named. The other modules hold work that several
commands do, such as checking a golden file or replaying regression cases.
"""
