"""Bitmaps, least significant bit first. Python's big integers do the packing."""

from collections.abc import Iterable

_DIGITS = bytes.maketrans(b"\0\1", b"01")


def unpack(bitmap: bytes, rows: int) -> list[bool]:
    digits = f"{int.from_bytes(bitmap, 'little'):0{rows}b}"
    return [digit == "1" for digit in digits[::-1][:rows]]


def pack(flags: Iterable[bool]) -> bytes:
    digits = bytes(flags).translate(_DIGITS)[::-1]
    return int(digits, 2).to_bytes((len(digits) + 7) // 8, "little")
