"""The HTML report."""

from html.parser import HTMLParser
from pathlib import Path

from tables import AWKWARD, store


class Page(HTMLParser):
    """Each piece of text, with the tags and classes that it is inside."""

    def __init__(self, source):
        super().__init__()
        self.open, self.texts, self.attributes, self.tags = [], [], set(), set()
        self.feed(source)
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}
        if tag not in ("meta", "br"):
            self.open.append((tag, dict(attributes).get("class")))

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, data):
        self.texts.append(({part for pair in self.open for part in pair}, data))

    def inside(self, *wanted):
        return [text for around, text in self.texts if around >= set(wanted)]


def test_shows_every_trial_and_the_winner(pooltune):
    pooltune("tune", pooltune.config(), "--budget", 0.2)
    (record,) = pooltune.rows("db", "show")
    pooltune("report", "-o", "report.html")
    page = Page(Path("report.html").read_text())
    cells = [title.rpartition(": ")[0] for title in page.inside("figure", "title")]
    assert sorted(cells) == sorted(trial["schedule"] for trial in record["trials"])
    assert [title.rpartition(": ")[0] for title in page.inside("won", "title")] == [
        record["schedule"]
    ]
    assert page.inside("won", "text") == ["1.00"]
    assert not page.tags & {"script", "link", "img"} and "src" not in page.attributes


def test_has_a_section_per_device_and_keeps_names_as_text(pooltune):
    def record(name, channels, **rest):
        problem = {"op": "max_pool", "shape": [1, channels, 8], "kernel": 2}
        return {"name": name, "problem": problem, "schedule": "some"} | rest

    odd = record(AWKWARD, 1, device=AWKWARD, baselines={AWKWARD: 5}, floor_us=0, default_us=None)
    store(pooltune, [odd, record("near", 1), record("remote", 2, time_us=8, baselines={"peer": 4})])
    page = Page(pooltune("report").stdout)
    assert "script" not in page.tags
    assert [title[:31] for title in page.inside("h2")] == [AWKWARD[:31], "a device"]
    assert [name for name in page.inside("summary") if name in ("near", "remote")] == [
        "remote",
        "near",
    ]
    assert {"4.00×", "0.75×", "0.50×"} <= set(page.inside("summary", "b"))


def test_says_when_there_is_nothing(pooltune):
    assert "nothing was written" in pooltune("report", code=2).stderr
    assert "not tuned" in pooltune("report", pooltune.config(), code=1).stderr
