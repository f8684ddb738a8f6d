#!/usr/bin/env bash
set -euo pipefail
acoustic_scale=0.1
help_message="Usage: $0 [--acoustic-scale 0.1] LANG MODEL_DIR GRAPH_DIR
Compile HCLG.fst for the final.mdl and tree in MODEL_DIR. Decode with the same acoustic scale."
# shellcheck source=utils/parse_options.sh
. "$(dirname -- "$0")/parse_options.sh"
[[ $# -eq 3 ]] || { echo "$help_message" >&2 && exit 1; }
exec python -m binaural_asr.cli.mkgraph "$acoustic_scale" "$@"
