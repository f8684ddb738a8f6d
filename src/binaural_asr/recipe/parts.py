"""Cutting a data directory's work into parts, and putting their files together again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.datadir import Tables, read_data_dir, read_table, write_data_dir

SECONDS_PER_PART = 400
TYPICAL_DURATION_S = 2

cached_table = lru_cache(4)(read_table)
"""A job's inputs do not change while it lives, and reading a whole table for each part would take quadratic time."""
cached_data_dir = lru_cache(1)(read_data_dir)


def data_parts(data: Path, by_talker: bool = False) -> list[list[str]]:
    """A data directory's utterances in runs of a few minutes each; `by_talker` keeps talkers apart."""
    durations_s = read_table(data / "utt2dur") if (data / "utt2dur").exists() else {}
    parts: dict[tuple[str, int], list[str]] = defaultdict(list)
    elapsed_s: dict[str, float] = defaultdict(float)
    for utterance, talker in read_table(data / "utt2spk").items():
        group = talker if by_talker else ""
        parts[group, int(elapsed_s[group] / SECONDS_PER_PART)].append(utterance)
        elapsed_s[group] += float(durations_s.get(utterance, TYPICAL_DURATION_S))
    return list(parts.values())


def gather(parts: Sequence[Path], out: Path) -> None:
    """Move the parts' files into one folder. Files of the same name are tables, and are joined in Kaldi's order."""
    sources: dict[Path, list[Path]] = {}
    for part in parts:
        for path in part.rglob("*"):
            if path.is_file():
                sources.setdefault(out / path.relative_to(part), []).append(path)
    for target, paths in sources.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        if len(paths) == 1:
            paths[0].rename(target)
        else:
            lines = [line for path in paths for line in path.read_bytes().splitlines(keepends=True)]
            target.write_bytes(b"".join(sorted(lines, key=lambda line: line.split()[0])))


def require_all(table: Path, utterances: Iterable[str]) -> None:
    if lost := set(utterances) - read_table(table).keys():
        raise UserError(f"{table.name} lacks {len(lost)} utterances, such as {min(lost)}")


def gather_data_dir(parts: Sequence[Path], out: Path, source: Tables, made: str) -> None:
    """A data directory with the parts' tables, of which `made` must be complete, and the source's other tables."""
    gather(parts, out)
    require_all(out / made, source["utt2spk"])
    write_data_dir(out, {name: table for name, table in source.items() if not (out / name).exists()})
