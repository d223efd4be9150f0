# What ./run and tests/run share. It keeps off standard input and output, which are tilestep's.

build_packages="build-essential cmake pkg-config libncurses-dev libtermkey-dev libzstd-dev
                libxxhash-dev libjansson-dev libyaml-dev libdw-dev zlib1g-dev"
test_packages="libopenblas0-serial clang libclc-14 python3-venv
               libcmocka-dev tmux python3 asciinema chromium chromium-driver python3-selenium
               mpich"

processors() {
    getconf _NPROCESSORS_ONLN
}

is_installed() {
    dpkg-query --show --showformat='${Status}' "$1" 2>/dev/null | grep -q 'ok installed'
}

# Elsewhere than on Debian and Ubuntu, CMake names whatever is missing.
install_packages() {
    command -v apt-get >/dev/null || return 0
    missing=
    for package in "$@"; do
        is_installed "$package" || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0

    echo "Installing with apt-get:$missing" >&2
    as_root=
    if [ "$(id -u)" != 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "That needs root, and there is no sudo. Have them installed, then try again." >&2
            exit 2
        fi
        as_root=sudo
    fi
    # One unreachable source fails the update, yet the packages may well be in another.
    $as_root apt-get update -qq </dev/null >&2 || true
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends $missing </dev/null >&2
}

# Shows a command's output only if it fails.
quietly() {
    output=$("$@" 2>&1 </dev/null) && return
    printf '%s\n' "$output" >&2
    exit 2
}

# build ROOT TARGET [CMAKE OPTION...]
build() {
    source_folder=$1 target=$2
    shift 2
    [ -x "$source_folder/build/tilestep" ] || echo "Building tilestep in $source_folder/build" >&2
    if [ ! -f "$source_folder/build/cmake_install.cmake" ] || [ $# -gt 0 ]; then
        quietly cmake -S "$source_folder" -B "$source_folder/build" -DTILESTEP_TESTS=OFF "$@"
    fi
    quietly cmake --build "$source_folder/build" --target "$target" --parallel "$(processors)"
}

# install_languages ROOT: the Python packages that tests/languages runs. Without micromamba, PyTorch
# is PyPI's, which is several times the size.
install_languages() {
    folder=$1/build-python pinned=$1/tests/languages/requirements.txt
    ! cmp -s "$pinned" "$folder/requirements.txt" || return 0
    echo "Installing Triton, Numba, CuPy and PyTorch into $folder" >&2
    if command -v micromamba >/dev/null; then
        quietly micromamba create -y -p "$folder" -c conda-forge python=3.11 pip 'pytorch=2.10.0=cpu_generic*'
    else
        quietly python3 -m venv "$folder"
        quietly "$folder/bin/pip" install torch==2.11.0
    fi
    quietly "$folder/bin/pip" install -r "$pinned"
    cp "$pinned" "$folder/requirements.txt"
}
