"""Watching a run: when to look, when to warn, and when to give it up."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from itertools import islice
from typing import Any, Callable, Iterable

from facecaffe_files.learning import causes
from facecaffe_files.learning.causes import Cause, Evidence
from facecaffe_files.learning.course import Course
from facecaffe_files.learning.heads import Kind, find_heads
from facecaffe_files.learning.measures import look_at
from facecaffe_files.learning.view import Array, NetView

KEEP_TRAINING = "FACECAFFE_KEEP_TRAINING"  # If this is 1, a blow-up is only a warning.

_STEPS_TO_SEE_A_BLOW_UP = 50
_STEPS_TO_JUDGE = 100
_UNMOVED = 1e-5  # No run that has changed its weights by a smaller share has learned anything.

_UNEXPLAINED = (
    "Check that the labels belong to the images. If they do, try a tenth of base_lr, then ten "
    "times as much, or a smaller net."
)
_UNEXPLAINED_COLLAPSE = "Lower base_lr, or start from a model that was trained with softmax."


class BlownUp(Exception):
    """A run's loss has stayed far too high. The message says why, and where to go on from."""


@dataclass(frozen=True)
class _Finding:
    """What is wrong with a head. One that `can_wait` may be only a slow start, or a setback."""

    kind: str
    course: Course
    symptom: str
    can_wait: bool = False


