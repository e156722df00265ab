"""Small codes packed side by side along one axis. Groups of codes are the digits of one number."""

from dataclasses import dataclass

from ..dtypes import DType, uint8
from ..errors import LimitError, require
from ..layout import axis_of, ceil_div
from ..tensor import Tensor
from .launching import generate


@dataclass(frozen=True)
class Packing:
    radix: int
    digits: int  # codes in a group

    @staticmethod
    def of(bits: int | None, radix: int | None, group_size: int | None) -> "Packing":
        if bits is not None:
            require(radix is None and group_size is None, "bits excludes radix and group_size")
            require(1 <= bits <= 8, f"bits must be from 1 to 8, not {bits}")
            return Packing(1 << bits, 1)
        radix, digits = radix or 0, group_size or 0
        require(2 <= radix <= 256 and digits > 0, "give either bits, or a radix from 2 to 256 and a group_size")
        require(digits < 63 and radix**digits < 2**63, f"{digits} digits of radix {radix} do not fit 63 bits")
        return Packing(radix, digits)

    @property
    def width(self) -> int:
        """The bits of a group."""
        return int(self.radix**self.digits - 1).bit_length()

    def words(self, codes: int, dtype: DType) -> int:
        bits = ceil_div(codes, self.digits) * self.width
        if bits > 2**32 - 128:
            raise LimitError(f"a row of {codes:,} codes has more bits than fit an index")
        return ceil_div(bits, dtype.bits)

    def _along(self, template: str, x: Tensor, axis: int, length: int, dtype: DType) -> Tensor:
        shape = (*x.shape[:axis], length, *x.shape[axis + 1 :])
        return generate(template, shape, dtype, reads={"x": x}, packing=self, axis=axis)

    def pack(self, codes: Tensor, axis: int, dtype: DType) -> Tensor:
        axis = axis_of(axis, codes.ndim)
        return self._along("pack", codes, axis, self.words(codes.shape[axis], dtype), dtype)

    def unpack(self, words: Tensor, axis: int, count: int) -> Tensor:
        axis = axis_of(axis, words.ndim)
        require(count >= 0, f"the count cannot be {count}")
        needed = self.words(count, words.dtype)
        require(words.shape[axis] == needed, f"{count} codes take {needed} words, not {words.shape[axis]}")
        return self._along("unpack", words, axis, count, uint8)
