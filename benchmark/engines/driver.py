"""Serves one peer to python.mts: `driver.py Polars|Spark THREADS`, then a JSON call per line of input."""

import json
import os
import sys
import tempfile
import time


class Polars:
    def __init__(self, threads, _scratch):
        os.environ["POLARS_MAX_THREADS"] = threads
        import polars

        self.polars = polars
        self.context = polars.SQLContext()
        self.frames = {}

    def version(self):
        return self.polars.__version__

    def add_table(self, name, file, source):
        read = self.polars.read_parquet if source == "memory" else self.polars.scan_parquet
        self.frames[name] = read(file).lazy()
        self.context.register(name, self.frames[name])

    def collect(self, sql):
        # Where its own API is faster than its SQL, a workload gives a Python expression over the tables.
        if sql.startswith("python:"):
            return eval(sql.removeprefix("python:"), {"pl": self.polars, **self.frames})
        return self.context.execute(sql).collect(engine="streaming")

    def run(self, sql):
        self.collect(sql)

    def best(self, frame, runs, least_millis):
        build = eval(f"lambda: ({frame})", {"pl": self.polars, "c": self.polars.col, **self.frames})
        times = []
        for engine in ("in-memory", "streaming"):
            own = []
            while len(own) <= runs or sum(own) < least_millis:
                start = time.perf_counter()
                result = build().collect(engine=engine)
                own.append((time.perf_counter() - start) * 1000)
                rows = result.height
                del result
            times += own[1:]
        return {"time": min(times), "rows": rows}

    def answer(self, sql):
        frame = self.collect(sql)
        return answer(frame.schema.items(), frame.rows())


class Spark:
    def __init__(self, threads, scratch):
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        from pyspark.sql import SparkSession

        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": f"{memory // 2 >> 20}m",
            "spark.local.dir": scratch,
            "spark.log.level": "ERROR",
            "spark.sql.warehouse.dir": scratch,
            # The defaults, 200 partitions and 10 MB, suit a cluster and would slow one machine down.
            "spark.sql.shuffle.partitions": 2 * int(threads),
            "spark.sql.autoBroadcastJoinThreshold": "64m",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        self.session = SparkSession.builder.master(f"local[{threads}]").config(map=settings).getOrCreate()

    def version(self):
        return self.session.version

    def add_table(self, name, file, source):
        self.session.read.parquet(file).createOrReplaceTempView(name)
        if source == "memory":
            self.session.sql(f"cache table {name}")

    def run(self, sql):
        self.session.sql(sql).collect()

    def answer(self, sql):
        frame = self.session.sql(sql)
        return answer(frame.dtypes, frame.collect())


def answer(columns, rows):
    return {"columns": [{"name": name, "type": str(kind)} for name, kind in columns], "rows": rows}


def main(peer, threads):
    # Replies keep the real standard output to themselves; whatever a peer prints goes to standard error.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    with tempfile.TemporaryDirectory(prefix="dunnart-peer-", ignore_cleanup_errors=True) as scratch:
        engine = {"Polars": Polars, "Spark": Spark}[peer](threads, scratch)
        for line in sys.stdin:
            method, *args = json.loads(line)
            print(json.dumps(getattr(engine, method)(*args), default=str), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
