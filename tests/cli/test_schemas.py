"""The config's JSON Schema has to agree with the parser."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "share/schemas/config.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)
KEYS = SCHEMA["$defs"]["keys"]["properties"]
CASES = [json.loads(line) for line in (ROOT / "tests/conformance/cases.jsonl").open()]
SOUND = [case["problem"] for case in CASES if "refused" not in case]
BY_OP = {problem["op"].lower(): problem for problem in SOUND if "op" in problem}


def refusal(pooltune, config):
    """`export` reads a config, and with no database does nothing more."""
    command = [pooltune.executable, "export", "-"]
    done = subprocess.run(command, input=json.dumps(config), capture_output=True, text=True)
    return done.stderr if done.returncode == 2 else None


def test_takes_every_config_of_the_project():
    Draft202012Validator.check_schema(SCHEMA)
    VALIDATOR.validate({"defaults": {}, "problems": []})
    texts = [re.sub(r"(?m)^ *//.*", "", path.read_text()) for path in ROOT.glob("configs/*.json")]
    for config in SOUND + [json.loads(text) for text in texts]:
        VALIDATOR.validate(config)


def test_has_the_parsers_operators(pooltune):
    listed = re.search("one of (.*)", refusal(pooltune, {"op": "?"}))[1].split(", ")
    assert set(listed) == set(KEYS["op"]["anyOf"][0]["enum"]) == set(BY_OP)


@pytest.mark.parametrize("op", sorted(BY_OP))
def test_has_the_parsers_keys_and_words(pooltune, op):
    rules = SCHEMA["$defs"]["problem"]["allOf"]
    (rule,) = [rule for rule in rules if VALIDATOR.evolve(schema=rule["if"]).is_valid({"op": op})]
    for key in KEYS.keys() - {"op"}:
        said = refusal(pooltune, BY_OP[op] | {key: "?"}) or ""
        assert ("unknown key" not in said) == (key in rule["then"]["propertyNames"]["enum"]), key
        if words := re.search(f'{key} is "[?]"; it must be one of (.*)', said):
            for word in words[1].split(", "):
                VALIDATOR.validate({"defaults": {key: word.title()}, "problems": []})


@pytest.mark.parametrize(
    "change",
    [
        {"kernal": 2},
        {"kernel": 0},
        {"kernel": 1.5},
        {"kernel": [1, 1, 1, 1]},
        {"padding": -1},
        {"padding": [[0, 1, 2], 0]},
        {"padding": "mirror"},
        {"dtype": []},
        {"dtype": "i64"},
        {"shape": [4, 4]},
        {"shape": {"n": 1, "c": 1, "d": 4, "w": 4}},
        {"shape": None},
        {"op": None},
        {"p": 2},
        {"count": 0},
        {"name": 7},
        {"space": {"threads": "two"}},
    ],
)
def test_refuses_what_the_parser_refuses(pooltune, change):
    config = json.loads(Path(pooltune.config(change)).read_text())
    assert refusal(pooltune, config)
    assert not VALIDATOR.is_valid(config)
    assert not VALIDATOR.is_valid({"problems": config})
