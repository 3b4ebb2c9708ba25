#!/usr/bin/env bash
# Installs what is needed, builds everything and runs the tests of the suite itself. Arguments go to ctest.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

"$root/scripts/install_packages.sh" libgtest-dev clang llvm-dev
generator=(-G Ninja)
[[ ! -f $root/build/CMakeCache.txt ]] || generator=()
cmake -S "$root" -B "$root/build" "${generator[@]}" --log-level=WARNING -DUSVM_SELFTESTS=ON -DUSVM_WERROR="${CI:-OFF}"
cmake --build "$root/build" --parallel "$(nproc)"
ctest --test-dir "$root/build" --label-exclude conformance --output-on-failure --no-tests=error "$@"
