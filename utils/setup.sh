#!/usr/bin/env bash
set -euo pipefail

help_message="Usage: utils/setup.sh [--dev] [--torch]

Installs what the recipe needs under tools/, unless it is there already.
  --dev    also the test and lint tools
  --torch  also PyTorch, for the neural systems
PYTHON chooses the interpreter; the default is the version in .python-version.
With KALDI_ROOT set, Kaldi is not fetched."

kaldi_spec='kaldi ==5.5.1172 cpu*'
torch_spec='torch==2.16.0'

fail() {
  echo "utils/setup.sh: $1" >&2
  exit 1
}

extras=(base)
for argument; do
  case $argument in
    --dev) extras+=(dev) ;;
    --torch) extras+=(neural) ;;
    --help | -h) echo "$help_message" && exit ;;
    *) fail "unknown option $argument; see --help" ;;
  esac
done

if [[ -n ${KALDI_ROOT:-} && ! -x $KALDI_ROOT/bin/gmm-est && ! -x $KALDI_ROOT/src/gmmbin/gmm-est ]]; then
  fail "KALDI_ROOT=$KALDI_ROOT has neither bin/gmm-est nor src/gmmbin/gmm-est; build Kaldi there, or unset KALDI_ROOT"
fi
CDPATH='' cd -P -- "$(dirname -- "$0")/.."
[[ $PWD != *:* ]] || fail "PATH cannot hold a folder with a colon in its name; move the recipe out of $PWD"
[[ -d tools ]] || mkdir -p tools
tools=$(cd -P tools && pwd)
python=$tools/venv/bin/python

# A stamp is written after its work has succeeded, and holds what that work depended on.
is_current() { [[ -f $tools/$1.stamp && $(<"$tools/$1.stamp") == "$2" ]]; }
stamp() { printf '%s\n' "$2" >"$tools/$1.stamp"; }

# `binaural-asr init` makes a recipe with no package source, whose tools/venv leads to the user's own environment.
is_checkout() { [[ -d src/binaural_asr ]]; }
requirements=$torch_spec
if is_checkout; then
  project=$(<pyproject.toml) python_version=$(<.python-version)
  requirements=$PWD$'\n'${project%%\[tool.*}$(<constraints.txt)end
fi

# Sets what is still to do. Both environments hold absolute paths, so they are made anew after a move.
plan() {
  local extra
  new_venv=false missing_extras=() conda_specs=()
  if is_checkout && ! { [[ -x $python ]] && is_current venv/location "$tools $python_version"; }; then new_venv=true; fi
  for extra in "${extras[@]}"; do
    if is_checkout || [[ $extra == neural ]]; then
      if $new_venv || ! is_current "venv/$extra" "$requirements"; then missing_extras+=("$extra"); fi
    fi
  done
  if [[ -z ${KALDI_ROOT:-} ]]; then
    is_current kaldi/kaldi "$tools $kaldi_spec" || conda_specs=("$kaldi_spec" sox sctk)
  elif ! is_current kaldi/location "$tools" && { [[ ${extras[*]} == *dev* ]] || ! command -v sox >/dev/null; }; then
    conda_specs=(sox sctk)
  fi
  [[ ${#missing_extras[@]} -gt 0 || ${#conda_specs[@]} -gt 0 ]]
}

# A newer Python is used only if it is named, since h5py has no build for it.
find_python() {
  local candidate=${PYTHON:-python$python_version}
  local check="import os, sys; assert sys.version_info >= (${python_version/./, }); print(os.path.realpath(sys.executable))"
  if "$candidate" -c "$check" 2>/dev/null; then return; fi
  [[ -z ${PYTHON:-} ]] || fail "PYTHON=$PYTHON is not Python $python_version or newer"
  fail "$candidate was not found; install it, or name it: PYTHON=/path/to/$candidate"
}

pip_install() {
  "$python" -m pip install --quiet --no-compile --no-input --disable-pip-version-check "$@" ||
    fail "pip failed; for machines with no network, see docs/install.md"
}

# An editable install names the checkout in a .pth file, which Python reads in the locale's encoding. Under path.sh's
# LC_ALL=C, one non-ASCII letter in that path would keep Python from starting.
make_pth_ascii() {
  "$base_python" - "$tools/venv" <<'PYTHON'
import pathlib, sys
for pth in pathlib.Path(sys.argv[1]).glob("lib/*/site-packages/*binaural_asr*.pth"):
    folder = pth.read_bytes().strip()
    if not folder.isascii():
        pth.write_text(f"import os, sys; sys.path.append(os.fsdecode({folder!r}))\n")
PYTHON
}

install_packages() {
  local extra list=
  echo "Installing Python packages (${missing_extras[*]})" >&2
  if is_checkout; then
    for extra in "${missing_extras[@]}"; do [[ $extra == base ]] || list+=${list:+,}$extra; done
    pip_install --constraint constraints.txt --editable ".${list:+[$list]}"
    make_pth_ascii
  elif ! "$python" -c 'import torch' 2>/dev/null; then
    pip_install "$torch_spec"
  fi
  for extra in "${missing_extras[@]}"; do stamp "venv/$extra" "$requirements"; done
  # Only now, so that a first set-up that was cut short starts from an empty environment.
  if is_checkout; then stamp venv/location "$tools $python_version"; fi
}

install_programs() {
  echo "Fetching from conda-forge: ${conda_specs[*]}" >&2
  rm -rf "$tools/kaldi"
  "$python" utils/conda_install.py "$tools/kaldi" "$tools/cache/conda" "${conda_specs[@]}"
  stamp kaldi/location "$tools"
  [[ -n ${KALDI_ROOT:-} ]] || stamp kaldi/kaldi "$tools $kaldi_spec"
}

plan || exit 0

export PYTHONPYCACHEPREFIX=$tools/cache/python PIP_CACHE_DIR=$tools/cache/pip PIP_USER=false PYTHONUTF8=1
if is_checkout; then
  base_python=$(find_python)
  unset PYTHONPATH
else
  base_python=$python
  "$python" -c 'import binaural_asr' || fail "the Python behind tools/venv/bin has lost binaural-asr; reinstall it there"
fi

# The lock belongs to the open file, so it lasts until this script and all of its children have ended.
exec 9>"$tools/setup.lock"
"$base_python" -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
plan || exit 0

if $new_venv; then
  echo "Making tools/venv" >&2
  rm -rf "$tools/venv"
  "$base_python" -m venv "$tools/venv" || fail "could not make a virtual environment; on Debian, install python3-venv"
fi

make_pth_ascii # In case the last set-up stopped just short of it.
trap wait EXIT
if [[ ${#conda_specs[@]} -gt 0 ]]; then
  if is_checkout; then pip_install --constraint constraints.txt py-rattler; fi
  install_programs &
  fetcher=$!
fi
if [[ ${#missing_extras[@]} -gt 0 ]]; then install_packages; fi
if [[ -n ${fetcher:-} ]]; then wait "$fetcher"; fi
