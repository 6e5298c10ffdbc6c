"""JSON Logic predicates over labels, with regex_match, semver_match and semver_eq."""

from meadows.jsonlogic.meter import Meter, TooCostly
from meadows.jsonlogic.predicate import Predicate, evaluate

__all__ = ["Meter", "Predicate", "TooCostly", "evaluate"]
