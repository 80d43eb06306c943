"""How much an encoder's vectors should weigh beside the terms, found on held-out rows."""

from dataclasses import replace
from itertools import count

from textcat.options.resolved import Options
from textcat.training.held_out import enough_folds
from textcat.training.problem import Problem
from textcat.training.progress import Meter, Progress
from textcat.training.trials import Trial

_USUAL = 1.5  # the best, or nearly, on held-out short texts, be they ten a label or a hundred
_HEAVIER, _LIGHTER = (2.5,), (1.0, 0.5, 0.25, 0.0)
_WORTH_A_CHANGE = 0.5  # standard errors
_MOST_TRIALS = 1 + len(_LIGHTER)


def with_encoder_weight(problem: Problem, options: Options, progress: Progress | None) -> Options:
    """`options`, complete for the data, with `encoder_weight` set if there is an encoder."""
    if problem.embeddings is None or options.features.encoder_weight is not None:
        return options
    folds, numbers = enough_folds(problem), count()

    def weighted(weight: float) -> Options:
        given = {**options.given, "encoder_weight": weight}
        return replace(options, given=given).for_data(problem.shape)

    def run(weight: float) -> Trial:
        start = next(numbers) / _MOST_TRIALS
        meter = Meter(progress, "Weighing the encoder", start, start + 1 / _MOST_TRIALS, len(folds))
        return Trial.run(problem, weighted(weight), folds, meter)

    if not folds:
        return weighted(_USUAL)
    best = usual = run(_USUAL)
    for steps in _LIGHTER, _HEAVIER:
        for weight in steps:
            if (trial := run(weight)).lead_over(best) <= 0:
                break
            best = trial
        if best is not usual:
            break
    return best.options if best.lead_over(usual) > _WORTH_A_CHANGE else usual.options
