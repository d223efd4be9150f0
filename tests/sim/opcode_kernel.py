"""Builds the kernel that runs a list of forms, and stores and loads what a GPU made of them."""
import json
import lzma
from array import array
from collections.abc import Sequence
from pathlib import Path

from opcode_forms import CASES, SOURCES, Form, inputs_for, register_bits

RESULTS = Path(__file__).with_name("recorded") / "opcodes.xz"
COLUMN_BYTES = 8 * CASES
PROLOGUE = f""".version 8.1
.target sm_90
.address_size 64
.visible .entry forms(.param .u64 inputs, .param .u64 outputs) {{
.shared .align 8 .b8 cells[{COLUMN_BYTES}];
.reg .b64 %in, %out, %cell, %wide; .reg .b32 %thread, %shared, %t, %u; .reg .pred %p, %q;
mov.u32 %thread, %tid.x; mul.wide.u32 %wide, %thread, 8;
ld.param.u64 %in, [inputs]; add.u64 %in, %in, %wide;
ld.param.u64 %out, [outputs]; add.u64 %out, %out, %wide;
mov.u32 %shared, cells; mad.lo.u32 %shared, %thread, 8, %shared;
"""
FIRST_FORM_LINE = PROLOGUE.count("\n") + 1


def declare(name: str, kind: str) -> str:
    return f".reg .pred %{name};" if kind == "pred" else f".reg .b{register_bits(kind)} %{name};"


def load(name: str, kind: str, column: int) -> str:
    address = f"[%in+{column * COLUMN_BYTES}]"
    if kind == "pred":
        return f"ld.global.b32 %t, {address}; setp.ne.b32 %{name}, %t, 0;"
    return f"ld.global.b{register_bits(kind)} %{name}, {address};"


def store(kind: str) -> str:
    if kind == "pred":
        return "selp.b32 %t, 1, 0, %d; st.global.b32 [%cell], %t;"
    return f"st.global.b{register_bits(kind)} [%cell], %d;"


def build(forms: Sequence[Form]) -> tuple[str, bytes]:
    """The PTX, with a line per form, and its input. Each form writes one column of the output."""
    inputs = array("Q")
    first_columns: dict[tuple[str, ...], int] = {}
    lines = []
    for index, form in enumerate(forms):
        if form.sources not in first_columns:
            first_columns[form.sources] = len(inputs) // CASES
            for column in inputs_for(form.sources):
                inputs.extend(column)
        parts = [declare("d", form.result), f"add.u64 %cell, %out, {index * COLUMN_BYTES};"]
        for i, kind in enumerate(form.sources):
            parts += [declare(SOURCES[i], kind),
                      load(SOURCES[i], kind, first_columns[form.sources] + i)]
        parts += [form.code, "st.global.b64 [%cell], 0;", store(form.result)]
        lines.append("{ " + " ".join(parts) + " }\n")
    return PROLOGUE + "".join(lines) + "ret;\n}\n", inputs.tobytes()


def save_results(path: Path, device: str, forms: Sequence[Form], outputs: bytes) -> None:
    header = json.dumps({"device": device, "forms": forms}).encode()
    path.write_bytes(lzma.compress(header + b"\n" + outputs, preset=9))


def load_results() -> tuple[list[Form], bytes]:
    header, outputs = lzma.decompress(RESULTS.read_bytes()).split(b"\n", 1)
    return [Form(code, result, tuple(sources))
            for code, result, sources in json.loads(header)["forms"]], outputs
