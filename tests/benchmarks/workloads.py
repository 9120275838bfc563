"""The work that race.py times: each workload's data, and its logic for each engine."""

from collections.abc import Callable
from dataclasses import dataclass

import duckdb
import polars as pl

Json = dict[str, object]


@dataclass(frozen=True)
class Type:
    """One type, as each engine names it."""

    sql: str
    polars: pl.DataType
    samovar: Json


TEXT = Type("varchar", pl.String(), {"type": "string"})
INTEGER = Type("bigint", pl.Int64(), {"type": "integer"})
FLOAT = Type("double", pl.Float64(), {"type": "number"})
MONEY = Type("decimal(10,2)", pl.Decimal(10, 2), {"type": "bignumber", "length": 10, "precision": 2})
TIMESTAMP = Type("timestamp", pl.Datetime("us"), {"type": "timestamp"})


@dataclass(frozen=True)
class Workload:
    rows: int
    columns: dict[str, tuple[Type, str]]
    """Each column's type, and the SQL that makes its value in row `i`."""
    sql: str
    polars: Callable[[pl.LazyFrame], pl.LazyFrame]
    steps: list[tuple[str, Json]]
    """The type and config of each step between the reader and the writer."""
    ordered: bool = True
    lookup: str | None = None
    """SQL for the rows of `lookup.csv`, which feeds the first step's `lookup` input by its integer `id`."""
    checked_by: str = ""
    """What makes DuckDB's order Samovar's, where the peers are timed free to choose their own."""

    def generate(self, rows: int) -> None:
        values = ", ".join(f"({value})::{kind.sql} as {name}" for name, (kind, value) in self.columns.items())
        duckdb.sql(f"copy (select {values} from range({rows}) numbers(i)) to 'in.csv'")
        if self.lookup:
            duckdb.sql(f"copy ({self.lookup}) to 'lookup.csv'")

    def sql_types(self) -> dict[str, str]:
        return {name: kind.sql for name, (kind, _) in self.columns.items()}

    def polars_types(self) -> dict[str, pl.DataType]:
        return {name: kind.polars for name, (kind, _) in self.columns.items()}

    def has_floats(self) -> bool:
        """Engines spell the same float in different ways, so such output is compared as numbers."""
        return any(kind is FLOAT for kind, _ in self.columns.values())

    def reader(self) -> Json:
        fields = [{"name": name, **kind.samovar} for name, (kind, _) in self.columns.items()]
        return {"path": "in.csv", "fields": fields}

    def pipeline(self) -> Json:
        chain = [("csv-input", self.reader()), *self.steps, ("csv-output", {"path": "${output}"})]
        following = [[step_type] for step_type, _ in chain[1:]] + [[]]
        steps: list[Json] = [
            {"name": step_type, "type": step_type, "config": config, "connections": connections}
            for (step_type, config), connections in zip(chain, following, strict=True)
        ]
        if self.lookup:
            table = {"path": "lookup.csv", "fields": [{"name": "id", **INTEGER.samovar}]}
            hop = {"to": self.steps[0][0], "as": "lookup"}
            steps.append({"name": "table", "type": "csv-input", "config": table, "connections": [hop]})
        return {"steps": steps}


def below(limit: int, salt: int) -> str:
    """SQL for a whole number from 0 that looks random, and is the same in every run."""
    return f"(hash(i, {salt}) % {limit})::bigint"


def one_of(choices: list[str], salt: int) -> str:
    return f"[{', '.join(choices)}][1 + {below(len(choices), salt)}]"


def calculate(name: str, expression: str) -> tuple[str, Json]:
    return "calculate", {"fields": [{"name": name, "expression": expression}]}


def group_by(key: str, **totals: str) -> tuple[str, Json]:
    aggregates = [{"name": name, "expression": expression} for name, expression in totals.items()]
    return "group-by", {"keys": [key], "aggregates": aggregates}


