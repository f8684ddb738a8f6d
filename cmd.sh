# shellcheck shell=bash
# Where jobs run. run.py is this machine. For Slurm, write "slurm.py --mem 2G" and read conf/slurm.conf.
# Any launcher that behaves like Kaldi's works too, such as Kaldi's own queue.pl; see docs/cluster.md.
export train_cmd="run.py"
export decode_cmd="run.py"
export enhance_cmd="run.py"
