"""Runs the command in a process that is forked from one which has done the imports already.

That saves half a second each time, and the tests run it some hundreds of times.
"""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, before numpy is imported

_context = multiprocessing.get_context("forkserver")
_PROGRAMS = "cli cli.views programs.feed programs.label programs.train"
_context.set_forkserver_preload(
    ["__main__", "forking", "kafka", *(f"stream_nb_consumers.{name}" for name in _PROGRAMS.split())]
)


def run(arguments, stdin, folder, environment, timeout):
    """Like `subprocess.run` of `stream-nb ARGUMENTS`, with its output captured as text."""
    reading, writing = _context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as scratch, reading:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        child = _context.Process(
            target=_main, args=(arguments, reading, outputs, folder, environment)
        )
        child.start()
        threading.Thread(target=_send, args=(writing, stdin.encode()), daemon=True).start()
        child.join(timeout)
        if child.exitcode is None:
            child.kill()
            raise subprocess.TimeoutExpired(arguments, timeout, stderr=outputs[1].read_text())
        texts = [path.read_text(encoding="utf-8") for path in outputs]
    return subprocess.CompletedProcess(arguments, child.exitcode, *texts)


def _send(pipe, data):
    with (
        contextlib.suppress(BrokenPipeError),
        pipe,
        open(pipe.fileno(), "wb", closefd=False) as file,
    ):
        file.write(data)


def _main(arguments, stdin, outputs, folder, environment):
    from stream_nb_consumers.cli import main

    os.dup2(stdin.fileno(), 0)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.stdin = os.fdopen(0, closefd=False)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    main(arguments)
