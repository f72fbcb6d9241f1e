# Sourced by the launchers. `find_java TOOL` sets java_home to an installation of Java 25 or newer
# that has bin/TOOL, or ends the script with one line. It starts no JVM: launches must be quick.

has_java_25() {
  local line
  [[ -x $1/bin/$2 && -r $1/release ]] || return 1
  while read -r line || [[ $line ]]; do
    if [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]]; then
      ((BASH_REMATCH[1] >= 25))
      return
    fi
  done <"$1/release"
  return 1
}

find_java() {
  local on_path needed="Java 25"
  java_home=${JAVA_HOME:-}
  has_java_25 "$java_home" "$1" && return
  on_path=$(readlink -f "$(command -v "$1")" || true)
  for java_home in "${on_path%/bin/*}" /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* \
    "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/* \
    /Library/Java/JavaVirtualMachines/*/Contents/Home; do
    has_java_25 "$java_home" "$1" && return
  done
  [[ $1 == java ]] || needed="JDK 25"
  echo "tilesmith: no $needed or newer was found; install one, or set JAVA_HOME to it" >&2
  exit 1
}
