"""Classification losses."""

from ..dtypes import int64
from ..errors import require
from ..kernels.arithmetic import equal, where
from ..kernels.gathering import take, take_along
from ..kernels.reduction import SUM, reduce
from ..kernels.rows import softmax
from ..tensor import Tensor, full
from .registry import operator


def _loss(log_prob: Tensor, labels: Tensor, weight: Tensor | None, reduction: str, ignore_index: int | None) -> Tensor:
    """In the computed type."""
    require(reduction in ("none", "sum", "mean"), f"the reduction must be none, sum or mean, not {reduction!r}")
    fits = log_prob.ndim >= 2 and labels.shape == (log_prob.shape[0], *log_prob.shape[2:])
    require(fits, f"labels of shape {labels.shape} do not fit scores of shape {log_prob.shape}")
    classes, dtype = log_prob.shape[1], log_prob.dtype.computed
    require(weight is None or weight.shape == (classes,), f"there must be one weight for each of {classes} classes")
    ignored = None if ignore_index is None else equal(labels.astype(int64), ignore_index)
    labels = labels if ignored is None else where(ignored, 0, labels)
    weights = full(labels.shape, 1, dtype) if weight is None else take(weight, labels, 0).astype(dtype)
    losses = -take_along(log_prob, labels[:, None], 1)[:, 0].astype(dtype) * weights
    if ignored is not None:
        losses, weights = where(ignored, 0, losses), where(ignored, 0, weights)
    if reduction == "none":
        return losses
    total = reduce(SUM, losses, range(losses.ndim))
    return total if reduction == "sum" else total / reduce(SUM, weights, range(weights.ndim))


@operator()
def NegativeLogLikelihoodLoss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    reduction: str = "mean",
    ignore_index: int | None = None,
) -> Tensor:
    """Minus the log-probability of each target class, weighted and reduced."""
    return _loss(input, target, weight, reduction, ignore_index).astype(input.dtype)


@operator()
def SoftmaxCrossEntropyLoss(
    scores: Tensor,
    labels: Tensor,
    weights: Tensor | None = None,
    *,
    reduction: str = "mean",
    ignore_index: int | None = None,
) -> tuple[Tensor, Tensor]:
    """NegativeLogLikelihoodLoss of the scores' LogSoftmax, and that LogSoftmax."""
    log_prob = softmax(scores, 1, log=True)
    return _loss(log_prob, labels, weights, reduction, ignore_index).astype(scores.dtype), log_prob.astype(scores.dtype)
