"""The outside files that a prepared corpus depends on. Light to import, since every run asks."""

import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from binaural_asr.corpora.layouts import (
    CHIME_DRY,
    CHIME_SPEECH,
    PARTS,
    REVERBERATED_DATA_DIR,
    Part,
    chime_root,
    given,
    is_data_dir,
)
from binaural_asr.io.datadir import read_table, table_names
from binaural_asr.settings.corpora import CorpusSettings, Sources

_COMMAND_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s|<>;()'"]+)""")


def input_files(settings: CorpusSettings, sources: Sources, part: Part | None = None) -> list[Path]:
    """Sorted, existing files, of one part or of all. Of a wav.scp pipe, those that its command names.

    Devel and test have only what a corpus keeps in folders of their own. Whatever parts may share counts as train's.
    """
    parts = [part] if part else PARTS
    files = list(_corpus_files(settings, sources.corpus, parts)) if sources.corpus else []
    for path in sources.noise, sources.responses, sources.steering:
        if path and "train" in parts:
            files += _files_under(path) if path.is_dir() else [path]
    return sorted({path.absolute() for path in files if _is_file(path)}, key=str)


def optional_dry_files(settings: CorpusSettings, sources: Sources) -> list[Path]:
    """A CHiME corpus's dry speech, which no part holds: only a neural row reads it."""
    is_chime = settings.kind in ("chime1", "chime2")
    return _files_under(chime_root(given(sources.corpus)) / CHIME_DRY) if is_chime else []


def _corpus_files(settings: CorpusSettings, corpus: Path, parts: Sequence[Part]) -> Iterator[Path]:
    if settings.kind in ("chime1", "chime2"):
        root = chime_root(corpus)
        for speech in CHIME_SPEECH:
            yield from _files_under(root / speech) if speech.partition("/")[0] in parts else []
        return
    data_dirs = list(filter(is_data_dir, [corpus / name for name in (".", *PARTS, REVERBERATED_DATA_DIR)]))
    if settings.kind == "grid" or (settings.kind == "moving" and not data_dirs):
        yield from _files_under(corpus) if "train" in parts else []
        return
    for folder in data_dirs:
        if (folder.name if folder != corpus and folder.name in PARTS else "train") not in parts:
            continue
        names = table_names(folder)
        yield from (folder / name for name in names)
        starts = [folder.absolute(), *folder.absolute().parents[:2], Path.cwd()]
        for name in {"wav.scp", "reference.scp", "tracks.scp"}.intersection(names):
            for word in {word for entry in read_table(folder / name).values() for word in _possible_paths(entry)}:
                path = Path(word).expanduser() if word.startswith("~/") else Path(word)
                yield from [path] if path.is_absolute() else (start / path for start in starts)


def _possible_paths(entry: str) -> list[str]:
    """A command's words, and the words within its quotes, as in sh -c 'cat a.wav' |."""
    if not entry.endswith("|"):
        return [entry, entry.strip("'\"")]
    words = ["".join(match) for match in _COMMAND_WORD.findall(entry)]
    return words + ["".join(match) for word in words for match in _COMMAND_WORD.findall(word)]


def _files_under(folder: Path) -> list[Path]:
    return [folder / name for name in glob.iglob("**/*.*", root_dir=folder, recursive=True)]  # noqa: PTH207


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a word of a command may be too long for a name
        return False
