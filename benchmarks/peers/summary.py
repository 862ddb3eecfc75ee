"""Turns the rows of a comparison into a table and a plot."""

import json
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from suites import Suite

Row = dict[str, Any]


def peer_times(row: Row) -> dict[str, float]:
    return {name: time for name, time in row["us"].items() if name not in ("pooltune", "floor")}


def speed_up(row: Row) -> float:
    return float(min(peer_times(row).values()) / row["us"]["pooltune"])


def over_floor(row: Row) -> float:
    return float(row["us"]["pooltune"] / row["us"]["floor"])


def group_of(row: Row) -> tuple[str, int]:
    return (row["layout"] or "").replace("channels_", ""), row["threads"]


def table_line(name: str, suite: Suite, layout: str, threads: int, rows: list[Row]) -> str:
    compared = [row for row in rows if peer_times(row)]
    if not compared:
        return f"| {name} | {layout} | {threads} | {len(rows)} | no peer ran | | | | |"
    ratios = list(map(speed_up, compared))
    target = suite.targets[layout == "last"]
    credited = [max(speed_up(r), target * (over_floor(r) <= suite.near_floor)) for r in compared]
    figures = [
        geometric_mean(ratios),
        geometric_mean(credited),
        min(ratios),
        geometric_mean(map(over_floor, rows)),
        geometric_mean(row["default_ratio"] for row in rows),
    ]
    cells = [name, layout, threads, len(rows), *(f"{figure:.2f}" for figure in figures)]
    return f"| {' | '.join(map(str, cells))} |"


def loss_line(suite: str, row: Row) -> str:
    peer = min(peer_times(row).items(), key=lambda item: item[1])[0]
    cells = [suite, *group_of(row), row["name"], peer, f"{speed_up(row):.2f}"]
    return f"| {' | '.join(map(str, cells))} | {over_floor(row):.2f} |"


def plot(rows: list[Row], path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "0", "font.size": 8})
    figure = Figure(figsize=(9, 8), layout="constrained")
    names = list(dict.fromkeys(row["name"] for row in rows))
    panels = figure.subplots(1, 2, sharey=True, sharex=True)
    for panel, layout in zip(panels, ("channels_first", "channels_last"), strict=True):
        chosen = [r for r in rows if r["layout"] == layout and r["threads"] == rows[0]["threads"]]
        for who in [*sorted({peer for row in rows for peer in peer_times(row)}), "pooltune"]:
            timed = [row for row in chosen if who in row["us"]]
            style: Any = {"color": "black", "marker": "D"} if who == "pooltune" else {"alpha": 0.7}
            ratios = [row["us"][who] / row["us"]["floor"] for row in timed]
            panel.scatter(ratios, [names.index(r["name"]) for r in timed], 14, label=who, **style)
        panel.set(xscale="log", xlabel="time ÷ floor", title=f"{layout}, f32")
        panel.grid(alpha=0.3)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].set_ylim(len(names), -1)
    panels[1].legend()
    figure.savefig(path, metadata={"Date": None})


def summarise(folder: Path, suites: dict[str, Suite]) -> str:
    """Writes the folder's README.md and plot from the suites that it holds, and gives the table."""
    paths = {name: folder / f"{name}.json" for name in suites}
    found = {name: json.loads(p.read_text())["rows"] for name, p in paths.items() if p.exists()}
    table = [
        "| Suite | Layout | Threads | Problems | Speed-up | Credited | Least | ÷ floor | Default |",
        "| --- | --- |" + " ---: |" * 7,
    ]
    losses = [
        "| Suite | Layout | Threads | Problem | Peer | Speed-up | ÷ floor |",
        "| --- | --- | ---: | --- | --- | ---: | ---: |",
    ]
    for suite, rows in found.items():
        for (layout, threads), group in groupby(sorted(rows, key=group_of), group_of):
            table.append(table_line(suite, suites[suite], layout, threads, list(group)))
        losses += [
            loss_line(suite, row) for row in rows if peer_times(row) and speed_up(row) < 0.95
        ]
    if "f32" in found:
        plot(found["f32"], folder / "f32.svg")
    text = [
        "# pooltune beside its peers\n",
        "Written by `scripts/compare-peers`. [docs/speed.md](../../docs/speed.md) gives the method",
        "and explains the columns; each suite's JSON file has its times, hardware and versions.\n",
        *table,
        "\n![Each layer's distance from the floor, at the fewest threads](f32.svg)\n"
        * ("f32" in found),
        "## Where a peer wins by more than 5%\n",
        *losses,
    ]
    (folder / "README.md").write_text("\n".join(text) + "\n")
    return "\n".join(table)
