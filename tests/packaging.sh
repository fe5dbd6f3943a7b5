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
commit=$(git -C clone rev-parse HEAD)
rm -rf clone

"$python" -m venv venv
installed=$(echo venv/lib/python*/site-packages)

# Replace twinstep, and keep a copy of its files and metadata in the folder $2. The dependencies stay.
install() {
  echo "== ${1#dist/}"
  bare venv/bin/pip uninstall --quiet --quiet --yes twinstep
  bare venv/bin/pip install --quiet "$1"
  mkdir "$2"
  cp -r "$installed"/twinstep* "$2"
}

# An install with the very same files as the sdist's need not run the whole suite again.
works_as_the_sdist() {
  diff -r --exclude=__pycache__ --exclude=RECORD --exclude=direct_url.json from-sdist "$1"
  bare venv/bin/twinstep check --only handshake --only stories
}

# The sdist goes first, so that the suite runs with no extra installed.
install dist/*.tar.gz from-sdist
bare venv/bin/twinstep check
for usage in "$repository"/kits/*/usage.txt; do
  language=$(basename "$(dirname "$usage")")
  rm -rf kit
  bare venv/bin/twinstep kit kit --language "$language"
  [[ ! -d $repository/kits/$language/kit ]] || diff -r kit "$repository/kits/$language/kit"
done
(mkdir game && cd game && bare ../venv/bin/twinstep init && bare ../venv/bin/twinstep check --only engines)

install "git+file://$repository@$commit" from-git
works_as_the_sdist from-git

install "$(echo dist/*.whl)[ink]" from-wheel
works_as_the_sdist from-wheel
bare venv/bin/twinstep diff ferry.json --html page.html
bare venv/bin/twinstep diff neg_mod.ink --engine inkjs --engine bink
bare venv/bin/twinstep faults --only float-multiply-signed
bare venv/bin/twinstep faults --quick --only no-clamp
bare venv/bin/twinstep new-port python port
(cd port && bare ../venv/bin/twinstep check --only handshake)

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
