#!/usr/bin/env bash
# Lint, build and check the kits of the languages named, or of all. A missing toolchain is a failure.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

(($#)) || set -- */usage.txt
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo 100 >"$scratch/floats.txt"

for language in "${@%/usage.txt}"; do
    echo "== kits/$language"
    [[ $language == python || $language == javascript ]] || (cd "$language" && bash lint.sh)
    twinstep check --strict --config "$language/twinstep.toml" --engine kit-game
    twinstep diff "$scratch/floats.txt" --paths 5 --explore 0 --config "$language/twinstep.toml" \
        --engine 'reference={python} python/adapters/floats.py' --engine floats
    twinstep diff ../examples/lander/fuel.txt --paths 100 --config ../examples/lander/twinstep.toml \
        --engine 'reference={python} python/adapters/lander.py' --engine "$language"
    page=../docs/reference/kit-$language.md
    if grep -qs '^```' "$page"; then
        # The page's `dotnet build` must leave no build server running.
        MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false python ../tests/guides.py "$page"
    fi
done

if [[ " ${*%/usage.txt} " == *" java "* ]]; then
    echo "== the guide to porting a game"
    python ../tests/guides.py ../docs/guides/port-your-game.md
fi
