# Sourced from the repository's root. Puts a virtual environment on the PATH, and installs the
# project in it on first use and whenever pyproject.toml has changed.
# VENV names its folder (default .venv), PYTHON the interpreter that makes it (default python3).

# use_environment EXTRAS, such as "[dev]" or ""
use_environment() {
    local venv=${VENV:-.venv}
    local installed="$venv/installed$1"
    [ -x "$venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$venv"
    if ! cmp -s pyproject.toml "$installed"; then
        echo "Installing into $venv ..." >&2
        "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable ".$1" >&2
        cp pyproject.toml "$installed"
    fi
    PATH="$(cd "$venv/bin" && pwd):$PATH"
}
