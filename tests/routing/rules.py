"""Strategies for labels and predicates that often, but not always, meet."""

from hypothesis import strategies as st

from meadows.protocol import Label

ODD_VALUES = [
    *(None, True, False, 0, 1, 5, -1, 503, 1.0, 0.5, -2.5, 1e21, 1e-7, 0.000001, 2**53),
    *("", " ", "0", "1", "1.0", " 5\n", "5 apples", "0x1F", "1e21", "1_0", "٣", "-Infinity", "nan", "true", "null"),
    *("mood", "Mood", "1,2", "[object Object]"),
    *([], [5], ["mood"], [1, 2], [None], [[0.5]], ['a"b'], {}, {"a": 1, "mood": None}),
]
"""Those on which Python and JavaScript are likeliest to disagree."""

words = st.sampled_from(["mood", "Mood-2", "room", "ſK", "sk", "None", "1", "İx", "ix", "a"])
values = words | st.sampled_from([None, True, False, 0, 1, 1.0, -0.5, 2, "", ["mood"], {"mood": 1}])
versions = st.sampled_from(["1.0.0", "1.2.0", "2.0.0", "0.2.1"])
metadata = st.none() | st.dictionaries(st.sampled_from(["x", "y"]), values)
labels = st.builds(Label, words, words, versions, metadata)

paths = st.sampled_from(
    ["origin", "label", "label", "metadata.x", "metadata.x", "metadata.y", "metadata.x.0", "metadata"]
)
fields = st.builds(lambda path: {"var": path}, paths) | st.builds(lambda *both: {"var": list(both)}, paths, words)
constants = values.filter(lambda value: not isinstance(value, dict)) | st.lists(words, max_size=3)
operators = st.sampled_from(["==", "==", "===", "!=", "<", "<=", ">", ">=", "in"])
regexes = st.sampled_from(
    ["^mood$", "^MOOD", "oo", "sk", "(mood|room)-?", "ix|a", "^(?:ro)?om", r"\d", "m.od", "^room:"]
)
bounds = st.builds(
    lambda operator, bound: {operator: [{"var": "metadata.x"}, bound]},
    st.sampled_from(["<", "<=", ">", ">=", "=="]),
    st.sampled_from([-0.5, 0, 1, 2]),
)
conditions = st.one_of(
    st.builds(lambda *both: {"and": list(both)}, bounds, bounds),
    st.builds(lambda operator, field, constant: {operator: [field, constant]}, operators, fields, constants),
    st.builds(lambda operator, field, constant: {operator: [constant, field]}, operators, fields, constants),
    st.builds(lambda field, regex: {"regex_match": [field, regex]}, fields, regexes),
    st.builds(lambda wanted: {"semver_match": [wanted, {"var": "semver"}]}, st.sampled_from(["^1.0.0", ">=1.2.0"])),
    st.builds(lambda path: {"missing": [path]}, paths),
)
predicates = st.just({}) | st.recursive(
    conditions,
    lambda inner: (
        st.builds(
            lambda operator, parts: {operator: parts},
            st.sampled_from(["and", "and", "or"]),
            st.lists(inner, max_size=3),
        )
        | st.builds(lambda part: {"!": [part]}, inner)
    ),
    max_leaves=5,
)
