#!/usr/bin/env bash
# Installs the system tools that the test suites use as oracles and rigs, on Debian 12. Run it as root.
set -euo pipefail

packages=(
  linux-perf gcc g++ binutils git time util-linux bsdutils procps
  clang-19 lld-19 llvm-19 llvm-19-dev mold dwz zstd libc6-dbg
  gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
  chromium fonts-dejavu-core
  openssh-client openssh-server tcsh locales qemu-system-arm qemu-user mmdebstrap cpio
)
command -v rustc >/dev/null || packages+=(rustc)
command -v go >/dev/null || packages+=(golang-go)

missing=()
for package in "${packages[@]}"; do
  dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
done
if ((${#missing[@]} > 0)); then
  if ((EUID != 0)); then
    echo "Run this as root to install: ${missing[*]}" >&2
    exit 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

prefix=/opt/asmheat-test-tools

# Each program gets an environment of its own, so that their libraries cannot clash.
install_from_conda_forge() {
  local program=$1 environment=$2
  if command -v "$program" >/dev/null || [[ -x $prefix/bin/$program ]]; then return; fi
  if ! command -v micromamba >/dev/null; then
    echo "The editor tests need $program. Put it on PATH, or install micromamba and run this again." >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$environment" --channel conda-forge "$program"
  [[ -x $prefix/bin/$program ]] || { mkdir -p "$prefix/bin" && ln -s "$environment/bin/$program" "$prefix/bin/"; }
}

# code-server is VS Code with its window in a browser. Debian's Neovim is too old for inlay hints.
install_from_conda_forge code-server "$prefix"
install_from_conda_forge nvim "$prefix/nvim"

# The package must also run under a Node.js other than the one that built it.
if [[ ! -x $prefix/bin/node-20.18 ]]; then
  micromamba create --yes --quiet --prefix "$prefix/node-20.18" --channel conda-forge nodejs=20.18
  ln -s "$prefix/node-20.18/bin/node" "$prefix/bin/node-20.18"
fi

# Newer Go ships pprof as source, and "go tool pprof" would build it again in each test's empty cache.
[[ -x $prefix/bin/pprof ]] || go build -o "$prefix/bin/pprof" cmd/pprof

# Makes a folder whole or not at all, unless it is there. The command gets the folder to fill as its last argument.
install_folder() {
  local folder=$1
  shift
  [[ ! -d $folder ]] || return 0
  mkdir -p "$prefix"
  rm -rf "$folder.partial"
  "$@" "$folder.partial"
  mv "$folder.partial" "$folder"
}

# The archive that this machine's apt takes Debian from.
debian_mirror() {
  # shellcheck disable=SC2016
  local ask=(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm')
  "${ask[@]}" | sed -n 1p | grep . || { echo "apt has no source for Debian 12 (bookworm)." >&2 && return 1; }
}

# Extracting packages runs no foreign code.
extract_guest() {
  local mirror
  mirror=$(debian_mirror)
  mmdebstrap --quiet --variant=extract --architectures=arm64 \
    --include=busybox,dash,coreutils,linux-perf,openssh-server,sudo,linux-image-cloud-arm64 bookworm "$1" "$mirror"
}

# Programs of Debian 13 need that release's libraries, so a script at the top of the folder starts each through their loader.
extract_from_trixie() {
  local architecture=$1 package=$2 program=$3 folder=$4 mirror libraries
  mirror=$(debian_mirror)
  mmdebstrap --quiet --variant=extract --architectures="$architecture" --include="$package" \
    trixie "$folder" "deb $mirror trixie main" "deb $mirror trixie-backports main"
  rm -rf "${folder:?}"/{dev,etc,var,usr/share/{doc,man,locale,perl},usr/lib/{python*,*/perl*,*/gconv}}
  local home=${folder%.partial}
  libraries=$home/$(cd "$folder" && echo usr/lib/*-linux-gnu)
  cat >"$folder/$program" <<SCRIPT
#!/bin/sh
exec $libraries/ld-linux-*.so.? --library-path $libraries $home/usr/bin/$program "\$@"
SCRIPT
  chmod 755 "$folder/$program"
}

# The emulated arm64 host: its root file system and kernel, and the programs that a test can add to it.
install_folder "$prefix/arm64-root" extract_guest
install_folder "$prefix/arm64-perf" extract_from_trixie arm64 linux-perf/trixie-backports perf
install_folder "$prefix/arm64-node" extract_from_trixie arm64 nodejs node

# Debian 12 has perf 6.1. A current one differs in what it prints, writes and refuses.
install_folder "$prefix/perf" extract_from_trixie "$(dpkg --print-architecture)" linux-perf/trixie-backports perf
[[ -x $prefix/bin/perf-current ]] || ln -s "$prefix/perf/perf" "$prefix/bin/perf-current"
