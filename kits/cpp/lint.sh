#!/usr/bin/env bash
set -euo pipefail
# Other versions format and warn differently.
clang-format-14 --dry-run --Werror kit/*.hpp adapters/*.cpp
clang-tidy-14 --quiet adapters/*.cpp -- -std=c++17 -Ikit
make -s build/tests
build/tests
localedef --inputfile de_DE --charmap ISO-8859-1 build/de_DE.ISO-8859-1
twinstep check --strict --engine german-tcp