NOTES = ["null", "'fragile, this side up'", """'a 12" pot'""", *["'ref ' || md5(i::varchar)[:12]"] * 7]
ORDERS = {
    "order_id": (INTEGER, "i"),
    "customer_id": (INTEGER, below(200_000, 1)),
    "region": (TEXT, one_of(["'north'", "'south'", "'east'", "'west'", "'Île-de-France'", "'华北'"], 2)),
    "status": (TEXT, one_of(["'paid'", "'paid'", "'paid'", "'open'", "'cancelled'"], 3)),
    "sku": (TEXT, f"'SKU-' || {below(50_000, 4)}"),
    "quantity": (INTEGER, f"1 + {below(20, 5)}"),
    "price": (MONEY, f"{below(100_000, 6)} / 100"),
    "ordered_at": (TIMESTAMP, f"timestamp '2024-01-01' + to_seconds({below(60_000_000, 7)})"),
    "note": (TEXT, one_of(NOTES, 8)),
}

SENTENCE = """'The box said "fragile", but the tea, the pot and both cups arrived whole. '"""

WORKLOADS = {
    "clean": Workload(
        rows=5_000_000,
        columns=ORDERS,
        sql="select *, quantity * price as total from {source} where status <> 'cancelled'",
        polars=lambda frame: frame.filter(pl.col("status") != "cancelled").with_columns(
            total=pl.col("quantity") * pl.col("price")
        ),
        steps=[("filter", {"where": "status <> 'cancelled'"}), calculate("total", "quantity * price")],
    ),
    "aggregate": Workload(
        rows=5_000_000,
        columns=ORDERS,
        sql="select customer_id, count(*) as orders, sum(quantity * price) as spent, "
        "max(ordered_at) as latest from {source} group by customer_id",
        polars=lambda frame: frame.group_by("customer_id").agg(
            orders=pl.len(),
            spent=(pl.col("quantity") * pl.col("price")).sum(),
            latest=pl.col("ordered_at").max(),
        ),
        steps=[
            group_by(
                "customer_id", orders="count(*)", spent="sum(quantity * price)", latest="max(ordered_at)"
            )
        ],
        ordered=False,
    ),
    "sort": Workload(
        rows=5_000_000,
        columns=ORDERS,
        sql="select * from {source} order by ordered_at desc, order_id",
        polars=lambda frame: frame.sort(["ordered_at", "order_id"], descending=[True, False]),
        steps=[("sort", {"by": [{"field": "ordered_at", "descending": True}, "order_id"]})],
    ),
    "lookup": Workload(
        rows=5_000_000,
        columns=ORDERS,
        lookup="select i as id, 'Shop ' || md5(i::varchar)[:8] as name, 'Town ' || i % 900 as city "
        "from range(190000) t(i)",
        sql="select orders.*, name, city from {source} orders left join 'lookup.csv' on customer_id = id",
        checked_by="order by order_id",
        polars=lambda frame: frame.join(
            pl.scan_csv("lookup.csv"), left_on="customer_id", right_on="id", how="left"
        ),
        steps=[("lookup", {"keys": [{"field": "customer_id", "lookup": "id"}], "values": ["name", "city"]})],
    ),
    "narrow": Workload(
        rows=300_000,
        columns={
            f"c{n}": (INTEGER, below(1000, n))
            if n % 4
            else (TEXT, one_of(["'Y'", "'N'", "'n/a'", "null"], n))
            for n in range(200)
        },
        sql="select *, c2 + c3 as total from {source} where c1 >= 100",
        polars=lambda frame: frame.filter(pl.col("c1") >= 100).with_columns(
            total=pl.col("c2") + pl.col("c3")
        ),
        steps=[("filter", {"where": "c1 >= 100"}), calculate("total", "c2 + c3")],
    ),
    "quoted": Workload(
        rows=500_000,
        columns={
            "id": (INTEGER, "i"),
            "stars": (INTEGER, f"1 + {below(5, 1)}"),
            "review": (TEXT, f"repeat({SENTENCE}, 1 + {below(20, 2)}) || chr(10) || md5(i::varchar)"),
        },
        sql="select * from {source} where stars > 1",
        polars=lambda frame: frame.filter(pl.col("stars") > 1),
        steps=[("filter", {"where": "stars > 1"})],
    ),
    "floats": Workload(
        rows=2_000_000,
        columns={f"x{n}": (FLOAT, f"{below(10**9, n)} / {1000 if n % 2 else 7919}") for n in range(8)},
        sql="select *, x1 * x2 as product from {source} where x0 > 10000",
        polars=lambda frame: frame.filter(pl.col("x0") > 10000).with_columns(
            product=pl.col("x1") * pl.col("x2")
        ),
        steps=[("filter", {"where": "x0 > 10000"}), calculate("product", "x1 * x2")],
    ),
}
