"""A service with typed arguments and errors. Try `meadows call math "power 2 10"`."""

import math
import operator
from collections.abc import Callable
from typing import Literal

from meadows.bot import Bot, UserError

bot = Bot("math-svc", "Offers service:math.")

OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": math.pow,
}


@bot.service("math")
async def calculate(operation: Literal["add", "subtract", "multiply", "divide", "power"], a: float, b: float) -> str:
    try:
        return f"{OPERATIONS[operation](a, b):.15g}"
    except (ArithmeticError, ValueError) as problem:
        raise UserError(f"That has no answer: {problem}.") from None


if __name__ == "__main__":
    bot.run()
