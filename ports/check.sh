#!/usr/bin/env bash
# Lint, test and check the Go and Rust ports, and the projects that `twinstep new-port` writes.
set -euo pipefail

ports=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

fail() {
    echo "ports/check.sh: $*" >&2
    exit 1
}

for tool in twinstep go gofmt cargo cargo-fmt cargo-clippy dotnet; do
    command -v "$tool" >/dev/null || fail "$tool is not on PATH"
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

lint_go() {
    local unformatted
    unformatted=$(gofmt -l .)
    [[ -z $unformatted ]] || fail "gofmt would change: $unformatted"
    go vet ./...
}

lint_rust() {
    cargo fmt --check
    cargo clippy --quiet --all-targets "$@" -- -D warnings
}

conforms() {
    twinstep check --strict
    twinstep diff "$ports"/../golden/stories/*.json --engine python --engine "$1"
}

# A new project passes the handshake, and is then told to write the digest op.
starts_on_the_first_rung() {
    local output status=0
    echo "== new-port $1"
    twinstep new-port "$1" "$scratch/$1" >/dev/null
    cd "$scratch/$1"
    twinstep check --only handshake
    output=$(twinstep check 2>&1) || status=$?
    [[ $status == 1 && $output == *'{"op":"digest"'* ]] ||
        fail "a new $1 project should be asked for digest, but check exited with $status: $output"
}

echo "== ports/go"
cd "$ports/go"
lint_go
go test ./...
conforms go

echo "== ports/rust"
cd "$ports/rust"
lint_rust --locked
cargo test --quiet --locked
conforms rust

starts_on_the_first_rung go
lint_go
starts_on_the_first_rung rust
lint_rust
starts_on_the_first_rung typescript
starts_on_the_first_rung java
javac -Xlint:all -Werror -d build ./*.java
starts_on_the_first_rung csharp
dotnet format whitespace --folder --verify-no-changes --exclude obj
