# Shared by ./run and ./run-tests, which set $root. Standard input and output stay free for the command itself.

# out_of_date VENV PATH...: true if the environment is missing, or older than a file under one of the paths.
out_of_date() {
  stamp="$1/installed${HEEDFUL_EXTRAS:+-$HEEDFUL_EXTRAS}"
  shift
  [ ! -e "$stamp" ] || [ -n "$(cd "$root" && find "$@" -type f ! -name '*.pyc' -newer "$stamp")" ]
}

# install VENV PIP_ARGUMENT...
install() {
  venv=$1
  shift
  python=${PYTHON:-python3}
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    { echo "Heedful needs Python 3.11 or later. Name one, as in: PYTHON=python3.12 $0" >&2; exit 1; }
  command -v "${CXX:-c++}" >/dev/null ||
    { echo "Heedful needs a C++20 compiler. Install one, as in: apt install g++" >&2; exit 1; }
  echo "Installing Heedful in $venv. This takes a few minutes, once." >&2
  [ -x "$venv/bin/pip" ] || "$python" -m venv "$venv" >&2
  log="$venv/install.log"
  { "$venv/bin/pip" install 'pip>=25.1' && (cd "$root" && "$venv/bin/pip" install "$@"); } </dev/null >"$log" 2>&1 ||
    { tail -n 30 "$log" >&2; echo "The installation failed. The whole log is $log" >&2; exit 1; }
  touch "$stamp"
}
