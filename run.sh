#!/usr/bin/env bash
# The whole recipe. With no options it sets itself up, runs the synthetic demo and prints the table.
set -euo pipefail

experiment=demo
corpus=''
noise=''
responses=''
steering=''
systems=''
work_dir=''
stage=''
stop_stage=8
nj=''

# shellcheck disable=SC2034  # parse_options.sh prints it
help_message="Usage: $0 [options]
  --experiment NAME|FILE.yaml  demo (default), demo-moving, chime2, chime1, grid, moving, or a file of your own
  --corpus DIR                 the speech
  --noise DIR                  background recordings
  --responses PATH             room responses: a SOFA file, or Surrey's or Kayser's folder
  --steering PATH              anechoic responses of the same head, for moving talkers
  --systems a,b,...|all        the table's rows (default: all but those on request)
  --work-dir DIR               where data/ and exp/ go (default: this folder)
  --stage N                    redo the work from stage N (default: do only what is missing or out of date)
  --stop-stage N               stop after stage N
  --nj N                       jobs at once (default: one for each processor)
Stages: 0 data and scenes, 1 grammar and lang, 2 train front ends, 3 track and enhance, 4 features,
        5 train models, 6 decode, 7 fuse, 8 score and report. cmd.sh says where jobs run."

_recipe=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P)
. "$_recipe/utils/parse_options.sh"

fail() {
  echo "$0: $1" >&2
  exit 1
}
[[ $# -eq 0 ]] || fail "unexpected argument '$1'; see --help"
[[ $stage == '' || $stage == [0-8] ]] || fail "--stage must be from 0 to 8"
[[ $stop_stage -ge ${stage:-0} ]] || fail "--stop-stage is before the first stage to run"

"$_recipe/utils/setup.sh"
. "$_recipe/path.sh"
. "$_recipe/cmd.sh"

name=$(basename -- "$experiment")
name=${name%.[Yy]*[Mm][Ll]}
dir=$(CDPATH='' && mkdir -p -- "${work_dir:-$_recipe}/exp" && cd -- "${work_dir:-$_recipe}/exp" && pwd)/$name

# plan.py locks this file, which keeps a second run out for as long as this one lives.
exec 9>>"${dir%/*}/.$name.lock"
planned=$("$_recipe/local/plan.py" --lock=9 --name="$name" --stage="$stage" --experiment="$experiment" \
  --corpus="$corpus" --noise="$noise" --responses="$responses" --steering="$steering" --systems="$systems" \
  --work-dir="$work_dir")
read -r first_stage extra <<<"$planned"
[[ -z $extra ]] || "$_recipe/utils/setup.sh" "$extra" 9>&-
cd "$_recipe"

run_stage() {
  if [[ $1 -ge $first_stage && $1 -le $stop_stage ]]; then
    local/run_stage.py --cmd="$2" ${nj:+--nj="$nj"} "$dir/plan.json" "$1"
  fi
}

run_stage 0 "$enhance_cmd" # data/NAME/{train,devel,test}: the corpus as Kaldi data directories
run_stage 1 "$train_cmd"   # data/NAME/lang_*: whole-word lexicon, topology and slot grammar
run_stage 2 "$enhance_cmd" # exp/NAME/front_ends: the binaural mask's look-up table, steering responses
run_stage 3 "$enhance_cmd" # exp/NAME/tracks, and data/NAME/enhanced with wav.scp
run_stage 4 "$enhance_cmd" # data/NAME/features with feats.scp
run_stage 5 "$train_cmd"   # exp/NAME/SYSTEM/model: final.mdl and HCLG.fst, with the front end beside them
run_stage 6 "$decode_cmd"  # exp/NAME/SYSTEM/decode_{devel,test}: lattices, words, times and posteriors
run_stage 7 "$decode_cmd"  # exp/NAME/SYSTEM/fused: ROVER, tuned on devel
run_stage 8 "$decode_cmd"  # exp/NAME/results

if [[ $stop_stage -ge 8 ]]; then
  cat "$dir/results/table.txt"
  echo "More in $dir/results"
fi
