# Sourced by the launcher. An archive of parsed and linked classes saves the JVM much of its start.
# It fits one Java runtime and one set of jars, so it cannot be shipped: the first `run` lists the
# classes that it loads, and the archive is made in the background when that has ended.

# `use_class_archive COMMAND` adds to the array `options`, given java_home and home.
use_class_archive() {
  local cache=${XDG_CACHE_HOME:-} folder id
  [[ $cache == /* ]] || cache=${HOME:-/dev/null}/.cache
  folder=${TILESMITH_CACHE:-$cache/tilesmith}/classes
  id=$(stat -L -c '%n %s %Y' "$java_home/lib/modules" "$home"/lib/*.jar 2>/dev/null | cksum) || return 0
  local archive=$folder/${id%% *}.jsa
  # A list left by a launch that was killed would keep any other from trying.
  [[ -f $archive ]] || find "$archive.list" -mmin +60 -delete 2>/dev/null || true
  if [[ -f $archive ]]; then
    options+=(-XX:SharedArchiveFile="$archive" -Xlog:cds=off -Xlog:aot=off)
  elif [[ $1 == run && $folder != *[:%]* ]] && mkdir -p "$folder" 2>/dev/null &&
    (set -o noclobber && : >"$archive.list") 2>/dev/null; then
    (make_class_archive "$archive" &) </dev/null &>/dev/null
    options+=(-XX:DumpLoadedClassList="$archive.list")
  fi
}

make_class_archive() {
  while kill -0 $$; do sleep 0.2; done
  # A command that was refused has loaded too little to be worth keeping.
  if grep -q '^dev/tilesmith/runtime/Invocation ' "$1.list" &&
    nice "$java_home/bin/java" "${options[@]}" -Xshare:dump -XX:+AOTClassLinking \
      -XX:SharedClassListFile="$1.list" -XX:SharedArchiveFile="$1.new" -cp "$home/lib/*"; then
    mv "$1.new" "$1"
    (cd "${1%/*}" && ls -t | grep '^[0-9]*\.jsa$' | tail -n +4 | xargs rm -f) # Some 25 MB each.
  fi
  rm -f "$1.list" "$1.new"
}
