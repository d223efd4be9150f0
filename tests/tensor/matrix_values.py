"""Seeded values of each element type, in mixes that each bring out one side of the arithmetic."""
import random
from functools import cache

MIXES = ("integers", "ordinary", "wide", "tiny", "huge", "special", "zeros", "cancelling", "bits")
POOL_BYTES = 1 << 13
# Bits of the exponent and of the fraction. The tensor cores ignore tf32's lowest 13.
FLOATS = {"e4m3": (4, 3), "e5m2": (5, 2), "f16": (5, 10), "bf16": (8, 7), "tf32": (8, 23),
          "f32": (8, 23), "f64": (11, 52)}
BITS = {"b1": 1, "u4": 4, "s4": 4, "u8": 8, "s8": 8, "b16": 16, "s32": 32, "2:4": 4, "1:2": 4,
        **{name: 1 + sum(fields) for name, fields in FLOATS.items()}}


def float_bits(draw: random.Random, kind: str, mix: str, is_sum: bool) -> int:
    exponent_bits, fraction_bits = FLOATS[kind]
    top, bias = (1 << exponent_bits) - 1, (1 << exponent_bits - 1) - 1

    def between(low: int, high: int) -> int:
        return low + draw.getrandbits(24) % (high - low + 1)

    def number(exponent: int, fraction: int) -> int:
        field = min(max(exponent + bias, 0), top)
        return (draw.getrandbits(1) << exponent_bits | field) << fraction_bits | fraction

    fraction, chance = draw.getrandbits(fraction_bits), draw.getrandbits(8)
    # A product of two factors of this exponent is at the edge of the sum's range.
    edge = bias if is_sum or exponent_bits < 8 else bias // 2
    if mix == "integers":
        exponent = between(0, 2)
        return number(exponent, draw.getrandbits(exponent) << fraction_bits - exponent)
    if mix == "wide":
        return number(between(-min(bias, 20), min(bias // 2, 12)), fraction)
    if mix == "tiny":
        if chance < 64 or (is_sum and chance < 128):
            return number(-bias, fraction >> between(0, fraction_bits))
        if is_sum:
            return number(between(-bias, 4 - bias), fraction)
        low, high = (-edge - 12, -edge + 2) if edge < bias else (-bias, 3 - bias // 2)
        return number(between(low, high), fraction)
    if mix == "huge":
        edge = bias if is_sum else bias // 2
        return number(between(edge - 3, edge), fraction)
    if mix == "special" and chance < (48 if is_sum else 9):
        return number(top, 0 if chance % 3 else fraction >> between(0, fraction_bits) | 1)
    if mix in ("special", "zeros") and chance > (224 if mix == "special" else 40):
        return number(-bias, 0)
    if mix == "zeros":
        return number(between(-bias, bias // 2), fraction)
    if mix == "cancelling":
        return number(0, 0) if chance < 176 else number(between(-min(bias, 26), 0), fraction)
    return number(between(-bias, bias + 1) if mix == "bits" else between(-2, 1), fraction)


def element(draw: random.Random, kind: str, mix: str, is_sum: bool) -> int:
    if kind in FLOATS:
        return float_bits(draw, kind, mix, is_sum)
    if kind in ("2:4", "1:2"):  # the valid metadata of a sparse matrix
        choices = (4, 8, 9, 12, 13, 14) if kind == "2:4" else (4, 14)
        return choices[draw.getrandbits(16) % len(choices)]
    if kind == "s32" and mix in ("huge", "wide"):  # about to overflow, either way
        reach = 16 if mix == "huge" else 8
        return (1 << 31) - (1 << reach - 1) + draw.getrandbits(reach)
    return draw.getrandbits(BITS[kind])


@cache
def pool(kind: str, mix: str, is_sum: bool) -> bytes:
    draw, bits = random.Random(f"{kind} {mix} {is_sum}"), BITS[kind]
    per_word = 64 // bits
    words = (sum(element(draw, kind, mix, is_sum) << i * bits for i in range(per_word))
             for _ in range(POOL_BYTES // 8 - 3))  # an odd count, so that repeats do not line up
    return b"".join(word.to_bytes(8, "little") for word in words)


def values(kind: str, mix: str, size: int, seed: str, is_sum: bool = False) -> bytes:
    """`size` bytes of elements. The kinds "every16" and "every32" count up in their top 16 bits."""
    if kind.startswith("every"):
        width, draw = int(kind[5:]) // 8, random.Random(seed)
        first = MIXES.index(mix) * size // width
        return b"".join((draw.getrandbits(16) * draw.getrandbits(1) | n % 65536 << 16)
                        .to_bytes(4, "little")[-width:]
                        for n in range(first, first + size // width))
    source = pool(kind, mix, is_sum)
    start = 8 * (random.Random(seed).getrandbits(24) % (len(source) // 8))
    return (source * (size // len(source) + 2))[start:start + size]
