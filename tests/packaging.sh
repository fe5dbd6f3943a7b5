#!/usr/bin/env bash
# A wheel, an sdist and a git URL must each give a working twinstep, away from the checkout and with
# no Node on PATH. All three are made from the last commit.
set -euo pipefail
repository=$(git rev-parse --show-toplevel)
python=$repository/.venv/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

mkdir tools
for tool in git sh env uname; do
  ln -s "$(command -v "$tool")" tools/
done
bare() { PATH=$scratch/tools "$@"; }

git clone --quiet "$repository" clone
bare "$python" -m build --outdir dist clone >build.log 2>&1 || { cat build.log; exit 1; }
cp clone/golden/stories/ferry.json .
cp clone/examples/ink/probes/neg_mod.ink .
rm -rf clone

for source in "$(echo dist/*.whl)[ink]" dist/*.tar.gz "git+file://$repository"; do
  echo "== ${source#dist/}"
  rm -rf venv
  "$python" -m venv venv
  bare venv/bin/pip install --quiet "$source"
  bare venv/bin/twinstep check
  for usage in "$repository"/kits/*/usage.txt; do
    language=$(basename "$(dirname "$usage")")
    rm -rf kit
    bare venv/bin/twinstep kit kit --language "$language"
    [[ ! -d $repository/kits/$language/kit ]] || diff -r kit "$repository/kits/$language/kit"
  done
  if [[ $source == *.whl* ]]; then
    bare venv/bin/twinstep diff ferry.json --html page.html
    bare venv/bin/twinstep diff neg_mod.ink --engine inkjs --engine bink
    bare venv/bin/twinstep faults --only float-multiply-signed
    bare venv/bin/twinstep new-port python port
    (cd port && bare ../venv/bin/twinstep check --only handshake)
  fi
done

echo "== a checkout whose .venv holds a copy of twinstep"
git clone --quiet "$repository" clone
cd clone
make --silent build PYTHON="$python"
.venv/bin/pip install --quiet .
echo 'BASIS += 1' >>py_engine/twinstep_story/digest.py
make --silent build
status=0
.venv/bin/twinstep check --only digest >check.log || status=$?
[[ $status == 1 ]] || { echo "check must fail the edited engine, but exited with $status"; exit 1; }
