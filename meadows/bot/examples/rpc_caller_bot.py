"""Calling services. Try `@caller echo hello world` or `@caller math add 2 3`."""

from meadows.bot import Bot, Context, ServiceError, UserError

bot = Bot("caller", "Calls the echo and math services, and posts their answers.")


async def call(context: Context, provider: str, service: str, text: str) -> str:
    # With its provider named, no other bot can answer a call, and it works from a private conversation too.
    request = context.call(service, text, provider=provider)
    bot.log(f"Sent {service} request {request.request_id}: {text}")
    try:
        answer = await request
    except (TimeoutError, ServiceError) as problem:
        raise UserError(str(problem)) from None
    bot.log(f"RPC response (req={request.request_id}): {answer}")
    return answer


@bot.command
async def echo(context: Context, text: str) -> str:
    """Have the echo service repeat the text."""
    return await call(context, "echo-svc", "echo", text)


@bot.command
async def math(context: Context, problem: str) -> str:
    """Have the math service add, subtract, multiply, divide or power two numbers."""
    return await call(context, "math-svc", "math", problem)


if __name__ == "__main__":
    bot.run()
