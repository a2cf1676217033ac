#!/usr/bin/env bash
# Builds the JVM agent for both architectures. The results are committed, so that building asmheat needs no compiler or JDK.
# Run it on x86-64, with gcc, the cross gcc for AArch64 and a JDK installed.
set -euo pipefail
cd "$(dirname "$0")/../server/measure/capture/jvm"

include=$(dirname "$(readlink -f "$(command -v javac)")")/../include
hash=$(sha256sum agent.c | cut -c1-64)

build() {
  local architecture=$1 machine=$2
  shift 2
  "$architecture-linux-gnu-gcc" -Os -Wall -Werror -shared -fPIC -nostdlib -s -fno-stack-protector -U_FORTIFY_SOURCE \
    -fno-strict-aliasing -fvisibility=default -Wl,-z,noseparate-code,-z,norelro,--hash-style=both \
    -I"$include" -I"$include/linux" -DELF_MACHINE="$machine" -DSOURCE_HASH="\"$hash\"" "$@" agent.c -o "jvm-agent-$architecture.so"
  chmod 644 "jvm-agent-$architecture.so"
}

build x86_64 62
build aarch64 183 -mno-outline-atomics
