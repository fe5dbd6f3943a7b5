#!/usr/bin/env bash
set -euo pipefail
clang-format --dry-run --Werror kit/*.hpp adapters/*.cpp
clang-tidy --quiet adapters/*.cpp -- -std=c++17 -Ikit
