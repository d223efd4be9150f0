"""Every form of the tensor cores' instructions that is held to a GPU's results."""
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from matrix_values import BITS


class Registers(NamedTuple):
    name: str  # the code says {a} for the whole list, or %a0 for one
    kind: str
    length: int

    @property
    def width(self) -> int:
        return 8 if self.kind == "f64" else 4


class Form(NamedTuple):
    name: str
    code: str
    inputs: tuple[Registers, ...]
    result: Registers | None  # None if the result is shared memory
    memory: tuple[tuple[str, int], ...] = ()  # kinds and bytes, at %shared and at %global
    threads: int = 32


def fragment(name: str, kind: str, elements: int) -> Registers:
    return Registers(name, kind, elements // 32 * BITS[kind] // max(BITS[kind], 32))


def pairs(*kinds: str) -> list[tuple[str, ...]]:
    return list(product(kinds, repeat=2))


def moves() -> Iterator[Form]:
    # Rows are scattered, 16 bytes each.
    row = "mul.lo.u32 %t, %thread, 13; and.b32 %t, %t, 63; mad.lo.u32 %t, %t, 16, %shared;"
    for count, trans in product((1, 2, 4), ("", ".trans")):
        words = f"sync.aligned.m8n8.x{count}{trans}.shared.b16"
        held, memory = Registers("d", "b16", count), (("b16", 1024),)
        yield Form(f"ldmatrix.{words}", f"{row} ldmatrix.{words} {{d}}, [%t];", (), held, memory)
        yield Form(f"stmatrix.{words}", f"{row} stmatrix.{words} [%t], {{d}};", (held,), None,
                   memory)
    name = "movmatrix.sync.aligned.m8n8.trans.b16"
    yield Form(name, f"{name} %d0, %a0;", (Registers("a", "b16", 1),), Registers("d", "b16", 1))


def multiplication(name: str, shape: tuple[int, int, int], kinds: tuple[str, ...],
                   products: int = 1) -> Form:
    (m, n, k), (d, a, b, c) = shape, kinds
    inputs = (fragment("a", a, m * k * products), fragment("b", b, k * n * products),
              fragment("c", c, m * n * products))
    if name.startswith("wmma") and a == "f16":
        inputs = (Registers("a", a, 8), Registers("b", b, 8), inputs[2])
    return Form(name, f"{name} {{d}}, {{a}}, {{b}}, {{c}};", inputs,
                fragment("d", d, m * n * products))


def mma(shape: tuple[int, int, int], *kinds: str, layouts: str = "row.col", more: str = "") -> Form:
    name = "mma.sync.aligned.m{}n{}k{}.{}.{}{}".format(*shape, layouts, ".".join(kinds), more)
    return multiplication(name, shape, kinds, 4 if shape[0] == 8 and kinds[1] == "f16" else 1)


def mma_forms() -> Iterator[Form]:
    sums = (("f16", "f16"), ("f32", "f32"), ("f32", "f16"))
    for layouts, (d, c) in product(pairs("row", "col"), sums):
        yield mma((8, 8, 4), d, "f16", "f16", c, layouts=".".join(layouts))
    for k, (total, factor) in product((8, 16), (("f16", "f16"), ("f32", "f16"), ("f32", "bf16"))):
        yield mma((16, 8, k), total, factor, factor, total)
    for k in (4, 8):
        yield mma((16, 8, k), "f32", "tf32", "tf32", "f32")
    for k, total, (a, b) in product((16, 32), ("f16", "f32"), pairs("e4m3", "e5m2")):
        yield mma((16, 8, k), total, a, b, total)
    for shape, rounding in product(((8, 8, 4), (16, 8, 4), (16, 8, 8), (16, 8, 16)),
                                   ("", ".rz", ".rm", ".rp")):
        yield mma(shape, *["f64"] * 4, more=rounding)
    for (m, row_bits), bits in product(((8, 128), (16, 128), (16, 256)), (8, 4)):
        for (a, b), limit in product(pairs(f"s{bits}", f"u{bits}"), ("", ".satfinite")):
            yield mma((m, 8, row_bits // bits), "s32", a, b, "s32", more=limit)
    for (m, k), operation in product(((8, 128), (16, 128), (16, 256)), ("and", "xor")):
        yield mma((m, 8, k), "s32", "b1", "b1", "s32", more=f".{operation}.popc")


def metadata(kind: str) -> Registers:
    return Registers("e", "1:2" if kind == "tf32" else "2:4", 1)


def selectors(kind: str, row_bits: int) -> range:
    return range(4 * 128 // row_bits // (2 if BITS[kind] <= 8 else 1))


def sparse_mma_forms() -> Iterator[Form]:
    for (total, a, b, more), row_bits in product(
            (("f16", "f16", "f16", ""), ("f32", "f16", "f16", ""), ("f32", "bf16", "bf16", ""),
             ("f32", "tf32", "tf32", ""), ("f32", "e4m3", "e5m2", ""), ("s32", "s8", "u8", ""),
             ("s32", "s8", "s8", ".satfinite"), ("s32", "u4", "s4", "")), (128, 256)):
        if a == "e4m3" and row_bits == 128:
            continue
        k = 2 * row_bits // BITS[a]
        name = f"mma.sp::ordered_metadata.sync.aligned.m16n8k{k}.row.col{more}"
        name += f".{total}.{a}.{b}.{total}"
        inputs = (fragment("a", a, 8 * k), fragment("b", b, 8 * k), fragment("c", total, 128),
                  metadata(a))
        for selector in selectors(a, row_bits):
            yield Form(f"{name} {selector}", f"{name} {{d}}, {{a}}, {{b}}, {{c}}, %e0, {selector};",
                       inputs, fragment("d", total, 128))


WMMA_SHAPES = ((16, 16, 16), (32, 8, 16), (8, 32, 16))
WMMA_KINDS = [*((shape, ("f16", "bf16", "s8", "u8"), ("f16", "f32", "s32"))
                for shape in WMMA_SHAPES),
              ((16, 16, 8), ("tf32",), ("f32",)), ((8, 8, 4), ("f64",), ("f64",)),
              ((8, 8, 32), ("s4", "u4"), ("s32",)), ((8, 8, 128), ("b1",), ("s32",))]


def wmma_transfers() -> Iterator[Form]:
    for ((m, n, k), factors, sums), role, layout in product(WMMA_KINDS, "abcd", ("row", "col")):
        rows, columns = {"a": (m, k), "b": (k, n)}.get(role, (m, n))
        lines, length = (rows, columns) if layout == "row" else (columns, rows)
        for kind in factors if role in "ab" else sums:
            if BITS[kind] < 8 and (layout == "row") != (role == "a"):
                continue
            held = fragment("d", kind, rows * columns)
            if kind == "f16" and role in "ab":
                held = Registers("d", kind, 8)
            stride = length + 256 // BITS[kind]
            memory = ((kind, max(lines * stride * BITS[kind] // 8 + 511 & -512, 512)),)
            words = f"{role}.sync.aligned.{layout}.m{m}n{n}k{k}"
            if role == "d":
                name = f"wmma.store.{words}.shared.{kind}"
                yield Form(name, f"{name} [%shared], {{d}}, {stride};", (held,), None, memory)
            else:
                name = f"wmma.load.{words}.shared.{kind}"
                yield Form(name, f"{name} {{d}}, [%shared], {stride};", (), held, memory)
                name = f"wmma.load.{words}.{kind}"
                yield Form(name, f"{name} {{d}}, [%global];", (), held, memory)


def wmma(shape: tuple[int, int, int], *kinds: str, layouts: str = "row.col", before: str = "",
         rounding: str = "", after: str = "") -> Form:
    named = ".".join((kinds[0], kinds[3]) if kinds[1] == "f16" else kinds)
    name = "wmma.mma{}.sync.aligned.{}.m{}n{}k{}{}.{}{}".format(before, layouts, *shape, rounding,
                                                                named, after)
    return multiplication(name, shape, kinds)


def wmma_multiplications() -> Iterator[Form]:
    for layouts in map(".".join, pairs("row", "col")):
        for shape in WMMA_SHAPES:
            for d, c in pairs("f16", "f32"):
                yield wmma(shape, d, "f16", "f16", c, layouts=layouts)
            yield wmma(shape, "f32", "bf16", "bf16", "f32", layouts=layouts)
            for kind, limit in product(("s8", "u8"), ("", ".satfinite")):
                yield wmma(shape, "s32", kind, kind, "s32", layouts=layouts, after=limit)
        yield wmma((16, 16, 8), "f32", "tf32", "tf32", "f32", layouts=layouts)
        for rounding in ("", ".rz", ".rm", ".rp"):
            yield wmma((8, 8, 4), *["f64"] * 4, layouts=layouts, rounding=rounding)
    for kind, limit in product(("s4", "u4"), ("", ".satfinite")):
        yield wmma((8, 8, 32), "s32", kind, kind, "s32", after=limit)
    for operation in ("and", "xor"):
        yield wmma((8, 8, 128), "s32", "b1", "b1", "s32", before=f".{operation}.popc")


class Tile(NamedTuple):
    """How an operand of wgmma lies in shared memory."""
    swizzle: int = 0
    is_transposed: bool = False
    start: int = 0
    base_offset: int = 0

    def strides(self, lines: int, line_bytes: int) -> tuple[int, int, int]:
        """The leading and stride offsets, with gaps, and the bytes that it may reach."""
        width = self.swizzle or 16
        along, across = (2 * lines, line_bytes // 2) if self.is_transposed else (line_bytes, lines)
        along_step = 8 * width * (across // 8 + 1)
        size = self.start + along_step * -(-along // width) + 1023 & -1024
        if self.is_transposed and not self.swizzle:
            return 8 * width, along_step, size
        return along_step, 8 * width, size

    def descriptor(self, offset: int, lines: int, line_bytes: int) -> int:
        leading, stride, _ = self.strides(lines, line_bytes)
        return (offset + self.start >> 4 | leading >> 4 << 16 | stride >> 4 << 32
                | self.base_offset << 49 | (0, 128, 64, 32).index(self.swizzle) << 62)


PLAIN = Tile()


def wgmma(n: int, total: str, a: str, b: str, a_tile: Tile | None = PLAIN, b_tile: Tile = PLAIN,
          scales: tuple[int, int, int] = (1, 1, 1), more: str = "",
          selector: int | None = None) -> Form:
    """With no `a_tile` A is in registers, and with a `selector` it is sparse."""
    b_bytes = 32 if selector is None else 64
    name = "wgmma.mma_async" + ("" if selector is None else ".sp")
    name += f".sync.aligned.m64n{n}k{8 * b_bytes // BITS[a]}.{total}.{a}.{b}{more}"
    a_size = a_tile.strides(64, 32)[2] if a_tile else 0
    result = fragment("d", total, 16 * n)
    inputs = [result] if a_tile else [result, Registers("a", a, 4)]
    operands = ["{d}", "%first" if a_tile else "{a}", "%second"]
    if selector is not None:
        inputs.append(metadata(a))
        operands += ["%e0", str(selector)]
    operands += ["%p", *map(str, scales[1:] if total != "s32" else ())]
    if BITS[a] == 16:
        operands += [str(int(tile.is_transposed)) for tile in (a_tile, b_tile) if tile]
    code = f"""cvt.u64.u32 %first, %shared; shr.u64 %first, %first, 4;
add.u64 %second, %first, {b_tile.descriptor(a_size, n, b_bytes):#x};
add.u64 %first, %first, {a_tile.descriptor(0, 64, 32) if a_tile else 0:#x};
setp.ne.u32 %p, {scales[0]}, 0; wgmma.fence.sync.aligned;
{name} {", ".join(operands)};
wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"""
    tiles = " ".join(",".join(str(int(x)) for x in tile) if tile else "registers"
                     for tile in (a_tile, b_tile))
    return Form(f"{name} {tiles} {scales} {selector}", code, tuple(inputs), result,
                ((a, a_size), (b, b_tile.strides(n, b_bytes)[2])), 128)


def wgmma_forms() -> Iterator[Form]:
    floats = [("f16", "f16", "f16"), ("f32", "f16", "f16"), ("f32", "bf16", "bf16"),
              ("f32", "tf32", "tf32"),
              *((total, *pair) for total in ("f16", "f32") for pair in pairs("e4m3", "e5m2"))]
    for total, a, b in floats:
        yield wgmma(16, total, a, b)
        yield wgmma(8, total, a, b, None, Tile(128), (1, -1, 1))
        yield wgmma(8, total, a, b, Tile(64), Tile(32), (0, 1, -1))
    for (a, b), more in product(pairs("s8", "u8"), ("", ".satfinite")):
        yield wgmma(16, "s32", a, b, None if more else Tile(128), Tile(64), more=more)
    yield wgmma(16, "s32", "b1", "b1", more=".and.popc")
    yield wgmma(8, "s32", "b1", "b1", None, Tile(128), (0, 1, 1), more=".and.popc")
    for swizzle, is_transposed in product((0, 32, 64, 128), (False, True)):
        tile = Tile(swizzle, is_transposed)
        for n in (24, 80):
            yield wgmma(n, "f32", "f16", "f16", tile, tile)
        for start, base in ((16, 0), (32, 0), (96, 0), (112, 0), (384, 0), (384, 3), (672, 5)):
            tile = Tile(swizzle, is_transposed, start, base)
            yield wgmma(16, "f32", "bf16", "bf16", tile, tile)
    yield wgmma(256, "f32", "bf16", "bf16", Tile(128), Tile(128, True))
    yield wgmma(256, "f16", "f16", "f16", None, Tile(64), (1, -1, -1))
    for total, a, b in (*floats[:5], floats[-2], ("s32", "s8", "u8")):
        for selector in selectors(a, 256):
            yield wgmma(8, total, a, b, None if selector else PLAIN, selector=selector)
    for swizzle, is_transposed in product((0, 32, 64, 128), (False, True)):
        tile = Tile(swizzle, is_transposed)
        yield wgmma(16, "f32", "f16", "f16", tile, tile, selector=1)


def conversions() -> Iterator[Form]:
    for kind, relu in product(("e4m3x2", "e5m2x2"), ("", ".relu")):
        for name, source, count, each in (
                (f"cvt.rn.satfinite{relu}.{kind}.f32", "every32", 64,
                 "@ %half, %a{0}, %a{1}; cvt.u32.u16 %d{2}, %half;"),
                (f"cvt.rn.satfinite{relu}.{kind}.f16x2", "every16", 32,
                 "@ %half, %a{2}; cvt.u32.u16 %d{2}, %half;"),
                (f"cvt.rn{relu}.f16x2.{kind}", "b16", 32,
                 "cvt.u16.u32 %half, %a{2}; @ %d{2}, %half;")):
            code = "\n".join(each.replace("@", name).format(2 * i, 2 * i + 1, i) for i in range(32))
            yield Form(name, code, (Registers("a", source, count),), Registers("d", "b16", 32),
                       threads=128)


def all_forms() -> list[Form]:
    return [*moves(), *mma_forms(), *sparse_mma_forms(), *wmma_transfers(),
            *wmma_multiplications(), *wgmma_forms(), *conversions()]
