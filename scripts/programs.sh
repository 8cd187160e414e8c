# Finds and installs what ./run-tests needs from the system. It sets $root.

# The packages that pip needs to build Heedful, if they are missing.
missing_tools() {
  python=${PYTHON:-python3}
  command -v "${CXX:-c++}" >/dev/null || echo g++
  "$python" -c 'import ensurepip' 2>/dev/null || echo python3-venv
  [ -e "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/Python.h" ] || echo python3-dev
}

# The packages of those programs in programs.txt that are missing.
missing_programs() {
  grep '^[^#]' "$root/scripts/programs.txt" | while read -r program packages; do
    case $program in
      chromium) [ -z "${CHROMIUM:-}" ] || continue ;;
      /*) [ ! -e "$program" ] || continue ;;
      *aarch64*) [ "$(uname -sm)" = "Linux x86_64" ] || continue ;;
    esac
    command -v "$program" >/dev/null || echo "$packages"
  done
}

apt_get() {
  [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq --yes --no-install-recommends "$@" </dev/null >/dev/null
}
