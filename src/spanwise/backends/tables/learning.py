"""The kernel that teaches a table model one text: a step of Adagrad on the log likelihood.

A feature has no row until it meets errors. Each error gives it a chance to claim its row, if that
is free, so rare features and useless ones take no room.
"""

from typing import Any, NamedTuple

from spanwise.backends.tables import lattice, word_list
from spanwise.backends.tables.features import (
    CUTS,
    SCALE,
    SINGLES,
    check_of,
    has_row,
    slot_of,
    summed,
    word_features,
)
from spanwise.backends.tables.path import Listed, word_weights
from spanwise.backends.tables.sheet import ROW, WIDEST, Sheet
from spanwise.backends.tables.units import mixed, read_units
from spanwise.jit.tracing import (
    DOUBLE,
    SINGLE,
    Operand,
    Tensor,
    Value,
    Variable,
    llvm_function,
    loop,
    maximum,
    reduced,
    traced,
    when,
    where,
)

_NEGLIGIBLE = 0.01


class Learner(NamedTuple):
    """Some weights, the sums of their squared gradients, and how they change."""

    weights: Any
    squares: Any
    rate: Any
    claim: Any
    """The chance that an error of 1 gives a feature its row."""


@traced
def learn(
    points: Tensor,  # marked
    answers: Tensor,  # at each point, the label from 1 of the word that starts there, or 0
    characters: Tensor,
    entries: Tensor,
    log_total: Any,
    spans: Learner,
    units: Learner,
    labels: Learner,
    label_count: Any,
    seed: Any,
    integers: Tensor,
    reals: Tensor,
    errors: Tensor,  # room for a row of labels
) -> None:
    sheet, first = Sheet(integers, reals), Variable(0)
    read_units(sheet, points, characters, 0, points.shape[0])
    features = lattice.score_spans(sheet, Listed(entries, log_total), spans.weights, units.weights)
    lattice.marginalise(sheet)
    count = sheet.count[0]
    for end in loop(1, count + 1):
        answer = answers[where(end < count, sheet.start[end], 0)]
        with when((answer != 0) | (sheet.is_cut[end] != 0) | (end - first == WIDEST)):
            sheet.spans[end, end - first - 1] = sheet.spans[end, end - first - 1] - 1.0
            sheet.mass[end] = sheet.mass[end] - 1.0
            label = answers[sheet.start[first]]
            with when(label > 0):
                keys = word_features(sheet, entries, Value(first.code), end)
                _learn_label(labels, keys, label, label_count, errors, mixed(seed, end))
            first.set(end)
    # ``spans`` and ``mass`` now hold the gradients of the spans' and of the cuts' scores.
    for at in -1, 0, count + 1:
        sheet.mass[at] = sheet.spans[at, 0] = 0.0
    for at in loop(count):
        for cell, away in CUTS.items():
            sheet.sums[at, cell] = sheet.mass[at + away]
        for cell, away in SINGLES.items():
            sheet.sums[at, cell] = sheet.spans[at + away + 1, 0]
        sheet.sums[at, 0] = 0.0
        gradient = sheet.sums.lanes(at).to(SINGLE)
        size = reduced(maximum, llvm_function("fabs", gradient))
        with when(size > _NEGLIGIBLE):
            for number in loop(features):
                key = sheet.keys[at, number]
                with when(_claims(units, key, size, mixed(seed, at))):
                    _step_row(units, key, 0, gradient)
            for w in loop(WIDEST):
                _step(spans, w, sheet.spans[at + 1, w])
        for end, slot in word_list.matches(sheet, entries, at):
            with when(end - at <= WIDEST):
                error, marks = sheet.spans[end, end - at - 1], entries[slot, word_list.MARKS]
                with when(llvm_function("fabs", error) > _NEGLIGIBLE):
                    for place in word_weights(marks, entries[slot, word_list.COUNT], end - at):
                        _step(spans, place, error)


def _learn_label(
    learner: Learner, keys: list[Value], label: Value, count: Value, errors: Tensor, seed: Value
) -> None:
    cells, top, total = errors.shape[0], Variable(-1e30), Variable(0.0)
    for base in loop(0, cells, ROW):
        errors[base] = summed(learner.weights, keys, base)
    for cell in loop(1, count + 1):
        top.set(maximum(top, errors[cell]))
    for cell in loop(cells):
        is_label = (cell > 0) & (cell <= count)
        errors[cell] = where(is_label, llvm_function("exp", errors[cell] - top), 0.0)
        total += errors[cell]
    for cell in loop(1, count + 1):
        errors[cell] = errors[cell] / total - where(cell == label, 1.0, 0.0)
    size = llvm_function("fabs", errors[label])
    with when(size > _NEGLIGIBLE):
        for key in keys:
            with when(_claims(learner, key, size, seed)):
                for base in loop(0, cells, ROW):
                    _step_row(learner, key, base, errors.lanes(base, count=ROW))


def _claims(learner: Learner, key: Value, error: Value, seed: Value) -> Value:
    """Whether a feature has its row, which it may have got just now."""
    table, chance = learner.weights, (mixed(key, seed) >> 44).to(DOUBLE) / 2.0**20
    with when((table[slot_of(table, key), 0] == 0.0) & (chance < error * learner.claim)):
        table[slot_of(table, key), 0] = check_of(key)
    return has_row(table, key)


def _step_row(learner: Learner, key: Value, cell: Operand, gradient: Value) -> None:
    place = slot_of(learner.weights, key), cell
    squares = learner.squares.lanes(*place, count=ROW) + gradient * gradient
    change = gradient / llvm_function("sqrt", squares) * (learner.rate / SCALE).to(SINGLE)
    learner.squares[place] = squares
    learner.weights[place] = learner.weights.lanes(*place, count=ROW) - change


def _step(learner: Learner, place: Value, gradient: Value) -> None:
    squares = learner.squares[place] + gradient * gradient
    change = gradient / llvm_function("sqrt", squares) * learner.rate
    learner.squares[place], learner.weights[place] = squares, learner.weights[place] - change
