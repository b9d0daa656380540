# shellcheck shell=bash
# Installs what ./dev needs and lacks. Reports on standard error only, so that a
# command's own output stays clean.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/pinwheel
bazel=bazel
bazel_version=$(<.bazelversion)
declare -A bazel_sha256=(
  [x86_64]=115a1b62be95f29e5821d4dddffba1b058905a48019b499919c285e7f708d5e2
  [arm64]=71df04ec724f1b577f1f47ec9a6b81d13f39683f6c3215cacf45fdaf40b2c5c1
)
# Debian starts these when it installs them, some on every interface. The tests
# and benchmarks want only the programs.
declare -A services=(
  [etcd-server]=etcd [nginx]=nginx [prometheus]=prometheus [redis-server]=redis-server
)

say() { echo "dev: $*" >&2; }

die() {
  say "$@"
  exit 1
}

has() { command -v "$1" >/dev/null; }

need_packages() {
  has dpkg-query || {
    say "not a Debian system; assuming it has the equivalents of: $*"
    return
  }
  local package installed missing=() as_root=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    has sudo || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  say "installing ${missing[*]}"
  { "${apt[@]}" update && "${apt[@]}" install -y --no-install-recommends "${missing[@]}"; } >&2 ||
    die "could not install these Debian packages: ${missing[*]}"

  [[ -d /run/systemd/system ]] || return 0
  for package in "${missing[@]}"; do
    [[ -v services[$package] ]] || continue
    say "turning off the ${services[$package]} service that came with $package"
    "${as_root[@]}" systemctl disable --now "${services[$package]}" >&2
  done
}

# conda_install PREFIX SPEC...
conda_install() {
  say "installing ${*:2} from conda-forge into $1"
  micromamba create -qy -p "$1" --override-channels -c conda-forge "${@:2}" >&2 ||
    die "could not install ${*:2}"
}

# conda-forge's own launcher splits arguments at spaces and needs an activated
# environment, so this writes one that does neither.
install_bazel_from_conda() {
  local prefix=$cache/bazel-$bazel_version
  [[ -x $prefix/bin/bazel-real ]] || conda_install "$prefix" "bazel=$bazel_version"
  cat >"$1" <<END
#!/bin/sh
export JAVA_HOME="$prefix/lib/jvm"
[ "\$*" = --version ] || set -- --output_user_root="$prefix/share/bazel" "\$@"
exec "$prefix/bin/bazel-real" "\$@"
END
}

download_bazel() {
  local cpu url
  cpu=$(uname -m | sed s/aarch64/arm64/)
  url=https://github.com/bazelbuild/bazel/releases/download/$bazel_version/bazel-$bazel_version-linux-$cpu
  need_packages curl ca-certificates
  say "downloading $url"
  curl -fsSL -o "$1" "$url" || die "could not download Bazel $bazel_version; put it on PATH"
  sha256sum --check --status <<<"${bazel_sha256[$cpu]}  $1" || die "wrong checksum for $url"
}

# Sets $bazel. A Bazel that this installs is also linked as `bazel`,
# unless that name is taken.
need_bazel() {
  [[ $(bazel --version 2>/dev/null) != "bazel ${bazel_version%%.*}."* ]] || return 0

  bazel=$cache/bin/bazel-$bazel_version
  [[ ! -x $bazel ]] || return 0
  mkdir -p "$cache/bin"
  if has micromamba; then
    install_bazel_from_conda "$bazel.part"
  else
    download_bazel "$bazel.part"
  fi
  chmod +x "$bazel.part"
  mv "$bazel.part" "$bazel"

  local directory=$HOME/.local/bin
  [[ ! -w /usr/local/bin ]] || directory=/usr/local/bin
  if has bazel || [[ -e $directory/bazel ]]; then
    say "the bazel on PATH is not version ${bazel_version%%.*}; using $bazel"
  else
    mkdir -p "$directory"
    ln -sf "$bazel" "$directory/bazel"
    say "linked $directory/bazel"
  fi
}

# Puts buildifier and ruff, which Debian 12 lacks, on PATH.
need_conda_tools() {
  local prefix=$cache/linters
  PATH=$PATH:$prefix/bin
  has buildifier && has ruff && return
  has micromamba || die "put buildifier and ruff on PATH, or micromamba to install them"
  conda_install "$prefix" buildifier ruff
}
