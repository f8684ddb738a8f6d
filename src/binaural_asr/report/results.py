"""An experiment's results folder: spreadsheets, plots, RESULTS.md, report.html and table.tex."""

from collections.abc import Sequence
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.files import replacing
from binaural_asr.io.text import write_text
from binaural_asr.report import accuracy, cells, gap, listeners
from binaural_asr.report.confusions import keyword_confusion_section
from binaural_asr.report.document import Block, Code, Document, Section, Strong, Table
from binaural_asr.report.examples import example_section
from binaural_asr.report.experiment import ExperimentResults, Row
from binaural_asr.report.html import render_html
from binaural_asr.report.latex import render_latex
from binaural_asr.report.markdown import render_markdown, render_plain
from binaural_asr.report.plots import figure_png
from binaural_asr.report.published import listener_marks, published_section, read_published
from binaural_asr.report.scores import SetScores
from binaural_asr.report.spreadsheets import write_spreadsheets
from binaural_asr.report.tracking import tracking_section

__all__ = ["ExperimentResults", "Row", "build_document", "score_sets", "write_results"]


def write_results(experiment: ExperimentResults, out: Path) -> str:
    """Write the folder, and return its main tables as plain text for the terminal."""
    sets = score_sets(experiment)
    listened = listeners.score_listened(experiment) if experiment.answers else None
    document = build_document(experiment, sets, listened)
    out.mkdir(parents=True, exist_ok=True)
    write_spreadsheets(sets, out)
    if listened:
        write_spreadsheets([listened], out / listened.name)
    pngs = {figure.name: figure_png(figure) for figure in document.figures}
    for name, png in pngs.items():
        with replacing(out / f"{name}.png") as stream:
            stream.write(png)
    write_text(out / "RESULTS.md", render_markdown(document))
    write_text(out / "report.html", render_html(document, pngs))

    tables = [accuracy.accuracy_table(scores, with_srt=experiment.moving) for scores in sets]
    tables += [listeners.gap_table(listened)] if listened else []
    texts = list(map(render_plain, tables))
    notes = [cells.EXTRAPOLATED] * any("†" in text for text in texts) + _cautions(sets)
    write_text(out / "table.tex", render_latex(tables, " ".join([f"{_stamp(experiment)}.", *notes])))
    return "\n\n".join([_stamp(experiment), *texts, *notes])


def score_sets(experiment: ExperimentResults) -> list[SetScores]:
    """The sets that some row has decoded."""
    sets = [
        SetScores(experiment, name) for name in experiment.sets if any(name in r.hypotheses for r in experiment.rows)
    ]
    if not sets:
        raise UserError(f"{experiment.name}: no system has been decoded, so there is nothing to score")
    return sets


def build_document(
    experiment: ExperimentResults, sets: Sequence[SetScores], listened: SetScores | None = None
) -> Document:
    stamp = _stamp(experiment)
    colours = {row.name: index for index, row in enumerate(experiment.rows)}
    published = read_published(experiment)
    main: list[Block] = [*map(accuracy.accuracy_table, sets), *_cautions(sets)]
    main += [f"{row.name}: {row.note}" for row in experiment.rows if row.note]
    if experiment.moving:
        marks = listener_marks(published)
        analysis = [
            gap.error_section(sets, colours, marks, stamp),
            accuracy.srt_section(sets),
            tracking_section(experiment, sets, stamp),
            gap.gap_section(sets, colours, marks, stamp),
            gap.confusion_section(sets),
        ]
    else:
        analysis = []
        if curves := [scores for scores in sets if accuracy.has_curve(scores)]:
            main.append(accuracy.accuracy_figure(curves, colours, stamp))
    sections = [
        Section("Keyword accuracy", main),
        *(listeners.listener_sections(experiment.answers, listened, colours, stamp) if listened else []),
        *analysis,
        published_section(experiment, [*sets, listened] if listened else sets, published),
        accuracy.comparison_section(sets, experiment.reference_row),
        accuracy.slot_section(sets),
        keyword_confusion_section(sets[-1]),
        accuracy.srt_section([] if experiment.moving else sets),
        accuracy.interval_section(sets),
        example_section(experiment, sets, stamp),
        _provenance(experiment),
    ]
    return Document(f"Results of {experiment.name}", _summary(experiment, sets), [s for s in sections if s.blocks])


def _stamp(experiment: ExperimentResults) -> str:
    return f"{experiment.name}: {experiment.corpus['title']}" + " (SYNTHETIC DATA)" * bool(
        experiment.corpus["synthetic"]
    )


def _summary(experiment: ExperimentResults, sets: Sequence[SetScores]) -> list[Block]:
    notes = experiment.corpus.get("notes") or []
    sentences = [f"Corpus: {experiment.corpus['title']}.", *([notes] if isinstance(notes, str) else notes)]
    summary: list[Block] = [" ".join(sentences)]
    if experiment.corpus["synthetic"]:
        summary.append(Strong("The data is synthetic. These are not results on real speech or on a published corpus."))
    scenes = " and ".join(f"{scores.conditions.scenes} in {scores.name}" for scores in sets)
    return [*summary, f"Intervals and tests resample whole scenes (a sentence, with all its SNRs): {scenes}."]


def _cautions(sets: Sequence[SetScores]) -> list[str]:
    tuned = dict.fromkeys(name for scores in sets for name, result in scores.rows.items() if result.row.tuned_on_devel)
    missing = [f"{r.missing} of {name} in {s.name}" for s in sets for name, r in s.rows.items() if r.missing]
    cautions = []
    if tuned:
        cautions.append(
            f"Fusion ({', '.join(tuned)}) was tuned on devel, which flatters it there, and frozen for test."
        )
    if missing:
        cautions.append(f"Utterances with no hypothesis count as wrong: {', '.join(missing)}.")
    return cautions


def _provenance(experiment: ExperimentResults) -> Section:
    blocks: list[Block] = [Code(experiment.command)] if experiment.command else []
    if experiment.versions:
        blocks.append(Table("Software", ["Name", "Version"], list(experiment.versions.items()), (0, 1)))
    return Section("How this was run", blocks)
