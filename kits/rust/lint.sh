#!/usr/bin/env bash
set -euo pipefail

cargo fmt --check
# With --release throughout, the dependencies are compiled only once.
cargo clippy --quiet --release --locked --all-targets -- -D warnings
cargo test --quiet --release --locked --test values
