#!/usr/bin/env bash
# Installs the system tools that the tests use as oracles and rigs, on Debian 12. Run it as root.
# With --quick, it leaves out those that only `npm run test:full` needs.
set -euo pipefail

prefix=/opt/asmheat-test-tools
is_full=true
[[ ${1-} != --quick ]] || is_full=false

packages=(
  linux-perf gcc g++ binutils git time util-linux bsdutils procps
  clang-19 lld-19 llvm-19 llvm-19-dev dwz zstd libc6-dbg
  gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
  cmake make libgtest-dev libbenchmark-dev
  chromium fonts-dejavu-core
  openssh-client openssh-server qemu-system-arm qemu-user cpio
)
! $is_full || packages+=(mold tcsh locales ninja-build llvm-22 libreoffice-writer libreoffice-calc openjdk-17-jdk-headless)
command -v rustc >/dev/null || packages+=(rustc cargo)
command -v go >/dev/null || packages+=(golang-go)

install_from_debian() {
  local package missing=()
  for package; do
    dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || { echo "Run this as root to install: ${missing[*]}" >&2 && return 1; }
  [[ -v has_updated ]] || apt-get update -qq
  has_updated=true
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Each program gets an environment of its own, so that their libraries cannot clash.
install_from_conda_forge() {
  local program=$1 environment=$2 package=${3-$1} file=${4-$1}
  if command -v "$program" >/dev/null || [[ -x $prefix/bin/$program ]]; then return; fi
  if ! command -v micromamba >/dev/null; then
    echo "The tests need $program. Put it on PATH, or install micromamba and run this again." >&2
    return 1
  fi
  [[ -x $environment/bin/$file ]] || micromamba create --yes --quiet --prefix "$environment" --channel conda-forge "$package"
  mkdir -p "$prefix/bin"
  [[ -x $prefix/bin/$program ]] || ln -s "$environment/bin/$file" "$prefix/bin/$program"
}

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

# The guest has the libraries of the same release, so only the JRE is kept, with the files that it links to.
extract_guest_java() {
  local folder=$1 mirror link
  mkdir "$folder"
  mirror=$(debian_mirror)
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include=openjdk-17-jre-headless bookworm "$folder/all" "$mirror"
  mv "$folder/all/usr/lib/jvm/java-17-openjdk-arm64" "$folder/jre"
  while read -r link; do
    [[ ! -e $folder/all$(readlink "$link") ]] || cp -r --remove-destination "$folder/all$(readlink "$link")" "$link"
  done < <(find "$folder/jre" -type l -lname '/*')
  rm -rf "${folder:?}/all"
  ln -s jre/bin/java "$folder/java"
}

install_runtimes() {
  install_from_conda_forge dotnet "$prefix/dotnet" dotnet-sdk=10 ../lib/dotnet/dotnet
  install_from_conda_forge java-25 "$prefix/jdk25" openjdk=25 java
  install_folder "$prefix/arm64-java" extract_guest_java
}

install_editors() {
  # code-server is VS Code with its window in a browser. Debian's Neovim is too old for inlay hints.
  install_from_conda_forge code-server "$prefix/code-server"
  install_from_conda_forge nvim "$prefix/nvim"
  # The package must also run under a Node.js other than the one that built it.
  install_from_conda_forge node-20.18 "$prefix/node-20.18" nodejs=20.18 node
}

install_other_releases() {
  # The emulated arm64 host: its root file system and kernel, and the programs that a test can add to it.
  install_folder "$prefix/arm64-root" extract_guest
  ! $is_full || install_folder "$prefix/arm64-node" extract_from_trixie arm64 nodejs node
  ! $is_full || install_folder "$prefix/arm64-perf" extract_from_trixie arm64 linux-perf/trixie-backports perf
  # Debian 12 has perf 6.1. A current one differs in what it prints, writes and refuses.
  install_folder "$prefix/perf" extract_from_trixie "$(dpkg --print-architecture)" linux-perf/trixie-backports perf
  mkdir -p "$prefix/bin"
  [[ -x $prefix/bin/perf-current ]] || ln -s "$prefix/perf/perf" "$prefix/bin/perf-current"
}

# The three sources mostly wait for downloads and the disk, so they go side by side.
install_editors &
editors=$!
install_from_debian mmdebstrap
install_other_releases &
other_releases=$!
install_from_debian "${packages[@]}"
wait $editors
wait $other_releases

! $is_full || install_runtimes
if $is_full && command -v rustup >/dev/null; then rustup --quiet target add aarch64-unknown-linux-gnu; fi

# Newer Go ships pprof as source, which takes a minute to build.
! $is_full || [[ -x $prefix/bin/pprof ]] || go build -o "$prefix/bin/pprof" cmd/pprof
