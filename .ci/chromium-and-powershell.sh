# Sourced by .ci/run. Installs Chromium and PowerShell, without which some tests are skipped, and
# Firefox and jsc for `make browsers`.

if ! hash chromium firefox-esr jsc 2>/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    chromium chromium-sandbox firefox-esr libjavascriptcoregtk-4.0-bin fonts-liberation >/dev/null
fi

# Debian has no PowerShell.
if ! hash pwsh 2>/dev/null; then
  powershell=${XDG_CACHE_HOME:-$HOME/.cache}/twinstep-ci/powershell
  if [ ! -x "$powershell/bin/pwsh" ]; then
    hash micromamba || { echo "Install PowerShell 7, or else micromamba." >&2; exit 1; }
    micromamba create --yes --quiet --prefix "$powershell" --channel conda-forge powershell=7
  fi
  export PATH=$PATH:$powershell/bin
fi
export POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off
