"""What compare_runs does."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from face_eval.result_files import ResultFiles
from face_io.errors import InputError, first_few
from face_io.results import Result
from face_io.writing.ownership import check_free
from facecaffe.training.runs.differences import differing, flat_settings, settings_of
from facecaffe.training.runs.finding import RecordedRun, read_runs
from facecaffe.training.runs.scores import best_step_of, scores_of
from facecaffe_files.run_record import CHECK, END, START, STEPS, of_kind

UNFINISHED = "unfinished"
_SHARE_IN_LAST_LOSS = 0.05  # One entry may cover a single batch, which says little.


@dataclass(frozen=True, repr=False)
class RunComparison(Result):
    """What compare_runs found. It has a row for each run, with its summary, scores and settings.

    Attributes:
        runs: The name of each run: its folder or, where that holds several, its prefix.
        picture: The picture of the curves, or None.
        summaries: For each `run`: its `record` file, the `step` that it reached, its `max_iter`,
            what it was `ended_by`, its `seconds`, its mean `loss` over the last twentieth of its
            steps, and its `best_step`. A run that is under way, or was killed, is "unfinished".
        scores: For each `run`, `set` and `figure`: the value at the `start`, with the `best`
            weights, and at the `last` check. It is None where there was no such check.
        differences: For each setting in which the runs differ, its value in each run.
        histories: Each run's record, as a list of its entries.
    """

    runs: list[str]
    picture: Path | None
    summaries: list[dict[str, Any]] = field(repr=False)
    scores: list[dict[str, Any]] = field(repr=False)
    differences: Mapping[str, list[Any]] = field(repr=False)
    histories: Mapping[str, list[dict[str, Any]]] = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        score_columns: dict[str, dict[str, Any]] = {}
        for score in self.scores:
            for moment in ("start", "best", "last"):
                title = f"{score['set']} {score['figure']} {moment}"
                score_columns.setdefault(title, {})[score["run"]] = score[moment]
        rows = []
        for index, summary in enumerate(self.summaries):
            scores = {title: of.get(summary["run"]) for title, of in score_columns.items()}
            settings = {name: values[index] for name, values in self.differences.items()}
            rows.append({**summary, **scores, **settings})
        return rows

    def _picture(self) -> Path | None:
        return self.picture


def compare(
    named: Sequence[Path], out: Path | None, json: Path | None, csv: Path | None, force: bool
) -> RunComparison:
    """Do the work of facecaffe.compare_runs, which describes the arguments."""
    runs = read_runs(named)
    files = ResultFiles(json, csv, force)
    if out:
        check_free(out, force)
    scores = [{"run": run.name, **score} for run in runs for score in scores_of(run.entries)]
    notes = [note for run in runs for note in _notes_on(run)]
    comparison = RunComparison(
        runs=[run.name for run in runs],
        picture=out,
        summaries=[_summary_of(run) for run in runs],
        scores=scores,
        differences=differing([settings_of(run.entries) for run in runs]),
        histories={run.name: run.entries for run in runs},
        notes=[*notes, *_notes_on_sets(runs)],
    )
    if out:
        _draw(runs, out, force)
    content = {
        "runs": comparison.summaries,
        "scores": comparison.scores,
        "differences": comparison.differences,
        "notes": comparison.notes,
    }
    files.write(content, comparison.rows())
    return comparison


def _summary_of(run: RecordedRun) -> dict[str, Any]:
    last = run.entries[-1]
    first_step_of_the_end = (1 - _SHARE_IN_LAST_LOSS) * last["step"]
    steps = [entry for entry in of_kind(run.entries, STEPS) if entry["loss"] is not None]
    final_steps = [entry for entry in steps if entry["step"] > first_step_of_the_end] or steps[-1:]
    losses = [entry["loss"] for entry in final_steps]
    return {
        "run": run.name,
        "record": str(run.record),
        "step": last["step"],
        "max_iter": settings_of(run.entries).get("solver.max_iter"),
        "ended_by": last["reason"] if last["kind"] == END else UNFINISHED,
        "seconds": last["seconds"],
        "loss": sum(losses) / len(losses) if losses else None,
        "best_step": best_step_of(run.entries),
    }


def _notes_on(run: RecordedRun) -> Iterator[str]:
    starts = of_kind(run.entries, START)
    if starts[0]["step"] > 0:
        yield f"{run.name} has no record of its first {starts[0]['step']:,} steps"
    for before, start in zip(starts, starts[1:]):
        changed = differing([flat_settings(before["settings"]), flat_settings(start["settings"])])
        changed.pop("started_from", None)
        if changed:
            yield (
                f"{run.name} was resumed at step {start['step']:,} with other settings, and its "
                f"latest are compared: {first_few(list(changed))}"
            )


def _notes_on_sets(runs: Sequence[RecordedRun]) -> Iterator[str]:
    """Two runs' held-out people have one name, and yet may be others."""
    measures: dict[str, set[str]] = {}
    for run in runs:
        for check in of_kind(run.entries, CHECK):
            if "stderr" in check["figures"]:  # Only pairs have one.
                measures.setdefault(check["set"], set()).add(check["measure"])
    for name, found in measures.items():
        if len(found) > 1:
            yield f"The pairs of {name} were not always the same, so their scores do not compare"


def _draw(runs: Sequence[RecordedRun], out: Path, force: bool) -> None:
    # Matplotlib is slow to import, and a table needs none of it.
    from face_io.writing.figures import save_figure
    from facecaffe.nets.log_plot import draw_curves
    from facecaffe.training.runs.curves import curves_of

    are_several = len(runs) > 1
    curves = [curve for run in runs for curve in curves_of(run, with_outputs=not are_several)]
    if not curves:
        raise InputError(f"{runs[0].record} has no losses to draw yet")
    save_figure(draw_curves(curves, name_logs=are_several), out, force)
