"""JavaScript hosts other than Node: browsers, and `jsc`, the shell of Safari's engine.

They run the adapter that Node runs. `packages` finds what it imports, and `modules` rewrites each
file so that the host can load it. `page` and `jsc` are the transports, and `scripts/` holds their
other halves, which give the kit its `Host`. Only a job that uses such a host imports this package.
"""
