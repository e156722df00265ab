"""Products with weights that each token chooses."""

from ..errors import require
from ..kernels.gathering import take, take_along
from ..kernels.product import matmul
from ..tensor import Tensor
from .registry import operator


@operator()
def GroupedMatMul(
    input: Tensor, weights: Tensor, group_indices: Tensor, bias: Tensor | None = None, *, transB: int = 0
) -> Tensor:
    """Each row of the input times each of the weight matrices that it selects."""
    fits = input.ndim == group_indices.ndim == 2 and weights.ndim == 3 and len(input) == len(group_indices)
    require(fits, f"the input {input.shape}, weights {weights.shape} and indices {group_indices.shape} do not fit")
    matrices = weights.moveaxis(1, 2) if transB else weights
    groups, _, columns = matrices.shape
    if group_indices.size < groups:  # few tokens: fetch their matrices, which are smaller than the whole stack
        y = matmul(input[:, None, None], take(matrices, group_indices, 0))[:, :, 0]
    else:  # many: tiled products with every matrix share their loads
        chosen = group_indices[..., None].broadcast_to((*group_indices.shape, columns))
        y = take_along(matmul(input, matrices).moveaxis(0, 1), chosen, 1)
    if bias is not None:
        require(bias.shape == (groups, columns), f"the bias must have the shape {(groups, columns)}, not {bias.shape}")
        y += take(bias, group_indices, 0).astype(y.dtype)
    return y.astype(input.dtype)
