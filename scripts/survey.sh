#!/usr/bin/env bash
# Installs what is needed, builds the suite and runs it on every device. Results go to survey/, or to the folder named.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

"$root/scripts/install_packages.sh"
[[ -f $root/build/CMakeCache.txt ]] || cmake -S "$root" -B "$root/build" -G Ninja --log-level=WARNING
cmake --build "$root/build" --parallel "$(nproc)" --target test_unified_svm usvm usvm_bridge usvm_model
"$root/build/bin/usvm" survey --out "${1:-$root/survey}"
