#!/usr/bin/env bash
set -euo pipefail
make -s # Every warning of javac is an error there.
if grep -nE '.{101}|[[:space:]]$' ./*/*.java; then
    echo "These lines are over 100 characters long, or end in a space." >&2
    exit 1
fi
# The errors that the tests provoke are logged, so show the log only if a test fails.
java -cp build twinstep.Tests 2>build/tests.log || { cat build/tests.log; exit 1; }
