# Sourced by .ci/run. Installs a JDK for the Java kit, unless there is one of version 17 or later.

if ! javac --release 17 --version >/dev/null 2>&1; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root mkdir -p /usr/share/man/man1 # Slim images lack it, and the package needs it.
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    openjdk-17-jdk-headless >/dev/null
  PATH=/usr/lib/jvm/java-17-openjdk-$(dpkg --print-architecture)/bin:$PATH
fi
