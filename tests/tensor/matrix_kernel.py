"""Builds the kernel and the input that try a form. Each block takes one mix of values."""
import hashlib
from collections.abc import Sequence
from pathlib import Path

from matrix_forms import Form, Registers
from matrix_values import MIXES, values

RESULTS = Path(__file__).with_name("recorded.txt")
HEADER = ".version 8.7\n.target sm_90a\n.address_size 64\n"


def memory_bytes(form: Form) -> int:
    return sum(size for _, size in form.memory)


def register_bytes(form: Form, registers: Registers) -> int:
    return form.threads * registers.length * registers.width


def output_bytes(form: Form) -> int:
    """Of one block."""
    return register_bytes(form, form.result) if form.result else memory_bytes(form)


def block_input(form: Form, mix: str, seed: str = "") -> bytes:
    """The memory, then each list of registers, thread by thread."""
    seed += form.name
    parts = [values(kind, mix, size, f"{seed} {i}") for i, (kind, size) in enumerate(form.memory)]
    parts += [values(each.kind, mix, register_bytes(form, each), f"{seed} {each.name}",
                     each.name in "cd") for each in form.inputs]
    return b"".join(parts)


def form_input(form: Form) -> bytes:
    return b"".join(block_input(form, mix) for mix in MIXES)


def copy_memory(form: Form, label: str, move: str) -> str:
    return f"""mul.lo.u32 %at, %thread, 16; bar.sync 0;
{label}: setp.ge.u32 %p, %at, {memory_bytes(form)}; @%p bra {label}_done;
cvt.u64.u32 %cell, %at; add.u32 %t, %shared, %at; {move}
add.u32 %at, %at, {16 * form.threads}; bra {label};
{label}_done: fence.proxy.async; bar.sync 0;"""


def move_registers(registers: Registers, base: str, offset: int, move: str) -> str:
    name, _, count = registers
    return (f"mad.wide.u32 %cell, %thread, {count * registers.width}, {base}; "
            + " ".join(move.format(f"b{8 * registers.width}", f"%{name}{i}",
                                   f"[%cell+{offset + i * registers.width}]")
                       for i in range(count)))


def kernel(form: Form, name: str) -> str:
    lists = {each.name: each for each in (*form.inputs, form.result) if each}
    input_bytes = memory_bytes(form) + sum(register_bytes(form, each) for each in form.inputs)
    lines = [f""".visible .entry {name}(.param .u64 inputs, .param .u64 outputs) {{
.shared .align 1024 .b8 memory[{memory_bytes(form) or 16}];
.reg .b64 %global, %out, %cell, %first, %second, %low, %high;
.reg .b32 %thread, %shared, %at, %t; .reg .b16 %half; .reg .pred %p;"""]
    lines += [f".reg .b{8 * each.width} %{each.name}<{each.length}>;" for each in lists.values()]
    lines.append(f"""mov.u32 %thread, %tid.x; mov.u32 %t, %ctaid.x; mov.u32 %shared, memory;
ld.param.u64 %global, [inputs]; mad.wide.u32 %global, %t, {input_bytes}, %global;
ld.param.u64 %out, [outputs]; mad.wide.u32 %out, %t, {output_bytes(form)}, %out;""")
    lines.append(copy_memory(form, "fill", "add.u64 %cell, %cell, %global; "
                             "ld.global.v2.b64 {%low, %high}, [%cell]; "
                             "st.shared.v2.b64 [%t], {%low, %high};"))
    offset = memory_bytes(form)
    for each in form.inputs:
        lines.append(move_registers(each, "%global", offset, "ld.global.{0} {1}, {2};"))
        offset += register_bytes(form, each)
    lines.append(form.code.format(**{
        each.name: "{" + ", ".join(f"%{each.name}{i}" for i in range(each.length)) + "}"
        for each in lists.values()}))
    lines.append(move_registers(form.result, "%out", 0, "st.global.{0} {2}, {1};") if form.result
                 else copy_memory(form, "drain", "add.u64 %cell, %cell, %out; "
                                  "ld.shared.v2.b64 {%low, %high}, [%t]; "
                                  "st.global.v2.b64 [%cell], {%low, %high};"))
    return "\n".join(lines) + "\nret;\n}\n"


def module(forms: Sequence[Form]) -> str:
    return HEADER + "".join(kernel(form, f"form{i}") for i, form in enumerate(forms))


def digests(form: Form, output: bytes) -> list[str]:
    """One for each mix."""
    size = output_bytes(form)
    return [hashlib.sha256(output[i * size:(i + 1) * size]).hexdigest()[:8]
            for i in range(len(MIXES))]


def save_results(path: Path, device: str, results: dict[str, list[str]]) -> None:
    path.write_text(f"{device}\n" + "".join(f"{' '.join(found)}\t{name}\n"
                                            for name, found in results.items()))


def load_results() -> dict[str, list[str]]:
    rows = (line.split("\t") for line in RESULTS.read_text().splitlines()[1:])
    return {name: found.split() for found, name in rows}
