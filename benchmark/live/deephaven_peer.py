"""Deephaven's turn at the cases of cases.mts. It takes a trial as JSON, and prints the results as JSON.

Rows tick as in Deephaven's own benchmarks: a release filter lets more of a table in memory through in each cycle, and
one cycle follows another at once.
"""

import json
import math
import os
import socket
import sys
import tempfile
import time
from functools import partial

from deephaven_server import Server

KEYS = ["exchange", "symbol"]
VALUE = "value = price * 1.5 + 2"


def start(threads, scratch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {
        "PeriodicUpdateGraph.targetCycleDurationMillis": 0,
        "PeriodicUpdateGraph.updateThreads": threads,
        "OperationInitializationThreadPool.threads": threads,
        # These let it compute formulas in parallel.
        "QueryTable.statelessSelectByDefault": "true",
        "QueryTable.statelessFiltersByDefault": "true",
        # Otherwise a second run would be given the result of the first.
        "QueryTable.memoizeResults": "false",
        **{f"deephaven.{folder}Dir": scratch for folder in ["cache", "config", "data"]},
    }
    jvm_args = ["-XX:MaxRAMPercentage=50", *(f"-D{name}={value}" for name, value in settings.items())]
    Server(host="127.0.0.1", port=port, jvm_args=jvm_args).start()


def builds():
    """Each takes as many tables as it reads."""
    from deephaven import agg

    def latest_quote(trades, quotes):
        return trades.aj(quotes, [*KEYS, "ts"], "bid")

    aggregates = [agg.count_("n"), agg.sum_("total = price"), agg.avg("mean = price"), agg.max_("most = price")]
    return {
        "aj": latest_quote,
        "partitioned-aj": lambda trades, quotes: (
            trades.partition_by(KEYS).partitioned_transform(quotes.partition_by(KEYS), in_context(latest_quote)).merge()
        ),
        "update": lambda trades: trades.update(VALUE),
        "where": lambda trades: trades.where(["price > 500", "symbol != `AAPL`"]),
        "aggBy": lambda trades: trades.agg_by(aggregates, KEYS),
        "ticking-aj": latest_quote,
        "partitions": lambda trades: trades.partition_by(KEYS).proxy().update(VALUE).target.merge(),
    }


def in_context(build):
    from deephaven.execution_context import get_exec_ctx

    context = get_exec_ctx()

    def entered(left, right):
        with context:
            return build(left, right)

    return entered


def all_at_once(build, tables):
    began = time.perf_counter()
    result = build(*tables)
    return result, time.perf_counter() - began


def ticking(build, tables, cycle_rows, is_append_only):
    import jpy
    from deephaven.table import Table
    from deephaven.update_graph import exclusive_lock

    release = jpy.get_type("io.deephaven.engine.table.impl.select.IncrementalReleaseFilter")
    filters = [release(0, cycle_rows) for _ in tables]
    with exclusive_lock(tables[0]):
        inputs = [Table(table.j_table.where(each)) for table, each in zip(tables, filters)]
        result = build(*(Table(table.j_table.assertAppendOnly()) if is_append_only else table for table in inputs))
        for each in filters:
            each.start()
        began = time.perf_counter()
    for each in filters:
        each.waitForCompletion()
    with exclusive_lock(result):
        return result, (time.perf_counter() - began) / math.ceil(tables[0].size / cycle_rows)


def measure(run, case, tables):
    from deephaven.liveness_scope import liveness_scope

    build = builds()[case["name"]]
    with liveness_scope():
        result, seconds = run(build, tables[: build.__code__.co_argcount])
        (total,) = result.snapshot().select(f"sum = {case['check']}").sum_by().iter_tuple()
        return 1000 * seconds, result.size, float(total.sum)


def result_of(case, tables, trial):
    """Knowing that its inputs are append-only makes some operators faster and others slower, so both ways are timed."""
    ways = [partial(ticking, cycle_rows=trial["cycleRows"], is_append_only=flag) for flag in [True, False]]
    times = []
    for run in ways if case["isTicking"] else [all_at_once]:
        (_, rows, total), *warm = [measure(run, case, tables) for _ in range(trial["runs"] + 1)]
        times += [millis for millis, _, _ in warm]
    return {"times": times, "rows": rows, "sum": total}


def main(trial):
    # The results keep the real standard output to themselves.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    with tempfile.TemporaryDirectory(prefix="dunnart-peer-", ignore_cleanup_errors=True) as scratch:
        start(trial["threads"], scratch)
        from deephaven import parquet

        tables = [parquet.read(file).select() for file in trial["files"]]
        results = [result_of(case, tables, trial) for case in trial["cases"]]
        print(json.dumps(results), file=replies, flush=True)
    # The server's threads would keep the process.
    os._exit(0)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
