#!/usr/bin/env bash
# Checks formatting and runs the linters. It needs a build with the self-tests in build/, for the generated headers.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.cpp' '*.hpp' '*.h' '*.c' '*.cl' | xargs -0 clang-format --dry-run -Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
ruff check .
ruff format --check .
mypy scripts benchmarks

# Each translation unit of the build, which between them include every C++ file.
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build/compile_commands.json | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy --quiet -p build --config-file=.clang-tidy 2> >(grep -Ev 'warnings? generated' >&2)
git ls-files -z '*.c' | xargs -0 -r -I {} clang-tidy --quiet {} --
