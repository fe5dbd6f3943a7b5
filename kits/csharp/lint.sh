#!/usr/bin/env bash
set -euo pipefail
dotnet format whitespace --folder --verify-no-changes --exclude build
dotnet build profile --nologo --verbosity quiet --disable-build-servers
