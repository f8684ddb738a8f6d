# shellcheck shell=bash
recipe_root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export PATH="$recipe_root/tools/venv/bin:$recipe_root/tools/kaldi/bin:$PATH"
export LC_ALL=C PYTHONUTF8=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
export PYTHONPYCACHEPREFIX="$recipe_root/tools/cache/python" NUMBA_CACHE_DIR="$recipe_root/tools/cache/numba"
export MPLCONFIGDIR="$recipe_root/tools/cache/matplotlib"
