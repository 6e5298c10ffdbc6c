"""Our predicates against json-logic-js, the reference."""

import json
import math
import os
import random
import subprocess
from itertools import product
from pathlib import Path

from interop.rig.node import node_program, npm_modules
from meadows.jsonlogic import evaluate
from tests.routing.rules import ODD_VALUES

UNARY = ["!", "!!", "-", "+", "cat", "merge", "min"]
BINARY = ["==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "and", "or", "cat", "merge", "substr"]
BINARY += ["+", "-", "*", "/", "%", "min", "max"]
LOOPS = ["map", "filter", "all", "some", "none"]
PATHS = ["a", "b", "c", "absent", "a.0", "a.length", "b.a", "b.mood", "a.-1", "a.01", "a.0.0"]


def comparable(value):
    if isinstance(value, list):
        return list(map(comparable, value))
    if isinstance(value, dict):
        return {key: comparable(each) for key, each in value.items()}
    if type(value) in (int, float):
        return ("number", float(value)) if math.isfinite(value) else f"{json.dumps(value)}!"
    return value


def disagreements(cases):
    text = json.dumps(cases)
    reference = subprocess.run(
        [node_program(), Path(__file__).with_name("json_logic.cjs")],
        input=text.encode(),
        env={**os.environ, "NODE_PATH": str(npm_modules("json-logic", "json-logic-js@2.0.5"))},
        stdout=subprocess.PIPE,
        check=True,
    )
    outcomes = zip(json.loads(text), json.loads(reference.stdout), strict=True)
    return [(case, theirs) for case, theirs in outcomes if comparable(evaluate(*case)) != comparable(theirs)][:10]


def test_each_operator_on_each_pair_of_values():
    both, pairs = [{"var": "a"}, {"var": "b"}], [{"a": a, "b": b} for a, b in product(ODD_VALUES, repeat=2)]
    cases = [({name: both}, data) for name in BINARY for data in pairs]
    cases += [({name: both[:1]}, {"a": value}) for name in UNARY for value in ODD_VALUES]
    cases += [({"substr": ["meadows", *cut]}, None) for cut in product([-9, -2.5, -1, 0, 0.5, 2, 9], repeat=2)]
    assert disagreements(cases) == []


def random_rule(chance, depth):
    def some(count):
        return [random_rule(chance, depth - 1) for _ in range(count)]

    if not depth:
        path, constant = chance.choice(PATHS), chance.choice(ODD_VALUES[:-1])
        return chance.choice([{"var": path}, {"var": path}, {"var": [path, constant]}, constant])
    step = {chance.choice(BINARY): [{"var": "accumulator"}, {"var": "current"}]}
    return chance.choice(
        [
            *({chance.choice(BINARY): some(2)} for _ in range(3)),
            {chance.choice(UNARY): some(1)},
            {chance.choice(["<", "<=", "if", "and", "or", "+", "*", "max"]): some(3)},
            {chance.choice(LOOPS): [*some(1), {chance.choice(BINARY): [{"var": ""}, chance.choice([0, 1, "mood"])]}]},
            {"reduce": [*some(1), step, *some(1)]},
            {"missing": chance.sample(PATHS, 2)},
            {"missing_some": [chance.randrange(3), chance.sample(PATHS, 3)]},
        ]
    )


def test_nested_rules(soak):
    chance = random.Random(1)
    rules = [random_rule(chance, chance.randint(1, 2)) for _ in range(50_000 if soak else 2_000)]
    cases = [(rule, {key: chance.choice(ODD_VALUES) for key in "abc"}) for rule in rules for _ in range(3)]
    assert disagreements(cases) == []
