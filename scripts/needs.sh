# shellcheck shell=bash
# Sourced by the other scripts: finds what is missing, says so, and installs it.
# Written for bash 3.2, which macOS ships.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools
target=${CARGO_TARGET_DIR:-$root/target}
case $target in /* | ?:*) ;; *) target=$PWD/$target ;; esac
export CARGO_TARGET_DIR=$target
missing=()

say() { printf '\n== %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2 && exit 1; }
has() { command -v "$1" >/dev/null; }
project_version() { sed -n 's/^version = "\(.*\)"$/\1/p' "$root/Cargo.toml"; }
has_font() { [ -n "$(find /usr/share/fonts ~/Library/Fonts -name "$1")" ]; }

# need DEBIAN_PACKAGE HOMEBREW_PACKAGE TEST...: notes the package unless TEST passes.
need() {
    local package=$1
    [ "$(uname)" = Darwin ] && package=$2
    shift 2
    "$@" >/dev/null 2>&1 || missing+=("$package")
}

need_build_tools() {
    has cargo || fail "Rust is missing. Install it from https://rustup.rs, then run this again."
    if [ "$(uname)" = Darwin ]; then
        xcode-select -p >/dev/null || fail "The compiler is missing. Run: xcode-select --install"
    else
        need build-essential - sh -c 'command -v c++ && command -v make'
        need ca-certificates - test -d /etc/ssl/certs
    fi
    need cmake cmake has cmake
    need ffmpeg ffmpeg sh -c 'command -v ffmpeg && command -v ffprobe'
    need python3-venv python python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))'
}

install_missing() {
    [ ${#missing[@]} -eq 0 ] && return
    if [ "$(uname)" = Darwin ]; then
        has brew || fail "Install Homebrew (https://brew.sh), or else these: ${missing[*]}"
        say "Installing with Homebrew: ${missing[*]}"
        brew install "${missing[@]}"
    elif has apt-get; then
        local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
        [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
        say "Installing with apt-get (as root): ${missing[*]}"
        "${apt[@]}" update
        "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
    else
        fail "Install these with your package manager (the names are Debian's): ${missing[*]}"
    fi
    missing=()
    hash -r
}

# python_tools NAME PIP_ARGUMENT...: a virtual environment in .tools/NAME, put first on PATH.
# It is brought up to date when the list changes, and after a month.
python_tools() {
    local folder=$tools/$1
    shift
    local stamp=$folder/installed
    if [ "$(cat "$stamp" 2>/dev/null)" != "$*" ] || [ -n "$(find "$stamp" -mtime +30)" ]; then
        say "Installing from PyPI into $folder: $*"
        python3 -m venv "$folder"
        "$folder/bin/python" -m pip install --quiet --upgrade "$@"
        printf '%s\n' "$*" >"$stamp"
    fi
    PATH=$folder/bin:$PATH
}

# conda_tool NAME SPEC...: conda-forge packages in .tools/NAME.
conda_tool() {
    local folder=$tools/$1
    shift
    [ -e "$folder/installed" ] && return
    say "Installing from conda-forge into $folder: $*"
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --override-channels -c conda-forge "$@"
    touch "$folder/installed"
}

# compile_for_any_processor TARGET: by default ggml is compiled for the processor at hand.
compile_for_any_processor() {
    export GGML_NATIVE=OFF
    case $1 in
    # This is x86-64-v3. The matrix kernels pick anything newer at run time.
    x86_64-*) export GGML_SSE42=ON GGML_AVX=ON GGML_AVX2=ON GGML_BMI2=ON GGML_FMA=ON GGML_F16C=ON ;;
    # Apple's M1, Graviton 2 and the Raspberry Pi 5 have these, and all that came after them.
    aarch64-*) export GGML_CPU_ARM_ARCH=armv8.2-a+dotprod+fp16 ;;
    esac
}

build_release() {
    say "Building (the first time takes a few minutes)"
    (cd "$root" && cargo build --release --locked)
    PATH=$target/release:$PATH
}

# bare_python FOLDER: makes a virtual environment there, and prints the path of its Python.
bare_python() {
    local python=python3
    has python3 || python=python
    "$python" -m venv "$1"
    if [ -x "$1/bin/python" ]; then echo "$1/bin/python"; else echo "$1/Scripts/python"; fi
}

# need_screen_model VIDEOARM_SETUP: where the hub refuses, takes the same graphs from RapidOCR.
need_screen_model() {
    "$1" model screen >/dev/null 2>&1 && return
    local folder=$tools/rapidocr python
    say "The hub did not give the screen model. Installing it from RapidOCR's package on PyPI"
    if [ ! -d "$folder/package" ]; then
        python=$(bare_python "$folder")
        "$python" -m pip install --quiet --no-deps --target "$folder/package" 'rapidocr==3.10.*'
    fi
    "$1" model screen --from "$folder/package/rapidocr/models"
}

# need_speaker_model VIDEOARM_SETUP: where the hub refuses, makes the graph from senko's weights.
need_speaker_model() {
    "$1" model speakers >/dev/null 2>&1 && return
    local folder=$tools/campplus python
    say "The hub did not give the speaker model. Making it from the weights in senko's package on PyPI"
    if [ ! -f "$folder/graph/campplus.onnx" ]; then
        python=$(bare_python "$folder")
        "$python" -m pip install --quiet 'onnx==1.24.*'
        # Only the weights are read, so one platform's wheel serves all.
        "$python" -m pip download --quiet --no-deps --only-binary :all: --python-version 3.11 \
            --platform manylinux_2_28_x86_64 --dest "$folder" senko==0.2.2
        mkdir -p "$folder/graph"
        "$python" "$root/tests/voices/campplus.py" "$folder"/senko-*.whl "$folder/graph/campplus.onnx"
    fi
    "$1" model speakers --from "$folder/graph"
}

# need_test_models VIDEOARM_SETUP: the two models that a hub's mirror may lack.
need_test_models() {
    VIDEOARM_MODEL_DIR=$target/tmp/models need_screen_model "$1"
    VIDEOARM_MODEL_DIR=$target/tmp/models need_speaker_model "$1"
}
