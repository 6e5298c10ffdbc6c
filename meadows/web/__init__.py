"""Serves the web app: one page and its assets, all from `bundle/`."""

import asyncio
import logging
from html import escape

from aiohttp import web

from meadows.protocol.program import PROGRAM
from meadows.web.bundling import BUNDLE, BundlingFailed, ensure_bundle

logger = logging.getLogger("meadows")

# The second line of defence, should hostile HTML ever get past DOMPurify.
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "form-action 'none'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types dompurify",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def add_page_routes(app: web.Application) -> None:
    app.router.add_get("/", _page)
    app.router.add_get("/assets/{name:[A-Za-z0-9][A-Za-z0-9-]*[.][a-z0-9]+}", _asset)


async def _page(request: web.Request) -> web.Response:
    try:
        html = await asyncio.to_thread(_current_page)
    except BundlingFailed as failure:
        logger.error("%s", failure)
        raise web.HTTPServiceUnavailable(text="The page could not be bundled. The server's log says why.") from None
    return web.Response(body=html, content_type="text/html", charset="utf-8", headers=_HEADERS)


def _current_page() -> bytes:
    ensure_bundle()
    page = (BUNDLE / "index.html").read_bytes()
    return page.replace(b'name="program" content="meadows"', f'name="program" content="{escape(PROGRAM)}"'.encode())


async def _asset(request: web.Request) -> web.FileResponse:
    name = request.match_info["name"]
    file = BUNDLE / "assets" / name
    named_by_content = name != "licences.txt" and file.is_file()
    caching = {"Cache-Control": "public, max-age=31536000, immutable"} if named_by_content else {}
    return web.FileResponse(file, headers={**_HEADERS, **caching})
