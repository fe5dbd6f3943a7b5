#!/usr/bin/env bash
# Run twinstep in Windows Python, under Wine. Arguments, if any, go to that Python in place of the
# checks. Python, its packages and Wine's own files are kept in build/windows.
set -euo pipefail
cd "$(dirname "$0")/.."
home=${TWINSTEP_WINDOWS_HOME:-$PWD/build/windows}
# Without wbemprox, Python's `platform` avoids a query that Wine 8 dies on.
export WINEPREFIX=$home/wine WINEDEBUG=-all
export WINEDLLOVERRIDES='mscoree,mshtml,wbemprox,winedbg.exe,winemenubuilder.exe='

unset PYTHONDONTWRITEBYTECODE # Every engine would compile its modules again.

missing() {
    echo "tests/windows.sh: $1" >&2
    exit 2
}

command -v wine >/dev/null || missing "Wine is missing; on Debian, install wine and wine64"
if [[ ! -f $home/python/python.exe ]]; then
    command -v micromamba >/dev/null || missing "a Windows Python is missing. Install micromamba, \
which fetches one, or put a 64-bit Python 3.12 for Windows in $home/python"
    micromamba create --quiet --yes --platform win-64 --prefix "$home/python" \
        --channel conda-forge python=3.12
fi

# Python needs Windows 10, and Wine may start as an older one.
if [[ ! -d $WINEPREFIX ]]; then
    wine winecfg -v win10 >/dev/null 2>&1
    wineserver --wait # The server that this started would keep the next one from starting.
fi
# Wine's server would otherwise start and stop with each command.
wineserver --persistent || true
trap 'wineserver --kill || true' EXIT
wine cmd /c exit >/dev/null 2>&1 # Starts Wine's services, which would hold a pipe below open.

# pip reads markers for this system, so they are taken off. colorama is one that others need there.
# Later builds of the last two need bcryptprimitives.dll, which Wine 8 lacks.
requirements=$(python -c 'import tomllib
for line in tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]:
    print(line.partition(";")[0])
print("colorama", "pytest", "rpds-py==0.18.0", "hypothesis==6.140.*", sep="\n")')
packages=$home/packages
if [[ $(cat "$packages/requirements.txt" 2>/dev/null) != "$requirements" ]]; then
    rm -rf "$packages"
    python -m pip install --quiet --no-compile --no-warn-conflicts --target "$packages" \
        --platform win_amd64 --python-version 3.12 --only-binary :all: -r <(echo "$requirements")
    echo "$requirements" >"$packages/requirements.txt"
fi
# Drive Z: is this system's root.
for folder in "$packages" "$PWD/conformance" "$PWD/py_engine"; do
    echo "import site; site.addsitedir(r'Z:$folder')"
done >"$home/python/Lib/site-packages/twinstep.pth"

# Through pipes, since Windows Python cannot start on every kind of file that Wine hands it.
windows_python() { : | wine "$home/python/python.exe" "$@" 2>&1 | cat; }

if (($#)); then
    windows_python "$@"
else
    windows_python -m twinstep check --strict
    windows_python -m twinstep diff golden/stories examples/vault.json
    windows_python -m pytest -q tests/test_{cleanup,misbehaviour,tcp,windows,written_files}.py
fi
