"""Stage 2: a copy of the files of a user's front end. Jobs run the copy, so an edit during a run cannot mix results."""

import ast
import shutil
import sys
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.recipe.fingerprints import digest, files_digest
from binaural_asr.recipe.steps import CopyPlugin
from binaural_asr.settings.plugins import CommandSettings, FunctionSettings

Plugin = FunctionSettings | CommandSettings


def items(step: CopyPlugin) -> list[None]:
    return []


def finish(step: CopyPlugin, parts: list[Path], out: Path) -> None:
    from binaural_asr.systems.plugins import PLUGIN_FOLDER

    for name, path in _dependencies(step.settings)[0].items():
        (out / PLUGIN_FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, out / PLUGIN_FOLDER / name)


def plugin_digest(settings: Plugin) -> str:
    """Scripts count by their text as well, since an editor can save twice within a file system's tick."""
    own, installed = _dependencies(settings)
    texts = [path.read_bytes() for path in own.values() if path.suffix in (".py", ".sh")]
    return digest(texts, files_digest([*own.values(), *installed]))


def _dependencies(settings: Plugin) -> tuple[dict[Path, Path], list[Path]]:
    """The user's own files by their names in the copy, and the installed programs and packages that those use."""
    home, installed = settings.folder, []
    if isinstance(settings, FunctionSettings):
        script = home / settings.function.rpartition(":")[0]
        home, named = script.parent, [script]
    else:
        program = settings.command[0]
        if not (found := shutil.which(home / program if "/" in program else program)):
            raise UserError(f"the front end's program '{program}' is not found, or not executable")
        paths = [home / word.rpartition("=")[2] for word in settings.command if len(word) < 250]
        named = [path for path in paths if path.is_file() and path.is_relative_to(home)]
        installed = [Path(found), *(path for path in paths if path.is_file())]
        for flag, word in pairwise(settings.command):
            if flag == "-m" and (module := word.partition(".")[0]).isidentifier():
                local = [path for path in (home / module, home / f"{module}.py") if path.exists()]
                named += local
                installed += [] if local else _installed_files(module, home, is_ours=False)
    own: dict[Path, Path] = {}
    for listed in map(Path, settings.files):
        if listed.is_absolute() and not listed.is_relative_to(home) and listed.exists():
            installed += (path for path in [listed, *listed.rglob("*")] if path.is_file() and path.suffix != ".pyc")
        else:
            named.append(settings.folder / listed)
    watched = {name for path in installed for name in (path.stem, path.parent.name)}
    for path in named:
        if not path.exists():
            raise UserError(f"{path}: no such file; the front end needs it")
        if not path.is_relative_to(home) or ".." in (name := path.relative_to(home)).parts:
            raise UserError(f"{path}: a front end's files must lie in or below {home}, or be named by absolute paths")
        if path.is_dir():
            named += (child for child in sorted(path.iterdir()) if child.name != "__pycache__" and child.name[0] != ".")
        elif name not in own:
            own[name] = path
            for module in _imported_modules(path) if path.suffix == ".py" else ():
                beside = [folder / file for folder in (home, path.parent) for file in (f"{module}.py", module)]
                local = [file for file in beside if file.is_file() or any(file.glob("*.py"))]
                named += local
                if not local and module not in watched:
                    installed += _installed_files(module, path, is_ours=isinstance(settings, FunctionSettings))
    return own, installed


def _imported_modules(script: Path) -> list[str]:
    try:
        tree = ast.parse(script.read_bytes())
    except SyntaxError as error:
        raise UserError(f"{script}:{error.lineno}: {error.msg}") from None
    names = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    names += (node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module)
    return sorted({name.partition(".")[0] for name in names})


def _installed_files(module: str, importer: Path, is_ours: bool) -> list[Path]:
    """`is_ours` says that the import will run in this same Python."""
    if module in sys.stdlib_module_names:
        return []
    if not (spec := find_spec(module)):
        # The script finds it by a path of its own, and an edit there would go unnoticed.
        if is_ours and b"sys.path" in importer.read_bytes():
            raise UserError(f"{importer}: cannot tell where '{module}' is; list its absolute path under 'files'")
        return []
    folders = spec.submodule_search_locations or []
    return [Path(str(spec.origin)), *(path for folder in folders for path in Path(folder).rglob("*.py"))]
