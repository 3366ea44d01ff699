"""Runs printouts in pandas, Polars or PySpark. Reads {tables, programs} as JSON, and writes a result for each program."""

import ast
import datetime
import decimal
import json
import sys
from concurrent.futures import ThreadPoolExecutor

target, request = sys.argv[1], json.load(sys.stdin)
scope = {}

if target == "pandas":
    import pandas as pd

    read = pd.read_parquet

    def rows_of(frame):
        return [[None if pd.isna(value) else value for value in row] for row in frame.itertuples(index=False)]

elif target == "polars":
    import polars as pl

    read, rows_of = pl.read_parquet, pl.DataFrame.rows
else:
    from pyspark.sql import SparkSession

    scope["spark"] = SparkSession.builder.remote(request["url"]).getOrCreate()
    read = scope["spark"].read.parquet

    def rows_of(frame):
        return frame.collect()


scope |= {name.replace(".", "_"): read(path) for name, path in request["tables"]}


def run(program):
    *imports, chain = ast.parse(program).body
    names = dict(scope)
    try:
        exec(compile(ast.Module(imports, []), "printout", "exec"), names)
        frame = eval(compile(ast.Expression(chain.value), "printout", "eval"), names)
        return {"names": list(frame.columns), "rows": rows_of(frame)}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"[:500]}


def plain(value):
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    return float(value) if isinstance(value, decimal.Decimal) else value.item()


# Spark spends most of a small query waiting.
with ThreadPoolExecutor(4 if target == "pyspark" else 1) as pool:
    json.dump(list(pool.map(run, request["programs"])), sys.stdout, default=plain)
