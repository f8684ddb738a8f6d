import subprocess
from pathlib import Path

import pytest

from binaural_asr.errors import UserError
from binaural_asr.jobs.call import parse_call
from binaural_asr.jobs.slurm_config import sbatch_line


def line(*options):
    return sbatch_line(parse_call([*options, "a.log", "true"]))


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ("", ""),
        ("--mem 2G --num_threads 4 --time 1:00", " --mem-per-cpu=2G --cpus-per-task=4 --time=1:00"),
        ("--mem 0 --max-jobs-run 3 --gpu 1", " --gres=gpu:1"),
        ("-p a;b -pe smp 2", " --cpus-per-task=2 -p 'a;b'"),
    ],
)
def test_the_shipped_and_built_in_configurations_agree(root, options, flags):
    expected = "sbatch --export=PATH --ntasks=1" + flags
    assert line(*options.split()) == line("--config", str(root / "conf/slurm.conf"), *options.split()) == expected


def test_a_users_configuration():
    Path("conf").mkdir()
    text = "\ufeffcommand sbatch # note\r\n\r\ndefault q=a\r\noption\tq=* -p $0\r\noption q=b -p long\r\noption mem=*"
    Path("conf/slurm.conf").write_bytes(text.encode())
    assert (line("--mem", "1G"), line("--q", "b")) == ("sbatch -p a", "sbatch -p long")
    with pytest.raises(UserError, match="--gpu 1 is not described"):
        line("--gpu", "1")
    with pytest.raises(FileNotFoundError):
        line("--config", "absent.conf")
    Path("conf/slurm.conf").write_text("command sbatch\npartition x\n")
    with pytest.raises(UserError, match=r"slurm\.conf:2: expected"):
        line()


@pytest.mark.slow
def test_a_task_gets_only_path_and_sources_path_sh(slurm, monkeypatch):
    monkeypatch.setenv("ONLY_HERE", "leaked")
    subprocess.run([slurm, "x/log/a.log", "echo", "[$ONLY_HERE]$FROM_PATH_SH", ">", "out"], check=True)
    assert Path("out").read_text() == "[]yes\n"
    assert sorted(path.name for path in Path("x/q").iterdir()) == ["a.log", "a.sh"]


@pytest.mark.slow
def test_a_refusal_gives_slurms_reason(slurm):
    reply = subprocess.run([slurm, "-p", "absent", "a.log", "true"], capture_output=True, text=True)
    assert reply.returncode == 1
    assert "invalid partition" in reply.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "state"), [("scancel {}", "CANCELLED"), ("scontrol update JobId={} EndTime=now+2", "TIMEOUT")]
)
def test_a_stopped_task_fails_even_if_it_exits_with_zero(slurm, sleeper, stop, state):
    Path("task.sh").write_text(f"echo $SLURM_JOB_ID >id; trap 'exit 0' TERM; {sleeper.line}")
    process = sleeper.start(slurm, "--time", "10", "a.log", "sh", "task.sh")
    subprocess.run(stop.format(Path("id").read_text()).split(), check=True)
    assert "job failed" in process.communicate()[1]
    assert process.returncode == 1
    assert f"is {state}" in Path("a.log").read_text()
