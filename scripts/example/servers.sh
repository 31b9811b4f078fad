# Real servers with the courier's database, at paths that name nothing on this machine. Sourced with $root set, as root.
# The paths are mounts that only this script and its children see, so that no output needs editing:
#   /srv/postgresql  a directory on the disk that is to be shown
#   /srv/primary     a directory in /var/tmp
#   /srv/work        the current directory and the home
#   /srv/run         the servers' sockets; no server listens on a network
source "$root/scripts/tools.sh"

example=$root/scripts/example
as_server=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# enter_private_mounts ARGUMENT...; runs the calling script again, where its mounts are its own.
enter_private_mounts() {
  ((EUID == 0)) || die "this needs root, for mounts of its own"
  [[ $root != /srv/* ]] || die "this hides /srv, so the checkout must be elsewhere"
  [[ -n ${EXAMPLE_HAS_PRIVATE_MOUNTS:-} ]] ||
    EXAMPLE_HAS_PRIVATE_MOUNTS=1 exec unshare --mount --propagation private "$0" "$@"
}

# lay_out DISK COMMAND; COMMAND is what `pgahead` runs from here on.
lay_out() {
  [[ -d $1 && $(readlink -f "$1")/ != /srv/* ]] || die "$1 must be a directory outside /srv"
  require_jdk
  umask 022
  unset $(compgen -e PG | grep -v ^PGAHEAD_) XDG_STATE_HOME
  command_under_test=$(readlink -f "$2")
  "$command_under_test" --version >/dev/null
  on_disk=$(mktemp -d "$(readlink -f "$1")/pgahead-example.XXXXXX")
  elsewhere=$(mktemp -d /var/tmp/pgahead-example.XXXXXX)
  trap take_down EXIT
  mount -t tmpfs -o mode=755 none /srv
  mkdir /srv/{postgresql,primary,work,run}
  mount --bind "$on_disk" /srv/postgresql
  mount --bind "$elsewhere" /srv/primary
  chown 65534:65534 /srv/{postgresql,primary,run}
  chmod 755 /srv/{postgresql,primary}
  cd /srv/work
  export HOME=/srv/work PGHOST=/srv/run PGUSER=postgres LC_ALL=C.UTF-8 NO_COLOR=1 PGAHEAD_TOOLS=$tools
  PGAHEAD_PG_PATH=$(bin_of 18):$(bin_of 14)
  export PGAHEAD_PG_PATH
  mkdir /srv/bin
  ln -s "$command_under_test" /srv/bin/pgahead
  PATH=/srv/bin:$PATH
}

take_down() {
  stop_background
  remove_servers
  cd /
  rm -rf --one-file-system "$on_disk" "$elsewhere"
}

bin_of() {
  local bin
  for bin in "$tools/postgresql-$1/bin" "/usr/lib/postgresql/$1/bin" "/usr/pgsql-$1/bin"; do
    if [[ -x $bin/postgres ]]; then echo "$bin" && return; fi
  done
  die "PostgreSQL $1 is missing; ./check installs it"
}

sql() { "$(bin_of 18)/psql" --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 "$@"; }

# await PORT CONDITION
await() {
  local deadline=$((SECONDS + 300))
  until [[ $(sql -p "$1" -c "SELECT $2") == t ]]; do
    ((SECONDS < deadline)) || die "after five minutes it is still not so that $2"
    sleep 0.1
  done
}

# control DATA ARGUMENT...
control() {
  "${as_server[@]}" "$(bin_of "$(<"$1/PG_VERSION")")/pg_ctl" --silent --timeout 300 --pgdata "$1" --log "$1/server.log" "${@:2}"
}

# new_server VERSION DATA PARCELS [LINE OF CONFIGURATION...]; it runs on port 5432, with the database courier.
new_server() {
  parcels=$3
  "${as_server[@]}" "$(bin_of "$1")/initdb" --pgdata "$2" --username postgres --auth trust --no-sync --locale C -E UTF8 >/dev/null
  printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '/srv/run'" "shared_buffers = 32MB" \
    "shared_preload_libraries = pg_stat_statements" "track_io_timing = on" "synchronous_commit = off" "autovacuum = off" \
    "checkpoint_timeout = 1h" "${@:4}" >>"$2/postgresql.conf"
  # The load needs no WAL.
  control "$2" start -o "-c wal_level=minimal -c max_wal_senders=0 -c fsync=off -c full_page_writes=off -c max_wal_size=64MB"
  sql -c "CREATE DATABASE courier"
  sql -d courier --set "parcels=$parcels" -f "$example/schema.sql"
  control "$2" stop
  control "$2" start
}

# new_standby DATA; of the server on port 5432. It runs on port 5433.
new_standby() {
  local version
  version=$(sql -c "SELECT current_setting('server_version_num')::int / 10000")
  "${as_server[@]}" "$(bin_of "$version")/pg_basebackup" --pgdata "$1" --write-recovery-conf --checkpoint fast --no-sync
  echo "port = 5433" >>"$1/postgresql.conf"
  control "$1" start
}

remove_servers() {
  local data
  for data in /srv/{postgresql,primary}/*/; do
    if [[ -f $data/postmaster.pid ]]; then control "$data" stop --mode immediate || true; fi
    if [[ -f $data/PG_VERSION ]]; then rm -rf "$data"; fi
  done
}

# evict DATA; its tables and indexes leave the kernel's cache, but for pages that have yet to be written.
evict() { find "$1/base" -type f -size +1M -exec dd if={} iflag=nocache count=0 status=none \; ; }

# restart_cold DATA
restart_cold() {
  control "$1" stop
  sync --file-system "$1"
  evict "$1"
  control "$1" start
}

background=()

# start_application DATA; the database would fit in memory, so it is evicted every second.
start_application() {
  "$(bin_of 18)/pgbench" --no-vacuum --client 3 --time 3600 --protocol prepared --define "parcels=$parcels" \
    --file "$example/invoice.sql@4" --file "$example/manifest.sql@1" --file "$example/scan.sql@20" courier >/dev/null &
  background+=($!)
  while sleep 1; do evict "$1"; done &
  background+=($!)
}

stop_background() {
  if ((${#background[@]} > 0)); then
    kill "${background[@]}" 2>/dev/null || true
    wait "${background[@]}" 2>/dev/null || true
  fi
  background=()
}

# spend_images DATA; of a standby, which is left cold. The first change of a page since a checkpoint carries its image, and so needs no read.
spend_images() {
  sql -d courier -c "UPDATE parcels SET scans = 1 WHERE (ctid::text::point)[1] = 1"
  await_replay
  restart_cold "$1"
  await_replay
}

# update_scattered ROWS; each in a transaction of its own.
update_scattered() {
  sql -d courier -c "DO \$\$ BEGIN FOR n IN 1..$1 LOOP
    UPDATE parcels SET scans = scans + 1 WHERE id = 1 + abs(hashint4(n)) % $parcels; COMMIT; END LOOP; END \$\$"
}

# hold_replay_back DATA UPDATES; leaves the standby paused and evicted, with so many updates of scattered rows to replay.
hold_replay_back() {
  spend_images "$1"
  sql -p 5433 -c "SELECT pg_wal_replay_pause()" >/dev/null
  update_scattered "$2"
  await 5433 "pg_last_wal_receive_lsn() >= '$(flushed_lsn)'"
  sync --file-system "$1"
  evict "$1"
}

flushed_lsn() { sql -c "SET synchronous_commit = on" -c "SELECT FROM txid_current()" -c "SELECT pg_current_wal_flush_lsn()" | tail -1; }

await_replay() { await 5433 "pg_last_wal_replay_lsn() >= '$(flushed_lsn)'"; }
