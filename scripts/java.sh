# Starts pgahead's JVM. Sourced in a checkout and in an installed package, with $JAVA_HOME set.

jvm_options=(
  --enable-native-access=ALL-UNNAMED
  # The serial collector has no background threads to disturb a measurement.
  -XX:+UseSerialGC -Xms16m -Xmn8m
  # The defaults reserve over a gigabyte of addresses, which ulimit -v counts.
  -XX:CompressedClassSpaceSize=64m -XX:ReservedCodeCacheSize=64m
  # Without performance data, kill -9 leaves no file in /tmp. Standard output belongs to results.
  -XX:-UsePerfData -XX:+DisplayVMOutputToStderr -Xlog:disable
  # Machine code in the start-up cache would suit only the processor that it was built on.
  -XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching
  # Compiling all that the rehearsal compiled would take a processor from the one command that is running.
  -XX:-AOTReplayTraining
)

# set_class_path JAR; its libraries are in lib/ beside it. The module path would rule out a start-up cache, because some
# of them have no module descriptor. The cache also needs them in the same order in every locale.
set_class_path() {
  local LC_ALL=C IFS=:
  local jars=("$1" "${1%/*}"/lib/*.jar)
  class_path=${jars[*]}
}

# run_java JAR MAIN-CLASS ARGUMENT...
run_java() {
  local java=("$JAVA_HOME/bin/java") descriptors
  # The JVM decodes file names by the locale. Plain C cannot hold accents, and a locale that is not installed counts as C.
  case ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} in C | POSIX | *.[Uu][Tt][Ff]*8*) export LC_ALL=C.UTF-8 ;; esac
  # Every jar takes a descriptor, and the JVM's own complaint would not say so.
  descriptors=$(ulimit -Hn)
  if [[ $descriptors != unlimited ]] && ((descriptors < 64)); then
    echo "pgahead: only $descriptors files may be open, and it takes 64 to start; raise ulimit -n" >&2
    exit 1
  fi
  set_class_path "$1"
  # The JVM ignores a cache that does not match it or the jars.
  if [[ -f ${1%.jar}.aot ]]; then jvm_options+=("-XX:AOTCache=${1%.jar}.aot"); fi
  local word command=
  for word in "${@:3}"; do [[ $word == -* ]] || command+="$word "; done
  # These spend their time in the kernel or asleep, and the optimising compiler would take a processor just as they begin.
  if [[ $command == @(agent|index follow|wal follow|warm load|watch)\ * ]]; then jvm_options+=(-XX:TieredStopAtLevel=1); fi
  # It rehearses as it starts, which can be the shorter the sooner its own methods are compiled.
  if [[ $command == @(agent|index follow)\ * ]]; then
    jvm_options+=(-XX:CompileCommand=quiet '-XX:CompileCommand=CompileThresholdScaling,pgahead.*::*,0.1')
    # The rows that it looks at live for a moment, and would be copied again and again in a smaller young generation.
    [[ ${PGAHEAD_JAVA_OPTIONS:-} == *-Xmx* ]] || jvm_options+=(-Xms40m -Xmn24m)
  fi
  # Where processors are short, recovery comes first.
  if [[ $command == "wal follow "* ]] && command -v nice >/dev/null; then java=(nice -n 5 "${java[@]}"); fi
  # Each arena of malloc reserves 64 MB more.
  export MALLOC_ARENA_MAX=${MALLOC_ARENA_MAX:-2}
  # shellcheck disable=SC2086 # PGAHEAD_JAVA_OPTIONS holds several words.
  exec "${java[@]}" "${jvm_options[@]}" ${PGAHEAD_JAVA_OPTIONS:-} --class-path "$class_path" "${@:2}"
}

# run_pgahead JAR ARGUMENT...; help was written at build time, and needs no JVM.
run_pgahead() {
  local words=(pgahead "${@:2}") IFS=-
  local page=${1%.jar}.manuals/${words[*]:0:$#-1}.txt
  IFS=$' \t\n'
  if [[ ${words[-1]} == --help && ${words[*]:0:$#-1} != *[!a-z\ ]* && -f $page && ! $1 -nt $page ]]; then exec cat "$page"; fi
  run_java "$1" pgahead.cli.Main "${@:2}"
}
