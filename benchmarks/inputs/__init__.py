"""Seeded inputs: texts, rules and logs."""
