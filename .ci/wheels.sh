#!/usr/bin/env bash
# Checks that shopsift installs with no compiler wherever docs/compatibility.md says. It needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export UV_PYTHON_DOWNLOADS=never

pythons=(3.11 3.15)
platforms=({x86_64,aarch64}-{manylinux_2_28,apple-darwin,pc-windows-msvc})
# These have only source packages, and are pure Python. So is the extra `spark`, which is left out
# because its 400 MB would be fetched to read its requirements.
pure_python=(jstyleson pybloom-live)

# `stated PYTHON PLATFORM` prints the packages that the docs say have no wheel there.
stated() {
    case "$1 $2" in
    *\ aarch64-pc-windows-msvc) echo cryptography llvmlite numba pyarrow pyyaml ;;
    esac
}

# Like pip, this takes the newest versions, whether they have wheels or not.
uv pip compile --quiet pyproject.toml --extra browser --extra link --universal \
    --output-file "$scratch/pylock.toml" >/dev/null

status=0
for python in "${pythons[@]}"; do
    for platform in "${platforms[@]}"; do
        sources=("${pure_python[@]}" $(stated "$python" "$platform"))
        if ! uv pip install --quiet --dry-run --offline --preview-features pylock \
            --target "$scratch/target" --requirements "$scratch/pylock.toml" \
            --python-version "$python" --python-platform "$platform" \
            --only-binary :all: "${sources[@]/#/--no-binary=}"; then
            echo "A wheel is missing for Python $python on $platform." >&2
            status=1
        fi
    done
done
exit $status
