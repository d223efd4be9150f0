"""Every instruction form that the opcode test tries, and the edge values that it tries them on.

A form is a few lines of PTX that compute %d from %a, %b, %c and %e. The lists are generous: the
recorder keeps the forms that ptxas accepts.
"""
import itertools
import random
import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

CASES = 512  # per form, a thread each
PAIRED = 22  # the first so many edge values of a type are tried against each other
SOURCES = "abce"
# sign bit, fraction bits
FLOATS = {"f16": (15, 10), "bf16": (15, 7), "f32": (31, 23), "f64": (63, 52)}


class Form(NamedTuple):
    code: str
    result: str
    sources: tuple[str, ...]  # types, or "count" for shift counts and bit positions


def register_bits(kind: str) -> int:
    if kind in ("count", "f16x2", "bf16x2"):
        return 32
    return 1 if kind == "pred" else max(16, int(re.sub(r"\D", "", kind)))


def float_bits(kind: str, value: float) -> int:
    if kind == "bf16":
        return float_bits("f32", value) >> 16
    if kind == "f16":
        value = max(-65504, min(value, 65504))
    return int.from_bytes(struct.pack({"f16": "<e", "f32": "<f", "f64": "<d"}[kind], value),
                          "little")


def float_edges(kind: str) -> list[int]:
    top, fraction = FLOATS[kind]
    sign, normal = 1 << top, 1 << fraction
    infinity, one = sign - normal, float_bits(kind, 1)
    edges = [0, sign, 1, sign | normal - 1, normal, normal + 1, one, sign | one, one + 1, one - 1,
             infinity - 1, sign | infinity - 1, infinity, sign | infinity,
             infinity | normal >> 1 | 5, sign | infinity | 3]
    values = [3, -0.1, 0.5, 2.0 ** -(fraction + 1), -1.5, 1000.3,
              2.5, -2.5, 1.5, -0.5, 0.75, 127.5, -128.5, 255.5, 256, 32767.5, -32768.5, 65519,
              65520, 65535.5, 2.0 ** 31, -2.0 ** 31, 2.0 ** 31 - 0.5, 2.0 ** 32, 2.0 ** 63,
              -2.0 ** 63, 2.0 ** 64, 2.0 ** -14, 2.0 ** -24, 2.0 ** -25, 1.5 * 2.0 ** -24, -130,
              1 + 2.0 ** -8, 1 + 2.0 ** -11, 1 + 3 * 2.0 ** -11, 1 + 2.0 ** -24, 2.0 ** -126,
              2.0 ** -126 - 2.0 ** -151, 2.0 ** -149, -2.0 ** -150, 2.0 ** 127, 3.14159]
    return edges + [float_bits(kind, value) for value in values] + [sign - 1, sign | 1]


def integer_edges(bits: int) -> list[int]:
    top = 1 << bits - 1
    edges = [0, 1, 2, 3, 7, -1, -2, -7, top, top + 1, top - 1, top - 2, 127, 128, 255, 256, -128,
             1 << bits // 2, (1 << bits // 2) - 1, 0x123456789abcdef1, 0xfedcba9876543210, 0x800001,
             -129, 2049, 2051, 32767, 32768, -32769, 65519, 65520, 65536, (1 << 24) + 1,
             (1 << 24) + 3, 1 << 31, -(1 << 31) - 1, 1 << 32, (1 << 53) + 1,
             (1 << 62) + (1 << 38) + 1]
    return [edge % (1 << bits) for edge in edges]


def edges_of(kind: str) -> list[int]:
    if kind == "pred":
        return [0, 1, 1] * PAIRED
    if kind == "count":
        return [0, 1, 2, 5, 8, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 255, 256, 0x101f, 0x1807,
                1 << 31, (1 << 32) - 1, (1 << 32) - 3]
    if kind.endswith("x2"):
        halves = float_edges(kind[:-2])
        return [low | halves[(i * 7 + 3) % PAIRED] << 16 for i, low in enumerate(halves)]
    return float_edges(kind) if kind in FLOATS else integer_edges(register_bits(kind))


def random_value(kind: str, generator: random.Random) -> int:
    if kind in FLOATS:
        return float_bits(kind, (generator.random() - 0.4) * 8)
    return generator.getrandbits(5 if kind == "count" else register_bits(kind))


