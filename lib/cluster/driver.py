"""Carries Dunnart's tasks to the workers of Spark, Ray or Dask, and there to Node.

As a program it holds a connection to Ray or Dask. Its functions reach workers by value, so those need nothing of it
installed. Tasks and replies are opaque here: protocol.ts has their forms.
"""

import base64
import contextlib
import json
import os
import select
import struct
import subprocess
import sys
import threading
import zipimport
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any

# The status of a process that lacks a package: of Node on a worker, or of this program.
NO_PACKAGE = 86
RETRIES = 3
LOOK_SECONDS = 0.1
GRACE_SECONDS = 5

Settings = dict[str, Any]
# The future of each task's reply, and what cancels them.
Submitted = tuple[list[Any], Callable[[], object]]
Submit = Callable[[Settings, bytes, list[bytes]], Submitted]


def pack(*parts: bytes) -> bytes:
    return b"".join(piece for part in parts for piece in (struct.pack("<Q", len(part)), part))


def unpack(packed: bytes) -> list[bytes]:
    parts, end = [], 0
    while end < len(packed):
        start = end + 8
        end = start + struct.unpack_from("<Q", packed, end)[0]
        parts.append(packed[start:end])
    return parts


def read_part(source: IO[bytes]) -> bytes | None:
    """None if the source has ended."""
    head = source.read(8)
    if len(head) < 8:
        return None
    (length,) = struct.unpack("<Q", head)
    part = source.read(length)
    return part if len(part) == length else None


def ask(node: "subprocess.Popen[bytes]", task: bytes, is_cancelled: Callable[[], bool]) -> bytes | None:
    """None if Node has ended."""
    assert node.stdin and node.stdout
    try:
        node.stdin.write(pack(task))
        node.stdin.flush()
    except BrokenPipeError:
        return None
    while not select.select([node.stdout], [], [], LOOK_SECONDS)[0]:
        if is_cancelled():
            raise InterruptedError("the task was cancelled")
    return read_part(node.stdout)


def dismiss(node: "subprocess.Popen[bytes]") -> int:
    """The end of its input has Node stop, and discard what it was writing."""
    for pipe in filter(None, (node.stdin, node.stdout)):
        with contextlib.suppress(OSError):
            pipe.close()
    try:
        return node.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        node.kill()
        return node.wait()


def run_task(settings: Settings, common: bytes, own: bytes, is_cancelled: Callable[[], bool] = lambda: False) -> bytes:
    """Raises only where another attempt might succeed."""
    command = settings["command"]
    # Each task gets a new copy of these functions and their globals, so idle processes are kept where all find them.
    idle = vars(sys).setdefault("dunnart_idle_processes", {}).setdefault(tuple(command), [])
    while True:
        try:
            node, is_new = idle.pop(), False
        except IndexError:
            try:
                node, is_new = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE), True
            except (FileNotFoundError, PermissionError):
                return pack(b'{"missing":"node"}')
        try:
            reply = ask(node, common + own, is_cancelled)
        except BaseException:
            dismiss(node)
            raise
        if reply is not None:
            idle.append(node)
            return reply
        status = dismiss(node)
        if status == NO_PACKAGE:
            return pack(b'{"missing":"package"}')
        # One that has been idle for long ends by itself.
        if is_new or status != 0:
            raise ChildProcessError(f"Node ended with the status {status} in the middle of a task")


def spark_tasks(settings: Settings, batches: Iterable[Any]) -> Iterator[tuple[int, bytes]]:
    """A partition holds the numbers of tasks, those and their own bytes, or else the rows to attach to one."""
    import pyarrow as pa

    def attaching(held: list[Any]) -> tuple[int, bytes]:
        sink, table = pa.BufferOutputStream(), pa.Table.from_batches(held)
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return 0, pack(b"0", sink.getvalue().to_pybytes())

    held, size = [], 0
    for batch in batches:
        assert batch.num_columns > 0
        if "attachedBytes" not in settings:
            for part, *own in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                yield part, own[0] if own else pack(b"%d" % part)
            continue
        held.append(batch)
        size += batch.nbytes
        if size >= settings["attachedBytes"]:
            yield attaching(held)
            held, size = [], 0
    if held:
        yield attaching(held)


def on_spark(settings_json: bytes, common: bytes, batches: Iterable[Any]) -> Iterator[Any]:
    """For `mapInArrow`. It gives each task's number and reply, or else the rows within the replies."""
    import pyarrow as pa

    # Before each task Spark has every importer reread its archive. One that is dropped here is made again when needed.
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]
    settings = json.loads(settings_json)
    for part, own in spark_tasks(settings, batches):
        reply = run_task(settings, common, own)
        if not settings.get("givesRows"):
            yield pa.record_batch({"part": pa.array([part], pa.int64()), "reply": pa.array([reply], pa.binary())})
            continue
        report, *result = unpack(reply)
        if not any(result):
            raise RuntimeError(f"dunnart-report:{base64.b64encode(report).decode()}:")
        yield from pa.ipc.open_stream(result[0])


def on_dask(settings: Settings, common: bytes, own: bytes) -> bytes:
    """Dask cannot interrupt a thread, so the task looks for itself whether it is still wanted."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return run_task(settings, common, own, lambda: task.state == "cancelled")


def connect_dask(address: str) -> Submit:
    from distributed import Client

    client: Any = Client(address)

    def submit(settings: Settings, common: bytes, own: list[bytes]) -> Submitted:
        # Unlike what is scattered, the result of a task outlives the worker that held it.
        shared = client.submit(bytes, common, pure=False)
        futures = [client.submit(on_dask, settings, shared, part, pure=False, retries=RETRIES) for part in own]
        return futures, lambda: client.cancel([shared, *futures])

    return submit


def connect_ray(address: str) -> Submit:
    import ray

    ray.init(address=address, log_to_driver=False)
    remote: Any = ray.remote(max_retries=RETRIES, retry_exceptions=[ChildProcessError])(run_task)

    def submit(settings: Settings, common: bytes, own: list[bytes]) -> Submitted:
        shared, task = ray.put(common), remote.options(num_cpus=settings["threads"])
        references = [task.remote(settings, shared, part) for part in own]

        def cancel() -> None:
            for reference in references:
                ray.cancel(reference)

        return [reference.future() for reference in references], cancel

    return submit


def main() -> None:
    """Reads the cluster's name and address. After that, an id with tasks starts a run, and one alone ends it."""
    # Whatever the libraries print must not get among the replies.
    output, turn = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)
    messages = map(unpack, iter(partial(read_part, sys.stdin.buffer), None))
    name, address = next(messages)
    try:
        submit = {b"Dask": connect_dask, b"Ray": connect_ray}[name](address.decode())
    except ImportError:
        sys.exit(NO_PACKAGE)
    runs: dict[bytes, Submitted] = {}

    def answer(run: bytes, part: int, future: Any) -> None:
        try:
            message = pack(run, b"%d" % part, future.result())
        except BaseException as error:
            message = pack(run, b"", f"{type(error).__name__}: {error}".encode())
        with turn, contextlib.suppress(OSError):
            output.write(pack(message))
            output.flush()

    for run, *rest in messages:
        if not rest:
            runs.pop(run)[1]()
            continue
        runs[run] = submit(json.loads(rest[0]), rest[1], rest[2:])
        for part, future in enumerate(runs[run][0]):
            future.add_done_callback(partial(answer, run, part))
    for _, cancel in runs.values():
        cancel()


if __name__ == "__main__":
    main()
