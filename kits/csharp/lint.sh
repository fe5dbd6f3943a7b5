#!/usr/bin/env bash
set -euo pipefail
dotnet format whitespace --folder --verify-no-changes --exclude build
for project in profile adapters; do
    dotnet build "$project" --nologo --verbosity quiet --disable-build-servers
done
dotnet build/bin/Adapters/release/Adapters.dll tests
mono build/bin/Profile/release/Profile.dll tests
twinstep check --strict --engine in-frames --engine mono
