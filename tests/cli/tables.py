"""Stores and edits records, without the time that tuning them would take."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

Row = dict[str, Any]

# Breaks a page, a comment, a string literal or a spreadsheet that does not keep it as text.
AWKWARD = '=1+2,"x" */ <script>alert(1)</script> ??/ é\n#error {0} \\'


def store(pooltune: Any, rows: list[Row]) -> None:
    """Each row needs at least a name, a problem and a schedule."""
    search = {"strategy": "auto", "space": {}, "budget_s": 0, "finished": True}
    search |= {"trials": 1, "seconds": 1, "at": "2025-01-01T00:00:00.000000Z"}
    rest = {"backend": "cpu", "device": "a device", "threads": 1, "cache": "hot", "bytes": 1}
    rest |= {"time_us": 2, "spread": 0, "floor_us": 1, "default_us": 3, "baselines": {}}
    rest |= {"search": search, "environment": {}}
    results = [rest | row for row in rows]
    Path("table.json").write_text(json.dumps({"format_version": 1, "results": results}))
    pooltune("db", "merge", "table.json")


def sql(statement: str, path: str = "pooltune.db") -> list[tuple[Any, ...]]:
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()
