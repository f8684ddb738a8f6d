# shellcheck shell=bash
# Source this to put the recipe's Python, Kaldi and utils/ on PATH. To use your own Kaldi, export KALDI_ROOT first.
recipe_root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd -P)

_path_prepend() {
  local folder rest
  for folder; do
    rest=:$PATH:
    while [[ $rest == *":$folder:"* ]]; do rest=${rest%%":$folder:"*}:${rest#*":$folder:"}; done
    PATH=$folder${rest%:}
  done
}

# A cluster node gets PATH but not KALDI_ROOT. Leaving this entry where it is keeps the user's Kaldi ahead of it.
[[ :$PATH: == *":$recipe_root/tools/kaldi/bin:"* ]] || _path_prepend "$recipe_root/tools/kaldi/bin"
if [[ -n ${KALDI_ROOT:-} ]]; then
  for _path_folder in "$KALDI_ROOT"/{tools/sctk/bin,tools/openfst/bin,bin,src/*bin}; do
    if [[ -d $_path_folder ]]; then _path_prepend "$(CDPATH='' cd -- "$_path_folder" && pwd)"; fi
  done
fi
_path_prepend "$recipe_root/utils" "$recipe_root/tools/venv/bin"
unset -f _path_prepend
unset _path_folder

export PATH LC_ALL=C PYTHONUTF8=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
export PYTHONPYCACHEPREFIX="$recipe_root/tools/cache/python" NUMBA_CACHE_DIR="$recipe_root/tools/cache/numba"
export MPLCONFIGDIR="$recipe_root/tools/cache/matplotlib"
unset PYTHONDONTWRITEBYTECODE # The cache above starts empty, so without it every job would compile NumPy anew.
# glibc would hand each utterance's arrays back to the kernel, and fault them in again for the next.
export MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432
