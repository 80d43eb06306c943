"""One document's best dual variables, with all others held still, for each loss.

The weights are W = Σ x_i α_i, one α per document and label. Each step takes the document's present
`scores`, its `targets` (1 or 0 per label), its `cost` C = weight / 2λ and q = ‖x‖². It writes the
change of α into `step`.
"""

import math

import numpy as np

from textcat.runtime.arrays import Array
from textcat.runtime.kernels import routine

SQUARED_HINGE, SQUARED, SOFTMAX, SIGMOID, RIVAL_HINGE = range(5)


@routine
def squared_hinge(
    scores: Array, targets: Array, alphas: Array, cost: float, q: float, step: Array
) -> None:
    """Step for the loss max(0, 1 − t·s)² with t = ±1 (Hsieh et al. 2008, algorithm 1)."""
    ridge = 0.5 / cost
    rate = 1 / (q + ridge)
    for label in range(len(alphas)):
        sign = 2 * targets[label] - 1
        alpha = alphas[label] + rate * (sign - scores[label] - ridge * alphas[label])
        step[label] = (alpha if alpha * sign > 0 else 0) - alphas[label]


@routine
def rival_hinge(
    scores: Array, targets: Array, alphas: Array, cost: float, q: float, step: Array
) -> None:
    """Step for the loss Σ_j max(0, 1 − s_y + s_j)² over the rivals j of the one right label y.

    With v_j the shortfall at α = 0, the new α_j is −max(0, v_j − q·α_y) / (q + 1/2C), and α_y is
    minus their sum. That is piecewise linear in α_y, so Newton's method ends exactly.
    """
    labels, curvature, right = len(alphas), q + 0.5 / cost, 0
    for label in range(labels):
        scores[label] -= q * alphas[label]
        right = label if targets[label] else right
    bar, own = scores[right] - 1, 0.0
    scores[right] = -np.inf
    for _ in range(labels):
        shortfall, rivals = 0.0, 0
        for label in range(labels):
            if scores[label] - bar > q * own:
                shortfall, rivals = shortfall + scores[label] - bar, rivals + 1
        newton = shortfall / (curvature + q * rivals)
        if newton <= own:
            break
        own = newton
    for label in range(labels):
        step[label] = -max(0.0, scores[label] - bar - q * own) / curvature - alphas[label]
    step[right] += own


@routine
def squared(
    scores: Array, targets: Array, alphas: Array, cost: float, q: float, step: Array
) -> None:
    """Step for the loss (y − s)²: a Gauss-Seidel step on (XXᵀ + λI)α = y."""
    ridge = 0.5 / cost
    rate = 1 / (q + ridge)
    for label in range(len(alphas)):
        step[label] = rate * (targets[label] - scores[label] - ridge * alphas[label])


@routine
def softmax(
    scores: Array, targets: Array, alphas: Array, cost: float, q: float, step: Array
) -> None:
    """Step for the loss −ln softmax(s)_y, with α = C(y − p).

    The new p solves p = softmax(z − Qp), where Q = Cq and z is the scores at p = 0. So
    Q·p_k = ω(z_k + ln Q − ν), with ω the Wright omega function, and Newton's method finds the ν at
    which the p_k sum to 1. That sum is convex and decreasing in ν.
    """
    labels, stiffness = len(alphas), cost * q
    top, likeliest, likelihood = -np.inf, 0, -1.0
    for label in range(labels):
        share = targets[label] - alphas[label] / cost
        scores[label] += stiffness * share
        top = max(top, scores[label])
        if share > likelihood:
            likeliest, likelihood = label, share
    # The best label's p is between 1/labels and 1, and the last p is a good guess within that.
    lowest, highest = top - stiffness, top + math.log(labels) - stiffness / labels
    normaliser = scores[likeliest] - stiffness * likelihood - math.log(likelihood)
    log_stiffness, total, slope = math.log(stiffness), 0.0, 0.0
    for _ in range(50):
        normaliser = min(max(normaliser, lowest), highest)
        total = slope = 0.0
        for label in range(labels):
            omega = _wright_omega(scores[label] + log_stiffness - normaliser)
            step[label] = omega
            total += omega
            slope += omega / (1 + omega)
        change = math.log(total / stiffness) * total / slope
        normaliser += change
        if abs(change) < 1e-3:
            break
    # One last step along the tangent, which makes the sum exact.
    shift = (total - stiffness) / slope
    for label in range(labels):
        share = step[label] * (1 - shift / (1 + step[label])) / stiffness
        step[label] = cost * (targets[label] - share) - alphas[label]


@routine
def sigmoid(
    scores: Array, targets: Array, alphas: Array, cost: float, q: float, step: Array
) -> None:
    """Step for the loss ln(1 + exp(−t·s)), with α = C(y − p).

    The new logit u solves u + Q·σ(u) = z.
    """
    stiffness = cost * q
    for label in range(len(alphas)):
        z = scores[label] + stiffness * (targets[label] - alphas[label] / cost)
        # By symmetry, solve where u < 0. The equation is convex there, and Newton cannot overshoot.
        flipped = z > stiffness / 2
        z = stiffness - z if flipped else z
        logit, share = min(z, 0.0), 0.0
        for _ in range(50):
            share = 1 / (1 + math.exp(-logit))
            change = (logit + stiffness * share - z) / (1 + stiffness * share * (1 - share))
            logit -= change
            share -= change * share * (1 - share)
            if change < 1e-4:
                break
        step[label] = cost * (targets[label] - (1 - share if flipped else share)) - alphas[label]


@routine
def _wright_omega(z: float) -> float:
    """The w with w + ln w = z, to about nine digits."""
    if z < -4.5:  # where most labels of most documents are
        x = math.exp(z)
        return x * (1 - x * (1 - x * (3 / 2 - x * (8 / 3 - x * 125 / 24))))
    soft = z if z > 30 else math.log1p(math.exp(z))
    w = soft * (1 - math.log1p(soft) / (2 + soft))  # Winitzki's approximation
    residual = z - w - math.log(w)
    curve = (1 + w) * (1 + w + residual * 2 / 3)  # one step of Fritsch's iteration
    return w * (1 + residual / (1 + w) * (curve - residual / 2) / (curve - residual))
