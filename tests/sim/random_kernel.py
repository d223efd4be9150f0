"""Writes a race-free kernel from a seed: random arithmetic under divergent branches, loops and
calls, with exchanges through shared memory and shuffles where all threads take part."""
import random

VARIABLES = {"a": "unsigned", "b": "unsigned", "c": "short", "d": "unsigned char",
             "wide": "unsigned long long", "f": "float", "g": "double"}
INTEGERS = [name for name, kind in VARIABLES.items() if kind not in ("float", "double")]
INTEGER_FORMS = ["({} + {})", "({} - {})", "({} * {})", "({} ^ {})", "({} & {})", "({} / ({} | 1))",
                 "({} % ({} | 1))", "({} << {} % 32)", "(unsigned)((int){} >> {} % 32)",
                 "min({}, {})", "__umulhi({}, {})", "own[({} + {}) % 4]", "in[({} ^ {}) % 512]",
                 "__funnelshift_l({}, 7, {})", "__sad({}, {}, 1)"]
REAL_FORMS = ["({} + {})", "({} - {})", "({} * {} / 64)", "({} / (1 + fabs({})))",
              "fmax((double){}, (double){})", "(float)(sqrt(fabs({})) - {})"]


class Writer:
    def __init__(self, seed: int):
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.function_count = 0

    def integer(self, depth: int = 2) -> str:
        chance = self.random.random()
        if depth == 0 or chance < 0.15:
            constant = f"{self.random.getrandbits(self.random.choice([3, 32]))}U"
            return self.random.choice([f"(unsigned){name}" for name in INTEGERS] + [constant])
        if chance < 0.25:
            return f"(unsigned)__double2int_rz({self.real(depth - 1)})"
        if chance < 0.35:
            return f"({self.condition()} ? {self.integer(depth - 1)} : {self.integer(depth - 1)})"
        form = self.random.choice(INTEGER_FORMS)
        return form.format(self.integer(depth - 1), self.integer(depth - 1))

    def real(self, depth: int = 2) -> str:
        if depth == 0:
            return self.random.choice(["f", "g", "(float)c", "(d * 0.37f)", "(a % 1000 / 7.0)"])
        return self.random.choice(REAL_FORMS).format(self.real(depth - 1), self.real(depth - 1))

    def condition(self) -> str:
        return self.random.choice([f"{self.integer(0)} % 3 == 0", f"{self.integer(0)} & 16",
                                   f"{self.real(0)} < {self.real(0)}", "(a & 1 && b & 2)"])

    def block(self, head: str, depth: int, in_loop: bool) -> None:
        self.lines.append(head + " {")
        for _ in range(self.random.randint(1, 3)):
            self.statement(depth - 1, in_loop)
        self.lines.append("}")

    def statement(self, depth: int, in_loop: bool = False) -> None:
        kind = self.random.choice(["integer"] * 3 + ["real", "array"] + ["jump"] * in_loop
                                  + ["call"] * (self.function_count > 0)
                                  + ["if", "if", "for"] * (depth > 0))
        if kind == "if":
            self.block(f"if ({self.condition()})", depth, in_loop)
            self.block("else", depth, in_loop)
        elif kind == "for":
            self.block(f"for (unsigned i{depth} = {self.integer(0)} % 4; i{depth}; i{depth}--)",
                       depth, True)
        elif kind == "jump":
            self.lines += [f"if ({self.condition()})", self.random.choice(["break;", "continue;"])]
        elif kind == "call":
            callee = self.random.randrange(self.function_count)
            self.lines.append(f"b += step{callee}(in, own, {self.integer(1)});")
        elif kind == "real":
            self.lines.append(f"{self.random.choice('fg')} = {self.real()};")
        elif kind == "array":
            self.lines.append(f"own[{self.integer(0)} % 4] = {self.integer()};")
        else:
            operator = self.random.choice(["=", "+=", "^=", "*="])
            self.lines.append(f"{self.random.choice(INTEGERS)} {operator} {self.integer()};")

    def exchange(self) -> None:
        distance = self.random.randrange(1, 32)
        self.lines += self.random.choice([
            [f"board[threadIdx.x] = {self.integer()};", "__syncthreads();",
             f"a ^= board[(threadIdx.x + {distance}) % blockDim.x];", "__syncthreads();"],
            [f"b += __shfl_xor_sync(~0U, {self.integer(1)}, {distance});"],
            [f"wide += __shfl_up_sync(~0U, wide, {distance % 8}, 8);"],
            [f"a += __ballot_sync(~0U, {self.condition()});"],
            [f"d += __syncthreads_count({self.condition()});"],
            [f"b ^= atomicAdd(&out[7], {self.integer(1)});"]])

    def declare(self, start: str) -> None:
        self.lines += [f"{kind} {name} = {start} >> {i};"
                       for i, (name, kind) in enumerate(VARIABLES.items())]

    def function(self) -> None:
        self.lines.append(f"__device__ unsigned step{self.function_count}"
                          "(const unsigned *in, unsigned *own, unsigned x) {")
        self.declare("x")
        self.statement(2)
        self.lines += [f"if ({self.condition()})", f"return {self.integer()};"]
        self.statement(1)
        self.lines += [f"return {self.integer()};", "}"]
        self.function_count += 1

    def kernel(self) -> None:
        self.lines += ["__global__ void generated(const unsigned *in, unsigned *out) {",
                       "__shared__ unsigned board[64];",
                       "unsigned t = blockIdx.x * blockDim.x + threadIdx.x;",
                       "unsigned own[4] = {t, 1, 2, 3};", "out += 8 * t;"]
        self.declare("in[t] * 2654435761U")
        for _ in range(6):
            self.statement(3)
            self.statement(1)
            self.exchange()
        results = ["a", "b", "c + d", "wide >> 20", "__float_as_uint(f)", "__double2loint(g)",
                   "own[t % 4]"]
        self.lines += [f"out[{i}] = {result};" for i, result in enumerate(results)] + ["}"]


def random_kernel(seed: int) -> str:
    writer = Writer(seed)
    writer.function()
    writer.function()
    writer.kernel()
    return "\n".join(writer.lines) + "\n"
