#!/usr/bin/env bash
# Installs, on Debian or Ubuntu, whichever of these packages are missing: those that a build needs, PoCL so that there
# is always a device, and any that are named.
set -euo pipefail

packages=(g++ cmake ninja-build python3 ocl-icd-opencl-dev opencl-c-headers opencl-clhpp-headers libcli11-dev
  nlohmann-json3-dev libfmt-dev libpugixml-dev pocl-opencl-icd "$@")

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu, so nothing is installed. The build needs the likes of: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
    missing+=("$package")
  fi
done
((${#missing[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
