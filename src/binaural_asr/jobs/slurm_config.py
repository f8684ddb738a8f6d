"""Kaldi's format for turning launcher options into a scheduler's: conf/slurm.conf."""

import re
import shlex
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.jobs.call import Call

DEFAULT_PATH = Path("conf/slurm.conf")
BUILT_IN = """\
command sbatch --export=PATH --ntasks=1
option time=* --time=$0
option mem=* --mem-per-cpu=$0
option mem=0
option num_threads=* --cpus-per-task=$0
option max_jobs_run=*
default gpu=0
option gpu=0
option gpu=* --gres=gpu:$0
"""

_LINE = re.compile(r"(option|default)\s+([\w-]+)=(\S+)\s*(.*)")


def sbatch_line(call: Call) -> str:
    """The shell line, up to the script, that submits this call."""
    named = call.values("--config")
    path = Path(named[-1]) if named else DEFAULT_PATH
    command, defaults, flags = _parse(path, _read(path) if named or path.exists() else BUILT_IN)

    chosen, passed_on = dict(defaults), []
    for option in call.options:
        if option[0] == "-pe":
            chosen["num_threads"] = option[-1]
        elif option[0] == "-V":
            passed_on.append("--export=ALL")
        elif option[0].startswith("--"):
            chosen[option[0][2:].replace("-", "_")] = option[1]
        elif option[0] != "-tc":
            passed_on.append(shlex.join(option))
    chosen.pop("config", None)

    words = [command]
    for key, value in chosen.items():
        template = flags.get((key, value), flags.get((key, "*")))
        if template is not None:
            words.append(template.replace("$0", shlex.quote(value)))
        elif key != "max_jobs_run":
            raise UserError(f"--{key.replace('_', '-')} {value} is not described in {path}; add 'option {key}=* ...'")
    return " ".join(filter(None, words + passed_on))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text; save the file with the encoding UTF-8") from None


def _parse(path: Path, text: str) -> tuple[str, dict[str, str], dict[tuple[str, str], str]]:
    """The command, each option's default, and the flags for each option and value."""
    command, defaults, flags = "", {}, {}
    for number, raw_line in enumerate(text.split("\n"), start=1):
        line = raw_line.partition("#")[0].strip()
        entry = _LINE.fullmatch(line)
        if re.match(r"command\s", line):
            command = line.removeprefix("command").strip()
        elif entry and entry[1] == "option":
            flags[entry[2].replace("-", "_"), entry[3]] = entry[4]
        elif entry and not entry[4]:
            defaults[entry[2].replace("-", "_")] = entry[3]
        elif line:
            raise UserError(f"{path}:{number}: expected 'command ...', 'option KEY=VALUE ...' or 'default KEY=VALUE'")
    if not command:
        raise UserError(f"{path}: has no line such as 'command sbatch --export=PATH'")
    return command, defaults, flags