def inputs_for(sources: Sequence[str]) -> list[list[int]]:
    """A column of CASES values per source: edge values, in all pairs, and then random ones."""
    generator = random.Random(1)
    edges = [edges_of(kind) for kind in sources]
    if len(sources) == 1:
        rows = [[edge] for edge in edges[0]]
    else:
        rows = [[a, b] + [more[generator.getrandbits(16) % PAIRED] for more in edges[2:]]
                for a, b in itertools.product(edges[0][:PAIRED], edges[1][:PAIRED])]
    rows += [[random_value(kind, generator) for kind in sources]
             for _ in range(CASES - PAIRED * PAIRED)]
    return [list(column) for column in zip(*itertools.islice(itertools.cycle(rows), CASES))]


def spellings(pattern: str) -> Iterator[str]:
    """'add {sat} s32|u32' gives add.s32, add.u32, add.sat.s32 and add.sat.u32."""
    groups = [[""] * group.startswith("{") + group.strip("{}").split("|")
              for group in pattern.split()]
    return (".".join(filter(None, choice)) for choice in itertools.product(*groups))


def wider(kind: str) -> str:
    return f"{kind[0]}{2 * register_bits(kind)}"


def family(pattern: str, shape: str, code: str = "") -> Iterator[Form]:
    """`shape` lists the result and the sources: T is the last type named, R the first, W twice T.

    In `code`, @ stands for the instruction's name and $ for T.
    """
    for name in spellings(pattern):
        types = re.findall(r"\.(pred|[bsuf]\d+|bf16|b?f16x2)\b", name) or [""]
        known = {"T": types[-1], "R": types[0]}
        result, *sources = [wider(types[-1]) if kind == "W" else known.get(kind, kind)
                            for kind in shape.split()]
        operands = ", ".join("%" + letter for letter in "d" + SOURCES[:len(sources)])
        text = (code or f"@ {operands};").replace("@", name).replace("$", types[-1])
        yield Form(text, result, tuple(sources))


INTEGER, WORDS, BITS = "s16|s32|s64|u16|u32|u64", "s32|u32|s64|u64", "b16|b32|b64"
ANY_INTEGER, ANY_FLOAT = INTEGER + "|s8|u8", "f16|bf16|f32|f64"
FLOAT = "f32|f64|f16|f16x2|bf16|bf16x2"
ROUND, INTEGRAL = "rn|rz|rm|rp", "rni|rzi|rmi|rpi"
ORDER = "eq|ne|lt|le|gt|ge"
FLOAT_TEST = ORDER + "|equ|neu|ltu|leu|gtu|geu|num|nan"
BOTH = "selp.b32 %d, 2, 0, %q; selp.b32 %t, 1, 0, %p; or.b32 %d, %d, %t;"
WITH_FLAG = "selp.b32 %u, 1, 0, %p; mov.b64 %d, {%t, %u};"
CARRY_IN = "selp.b32 %t, 1, 0, %c; add.cc.u32 %t, %t, -1; "


def atomic(space: str, operands: str) -> str:
    """Gives the cell's new value, or 0x5a5a if the instruction did not return the old one."""
    cell = "[%cell]" if space == "global" else "[%shared]"
    return (f"st.{space}.b# {cell}, %a; @ %d, {cell}, {operands}; setp.eq.b# %p, %d, %a; "
            f"ld.{space}.b# %d, {cell}; selp.b# %d, %d, 0x5a5a, %p;")


