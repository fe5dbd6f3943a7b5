#!/usr/bin/env bash
set -euo pipefail

unformatted=$(gofmt -d .)
[[ -z $unformatted ]] || { echo "$unformatted"; exit 1; }
go vet -C adapters ./...
GOOS=windows go vet -C kit .

# The tests are inside the kit's package, but are not copied to users.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp kit/* tests/* "$scratch"
go vet -C "$scratch" .
go test -C "$scratch" .
