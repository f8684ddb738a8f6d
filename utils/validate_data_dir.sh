#!/usr/bin/env bash
# Stands in for Kaldi's script of this name; see --help and docs/formats.md.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh"
exec python -m binaural_asr.cli.data_dir_tools validate_data_dir.sh "$@"