FAMILIES = [
    (f"add|sub {{sat}} {INTEGER}", "T T T"),
    (f"mul|mul24 lo|hi {INTEGER}", "T T T"),
    ("mul wide s16|u16|s32|u32", "W T T"),
    (f"mad|mad24 lo|hi {{sat}} {INTEGER}", "T T T T"),
    ("mad wide s16|u16|s32|u32", "W T T W"),
    (f"div|rem|min|max {INTEGER}", "T T T"),
    ("neg|abs s16|s32|s64", "T T"),
    ("add|min|max {relu} s16x2|u16x2", "b32 b32 b32"),
    ("min|max relu s32", "T T T"),
    (f"sad {INTEGER}", "T T T T"),
    ("dp4a|dp2a.lo|dp2a.hi s32|u32 s32|u32", "T T T T"),
    (f"add|sub cc {WORDS}", "T T T", "@ %d, %a, %b; addc.$ %d, %d, %d;"),
    (f"add|sub cc {WORDS}", "T T T", "@ %d, %a, %b; subc.$ %d, %d, 5;"),
    (f"addc|subc cc {WORDS}", "T T T pred", CARRY_IN + "@ %d, %a, %b; addc.$ %d, %d, %d;"),
    (f"mad lo|hi cc {WORDS}", "T T T T", "@ %d, %a, %b, %c; madc.hi.$ %d, %a, %b, %d;"),
    (f"madc lo|hi cc {WORDS}", "T T T pred T",
     CARRY_IN + "@ %d, %a, %b, %e; addc.$ %d, %d, %d;"),
    (f"and|or|xor {BITS}|pred", "T T T"),
    (f"not|cnot|mov {BITS}|pred", "T T"),
    ("lop3 b32", "T T T T", "@ %t, %a, %b, %c, 0xca; @ %d, %t, %b, %c, 0x1e;"),
    (f"shl|shr {BITS}|{INTEGER}", "T T count"),
    ("shf l|r clamp|wrap b32", "T T T count"),
    ("popc|clz b32|b64", "u32 T"),
    (f"bfind {{shiftamt}} {WORDS}", "u32 T"),
    ("fns b32", "T T count count", "and.b32 %t, %b, 31; @ %d, %a, %t, %c;"),
    ("brev b32|b64", "T T"),
    (f"bfe {WORDS}", "T T count count", "and.b32 %t, %b, 255; and.b32 %u, %c, 255; "
                                        "@ %d, %a, %t, %u;"),
    ("bfi b32|b64", "T T T count count", "and.b32 %t, %c, 255; and.b32 %u, %e, 255; "
                                         "@ %d, %a, %b, %t, %u;"),
    ("bmsk clamp|wrap b32", "T count count"),
    ("szext clamp|wrap s32|u32", "T T count"),
    ("prmt b32 {f4e|b4e|rc8|ecl|ecr|rc16}", "T T T T"),
    (f"selp {BITS}|f32|f64", "T T T pred"),
    ("slct {ftz} b16|f32|u64 s32|f32", "R R R T"),
    ("mov b32", "T b16 b16", "@ %d, {%a, %b};"),
    ("mov b64", "T b32 b32", "@ %d, {%a, %b};"),
    ("mov b64", "T b16 b16 b16 b16", "@ %d, {%a, %b, %c, %e};"),
    ("mov b64", "b32 T", "@ {_, %d}, %a;"),
    ("mov b64", "b16 T", "@ {_, _, %d, _}, %a;"),

    (f"add|sub|mul {{{ROUND}}} {{ftz}} {{sat}} {FLOAT}", "T T T"),
    (f"fma {ROUND} {{ftz}} {{sat}} f32|f64", "T T T T"),
    ("fma rn {ftz} {sat|relu} f16|f16x2|bf16|bf16x2", "T T T T"),
    (f"mad {ROUND} f32|f64", "T T T T"),
    (f"div {ROUND}|approx|full {{ftz}} f32|f64", "T T T"),
    (f"neg|abs {{ftz}} {FLOAT}", "T T"),
    (f"min|max {{ftz}} {{NaN}} {{xorsign.abs}} {FLOAT}", "T T T"),
    ("copysign f32|f64", "T T T"),
    (f"rcp|sqrt {ROUND} {{ftz}} f32|f64", "T T"),
    (f"rcp|sqrt|rsqrt|sin|cos|lg2|ex2|tanh approx {{ftz}} {FLOAT}", "T T"),
    ("testp finite|infinite|number|notanumber|normal|subnormal f32|f64", "pred T"),

    (f"setp {ORDER}|lo|ls|hi|hs {INTEGER}|{BITS}", "pred T T"),
    (f"setp {FLOAT_TEST} {{ftz}} {ANY_FLOAT}", "pred T T"),
    (f"setp {FLOAT_TEST} f16x2|bf16x2", "b32 T T", "@ %p|%q, %a, %b; " + BOTH),
    ("setp lt and|or|xor s32|f32|f16x2", "b32 T T pred", "@ %p|%q, %a, %b, !%c; " + BOTH),
    (f"set lt|neu {{ftz}} u16|u32|s32|f32|f16|bf16|f16x2|bf16x2 s32|u64|{FLOAT}", "R T T"),
    ("set ge and|or|xor u32|f32 s32|f32", "R T T pred"),

    (f"cvt {{sat}} {ANY_INTEGER} {ANY_INTEGER}", "R T"),
    ("cvt s8|u8|s16|u16 s8|u8|s32", "b32 b32"),
    (f"cvt {ROUND} {ANY_FLOAT} {ANY_INTEGER}", "R T"),
    (f"cvt rn {{ftz}} sat {ANY_FLOAT} s32", "R T"),
    (f"cvt {INTEGRAL} {{ftz}} {ANY_INTEGER} {ANY_FLOAT}", "R T"),
    (f"cvt rzi sat s32|u8 {ANY_FLOAT}", "R T"),
    (f"cvt {{{ROUND}|{INTEGRAL}}} {{ftz}} {{sat}} {ANY_FLOAT} {ANY_FLOAT}", "R T"),
    ("cvt rn|rz relu|satfinite|relu.satfinite f16|bf16 f32", "R T"),
    ("cvt rn|rz {relu} {satfinite} f16x2|bf16x2 f32", "R T T"),
    ("cvt pack sat u16|s16 s32", "b32 s32 s32"),
    ("cvt pack sat u8|s8|u4|s4|u2|s2 s32 b32", "b32 s32 s32 b32"),
    ("cvt rna|rn|rz {relu} tf32 f32", "b32 T"),

    ("ld {volatile|relaxed.gpu|acquire.sys} {global} s8|u8|s16|u16|s32|u32|b64", "b64 b64",
     "st.b64 [%cell], %a; @ %d, [%cell];"),
    ("st {volatile|release.cta} shared b8|b16|b32|b64", "b64 b64 b64",
     "st.shared.b64 [%shared], %a; @ [%shared], %b; ld.shared.b64 %d, [%shared];"),
    ("st shared v4 b8|b16", "b64 b16 b16", "st.shared.b64 [%shared], 0; "
     "@ [%shared], {%a, %b, %b, %a}; ld.shared.b64 %d, [%shared];"),
    ("ld global v2 s8|s16|u32", "b64 b64",
     "st.b64 [%cell], %a; @ {%u, %t}, [%cell]; mov.b64 %d, {%t, %u};"),
    *((f"atom {space} {operation}", shape, atomic(space, operands))
      for space in ("global", "shared") for operation, shape, operands in [
          (f"add|min|max|inc|dec {WORDS}", "T T T", "%b"),
          ("and|or|xor|exch b32|b64", "T T T", "%b"),
          (f"add {{noftz}} {FLOAT}", "T T T", "%b"),
          (f"cas {BITS}", "T T T T", "%b, %c")]),
    ("red {relaxed.cta|release.sys} add|min|inc|xor u32|s32|f32|b32", "T T T",
     "st.b32 [%cell], %a; @ [%cell], %b; ld.b32 %d, [%cell];"),

    ("shfl sync up|down|bfly|idx b32", "b64 count T count",
     "add.u32 %u, %b, %thread; @ %t|%p, %u, %a, %c, -1; " + WITH_FLAG),
    ("vote sync all|any|uni pred", "T count count", "setp.ne.u32 %p, %a, 8; @ %d, %p, -1;"),
    ("vote sync ballot b32", "T pred", "@ %d, !%a, -1;"),
    ("match any sync b32|b64", "b32 T T", "@ %d, %a, -1;"),
    ("match all sync b32", "b64 count count", "shr.u32 %u, %a, 4; @ %t|%p, %u, -1; " + WITH_FLAG),
    ("redux sync add|min|max|and|or|xor s32|u32|b32", "T T T", "@ %d, %a, -1;"),
    ("elect sync", "b64 b32", "@ %t|%p, -1; " + WITH_FLAG),
    ("bar red popc u32", "T pred", "@ %d, 1, !%a;"),
    ("barrier red and|or pred", "T pred", "@ %d, 2, %a;"),
    ("mov u32", "T T", "@ %t, %lanemask_le; @ %u, %lanemask_ge; add.u32 %d, %t, %u;"),
]


def all_forms() -> list[Form]:
    return [form._replace(code=form.code.replace("#", str(register_bits(form.result))))
            for entry in FAMILIES for form in family(*entry)]
