#!/usr/bin/env bash
# Builds the two loops that count repeated samples and SPE records. The results are committed, so that building asmheat
# needs no compiler. It takes clang 19 and lld 19.
set -euo pipefail
cd "$(dirname "$0")/../server/read/perf/repeats"

for name in samples spe; do
  hash=$(cat loop.h "$name.c" | sha256sum | cut -c1-64)
  clang-19 --target=wasm32 -O2 -Wall -Werror -mnontrapping-fptoint -nostdlib -DSOURCE_HASH="\"$hash\"" \
    -Wl,--no-entry,--strip-all "$name.c" -o "$name.wasm"
  chmod 644 "$name.wasm"
done
