"""Written by scripts/describe_operators.py."""
# fmt: off
# ruff: noqa: E501, I001

from collections.abc import Sequence
from typing import Any, TypeAlias, TypedDict, Unpack as _Unpack

from numpy.typing import ArrayLike

from ..dtypes import DTypeLike
from ..tensor import Tensor

Input: TypeAlias = Tensor | ArrayLike

class Options(TypedDict, total=False):
    outputs: int
    opset: int
    domain: str

def __getattr__(name: str) -> Any: ...

def Abs(X: Input, **options: _Unpack[Options]) -> Tensor:
    """|x|."""

def Acos(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The inverse cosine."""

def Acosh(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The inverse hyperbolic cosine."""

def Add(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A + B. Integers wrap."""

def AffineGrid(theta: Input, size: Input, *, align_corners: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The grid with which GridSample applies a batch of affine maps."""

def And(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """Whether both are true."""

def ArgMax(data: Input, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The index of the greatest element along an axis, or of a NaN if there is one."""

def ArgMin(data: Input, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The index of the least element along an axis, or of a NaN if there is one."""

def Asin(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The inverse sine."""

def Asinh(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The inverse hyperbolic sine."""

def Atan(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The inverse tangent."""

def Atanh(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The inverse hyperbolic tangent."""

def Attention(Q: Input, K: Input, V: Input, attn_mask: Input | None = None, past_key: Input | None = None, past_value: Input | None = None, nonpad_kv_seqlen: Input | None = None, *, is_causal: int = 0, kv_num_heads: int | None = None, left_window_size: int = -1, q_num_heads: int | None = None, qk_matmul_output_mode: int = 0, right_window_size: int = -1, scale: float | None = None, softcap: float = 0.0, softmax_precision: int | None = None, **options: _Unpack[Options]) -> Any:
    """Scaled dot-product attention with grouped heads, masks, windows and a key-value cache."""

def AveragePool(X: Input, *, auto_pad: str = 'NOTSET', ceil_mode: int = 0, count_include_pad: int = 0, dilations: Sequence[int] | None = None, kernel_shape: Sequence[int], pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """The mean of each window."""

def BatchNormalization(X: Input, scale: Input, B: Input, input_mean: Input, input_var: Input, *, epsilon: float = 1e-05, momentum: float = 0.9, training_mode: int = 0, **options: _Unpack[Options]) -> Any:
    """Normalizes each channel with given statistics, or in training with the batch's, which update the given ones."""

def Bernoulli(input: Input, *, dtype: DTypeLike | None = None, seed: float | None = None, **options: _Unpack[Options]) -> Tensor:
    """1 with the input's probability, and otherwise 0."""

def BiasAdd(X: Input, bias: Input, skip: Input, **options: _Unpack[Options]) -> Tensor:
    """X + bias + skip."""

def BiasGelu(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """Gelu(A + B)."""

def BiasSoftmax(data: Input, bias: Input, *, axis: int = 1, is_inner_broadcast: int, **options: _Unpack[Options]) -> Tensor:
    """Softmax of data + bias over all axes from `axis` on. The bias repeats over the inner or the outer other axes."""

def BiasSplitGelu(X: Input, bias: Input, **options: _Unpack[Options]) -> Tensor:
    """The first half of the last axis of X + bias, times Gelu of its second half."""

def BitCast(input: Input, *, to: DTypeLike, **options: _Unpack[Options]) -> Tensor:
    """The same bits as another type of the same width."""

def BitShift(X: Input, Y: Input, *, direction: str, **options: _Unpack[Options]) -> Tensor:
    """X shifted by Y bits. Signed types keep their sign to the right."""

def BitwiseAnd(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A & B."""

def BitwiseNot(X: Input, **options: _Unpack[Options]) -> Tensor:
    """~x."""

def BitwiseOr(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A | B."""

def BitwiseXor(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A ^ B."""

def BlackmanWindow(size: Input, *, output_datatype: DTypeLike = 1, periodic: int = 1, **options: _Unpack[Options]) -> Tensor:
    """0.42 - 0.5 * cos(2 * pi * n / N) + 0.08 * cos(4 * pi * n / N)."""

def Cast(input: Input, *, round_mode: str = 'up', saturate: int = 1, to: DTypeLike, **options: _Unpack[Options]) -> Tensor:
    """The input as another type. Floats round to nearest, or toward zero into integers, and integers wrap."""

def CastLike(input: Input, target_type: Input, *, round_mode: str = 'up', saturate: int = 1, **options: _Unpack[Options]) -> Tensor:
    """Cast to the type of another tensor."""

def CausalConvWithState(input: Input, weight: Input, bias: Input | None = None, past_state: Input | None = None, *, activation: str = 'none', dilation: int = 1, **options: _Unpack[Options]) -> tuple[Tensor, Tensor]:
    """A causal depthwise convolution along one axis, which hands its last inputs on to the next call."""

def Ceil(X: Input, **options: _Unpack[Options]) -> Tensor:
    """The least whole number that is not below x."""

def Celu(X: Input, *, alpha: float = 1.0, **options: _Unpack[Options]) -> Tensor:
    """Elu with a continuous slope."""

def CenterCropPad(input_data: Input, shape: Input, *, axes: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Crops axes, or pads them with zeros, evenly on both sides."""

def Clip(input: Input, min: Input | None = None, max: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """The input held within two bounds. Where they cross, `max` wins."""

def Col2Im(input: Input, image_shape: Input, block_shape: Input, *, dilations: Sequence[int] | None = None, pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Lays columns back over the image as the windows that they were, and sums where they overlap."""

def Compress(input: Input, condition: Input, *, axis: int | None = None, **options: _Unpack[Options]) -> Tensor:
    """The slices along an axis, or the elements, for which a condition holds."""

def Concat(*inputs: Input, axis: int, **options: _Unpack[Options]) -> Tensor:
    """Joins any number of tensors along an axis."""

def ConcatFromSequence(input_sequence: list[Input], *, axis: int, new_axis: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The tensors of a sequence joined along an axis, which may be a new one."""

def ConstantOfShape(input: Input, *, value: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """One value throughout a shape, at no cost in memory."""

def Conv(X: Input, W: Input, B: Input | None = None, *, auto_pad: str = 'NOTSET', dilations: Sequence[int] | None = None, group: int = 1, kernel_shape: Sequence[int] | None = None, pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Convolution over any number of spatial axes."""

def ConvInteger(x: Input, w: Input, x_zero_point: Input | None = None, w_zero_point: Input | None = None, *, auto_pad: str = 'NOTSET', dilations: Sequence[int] | None = None, group: int = 1, kernel_shape: Sequence[int] | None = None, pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Convolution of 8-bit integers, summed exactly in int32."""

def ConvTranspose(X: Input, W: Input, B: Input | None = None, *, auto_pad: str = 'NOTSET', dilations: Sequence[int] | None = None, group: int = 1, kernel_shape: Sequence[int] | None = None, output_padding: Sequence[int] | None = None, output_shape: Sequence[int] | None = None, pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Transposed convolution over any number of spatial axes."""

def Cos(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The cosine, for arguments of any size."""

def Cosh(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The hyperbolic cosine."""

def CumProd(x: Input, axis: Input, *, exclusive: int = 0, reverse: int = 0, **options: _Unpack[Options]) -> Tensor:
    """Running products along an axis."""

def CumSum(x: Input, axis: Input, *, exclusive: int = 0, reverse: int = 0, **options: _Unpack[Options]) -> Tensor:
    """Running sums along an axis."""

def DFT(input: Input, dft_length: Input | None = None, axis: Input | None = None, *, inverse: int = 0, onesided: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The discrete Fourier transform along an axis, or its inverse, in O(n log n) for any length."""

def DeformConv(X: Input, W: Input, offset: Input, B: Input | None = None, mask: Input | None = None, *, dilations: Sequence[int] | None = None, group: int = 1, kernel_shape: Sequence[int] | None = None, offset_group: int = 1, pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Convolution in which each tap of each window is moved by an offset, and optionally weighed."""

def DepthToSpace(input: Input, *, blocksize: int, mode: str = 'DCR', **options: _Unpack[Options]) -> Tensor:
    """Moves blocks of channels into squares of pixels."""

def DequantizeLinear(x: Input, x_scale: Input, x_zero_point: Input | None = None, *, axis: int = 1, block_size: int = 0, output_dtype: DTypeLike = 0, **options: _Unpack[Options]) -> Tensor:
    """(x - x_zero_point) * x_scale."""

def DequantizePacked(x: Input, *, format: str, output_dtype: DTypeLike = 1, shape: Sequence[int], **options: _Unpack[Options]) -> Tensor:
    """Decodes the bytes of a tensor in any of GGUF's block formats."""

def Det(X: Input, **options: _Unpack[Options]) -> Tensor:
    """The determinant of each square matrix, by elimination with partial pivoting."""

def Div(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A / B, correctly rounded. Integers round toward zero, and give 0 where B is 0."""

def Dropout(data: Input, ratio: Input | None = None, training_mode: Input | None = None, *, seed: int | None = None, **options: _Unpack[Options]) -> Any:
    """The input itself, at no cost. In training mode, a random share of it is zeroed and the rest is scaled up."""

def DynamicQuantizeLSTM(X: Input, W: Input, R: Input, B: Input | None, sequence_lens: Input | None, initial_h: Input | None, initial_c: Input | None, P: Input | None, W_scale: Input, W_zero_point: Input, R_scale: Input, R_zero_point: Input, *, activation_alpha: Sequence[float] | None = None, activation_beta: Sequence[float] | None = None, activations: Sequence[str] | None = None, clip: float | None = None, direction: str = 'forward', hidden_size: int | None = None, input_forget: int = 0, **options: _Unpack[Options]) -> Any:
    """LSTM with 8-bit weights. The input is quantized as a whole, and each sequence's state at every step."""

def DynamicQuantizeLinear(x: Input, **options: _Unpack[Options]) -> tuple[Tensor, Tensor, Tensor]:
    """x as uint8, with the scale and zero point that just cover its values and zero. Nothing is read back."""

def DynamicQuantizeMatMul(A: Input, B: Input, b_scale: Input, b_zero_point: Input | None = None, bias: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """DynamicQuantizeLinear of A, then MatMulIntegerToFloat."""

def Einsum(*Inputs: Input, equation: str, **options: _Unpack[Options]) -> Tensor:
    """Sums of products in Einstein's notation, as matrix products of pairs, the smallest result first."""

def Elu(X: Input, *, alpha: float = 1.0, **options: _Unpack[Options]) -> Tensor:
    """x, or alpha * (exp(x) - 1) below zero."""

def EmbedLayerNormalization(input_ids: Input, segment_ids: Input | None, word_embedding: Input, position_embedding: Input, segment_embedding: Input | None, gamma: Input, beta: Input, mask: Input | None = None, position_ids: Input | None = None, *, epsilon: float = 1e-12, mask_index_type: int | None = None, **options: _Unpack[Options]) -> Any:
    """BERT's embeddings, summed and normalized; the length of each sequence under its mask; and the sum."""

def Equal(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A == B."""

def Erf(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The error function."""

def Exp(input: Input, **options: _Unpack[Options]) -> Tensor:
    """e to the power x."""

def Expand(input: Input, shape: Input, **options: _Unpack[Options]) -> Tensor:
    """Broadcasts against a shape, without a copy."""

def Expm1(input: Input, **options: _Unpack[Options]) -> Tensor:
    """exp(x) - 1, also for x near zero."""

def EyeLike(input: Input, *, dtype: DTypeLike | None = None, k: int = 0, **options: _Unpack[Options]) -> Tensor:
    """A matrix of the input's shape, with ones on diagonal k and zeros elsewhere."""

def FastGelu(X: Input, bias: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """The tanh approximation of Gelu(X + bias). A bias of another length than a row repeats across the rows."""

def Flatten(input: Input, *, axis: int = 1, **options: _Unpack[Options]) -> Tensor:
    """A matrix, whose rows are the axes before `axis`."""

def Floor(X: Input, **options: _Unpack[Options]) -> Tensor:
    """The greatest whole number that is not above x."""

def FusedConv(X: Input, W: Input, B: Input | None = None, Z: Input | None = None, *, activation: str | None = None, activation_params: Sequence[float] | None = None, auto_pad: str = 'NOTSET', dilations: Sequence[int] | None = None, group: int = 1, kernel_shape: Sequence[int] | None = None, pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Conv, plus Z, through an activation."""

def FusedGemm(A: Input, B: Input, C: Input | None = None, *, activation: str | None = None, activation_alpha: float | None = None, activation_beta: float | None = None, activation_gamma: float | None = None, alpha: float = 1.0, beta: float = 1.0, transA: int = 0, transB: int = 0, **options: _Unpack[Options]) -> Tensor:
    """Gemm through an activation."""

def FusedMatMul(A: Input, B: Input, *, alpha: float = 1.0, transA: int = 0, transB: int = 0, transBatchA: int = 0, transBatchB: int = 0, **options: _Unpack[Options]) -> Tensor:
    """alpha * A @ B, with either operand transposed."""

def GRU(X: Input, W: Input, R: Input, B: Input | None = None, sequence_lens: Input | None = None, initial_h: Input | None = None, *, activation_alpha: Sequence[float] | None = None, activation_beta: Sequence[float] | None = None, activations: Sequence[str] | None = None, clip: float | None = None, direction: str = 'forward', hidden_size: int | None = None, layout: int = 0, linear_before_reset: int = 0, **options: _Unpack[Options]) -> Any:
    """A layer of gated recurrent units."""

def Gather(data: Input, indices: Input, *, axis: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The slices at the given indices along one axis."""

def GatherBlockQuantized(data: Input, indices: Input, scales: Input, zero_points: Input | None = None, *, bits: int = 4, block_size: int = 128, gather_axis: int = 0, quantize_axis: int = 1, **options: _Unpack[Options]) -> Tensor:
    """Gather from a table that is quantized in blocks."""

def GatherElements(data: Input, indices: Input, *, axis: int = 0, **options: _Unpack[Options]) -> Tensor:
    """For each index, the element that has it as its coordinate along one axis."""

def GatherND(data: Input, indices: Input, *, batch_dims: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The slices at tuples of indices."""

def GeGLU(A: Input, B: Input, *, approximate: str = 'none', **options: _Unpack[Options]) -> Tensor:
    """Gelu(A) * B."""

def Gelu(X: Input, *, approximate: str = 'none', **options: _Unpack[Options]) -> Tensor:
    """x times the standard normal distribution function, or its tanh approximation."""

def Gemm(A: Input, B: Input, C: Input | None = None, *, alpha: float = 1.0, beta: float = 1.0, transA: int = 0, transB: int = 0, **options: _Unpack[Options]) -> Tensor:
    """alpha * A @ B + beta * C."""

def GemmFastGelu(X: Input, W: Input, bias: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """FastGelu(X @ W + bias)."""

def GlobalAveragePool(X: Input, **options: _Unpack[Options]) -> Tensor:
    """The mean of each channel."""

def GlobalLpPool(X: Input, *, p: int = 2, **options: _Unpack[Options]) -> Tensor:
    """The p-norm of each channel."""

def GlobalMaxPool(X: Input, **options: _Unpack[Options]) -> Tensor:
    """The greatest element of each channel."""

def Greater(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A > B."""

def GreaterOrEqual(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A >= B."""

def GridSample(X: Input, grid: Input, *, align_corners: int = 0, mode: str = 'linear', padding_mode: str = 'zeros', **options: _Unpack[Options]) -> Tensor:
    """Interpolates an image, over any number of spatial axes, at the points of a grid."""

def GroupNorm(X: Input, gamma: Input, beta: Input, *, activation: int, channels_last: int = 1, epsilon: float = 1e-05, groups: int, **options: _Unpack[Options]) -> Tensor:
    """GroupNormalization in either layout, with an optional SiLU."""

def GroupNormalization(X: Input, scale: Input, bias: Input, *, epsilon: float = 1e-05, num_groups: int, stash_type: int = 1, **options: _Unpack[Options]) -> Tensor:
    """Zero mean and unit variance in each group of channels, then a scale and a bias. Opset 18 has one a group."""

def GroupQueryAttention(query: Input, key: Input | None, value: Input | None, past_key: Input | None, past_value: Input | None, seqlens_k: Input, total_sequence_length: Input, cos_cache: Input | None = None, sin_cache: Input | None = None, position_ids: Input | None = None, attention_bias: Input | None = None, head_sink: Input | None = None, k_scale: Input | None = None, v_scale: Input | None = None, q_norm_weight: Input | None = None, k_norm_weight: Input | None = None, query_seqlens: Input | None = None, *, causal: int = 1, do_rotary: int | None = None, k_norm_epsilon: float | None = None, k_quant_type: str = 'NONE', kv_cache_bit_width: int | None = None, kv_num_heads: int, local_window_size: int = -1, num_heads: int, q_norm_epsilon: float | None = None, qk_norm_epsilon: float = 1e-06, qk_output: int = 0, rotary_interleaved: int | None = None, scale: float | None = None, sliding_window_cache: int = 0, smooth_softmax: int = -1, softcap: float | None = None, v_quant_type: str = 'NONE', **options: _Unpack[Options]) -> Any:
    """A decoder's attention: grouped heads, rotary embedding, and a key-value cache that grows or has a fixed size."""

def GroupedMatMul(input: Input, weights: Input, group_indices: Input, bias: Input | None = None, *, transB: int = 0, **options: _Unpack[Options]) -> Tensor:
    """Each row of the input times each of the weight matrices that it selects."""

def HammingWindow(size: Input, *, alpha: float = 0.54, beta: float = 0.46, output_datatype: DTypeLike = 1, periodic: int = 1, **options: _Unpack[Options]) -> Tensor:
    """alpha - beta * cos(2 * pi * n / N)."""

def HannWindow(size: Input, *, output_datatype: DTypeLike = 1, periodic: int = 1, **options: _Unpack[Options]) -> Tensor:
    """sin(pi * n / N) squared."""

def HardSigmoid(X: Input, *, alpha: float = 0.2, beta: float = 0.5, **options: _Unpack[Options]) -> Tensor:
    """alpha * x + beta, held within [0, 1]."""

def HardSwish(X: Input, **options: _Unpack[Options]) -> Tensor:
    """x * HardSigmoid(x), with a slope of 1/6."""

def Hardmax(input: Input, *, axis: int = -1, **options: _Unpack[Options]) -> Tensor:
    """1 at the first greatest element along an axis, and 0 elsewhere."""

def Identity(input: Any, **options: _Unpack[Options]) -> Any:
    """The input as it is: a tensor, a sequence or an optional."""

def InstanceNormalization(input: Input, scale: Input, B: Input, *, epsilon: float = 1e-05, **options: _Unpack[Options]) -> Tensor:
    """Zero mean and unit variance in each channel of each image, then a scale and a bias."""

def IsInf(X: Input, *, detect_negative: int = 1, detect_positive: int = 1, **options: _Unpack[Options]) -> Tensor:
    """Whether x is an infinity of one of the signs to detect."""

def IsNaN(X: Input, **options: _Unpack[Options]) -> Tensor:
    """Whether x is NaN."""

def LRN(X: Input, *, alpha: float = 0.0001, beta: float = 0.75, bias: float = 1.0, size: int, **options: _Unpack[Options]) -> Tensor:
    """Divides by a power of the sum of squares over neighbouring channels."""

def LSTM(X: Input, W: Input, R: Input, B: Input | None = None, sequence_lens: Input | None = None, initial_h: Input | None = None, initial_c: Input | None = None, P: Input | None = None, *, activation_alpha: Sequence[float] | None = None, activation_beta: Sequence[float] | None = None, activations: Sequence[str] | None = None, clip: float | None = None, direction: str = 'forward', hidden_size: int | None = None, input_forget: int = 0, layout: int = 0, **options: _Unpack[Options]) -> Any:
    """A layer of long short-term memory."""

def LayerNormalization(X: Input, Scale: Input, B: Input | None = None, *, axis: int = -1, epsilon: float = 1e-05, stash_type: int = 1, **options: _Unpack[Options]) -> Any:
    """Zero mean and unit variance over all axes from `axis` on, then a scale and a bias."""

def LeakyRelu(X: Input, *, alpha: float = 0.01, **options: _Unpack[Options]) -> Tensor:
    """x, or alpha * x below zero."""

def Less(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A < B."""

def LessOrEqual(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A <= B."""

def LinearAttention(query: Input, key: Input, value: Input, past_state: Input | None = None, decay: Input | None = None, beta: Input | None = None, *, chunk_size: int = 64, kv_num_heads: int, q_num_heads: int, scale: float = 0.0, update_rule: str = 'gated_delta', v_num_heads: int = 0, **options: _Unpack[Options]) -> Any:
    """Recurrent attention on one state matrix for each head, with optional decay and the delta rule."""

def Log(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The natural logarithm."""

def Log1p(input: Input, **options: _Unpack[Options]) -> Tensor:
    """log(1 + x), also for x near zero."""

def LogCumSumExp(X: Input, *, axis: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The logarithms of running sums of exponentials, without overflow."""

def LogSoftmax(input: Input, *, axis: int = -1, **options: _Unpack[Options]) -> Tensor:
    """The logarithm of Softmax, without underflow."""

def LpNormalization(input: Input, *, axis: int = -1, p: int = 2, **options: _Unpack[Options]) -> Tensor:
    """Unit L1 or L2 norm along an axis. Zeros stay zeros."""

def LpPool(X: Input, *, auto_pad: str = 'NOTSET', ceil_mode: int = 0, dilations: Sequence[int] | None = None, kernel_shape: Sequence[int], p: int = 2, pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """The p-norm of each window."""

def MatMul(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """The matrix product, with NumPy's broadcasting."""

def MatMulInteger(A: Input, B: Input, a_zero_point: Input | None = None, b_zero_point: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """The product of 8-bit matrices, summed exactly in int32. Zero points may be by row of A and column of B."""

def MatMulIntegerToFloat(A: Input, B: Input, a_scale: Input, b_scale: Input, a_zero_point: Input | None = None, b_zero_point: Input | None = None, bias: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """MatMulInteger, scaled to floats, plus a bias."""

def MatMulNBits(A: Input, B: Input, scales: Input, zero_points: Input | None = None, g_idx: Input | None = None, bias: Input | None = None, *, K: int, N: int, accuracy_level: int = 0, bits: int = 4, block_size: int, weight_prepacked: int = 0, **options: _Unpack[Options]) -> Tensor:
    """A times weights of 2, 4 or 8 bits with a scale for each block. Sums are in float32 at every accuracy level."""

def Max(*data_0: Input, **options: _Unpack[Options]) -> Tensor:
    """The greatest of the inputs, or NaN if any is."""

def MaxPool(X: Input, *, auto_pad: str = 'NOTSET', ceil_mode: int = 0, dilations: Sequence[int] | None = None, kernel_shape: Sequence[int], pads: Sequence[int] | None = None, storage_order: int = 0, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Any:
    """The greatest element of each window, and optionally the index of its first occurrence."""

def MaxRoiPool(X: Input, rois: Input, *, pooled_shape: Sequence[int], spatial_scale: float = 1.0, **options: _Unpack[Options]) -> Tensor:
    """The greatest pixel in each of a grid of bins in each box."""

def MaxUnpool(X: Input, I: Input, output_shape: Input | None = None, *, kernel_shape: Sequence[int], pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Puts each element back at the index that MaxPool gave, among zeros."""

def Mean(*data_0: Input, **options: _Unpack[Options]) -> Tensor:
    """The mean of the inputs."""

def MeanVarianceNormalization(X: Input, *, axes: Sequence[int] = [0, 2, 3], epsilon: float = 1e-09, **options: _Unpack[Options]) -> Tensor:
    """(X - mean) / (standard deviation + epsilon) over axes."""

def MelWeightMatrix(num_mel_bins: Input, dft_length: Input, sample_rate: Input, lower_edge_hertz: Input, upper_edge_hertz: Input, *, output_datatype: DTypeLike = 1, **options: _Unpack[Options]) -> Tensor:
    """[bins, bands]: triangular filters, evenly spaced on the mel scale."""

def Min(*data_0: Input, **options: _Unpack[Options]) -> Tensor:
    """The least of the inputs, or NaN if any is."""

def Mish(X: Input, **options: _Unpack[Options]) -> Tensor:
    """x * tanh(Softplus(x))."""

def Mod(A: Input, B: Input, *, fmod: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The exact remainder, with the sign of B, or with `fmod` of A."""

def Mul(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A * B. Integers wrap."""

def MultiHeadAttention(query: Input, key: Input | None = None, value: Input | None = None, bias: Input | None = None, key_padding_mask: Input | None = None, attention_bias: Input | None = None, past_key: Input | None = None, past_value: Input | None = None, past_sequence_length: Input | None = None, cache_indirection: Input | None = None, *, mask_filter_value: float | None = None, num_heads: int, scale: float | None = None, unidirectional: int = 0, **options: _Unpack[Options]) -> Any:
    """Self- or cross-attention on projected inputs, which may be packed together."""

def Multinomial(input: Input, *, dtype: DTypeLike = 6, sample_size: int = 1, seed: float | None = None, **options: _Unpack[Options]) -> Tensor:
    """Classes drawn for each row of unnormalized log-probabilities."""

def Neg(X: Input, **options: _Unpack[Options]) -> Tensor:
    """-x."""

def NegativeLogLikelihoodLoss(input: Input, target: Input, weight: Input | None = None, *, ignore_index: int | None = None, reduction: str = 'mean', **options: _Unpack[Options]) -> Tensor:
    """Minus the log-probability of each target class, weighted and reduced."""

def NhwcConv(X: Input, W: Input, B: Input | None = None, *, auto_pad: str = 'NOTSET', dilations: Sequence[int] | None = None, group: int = 1, kernel_shape: Sequence[int] | None = None, pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Conv with the channels of its input, weights and output last."""

def NhwcMaxPool(x: Input, *, auto_pad: str = 'NOTSET', ceil_mode: int = 0, dilations: Sequence[int] | None = None, kernel_shape: Sequence[int], pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """MaxPool of 8-bit integers with their channels last."""

def NonMaxSuppression(boxes: Input, scores: Input, max_output_boxes_per_class: Input | None = None, iou_threshold: Input | None = None, score_threshold: Input | None = None, *, center_point_box: int = 0, **options: _Unpack[Options]) -> Tensor:
    """[count, 3]: the image, class and index of each box that overlaps no better one that was kept."""

def NonZero(X: Input, **options: _Unpack[Options]) -> Tensor:
    """[rank, count]: the coordinates of the elements that are not zero."""

def Not(X: Input, **options: _Unpack[Options]) -> Tensor:
    """Whether x is false."""

def OneHot(indices: Input, depth: Input, values: Input, *, axis: int = -1, **options: _Unpack[Options]) -> Tensor:
    """A new axis that holds the second of two values at each index, and the first elsewhere."""

def Optional(input: Any | None = None, *, type: Any | None = None, **options: _Unpack[Options]) -> Any:
    """An optional with the input as its value, or an absent one."""

def OptionalGetElement(input: Any, **options: _Unpack[Options]) -> Any:
    """The value of an optional."""

def OptionalHasElement(input: Any | None = None, **options: _Unpack[Options]) -> Tensor:
    """Whether an optional has a value."""

def Or(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """Whether either is true."""

def PRelu(X: Input, slope: Input, **options: _Unpack[Options]) -> Tensor:
    """x, or slope * x below zero."""

def Pack(X: Input, *, axis: int = -1, bits: int | None = None, group_size: int | None = None, output_type: int = 2, radix: int | None = None, **options: _Unpack[Options]) -> Tensor:
    """Packs small codes into words along an axis, lowest bits first."""

def Pad(data: Input, pads: Input, constant_value: Input | None = None, axes: Input | None = None, *, mode: str = 'constant', **options: _Unpack[Options]) -> Tensor:
    """Extends or crops axes, with a constant or by repeating, reflecting or wrapping."""

def Pow(X: Input, Y: Input, **options: _Unpack[Options]) -> Tensor:
    """X to the power Y, as in C. Whole powers of integers are exact, and wrap."""

def QAttention(input: Input, weight: Input, bias: Input, input_scale: Input, weight_scale: Input, mask_index: Input | None = None, input_zero_point: Input | None = None, weight_zero_point: Input | None = None, past: Input | None = None, *, do_rotary: int | None = None, mask_filter_value: float | None = None, num_heads: int, past_present_share_buffer: int | None = None, scale: float | None = None, unidirectional: int = 0, **options: _Unpack[Options]) -> Any:
    """Self-attention whose projection is a product of 8-bit integers."""

def QGemm(A: Input, a_scale: Input, a_zero_point: Input, B: Input, b_scale: Input, b_zero_point: Input, C: Input | None = None, y_scale: Input | None = None, y_zero_point: Input | None = None, *, alpha: float = 1.0, transA: int = 0, transB: int = 0, **options: _Unpack[Options]) -> Tensor:
    """Quantized Gemm with an int32 bias. Without `y_scale`, the result is float32."""

def QLinearAdd(A: Input, A_scale: Input, A_zero_point: Input | None, B: Input, B_scale: Input, B_zero_point: Input | None, C_scale: Input, C_zero_point: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """The same bits as DequantizeLinear, Add and QuantizeLinear."""

def QLinearAveragePool(X: Input, x_scale: Input, x_zero_point: Input | None, y_scale: Input, y_zero_point: Input | None = None, *, auto_pad: str = 'NOTSET', ceil_mode: int = 0, channels_last: int = 0, count_include_pad: int = 0, kernel_shape: Sequence[int], pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """The mean of each window. Sums exactly in integers, and rounds once."""

def QLinearConcat(Y_scale: Input, Y_zero_point: Input, *inputs: Input, axis: int, **options: _Unpack[Options]) -> Tensor:
    """Joins tensors that each come with a scale and zero point, and gives them those of the result."""

def QLinearConv(x: Input, x_scale: Input, x_zero_point: Input, w: Input, w_scale: Input, w_zero_point: Input, y_scale: Input, y_zero_point: Input, B: Input | None = None, *, auto_pad: str = 'NOTSET', dilations: Sequence[int] | None = None, group: int = 1, kernel_shape: Sequence[int] | None = None, pads: Sequence[int] | None = None, strides: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Quantized convolution, with the same bits on every backend."""

def QLinearGlobalAveragePool(X: Input, x_scale: Input, x_zero_point: Input, y_scale: Input, y_zero_point: Input, *, channels_last: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The mean of each channel. Sums exactly in integers, and rounds once."""

def QLinearLeakyRelu(X: Input, X_scale: Input, X_zero_point: Input | None, Y_scale: Input, Y_zero_point: Input | None = None, *, alpha: float = 0.01, **options: _Unpack[Options]) -> Tensor:
    """The same bits as DequantizeLinear, LeakyRelu and QuantizeLinear."""

def QLinearMatMul(a: Input, a_scale: Input, a_zero_point: Input, b: Input, b_scale: Input, b_zero_point: Input, y_scale: Input, y_zero_point: Input, **options: _Unpack[Options]) -> Tensor:
    """A quantized matrix product. For integers, the bits are the same on every backend."""

def QLinearMul(A: Input, A_scale: Input, A_zero_point: Input | None, B: Input, B_scale: Input, B_zero_point: Input | None, C_scale: Input, C_zero_point: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """The same bits as DequantizeLinear, Mul and QuantizeLinear."""

def QLinearSigmoid(X: Input, X_scale: Input, X_zero_point: Input | None, Y_scale: Input, Y_zero_point: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """The same bits as DequantizeLinear, Sigmoid and QuantizeLinear."""

def QLinearSoftmax(X: Input, X_scale: Input, x_zero_point: Input | None, y_scale: Input, y_zero_point: Input, *, axis: int = -1, **options: _Unpack[Options]) -> Tensor:
    """Softmax between 8-bit tensors. The attribute `opset` says which version of Softmax."""

def QuantizeLinear(x: Input, y_scale: Input, y_zero_point: Input | None = None, *, axis: int = 1, block_size: int = 0, output_dtype: DTypeLike = 0, precision: DTypeLike = 0, saturate: int = 1, **options: _Unpack[Options]) -> Tensor:
    """round(x / y_scale) + y_zero_point, saturated. Ties go to even, and the division is exact."""

def QuickGelu(X: Input, *, alpha: float = 1.702, **options: _Unpack[Options]) -> Tensor:
    """x * Sigmoid(alpha * x)."""

def RMSNormalization(X: Input, scale: Input, *, axis: int = -1, epsilon: float = 1e-05, stash_type: int = 1, **options: _Unpack[Options]) -> Tensor:
    """Unit root mean square over all axes from `axis` on, then a scale."""

def RNN(X: Input, W: Input, R: Input, B: Input | None = None, sequence_lens: Input | None = None, initial_h: Input | None = None, *, activation_alpha: Sequence[float] | None = None, activation_beta: Sequence[float] | None = None, activations: Sequence[str] = ['Tanh', 'Tanh'], clip: float | None = None, direction: str = 'forward', hidden_size: int | None = None, layout: int = 0, **options: _Unpack[Options]) -> Any:
    """A simple recurrent layer."""

def RandomNormal(*, dtype: DTypeLike = 1, mean: float = 0.0, scale: float = 1.0, seed: float | None = None, shape: Sequence[int], **options: _Unpack[Options]) -> Tensor:
    """Numbers from a normal distribution."""

def RandomNormalLike(input: Input, *, dtype: DTypeLike | None = None, mean: float = 0.0, scale: float = 1.0, seed: float | None = None, **options: _Unpack[Options]) -> Tensor:
    """RandomNormal in the input's shape."""

def RandomUniform(*, dtype: DTypeLike = 1, high: float = 1.0, low: float = 0.0, seed: float | None = None, shape: Sequence[int], **options: _Unpack[Options]) -> Tensor:
    """Numbers that are spread evenly from low to high."""

def RandomUniformLike(input: Input, *, dtype: DTypeLike | None = None, high: float = 1.0, low: float = 0.0, seed: float | None = None, **options: _Unpack[Options]) -> Tensor:
    """RandomUniform in the input's shape."""

def Range(start: Input, limit: Input, delta: Input, *, stash_type: int = 1, **options: _Unpack[Options]) -> Tensor:
    """start, start + delta, ... up to but without limit."""

def Reciprocal(X: Input, **options: _Unpack[Options]) -> Tensor:
    """1 / x, correctly rounded."""

def ReduceL1(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The sum of magnitudes over axes."""

def ReduceL2(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The Euclidean norm over axes."""

def ReduceLogSum(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The logarithm of the sum over axes."""

def ReduceLogSumExp(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The logarithm of the sum of exponentials over axes, without overflow."""

def ReduceMax(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The greatest element over axes, or NaN if there is one."""

def ReduceMean(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The mean over axes. That of integers is rounded toward zero."""

def ReduceMin(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The least element over axes, or NaN if there is one."""

def ReduceProd(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The product over axes."""

def ReduceSum(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The sum over axes."""

def ReduceSumSquare(data: Input, axes: Input | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The sum of squares over axes."""

def Relu(X: Input, **options: _Unpack[Options]) -> Tensor:
    """max(x, 0)."""

def Reshape(data: Input, shape: Input, *, allowzero: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The same elements in another shape."""

def Resize(X: Input, roi: Input | None = None, scales: Input | None = None, sizes: Input | None = None, *, antialias: int = 0, axes: Sequence[int] | None = None, coordinate_transformation_mode: str = 'half_pixel', cubic_coeff_a: float = -0.75, exclude_outside: int = 0, extrapolation_value: float = 0.0, keep_aspect_ratio_policy: str = 'stretch', mode: str = 'nearest', nearest_mode: str = 'round_prefer_floor', **options: _Unpack[Options]) -> Tensor:
    """Scales any axes, by the nearest element or by linear or cubic interpolation."""

def ReverseSequence(input: Input, sequence_lens: Input, *, batch_axis: int = 1, time_axis: int = 0, **options: _Unpack[Options]) -> Tensor:
    """Reverses the start of each sequence in a batch."""

def RoiAlign(X: Input, rois: Input, batch_indices: Input, *, coordinate_transformation_mode: str = 'half_pixel', mode: str = 'avg', output_height: int = 1, output_width: int = 1, sampling_ratio: int = 0, spatial_scale: float = 1.0, **options: _Unpack[Options]) -> Tensor:
    """Pools bilinear samples over a grid of bins in each box."""

def RotaryEmbedding(X: Input, cos_cache: Input, sin_cache: Input, position_ids: Input | None = None, *, interleaved: int = 0, num_heads: int | None = None, rotary_embedding_dim: int = 0, **options: _Unpack[Options]) -> Tensor:
    """Rotate pairs of each head's elements by angles that depend on the token's position."""

def Round(X: Input, **options: _Unpack[Options]) -> Tensor:
    """The nearest whole number. Ties go to even."""

def STFT(signal: Input, frame_step: Input, window: Input | None = None, frame_length: Input | None = None, *, onesided: int = 1, **options: _Unpack[Options]) -> Tensor:
    """The Fourier transforms of overlapping, windowed frames."""

def Scatter(data: Input, indices: Input, updates: Input, *, axis: int = 0, **options: _Unpack[Options]) -> Tensor:
    """Replaces or combines the elements that have the given coordinates along one axis."""

def ScatterElements(data: Input, indices: Input, updates: Input, *, axis: int = 0, reduction: str = 'none', **options: _Unpack[Options]) -> Tensor:
    """Replaces or combines the elements that have the given coordinates along one axis."""

def ScatterND(data: Input, indices: Input, updates: Input, *, reduction: str = 'none', **options: _Unpack[Options]) -> Tensor:
    """Replaces or combines the slices at tuples of indices."""

def Selu(X: Input, *, alpha: float = 1.673263, gamma: float = 1.050701, **options: _Unpack[Options]) -> Tensor:
    """gamma * Elu(x)."""

def SequenceAt(input_sequence: list[Input], position: Input, **options: _Unpack[Options]) -> Tensor:
    """One tensor of a sequence."""

def SequenceConstruct(*inputs: Input, **options: _Unpack[Options]) -> list[Tensor]:
    """A sequence of the inputs."""

def SequenceEmpty(*, dtype: DTypeLike | None = None, **options: _Unpack[Options]) -> list[Tensor]:
    """A sequence with no tensors."""

def SequenceErase(input_sequence: list[Input], position: Input | None = None, **options: _Unpack[Options]) -> list[Tensor]:
    """A sequence without one of its tensors, the last by default."""

def SequenceInsert(input_sequence: list[Input], tensor: Input, position: Input | None = None, **options: _Unpack[Options]) -> list[Tensor]:
    """A sequence with one more tensor, at the end by default."""

def SequenceLength(input_sequence: list[Input], **options: _Unpack[Options]) -> Tensor:
    """The number of tensors in a sequence."""

def Shape(data: Input, *, end: int | None = None, start: int = 0, **options: _Unpack[Options]) -> Tensor:
    """The sizes of a range of axes."""

def Shrink(input: Input, *, bias: float = 0.0, lambd: float = 0.5, **options: _Unpack[Options]) -> Tensor:
    """0 within lambd of zero, and otherwise x moved toward zero by bias."""

def Sigmoid(X: Input, **options: _Unpack[Options]) -> Tensor:
    """1 / (1 + exp(-x))."""

def Sign(input: Input, **options: _Unpack[Options]) -> Tensor:
    """-1, 0 or 1."""

def SimplifiedLayerNormalization(X: Input, scale: Input, *, axis: int = -1, epsilon: float = 1e-05, stash_type: int = 1, **options: _Unpack[Options]) -> Any:
    """ONNX Runtime's RMSNormalization, which can also give each row's factor."""

def Sin(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The sine, for arguments of any size."""

def Sinh(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The hyperbolic sine."""

def Size(data: Input, **options: _Unpack[Options]) -> Tensor:
    """The number of elements."""

def SkipGroupNorm(X: Input, gamma: Input, beta: Input, skip: Input, bias: Input | None = None, *, activation: int, channels_last: int = 1, epsilon: float = 1e-05, groups: int, **options: _Unpack[Options]) -> Any:
    """GroupNorm of X + skip + bias, and that sum."""

def SkipLayerNormalization(input: Input, skip: Input, gamma: Input, beta: Input | None = None, bias: Input | None = None, *, epsilon: float = 1e-12, **options: _Unpack[Options]) -> Any:
    """LayerNormalization of input + skip + bias over the last axis, and that sum, in one kernel."""

def SkipSimplifiedLayerNormalization(input: Input, skip: Input, gamma: Input, bias: Input | None = None, *, epsilon: float = 1e-12, **options: _Unpack[Options]) -> Any:
    """RMSNormalization of input + skip + bias over the last axis, and that sum, in one kernel."""

def Slice(data: Input, starts: Input, ends: Input, axes: Input | None = None, steps: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """A range of each chosen axis, in steps that may be negative."""

def Softmax(input: Input, *, axis: int = -1, **options: _Unpack[Options]) -> Tensor:
    """Exponentials that sum to 1 along an axis."""

def SoftmaxCrossEntropyLoss(scores: Input, labels: Input, weights: Input | None = None, *, ignore_index: int | None = None, reduction: str = 'mean', **options: _Unpack[Options]) -> Any:
    """NegativeLogLikelihoodLoss of the scores' LogSoftmax, and that LogSoftmax."""

def Softplus(X: Input, **options: _Unpack[Options]) -> Tensor:
    """log(1 + exp(x)), without overflow."""

def Softsign(input: Input, **options: _Unpack[Options]) -> Tensor:
    """x / (1 + |x|)."""

def SpaceToDepth(input: Input, *, blocksize: int, mode: str = 'DCR', **options: _Unpack[Options]) -> Tensor:
    """Moves squares of pixels into blocks of channels."""

def Split(input: Input, split: Input | None = None, *, axis: int = 0, num_outputs: int | None = None, **options: _Unpack[Options]) -> Any:
    """Cuts an axis into parts of the given sizes, or into equal parts of which the last may be shorter."""

def SplitToSequence(input: Input, split: Input | None = None, *, axis: int = 0, keepdims: int = 1, **options: _Unpack[Options]) -> list[Tensor]:
    """The pieces of a tensor along an axis: of the listed sizes, of one size, or of size 1."""

def Sqrt(X: Input, **options: _Unpack[Options]) -> Tensor:
    """The square root."""

def Squeeze(data: Input, axes: Input | None = None, **options: _Unpack[Options]) -> Tensor:
    """Drops the chosen axes of size 1, or all of them."""

def Sub(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """A - B. Integers wrap."""

def Sum(*data_0: Input, **options: _Unpack[Options]) -> Tensor:
    """The sum of the inputs."""

def SwiGLU(A: Input, B: Input, *, alpha: float = 1.0, **options: _Unpack[Options]) -> Tensor:
    """Swish(A) * B."""

def Swish(X: Input, *, alpha: float = 1.0, **options: _Unpack[Options]) -> Tensor:
    """x * Sigmoid(alpha * x)."""

def Tan(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The tangent, for arguments of any size."""

def Tanh(input: Input, **options: _Unpack[Options]) -> Tensor:
    """The hyperbolic tangent."""

def TensorScatter(past_cache: Input, update: Input, write_indices: Input | None = None, *, axis: int = -2, mode: str = 'linear', **options: _Unpack[Options]) -> Tensor:
    """A cache with a run of positions replaced, from a start that each batch has for itself."""

def ThresholdedRelu(X: Input, *, alpha: float = 1.0, **options: _Unpack[Options]) -> Tensor:
    """x above alpha, and otherwise 0."""

def Tile(input: Input, repeats: Input, **options: _Unpack[Options]) -> Tensor:
    """Repeats the whole tensor along each axis."""

def TopK(X: Input, K: Input, *, axis: int = -1, largest: int = 1, sorted: int = 1, **options: _Unpack[Options]) -> tuple[Tensor, Tensor]:
    """The k greatest or least elements along an axis, always sorted, and their indices. NaN is greatest."""

def Transpose(data: Input, *, perm: Sequence[int] | None = None, **options: _Unpack[Options]) -> Tensor:
    """Permutes the axes, or reverses them."""

def TransposeMatMul(A: Input, B: Input, *, alpha: float = 1.0, transA: int = 0, transB: int = 0, **options: _Unpack[Options]) -> Tensor:
    """alpha * A @ B, with either operand transposed."""

def Trilu(input: Input, k: Input | None = None, *, upper: int = 1, **options: _Unpack[Options]) -> Tensor:
    """Zeroes what lies below, or above, a diagonal of the last two axes."""

def Unique(X: Input, *, axis: int | None = None, sorted: int = 1, **options: _Unpack[Options]) -> Any:
    """The distinct elements or slices; where each first occurs; which one each input is; and their counts."""

def Unpack(X: Input, count: Input, *, axis: int = -1, bits: int | None = None, group_size: int | None = None, radix: int | None = None, **options: _Unpack[Options]) -> Tensor:
    """The inverse of Pack."""

def Unsqueeze(data: Input, axes: Input, **options: _Unpack[Options]) -> Tensor:
    """Inserts axes of size 1."""

def Upsample(X: Input, scales: Input, *, mode: str = 'nearest', **options: _Unpack[Options]) -> Tensor:
    """The forerunner of Resize, whose coordinates start at a corner."""

def Where(condition: Input, X: Input, Y: Input, **options: _Unpack[Options]) -> Tensor:
    """X where the condition holds and otherwise Y, bit for bit."""

def Xor(A: Input, B: Input, **options: _Unpack[Options]) -> Tensor:
    """Whether exactly one is true."""
