#!/usr/bin/env bash
# Remakes the recording that the demo falls back on. Run it as root whenever examples/grid changes.
set -euo pipefail
example=$(realpath "$(dirname "$0")/../examples/grid")

# Neutral names keep this machine's folders and host name out of the files. The delay skips the loader's
# work, so that every sample is in the program itself.
mkdir -p /tmp/asmheat-example "$example/recorded"
cd /tmp/asmheat-example
cp "$example"/{grid.c,mix.h} .
gcc -O2 -g -fno-tree-vectorize -fdebug-prefix-map="$PWD"=. grid.c -o grid
unshare --uts sh -c 'hostname example && perf record -N --no-bpf-event -F 3999 -e cpu-clock:u --delay 20 -o perf.data -- ./grid'
install -m 644 grid perf.data "$example/recorded"
rm -r /tmp/asmheat-example
