"""Who gets in. The gate stands before a stand-in app, and requests are handed to it directly."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
import streamlit
from starlette.responses import PlainTextResponse

from ntm_lab import language
from ntm_lab.server import access
from ntm_lab.server.gate import Gate


@pytest.fixture
def listening_on(monkeypatch):
    def listen(address):
        monkeypatch.setattr(streamlit, "get_option", {"server.address": address}.get)
        access._listens_widely.cache_clear()

    monkeypatch.setenv(access.CLASS_VARIABLE, "")
    access.codes.cache_clear()
    yield listen
    access._listens_widely.cache_clear()
    access.codes.cache_clear()


def ask(path="/", host="localhost", cookie="", code=None, kind="http", arrived_at="127.0.0.1"):
    """The first message of the answer."""
    sent = []

    async def receive():
        return {"type": "http.request", "body": urlencode({"code": code}).encode()}

    async def send(message):
        sent.append(message)

    headers = [(b"host", host.encode()), (b"cookie", f"{access.COOKIE}={cookie}".encode())]
    scope = {"type": kind, "method": "POST" if code else "GET", "path": path, "scheme": "http"}
    scope |= {"query_string": b"step=3", "headers": headers, "server": (arrived_at, 8501)}
    with ThreadPoolExecutor() as thread:  # Playwright may be holding this thread's event loop
        thread.submit(asyncio.run, Gate(PlainTextResponse("inside"))(scope, receive, send)).result()
    return sent[0]


def enter(code, cookie=""):
    headers = dict(ask(code=code, cookie=cookie)["headers"])
    assert headers[b"location"] == b"?step=3"
    assert b"HttpOnly" in headers[b"set-cookie"]
    return headers[b"set-cookie"].decode().split(";")[0].partition("=")[2]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8501", 200),
        ("127.0.0.1", 200),
        ("[::1]:8501", 200),
        ("lab.example", 403),
        ("localhost.example", 403),
        ("[", 403),
        ("", 403),
    ],
)
def test_on_loopback_only_loopback_s_names_are_answered(listening_on, host, status):
    listening_on("127.0.0.1")
    assert ask(host=host)["status"] == status


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7", "lab.example", None])
def test_beyond_loopback_even_a_local_visitor_needs_the_code(listening_on, address):
    listening_on(address)
    for path in ("/", "/train", "/media/x.png", "/_stcore/upload_file/a/b"):
        assert ask(path)["status"] == 401
    assert ask("/_stcore/stream", kind="websocket")["type"] == "websocket.close"
    assert ask(cookie=enter(access.codes().student))["status"] == 200


def test_a_server_that_listens_more_widely_than_its_settings_say_asks_for_the_code(listening_on):
    listening_on("127.0.0.1")
    assert ask(arrived_at="192.0.2.7")["status"] == 401


def test_a_wrong_code_or_an_altered_pass_is_turned_away(listening_on):
    listening_on("0.0.0.0")
    given = enter(access.codes().student)
    for code in ("AAAA-AAAA", "密码", "x" * 5000):
        assert ask(code=code)["status"] == 401
    for altered in ("x" + given[1:], given[:-1], given.partition(".")[0], "é"):
        assert ask(cookie=altered)["status"] == 401


def test_the_code_may_be_typed_in_lower_case_or_full_width_letters(listening_on):
    listening_on("0.0.0.0")
    code = access.codes().student
    for typed in (code.lower().replace("-", " "), "".join(chr(ord(c) + 0xFEE0) for c in code)):
        assert not access.workspace_for(enter(typed)).is_owner


def test_new_codes_lock_everyone_out_until_they_rejoin_their_own_workspace(listening_on):
    listening_on("0.0.0.0")
    ann, bo = enter(access.codes().student), enter(access.codes().student)
    hers = access.workspace_for(ann)
    assert hers != access.workspace_for(bo)
    assert access.workspace_for(enter(access.codes().teacher)).is_owner
    access.renew_codes()
    access.codes.cache_clear()
    assert access.workspace_for(ann) is None
    assert access.workspace_for(enter(access.codes().student, cookie=ann)) == hers


@pytest.mark.parametrize(
    ("wishes", "chosen"),
    [(["zh-TW", "en"], "zh_CN"), (["fr", " en;q=0.8", "zh"], "en"), (["", "C.UTF-8"], "en")],
)
def test_the_first_wish_that_can_be_met_chooses_the_language(wishes, chosen):
    assert language.choose(wishes) == chosen
