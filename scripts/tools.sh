# Finds or installs what the build needs. Sourced by the other scripts, with $root set.
# Everything here writes to standard error: standard output belongs to results.

# Root's home is closed to the unprivileged user that runs the test servers.
if ((EUID == 0)); then
  tools=${PGAHEAD_TOOLS:-/var/cache/pgahead}
else
  tools=${PGAHEAD_TOOLS:-${XDG_CACHE_HOME:-${HOME:-$root}/.cache}/pgahead}
fi

source "$root/scripts/java.sh"

say() { echo "pgahead: $*" >&2; }
die() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

# conda_install DIRECTORY PACKAGE...
conda_install() {
  has micromamba || return 1
  say "installing ${*:2} from conda-forge into $tools/$1"
  (umask 022 && mkdir -p "$tools" &&
    micromamba create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge "${@:2}") >&2 </dev/null
}

# apt_install PACKAGE...
apt_install() {
  has apt-get || return 1
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    has sudo && sudo -n true 2>/dev/null || return 1
    as_root=(sudo -n "${as_root[@]}")
  fi
  say "installing $* with apt"
  # The parts of ./check install side by side, and apt refuses to wait for its own lock on the lists.
  { flock 9 && "${as_root[@]}" apt-get update -qq 9<&- && "${as_root[@]}" apt-get install -y -qq "$@" 9<&-; } >&2 </dev/null 9</etc/apt
}

# Reads the JDK's release file, since starting each candidate would take longer than the launcher may.
is_jdk_25() { [[ -x $1/bin/javac ]] && grep -qs '^JAVA_VERSION="25[."]' "$1/release"; }

find_jdk() {
  local candidate on_path=
  if has javac; then on_path=$(readlink -f "$(command -v javac)"); fi
  for candidate in "${JAVA_HOME:-}" "${on_path%/bin/javac}" "$tools/jdk/lib/jvm" /usr/lib/jvm/* /usr/java/* /opt/java/* \
    "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/* /Library/Java/JavaVirtualMachines/*/Contents/Home; do
    if is_jdk_25 "$candidate"; then
      export JAVA_HOME=$candidate
      return 0
    fi
  done
  return 1
}

require_jdk() {
  find_jdk || { conda_install jdk openjdk=25 && find_jdk; } || { apt_install openjdk-25-jdk-headless && find_jdk; } ||
    die "no JDK 25 found. Install one (apt install openjdk-25-jdk-headless, dnf install java-25-openjdk-devel, or Temurin 25), or point JAVA_HOME at it."
}

# require_debian PROGRAM PACKAGE; for what conda-forge lacks.
require_debian() {
  has "$1" || { apt_install --no-install-recommends "$2" && has "$1"; } || die "$1 is missing. Install it (apt install $2)."
}

# Debian's package is only unpacked, since installing it starts a daemon. conda-forge's lacks promtool, which newer Debians package apart.
require_prometheus() {
  local home=$tools/prometheus
  PATH=$PATH:$home/usr/bin
  has prometheus && has promtool && return
  say "unpacking Debian's Prometheus into $home"
  (mkdir -p "$home" && cd "$home" && { apt-get download -qq prometheus || { apt_install ca-certificates && apt-get download -qq prometheus; }; } &&
    { apt-get download -qq promtool || true; } && for package in *.deb; do dpkg-deb --extract "$package" . && rm "$package"; done) >/dev/null 2>&1 </dev/null || true
  has prometheus && has promtool || die "prometheus and promtool are missing. Put both on the PATH."
}

# require_program PROGRAM PACKAGE; conda-forge and Debian use the same package names for these.
require_program() {
  PATH=$PATH:$tools/$2/bin
  has "$1" || { conda_install "$2" "$2" && has "$1"; } || { apt_install "$2" && has "$1"; } ||
    die "$1 is missing. Install it (apt install $2, or dnf install $2), or install micromamba and run this again."
}

maven() {
  require_program mvn maven
  (cd "$root" && mvn --batch-mode --no-transfer-progress "$@")
}

# is_stale JAR MODULE...; directories count too, which is how a deleted file is noticed.
is_stale() {
  local module sources=("$root/pom.xml")
  for module in "${@:2}"; do sources+=("$root/$module/pom.xml" "$root/$module/src/main"); done
  [[ ! -f $1 || -n $(find "${sources[@]}" -newer "$1" -print -quit) ]]
}

# build_if_stale MODULE DEPENDENCY...
build_if_stale() {
  local jar=$root/$1/target/pgahead-$1.jar
  is_stale "$jar" "$@" || return 0
  [[ -w $root ]] || die "$root needs building and is not writable. Run ./pgahead --version there once as its owner."
  (
    if has flock; then flock 9; fi
    is_stale "$jar" "$@" || exit 0
    say "building (once after each change)"
    rm -rf "$jar" "$root/$1/target/lib"
    maven --quiet --projects "$1" --also-make -Dmaven.test.skip=true package >&2 </dev/null 9<&- ||
      die "the build failed; Maven's messages are above."
  ) 9<"$root/pom.xml"
}

# rehearse JAR; writes the start-up cache and the manuals beside it. See pgahead.cli.AotTraining.
rehearse() {
  local work status=0
  work=$(mktemp -d "${1%/*}/rehearsal.XXXXXX")
  cp -R "$root"/packaging/rehearsal/{cluster,history} "$work"
  set_class_path "$1"
  if "$JAVA_HOME/bin/java" --class-path "$class_path" pgahead.cli.ClassFileUpgrade "${1%/*}/lib/picocli.jar" "$work/picocli.jar" \
    >"$work/log" 2>&1 && touch -r "$1" "$work/picocli.jar" && mv "$work/picocli.jar" "${1%/*}/lib/" &&
    LC_ALL=C.UTF-8 "$JAVA_HOME/bin/java" "${jvm_options[@]}" "-XX:AOTCacheOutput=$work/cache" --class-path "$class_path" \
    pgahead.cli.AotTraining "$work/cluster" "${1%.jar}.manuals" >"$work/log" 2>&1 </dev/null; then
    mv "$work/cache" "${1%.jar}.aot"
  else
    status=1
    cat "$work/log" >&2
  fi
  rm -rf "$work"
  return $status
}

# Builds the command if need be, and then rehearses it, which is only a gain in speed.
build_command() {
  app_jar=$root/app/target/pgahead-app.jar
  build_if_stale app wal stream linux
  if [[ $app_jar -nt $app_jar.rehearsed && -w ${app_jar%/*} ]]; then
    touch "$app_jar.rehearsed"
    rehearse "$app_jar" || say "going on without a start-up cache"
  fi
}
