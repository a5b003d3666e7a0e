"""Where two runs of changes start and stop being the same footage."""

import numpy as np

from facesig_spark.motion.patterns import as_patterns, dot, flat, magnitudes, unsteady

# A sample extends a stretch if its patterns agree this well, or if both sides are still.
AGREEMENT, STILL_CREDIT = 0.22, 0.02
NOISE = 0.15  # grey levels
SHAKE = 20  # times the noise: as much may move on one side alone, as when a screen is filmed
BREAK = 2.5  # about two seconds of other footage
CUT, QUIET = 8.0, 1.0  # grey levels
DOUBTFUL_ENDS, STILL_ENDS = 10, 25  # samples


def shared_run(query: np.ndarray, video: np.ndarray, seen: np.ndarray, anchor: int) -> range:
    """The best run of samples that no other footage cuts off from the sample `anchor`."""
    agreements = dot(*(as_patterns(unsteady(side), seen) for side in (query, video)))
    less, more = np.sort([magnitudes(flat(side) * seen).ravel() for side in (query, video)], axis=0)
    moving = _above_noise(more)
    against = AGREEMENT * _above_noise(np.maximum(less, more / SHAKE)) - agreements - STILL_CREDIT
    # Two different stills show no difference but in the cuts to and from them.
    is_quiet = np.pad(more < QUIET, 1)
    against[(less > CUT) & (is_quiet[:-2] | is_quiet[2:]) & (agreements < AGREEMENT)] = 2 * BREAK

    run = range(len(agreements))
    while against[gap := _greatest(against, run)].sum() > BREAK:
        is_before = anchor < (gap.start + gap.stop) / 2
        run = range(run.start, gap.start) if is_before else range(gap.stop, run.stop)
    run = _greatest(agreements - AGREEMENT * moving + STILL_CREDIT, run)
    return _without_long_stills(_trimmed(run, agreements, moving), agreements * moving)


def _above_noise(size: np.ndarray) -> np.ndarray:
    return size**2 / (size**2 + NOISE**2)


def _greatest(values: np.ndarray, within: range) -> range:
    """The run with the greatest sum."""
    totals = np.cumsum(np.append(0, values[within.start : within.stop]))
    end = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return within[int(totals[: end + 1].argmin()) : end]


def _trimmed(run: range, agreements: np.ndarray, moving: np.ndarray) -> range:
    """The last seconds at each end must agree half as well as the rest, or they are chance."""
    level = max(AGREEMENT, agreements[run].sum() / (moving[run].sum() + 1e-9) / 2)
    totals = np.cumsum(np.append(0, (agreements - level * moving + STILL_CREDIT)[run]))
    reach = min(DOUBTFUL_ENDS, len(run) // 2) + 1
    return run[int(totals[:reach].argmin()) : len(run) - int(totals[::-1][:reach].argmax())]


def _without_long_stills(run: range, evidence: np.ndarray) -> range:
    """Two videos may share an opening, and then each show a still of its own for an hour."""
    sure = np.flatnonzero(evidence[run] > AGREEMENT)
    return run[max(0, sure[0] - STILL_ENDS) : sure[-1] + 1 + STILL_ENDS] if len(sure) else run[:0]
