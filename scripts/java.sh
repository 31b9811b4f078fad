# Starts pgahead's JVM. Sourced in a checkout and in an installed package, with $JAVA_HOME set.

# The serial collector has no background threads to disturb a measurement. Without performance data, kill -9 leaves no
# file in /tmp. Standard output belongs to results.
jvm_options=(-XX:+UseSerialGC -Xms16m -Xmn8m -XX:-UsePerfData -XX:+DisplayVMOutputToStderr -Xlog:disable
  --enable-native-access=ALL-UNNAMED)

# set_class_path JAR; its libraries are in lib/ beside it. The module path would rule out a start-up cache, because some
# of them have no module descriptor. The cache also needs them in the same order in every locale.
set_class_path() {
  local LC_ALL=C IFS=:
  local jars=("$1" "${1%/*}"/lib/*.jar)
  class_path=${jars[*]}
}

# run_java JAR MAIN-CLASS ARGUMENT...
run_java() {
  set_class_path "$1"
  # The JVM ignores a cache that does not match it or the jars.
  if [[ -f ${1%.jar}.aot ]]; then jvm_options+=("-XX:AOTCache=${1%.jar}.aot"); fi
  local java=("$JAVA_HOME/bin/java")
  # Where processors are short, recovery comes first; and the optimising compiler would take one just as it begins.
  if [[ "${3:-} ${4:-}" == "wal follow" ]]; then
    jvm_options+=(-XX:TieredStopAtLevel=1)
    if command -v nice >/dev/null; then java=(nice -n 5 "${java[@]}"); fi
  fi
  # The JVM decodes file names by the locale, and the plain C locale cannot hold accents.
  case ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} in C | POSIX) export LC_ALL=C.UTF-8 ;; esac
  # shellcheck disable=SC2086 # PGAHEAD_JAVA_OPTIONS holds several words.
  exec "${java[@]}" "${jvm_options[@]}" ${PGAHEAD_JAVA_OPTIONS:-} --class-path "$class_path" "${@:2}"
}

# make_start_up_cache JAR SAMPLE-CLUSTER; see pgahead.cli.Rehearsal.
make_start_up_cache() {
  local work status=0
  work=$(mktemp -d "${1%/*}/rehearsal.XXXXXX")
  cp -R "$2" "$work/cluster"
  set_class_path "$1"
  LC_ALL=C.UTF-8 "$JAVA_HOME/bin/java" "${jvm_options[@]}" "-XX:AOTCacheOutput=$work/cache" --class-path "$class_path" \
    pgahead.cli.Rehearsal "$work/cluster" >"$work/log" 2>&1 </dev/null && mv "$work/cache" "${1%.jar}.aot" ||
    { status=1 && cat "$work/log" >&2; }
  rm -rf "$work"
  return $status
}
