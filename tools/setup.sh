# shellcheck shell=bash
# What the scripts of tools/ and .ci/run share: the packages, and how to build. Source this file.
# Everything it says goes to standard error, so that standard output is the program's alone.

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)

# Debian 12's names, by what they are needed for.
declare -A packages=(
  [build]="g++ cmake ninja-build ccache libboost-dev libboost-graph-dev libboost-program-options-dev
           libfmt-dev libprotobuf-dev protobuf-compiler libyaml-cpp-dev nlohmann-json3-dev
           zlib1g-dev libeigen3-dev libpugixml-dev libsimdjson-dev libmimalloc-dev
           coinor-libipopt-dev coinor-libclp-dev libtomlplusplus-dev"
  [test]="libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev python3"
  [browser]="chromium"
  [slurm]="slurmctld slurmd slurm-client munge iproute2"
  [package]="dpkg-dev file git"
  [python]="python3-dev python3-venv pybind11-dev python3-numpy python3-pandas python3-matplotlib
            python3-pytest python3-nbclient python3-ipykernel patchelf git"
  [benchmark]="python3-protobuf time"
  [lint]="clang-format-19 clang-tidy-19 shellcheck black mypy"
  [fuzz]="clang-19 libclang-rt-19-dev"
)

say() { printf 'astra: %s\n' "$*" >&2; }

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

# require GROUP...: installs what is missing of those groups. On other systems, where the names
# differ, it only notes them in `needed`, to be listed if the build fails.
require() {
  local group name installed missing=() as_root=()
  needed=()
  for group in "$@"; do
    for name in ${packages[$group]}; do needed+=("$name"); done
  done
  is_debian_12 || return 0

  installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package} ' "${needed[@]}" \
    2>/dev/null) || true
  for name in "${needed[@]}"; do
    [[ " $installed" == *" installed:$name "* ]] || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "packages are missing, and there is no sudo. As root, run:"
      say "apt-get update && apt-get install ${missing[*]}"
      exit 1
    fi
    as_root=(sudo)
  fi
  say "installing${as_root[*]:+ through sudo}: ${missing[*]}"
  "${as_root[@]}" apt-get -qq update </dev/null >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" </dev/null >&2
}

# One job a core, as far as memory goes: a batch of sources can take nearly 2 GiB to compile.
job_count() {
  local jobs kib limit
  jobs=$(nproc)
  kib=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null) || true
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < kib)); then kib=$((limit / 1024)); fi
  if ((kib / 2097152 < jobs)); then jobs=$((kib / 2097152)); fi
  echo $((jobs > 0 ? jobs : 1))
}

build_failed() {
  if is_debian_12; then
    say "the build failed"
  else
    say "the build failed. Packages are installed for you only on Debian 12. Here, install GCC 12"
    say "or later, CMake 3.25 or later, and what this system calls these: ${needed[*]}"
  fi
  exit 1
}

# build PRESET FOLDER TARGET [OPTION...]: says nothing if it is up to date. The target "all" has the
# tests. The options are for CMake, when it first configures the folder.
build() (
  local preset=$1 folder=$root/$2 target=$3 options=()
  cd "$root" || exit
  mkdir -p "$folder"
  # Scripts often start several runs at once, and only one of them may build.
  exec </dev/null >&2 9>"$folder/.lock"
  flock 9
  # Clones in other folders then share the compiler's cache.
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

  if [[ $target == all ]] && ! grep -qsx 'ASTRA_TESTS:BOOL=ON' "$folder/CMakeCache.txt"; then
    options=(-DASTRA_TESTS=ON)
  fi
  if [[ ! -f $folder/build.ninja ]] || ((${#options[@]} > 0)); then
    say "configuring $2/; the first build takes a few minutes"
    cmake --preset "$preset" -B "$folder" --log-level=WARNING "${options[@]}" "${@:4}" >/dev/null ||
      build_failed
  fi
  cmake --build "$folder" --target "$target" --parallel "$(job_count)" |
    sed -u '/Re-checking globbed directories/d; /^ninja: no work to do/d' || build_failed
)
