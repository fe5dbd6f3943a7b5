# Sourced by .ci/run. Installs what the C++ and C# kits need, unless it is there already.

if ! hash g++ clang-format-14 clang-tidy-14 2>/dev/null || [ ! -e /usr/share/i18n/locales/de_DE ]; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    g++ clang-format-14 clang-tidy-14 locales >/dev/null
fi

# Debian has no .NET SDK. Mono stands in for Unity's runtime.
if ! hash dotnet mono 2>/dev/null; then
  dotnet_tools=${XDG_CACHE_HOME:-$HOME/.cache}/twinstep-ci/dotnet
  if [ ! -x "$dotnet_tools/bin/mono" ] || [ ! -x "$dotnet_tools/lib/dotnet/dotnet" ]; then
    hash micromamba || { echo "Install the .NET 8 SDK and Mono, or else micromamba." >&2; exit 1; }
    micromamba create --yes --quiet --prefix "$dotnet_tools" --channel conda-forge dotnet-sdk=8 mono=6.12
  fi
  export DOTNET_ROOT=$dotnet_tools/lib/dotnet
  export PATH=$DOTNET_ROOT:$PATH:$dotnet_tools/bin
fi
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
