#!/usr/bin/env bash
# Holds the shared libraries to the interfaces that are recorded in tests/abi.
#
# usage: abi.sh check|record LIBRARY...
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Only the types of the public headers count, and nothing that tells of the machine or the checkout.
describe() {
  abidw --headers-dir "$root/include/spoor" --drop-private-types --exported-interfaces-only \
    --drop-undefined-syms --no-architecture --no-corpus-path --no-comp-dir-path --no-elf-needed \
    --no-show-locs --short-locs --type-id-style hash "$1"
}

status=0
for library in "${@:2}"; do
  record=$root/tests/abi/$(basename "$library" .so).xml
  if [[ $1 == record ]]; then
    describe "$library" >"$record"
    continue
  fi
  current=$(mktemp)
  describe "$library" >"$current"
  # Without its types a library would pass, whatever had changed in them.
  if grep -q '<function-decl' "$record" && ! grep -q '<function-decl' "$current"; then
    echo "$library has no debug information to compare; use the release preset's"
    status=1
  elif ! abidiff --harmless "$record" "$current"; then
    echo "$library differs from its record. If the change only adds, run \`./dev record\`."
    status=1
  fi
  rm "$current"
done
exit "$status"
