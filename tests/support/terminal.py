"""Drives the real binary in a terminal: in tmux, or on a bare pseudo-terminal.

As a script it takes a picture:  terminal.py OUT.png 80x24 'n n Tab' TARGET [OPTION...]
"""
import fcntl
import html
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from commands import TILESTEP

PATIENCE = 120.0  # seconds; only a failing test waits this long
CODES = re.compile(r"\x1b(?:\[[0-9;?]*[ -/]*[@-~]|[()][0-9A-Z]|[=>78M])")
LEFT_BUTTON, DRAG, WHEEL_UP, WHEEL_DOWN = 0, 32, 64, 65


def mouse_report(x: int, y: int, button: int = LEFT_BUTTON) -> str:
    """A press and release at a place counted from 0, as an SGR terminal reports them."""
    return f"\x1b[<{button};{x + 1};{y + 1}M\x1b[<{button};{x + 1};{y + 1}m"


def environment(changes: Mapping[str, str] | None) -> dict[str, str]:
    dropped = ("TMUX", "NO_COLOR", "LC_ALL", "LC_CTYPE", "LINES", "COLUMNS", "VISUAL")
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    return {**kept, "LANG": "C.UTF-8", "EDITOR": "true", **(changes or {})}


def wait_until(condition: Callable[[], object], complaint: Callable[[], str]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(complaint())
        time.sleep(0.03)


class Terminal:
    """tilestep, or another `program`, in a tmux server of its own. Use it in a `with`."""

    def __init__(self, *arguments: str, size: tuple[int, int] = (80, 24),
                 env: Mapping[str, str] | None = None, program: Sequence[str] = (TILESTEP,)):
        self.folder = tempfile.mkdtemp(prefix="tilestep-tmux-")
        settings = Path(self.folder, "tmux.conf")
        settings.write_text("set -g status off\nset -g remain-on-exit on\nset -s escape-time 0\n"
                            "set -g default-terminal tmux-256color\n")
        self.command = ["tmux", "-u", "-S", f"{self.folder}/socket", "-f", str(settings)]
        self.environment = environment(env)
        self.tmux("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]),
                  "env", *program, *arguments)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        subprocess.run([*self.command, "kill-server"], capture_output=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def tmux(self, *arguments: str) -> str:
        return subprocess.run([*self.command, *arguments], env=self.environment, check=True,
                              capture_output=True, encoding="utf-8", errors="replace").stdout

    def ask(self, name: str) -> str:
        """One of tmux's variables, such as pane_pid or alternate_on."""
        return self.tmux("display-message", "-p", "#{" + name + "}").strip()

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def styled_screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-e", "-N")

    def press(self, *keys: str) -> None:
        """Keys by tmux's names: n, Right, Enter, BTab, C-c, NPage."""
        self.tmux("send-keys", "--", *(r"\;" if key == ";" else key for key in keys))

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def click(self, x: int, y: int, button: int = LEFT_BUTTON) -> None:
        self.type(mouse_report(x, y, button))

    def find(self, text: str) -> tuple[int, int]:
        """Waits for the text, and returns the column and row at which it first stands."""
        lines = self.wait_for(text).splitlines()
        return next((line.index(text), y) for y, line in enumerate(lines) if text in line)

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", str(width), "-y", str(height))

    def wait(self, accept: Callable[[str], object], wanted: str) -> str:
        """Returns the first screen that is accepted and is not caught half drawn."""
        seen = ["", ""]

        def settled() -> bool:
            seen[:] = seen[1], self.screen()
            if "Pane is dead" in seen[0] and not accept(seen[1]):
                raise AssertionError(f"it ended without showing {wanted}:\n{seen[1]}")
            return seen[0] == seen[1] and bool(accept(seen[1]))
        wait_until(settled, lambda: f"the screen never showed {wanted}:\n{seen[1]}")
        return seen[1]

    def glimpse(self, pattern: str) -> None:
        """Waits for a match on a screen that never holds still."""
        wait_until(lambda: re.search(pattern, self.screen(), re.DOTALL),
                   lambda: f"the screen never showed {pattern!r}:\n{self.screen()}")

    def wait_for(self, *texts: str) -> str:
        return self.wait(lambda screen: all(text in screen for text in texts), repr(texts))

    def wait_for_match(self, pattern: str) -> str:
        return self.wait(lambda screen: re.search(pattern, screen, re.MULTILINE), repr(pattern))

    def wait_until_gone(self, text: str) -> str:
        return self.wait(lambda screen: text not in screen, f"anything without {text!r}")

    def wait_for_run(self) -> str:
        """Waits until a run is on screen and its worker has ended."""
        return self.wait(lambda screen: re.search(r"step \d+/\d+", screen)
                         and "Ctrl-C cancel" not in screen, "a finished run")

    def wait_for_exit(self) -> int:
        """The exit status, or minus the signal that ended it."""
        def status() -> str:
            # tmux sometimes misses the signal that its child has ended.
            os.kill(int(self.tmux("display-message", "-p", "#{pid}")), signal.SIGCHLD)
            either = "#{pane_dead_status}#{?pane_dead_signal,-#{pane_dead_signal},}"
            return self.tmux("display-message", "-p", either).strip()
        wait_until(status, lambda: f"it never ended:\n{self.screen()}")
        return int(status())

    def picture(self, path: str) -> None:
        """Saves the screen as a PNG file, for a person to look at."""
        subprocess.run(["rsvg-convert", "-o", path], input=screen_svg(self.styled_screen()),
                       encoding="utf-8", check=True)


class BareTerminal:
    """tilestep on a pseudo-terminal that calls itself an xterm, with nothing in between."""

    def __init__(self, *arguments: str, size: tuple[int, int] = (80, 24),
                 env: Mapping[str, str] | None = None):
        self.master, self.slave = pty.openpty()
        self.modes_before = termios.tcgetattr(self.slave)
        self.output = b""
        self.resize(*size)
        self.process = subprocess.Popen(
            [TILESTEP, *arguments], stdin=self.slave, stdout=self.slave, stderr=self.slave,
            env=environment({"TERM": "xterm-256color", **(env or {})}), start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def __enter__(self) -> "BareTerminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def resize(self, width: int, height: int) -> None:
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))

    def drain(self) -> None:
        while select.select([self.master], [], [], 0)[0]:
            self.output += os.read(self.master, 1 << 16)

    def wait_until_read(self) -> None:
        """Returns once it has taken all that was typed."""
        def is_read() -> bool:
            self.drain()
            return not select.select([self.slave], [], [], 0)[0] or self.process.poll() is not None
        wait_until(is_read, lambda: f"it stopped reading:\n{self.words()[-4000:]}")

    def type(self, text: str | bytes) -> None:
        self.drain()
        os.write(self.master, text.encode() if isinstance(text, str) else text)

    def words(self) -> str:
        """What it has written, with a space for each run of escape codes and spaces."""
        self.drain()
        return " ".join(CODES.sub(" ", self.output.decode(errors="replace")).split())

    def wait_for(self, text: str) -> None:
        """Curses sends only what changed, so this asks for whole screens until one has the text."""
        def shown() -> bool:
            if text in self.words():
                return True
            assert self.process.poll() is None, f"it ended:\n{self.words()[-4000:]}"
            self.type("\x0c")
            return False
        self.drain()
        self.output = b""
        wait_until(shown, lambda: f"it never wrote {text!r}:\n{self.words()[-4000:]}")

    def wait_for_exit(self) -> int:
        def ended() -> bool:
            self.drain()
            return self.process.poll() is not None
        wait_until(ended, lambda: f"it never ended:\n{self.words()[-4000:]}")
        self.drain()
        return self.process.returncode


def xterm_colour(index: int) -> str:
    basic = ("000 cd3131 0dbc79 e5c510 2472c8 bc3fbc 11a8cd e5e5e5 "
             "666 f14c4c 23d18b f5f543 3b8eea d670d6 29b8db fff").split()
    if index < 16:
        return "#" + basic[index]
    if index >= 232:
        return "#" + f"{8 + 10 * (index - 232):02x}" * 3
    levels = ((index - 16) // 36, (index - 16) // 6 % 6, (index - 16) % 6)
    return "#" + "".join(f"{55 + 40 * level if level else 0:02x}" for level in levels)


def apply_codes(look: dict[str, int], codes: Iterator[int]) -> None:
    attributes = {1: "bold", 2: "dim", 4: "underline", 7: "reverse"}
    for code in codes:
        layer = "ink" if code // 10 == 3 else "paper"
        if code == 0:
            look.clear()
        elif code in attributes:
            look[attributes[code]] = 1
        elif code in (38, 48):
            next(codes)
            look[layer] = next(codes)
        elif code in (39, 49):
            look.pop(layer, None)
        elif 30 <= code < 50:
            look[layer] = code % 10


def screen_svg(styled: str) -> str:
    cell_width, cell_height = 9.6, 19
    look: dict[str, int] = {}
    lines, shapes, width = styled.splitlines(), [], 0
    for y, line in enumerate(lines):
        x = 0
        for codes, character in re.findall(r"\x1b\[([0-9;]*)m|(.)", line):
            if not character:
                apply_codes(look, iter(int(code or 0) for code in codes.split(";")))
                continue
            ink, paper = xterm_colour(look.get("ink", 252)), xterm_colour(look.get("paper", 234))
            if "reverse" in look:
                ink, paper = paper, ink
            shapes.append(
                f'<rect x="{x * cell_width}" y="{y * cell_height}" width="{cell_width + 0.5}" '
                f'height="{cell_height}" fill="{paper}"/>'
                f'<text x="{x * cell_width}" y="{y * cell_height + 15}" fill="{ink}"'
                + ' font-weight="bold"' * ("bold" in look) + ' opacity="0.6"' * ("dim" in look)
                + ' text-decoration="underline"' * ("underline" in look)
                + f">{html.escape(character)}</text>")
            x += 1
        width = max(width, x)
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width * cell_width}" '
            f'height="{len(lines) * cell_height}" font-family="DejaVu Sans Mono" font-size="16">'
            f'<rect width="100%" height="100%" fill="{xterm_colour(234)}"/>{"".join(shapes)}</svg>')


def main(path: str, size: str, keys: str, *arguments: str) -> None:
    width, height = map(int, size.split("x"))
    with Terminal(*arguments, size=(width, height)) as terminal:
        terminal.wait_for_run() if arguments else terminal.wait_for("quit")
        for key in keys.split():
            terminal.press(key)
            time.sleep(0.1)
            terminal.wait_until_gone("Ctrl-C cancel")
        print(terminal.screen())
        terminal.picture(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
