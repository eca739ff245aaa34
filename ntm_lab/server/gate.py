"""The check that every request passes before Streamlit sees it."""

import html
import os
from pathlib import Path
from string import Template
from urllib.parse import parse_qs, urlsplit

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from ntm_base.messages import Message
from ntm_lab import language
from ntm_lab.server import access
from ntm_lab.server.lifespan import announce_codes

FORM = Path(__file__).with_name("gate.html")
MAX_FORM_BYTES = 1000
PASS_SECONDS = 180 * 24 * 3600
WRONG_HOST = Message(
    "This server answers only as localhost. To reach it by another name, start it with --class."
)
LABELS = {
    "prompt": Message("Enter the access code that your teacher gave you."),
    "label": Message("Access code"),
    "button": Message("Join the class"),
}
WRONG_CODE = Message("That is not the code. Try again.")


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or may_pass(HTTPConnection(scope)):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose(code=1008)(scope, receive, send)
        else:
            response = await turn_away(Request(scope, receive))
            await response(scope, receive, send)


def may_pass(connection: HTTPConnection) -> bool:
    arrived_at, _port = connection.scope["server"]
    if not access.open_to_class() and not access.is_loopback(arrived_at):
        # Another ASGI server runs the app, on an address that Streamlit's settings do not show.
        os.environ[access.CLASS_VARIABLE] = "1"
        announce_codes()
    if not access.open_to_class():
        # A web page can point its own name at 127.0.0.1, but cannot change the Host it sends.
        return access.is_loopback(host_of(connection))
    if connection.scope["path"] == "/_stcore/health":
        return True
    return access.workspace_for(connection.cookies.get(access.COOKIE, "")) is not None


def host_of(connection: HTTPConnection) -> str:
    try:
        return urlsplit("//" + connection.headers.get("host", "")).hostname or ""
    except ValueError:
        return ""


async def turn_away(request: Request) -> Response:
    """Ask for the code at the address that was asked for, so that a shared link still works."""
    reads = language.choose(request.headers.get("accept-language", "").split(","))
    if not access.open_to_class():
        return PlainTextResponse(language.translate(WRONG_HOST.template, reads), 403)
    messages = dict(LABELS)
    if request.method == "POST":
        earned = access.admit(await read_code(request), request.cookies.get(access.COOKIE, ""))
        if earned:
            response = RedirectResponse("?" + request.scope["query_string"].decode("latin-1"), 303)
            secure = request.scope["scheme"] == "https"
            response.set_cookie(access.COOKIE, earned, PASS_SECONDS, httponly=True, secure=secure)
            return response
        messages["mistake"] = WRONG_CODE
    texts = {key: html.escape(language.translate(m.template, reads)) for key, m in messages.items()}
    form = Template(FORM.read_text(encoding="utf-8"))
    page = form.substitute({"mistake": ""} | texts, language=reads.replace("_", "-"))
    return HTMLResponse(page, 401, {"Cache-Control": "no-store"})


async def read_code(request: Request) -> str:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            return ""
    return parse_qs(body.decode("latin-1")).get("code", [""])[0]
