"""Any tokenizer, in a process of its own. It serves the models that have no `LeanTokenizer`.

Loading a large one holds the interpreter's lock for most of a second. Out here it stalls neither a search nor a
deadline. The child ends when its parent does.
"""

import marshal
import signal
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path

Tokens = tuple[list[int], list[int]]
"""Token ids, and the ids of their segments."""


def _stop(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    with suppress(OSError, ValueError):
        child.communicate()


class TokenizerProcess:
    def __init__(self, file: Path, max_tokens: int) -> None:
        self._file = file
        self._command = [sys.executable, "-P", __file__, str(file), str(max_tokens)]
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        self._child = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._stop = weakref.finalize(self, _stop, self._child)

    def _ask(self, text: str, pair: str | None) -> Tokens:
        assert self._child.stdin and self._child.stdout
        # Wrapped as bytes, a message is read from the pipe at one go.
        marshal.dump(marshal.dumps((text, pair)), self._child.stdin)
        self._child.stdin.flush()
        answer: Tokens = marshal.loads(marshal.load(self._child.stdout))
        return answer

    def _ask_a_new_child(self, text: str, pair: str | None) -> Tokens:
        self._stop()
        self._start()
        try:
            return self._ask(text, pair)
        except (BrokenPipeError, EOFError) as error:
            raise RuntimeError(f"the tokenizer cannot run from {self._file}") from error

    def encode(self, text: str, pair: str | None = None) -> Tokens:
        with self._lock:
            try:
                return self._ask(text, pair)
            except (OSError, EOFError, ValueError):  # killed, perhaps for lack of memory
                return self._ask_a_new_child(text, pair)
            except BaseException:  # after Ctrl-C, an answer that is still on its way must not go to the next text
                self._stop()
                raise


def _serve(file: str, max_tokens: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(file)
    tokenizer.no_padding()
    tokenizer.enable_truncation(int(max_tokens))
    with suppress(EOFError, BrokenPipeError):
        while True:
            encoding = tokenizer.encode(*marshal.loads(marshal.load(sys.stdin.buffer)))
            marshal.dump(marshal.dumps((encoding.ids, encoding.type_ids)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