class LearningWatch:
    """Follows one run, from the iteration `start`. `param` is its SolverParameter.

    Call `measure` in each step, between the passes and the update, and `judge` after it. Most
    steps cost one addition for each loss, on its own device. `net` may be replaced by its like.
    """

    def __init__(
        self, net: NetView, param: Any, start: int, warn: Callable[[str], None], ranks: int = 1
    ) -> None:
        self.net = net
        self._param = param
        self._start = start
        self._warn = warn
        self._batches_per_step = param.iter_size * ranks
        self._heads = find_heads(net)
        self._start_weights = causes.sample_weights(net)
        self._courses: list[Course] = []
        self._snapshots: list[tuple[int, str]] = []
        self._said: set[str] = set()
        self._waiting_since: int | None = None
        self._has_had_first_judgement = False
        self._is_judgement_due = False

        self._steps = 0
        self._steps_at_look = 0
        self._loss_sums: list[Array] = [0.0] * len(self._heads)

    def note_snapshot(self, iteration: int, solver_state: str) -> None:
        """Remember a snapshot that the run has written, or has resumed from."""
        self._snapshots.append((iteration, solver_state))

    def measure(self) -> None:
        """Add up the losses and, ever more rarely as the run goes on, look at the batch."""
        for index, head in enumerate(self._heads):
            self._loss_sums[index] = self._loss_sums[index] + self.net.values(head.loss).sum()
        self._steps += 1
        steps = self._steps - self._steps_at_look
        interval = min(max(self._steps // 20, 10), 100)
        is_last = self._iteration >= self._param.max_iter
        if not self._courses or steps >= interval or (is_last and steps >= interval / 2):
            self._look(steps)

    def judge(self) -> None:
        """Warn of what is new. Raise BlownUp if the run should end as a failure."""
        is_last = self._iteration >= self._param.max_iter
        if not self._is_judgement_due and not is_last:
            return
        self._is_judgement_due = False
        self._give_up_if_blown(is_last)
        if is_last:
            return  # What there is to say now, `last_words` says.
        is_first = self._steps >= _STEPS_TO_JUDGE and not self._has_had_first_judgement
        self._has_had_first_judgement |= is_first
        finding = self._find(weighs=is_first)
        if finding is None:
            self._waiting_since = None
            return
        # Features that collapse and a net that does not learn are two sides of one fault.
        fault = "stuck" if finding.kind == "collapse" else finding.kind
        if fault in self._said:
            return
        if finding.can_wait and not self._has_waited(finding.course):
            # Looking for causes takes longer than a step, so a slow start is searched only once.
            found = self._causes(finding) if is_first else []
            if not any(cause.is_certain for cause in found):
                return
        self._said.add(fault)
        self._warn(self._describe(finding))

    def last_words(self) -> list[str]:
        """Return what is still wrong at the end of the run, whether or not it was said before."""
        finding = self._find(weighs=True, is_over=True)
        return [self._describe(finding)] if finding else []

    def advice_on_divergence(self) -> str:
        """Return the likely cause of a loss that is not finite, and the last good snapshot."""
        found: Iterable[Cause] = []
        if self._courses:
            found = self._evidence().of_blowing_up(self._courses[0])
        advice = _as_sentences(found) or "Lower base_lr, or check the input data."
        return advice + self._last_good_snapshot()

    @property
    def _iteration(self) -> int:
        return self._start + self._steps

    def _look(self, steps: int) -> None:
        since = self._start + self._steps_at_look
        losses = [float(total) / steps for total in self._loss_sums]
        self._loss_sums = [0.0] * len(self._heads)
        self._steps_at_look = self._steps
        if not all(map(math.isfinite, losses)):
            return  # The solver's own check ends this run.
        looks = [look_at(self.net, head, since, loss) for head, loss in zip(self._heads, losses)]
        for course, look in zip(self._courses, looks):
            course.add(look)
        if not self._courses:
            self._courses = [Course(head, look) for head, look in zip(self._heads, looks)]
        self._is_judgement_due = True

    def _steps_too_high(self, course: Course) -> int:
        since = course.high_since
        return self._iteration - since if since is not None and course.is_blown_up else 0

    def _give_up_if_blown(self, is_last: bool) -> None:
        if self._steps < _STEPS_TO_SEE_A_BLOW_UP or os.environ.get(KEEP_TRAINING) == "1":
            return
        if any(course.is_learning and course.high_since is None for course in self._courses):
            return  # One task of several may be lost, and the run still be of use.
        time_to_recover = min(max(self._param.max_iter // 10, 200), 1000)
        for course in self._courses:
            if is_last:
                is_lost = course.is_blown_up and course.looks[-1].loss > course.first.loss / 2
            else:
                has_had_time = self._steps_too_high(course) >= time_to_recover
                is_lost = has_had_time and not course.is_coming_down
            if is_lost:
                raise BlownUp(self._describe(self._blow_up(course)))

    def _has_waited(self, course: Course) -> bool:
        """Return whether a healthy net would have left chance by now."""
        if self._waiting_since is None:
            self._waiting_since = self._iteration
        if self._iteration - self._waiting_since < _STEPS_TO_JUDGE:
            return False
        share_of_run = min(max(self._param.max_iter // 4, 200), 5000)
        images = causes.IMAGES_PER_CLASS * course.looks[-1].classes
        return self._iteration >= max(share_of_run, images / self._images_per_step(course))

    def _images_per_step(self, course: Course) -> int:
        return max(1, course.looks[-1].batch_size * self._batches_per_step)

    def _find(self, weighs: bool, is_over: bool = False) -> _Finding | None:
        """Return the worst that is wrong. Only if it `weighs` does it read the weights."""
        courses = self._courses
        for course in courses:
            is_lasting = self._steps_too_high(course) >= _STEPS_TO_SEE_A_BLOW_UP
            if is_lasting and (is_over or not course.is_coming_down):
                return self._blow_up(course)
        if self._steps < _STEPS_TO_JUDGE or not courses:
            return None
        for course in courses:
            if course.only_label is not None:
                symptom = f"every label that was seen is {course.only_label}"
                return _Finding("labels", course, symptom)
            if course.has_one_class_a_batch:
                return _Finding("labels", course, "most batches hold a single class")
        for course in courses:
            if course.is_collapsed:
                return _Finding("collapse", course, _collapse(course), not course.was_spread)

        # A net whose other tasks are learned may have one that is meant to stay at chance.
        main = max(courses, key=lambda course: course.first.classes)
        if all(course.is_stuck or (is_over and course.is_of_no_use) for course in courses):
            return _Finding("stuck", main, _standstill(main), can_wait=True)
        # A resumed run may be left with next to no rate, and rightly so.
        if weighs and self._start == 0 and self._evidence().moved < _UNMOVED:
            return _Finding("stuck", main, f"{_loss_name(main)} is {main.loss:.3g}")
        return None

    def _blow_up(self, course: Course) -> _Finding:
        symptom = (
            f"{_loss_name(course)} has been far too high since iteration {course.high_since}, "
            f"and is {course.looks[-1].loss:.3g}{_yardstick(course)}"
        )
        return _Finding("blow-up", course, symptom)

    def _evidence(self) -> Evidence:
        return Evidence(self.net, self._start_weights, self._param)

    def _causes(self, finding: _Finding) -> Iterable[Cause]:
        course = finding.course
        if finding.kind == "blow-up":
            return self._evidence().of_blowing_up(course)
        if finding.kind != "labels":
            images_seen = self._iteration * self._images_per_step(course)
            return self._evidence().of_standing_still(course, images_seen)
        if course.only_label is not None:
            return [Cause(f"the data has only that label, or {causes.SORTED}")]
        return [Cause(causes.SORTED)]

    def _describe(self, finding: _Finding) -> str:
        """The word "Iteration" is never capitalised, since the log's parsers look for that."""
        advice = _as_sentences(self._causes(finding))
        where = f"at iteration {self._iteration}: {finding.symptom}."
        if finding.kind == "blow-up":
            return f"training has blown up {where} {advice}{self._last_good_snapshot()}"
        if finding.kind == "collapse":
            return f"the features have collapsed {where} {advice or _UNEXPLAINED_COLLAPSE}"
        return f"the net is not learning {where} {advice or _UNEXPLAINED}"

    def _last_good_snapshot(self) -> str:
        starts = [course.high_since for course in self._courses if course.high_since is not None]
        bad_from = min(starts, default=math.inf)
        good = [name for iteration, name in self._snapshots if iteration < bad_from]
        if good:
            return f" The last good snapshot is {good[-1]}."
        return " This run has no snapshot from before that." if self._snapshots else ""


def _as_sentences(found: Iterable[Cause]) -> str:
    """Name the two likeliest causes."""
    openings = ["The likely cause", "Also"]
    return " ".join(f"{start}: {cause.text}." for start, cause in zip(openings, islice(found, 2)))


def _loss_name(course: Course) -> str:
    return f"the loss of layer '{course.head.layer}'"


def _yardstick(course: Course) -> str:
    chance = course.chance
    if chance is None:
        return f", where it started at {course.first.loss:.3g}"
    margin = " without a margin" if course.has_margin else ""
    return f", where chance is {chance:.3g}{margin}"


def _standstill(course: Course) -> str:
    symptom = f"{_loss_name(course)} is {course.loss:.3g}{_yardstick(course)}"
    if course.tells_images_apart is False:
        symptom += ", and the outputs suit the labels no better than guesses would"
    return symptom


def _collapse(course: Course) -> str:
    symptom = f"'{course.head.feature}' differs between images by {course.spread:.1%} of its size"
    if course.head.kind is Kind.EMBEDDING:
        return f"{symptom}, so {_loss_name(course)} stays at {course.loss:.3g}"
    return f"{symptom}, and {_loss_name(course)} is {course.loss:.3g}{_yardstick(course)}"
