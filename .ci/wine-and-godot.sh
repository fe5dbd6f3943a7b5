# Sourced by .ci/run. Installs Wine and headless Godot, unless they are there already.

if ! hash wine godot3-server 2>/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    wine wine64 godot3-server >/dev/null
fi
