#!/usr/bin/env bash
# Usage: tests/run.sh [--slow] [pytest's arguments]
# Sets up the tools, then runs the quick tests, or with --slow only the slow ones.
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "$0")/.."

tier="not slow"
arguments=()
for argument; do
  if [[ $argument == --slow ]]; then tier=slow; else arguments+=("$argument"); fi
done

utils/setup.sh --dev
. ./path.sh
exec python -m pytest -m "$tier" ${arguments[@]+"${arguments[@]}"}
