"""The page's server, for one user on this machine.

It listens on loopback, and every address starts with a secret. The Host header is checked against
DNS rebinding, and the Origin header against requests that other pages make.
"""

import math
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Annotated, Any, TypeVar

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.serving import WSGIRequestHandler, make_server

from leastwise.editor import _edits, _tracing, _views
from leastwise.editor._workbench import ChangedOnDiskError, Tables, Workbench
from leastwise.io.results import to_json

_LOOPBACK = "127.0.0.1"
_MAX_REQUEST_BYTES = 2**24
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


_Pixels = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class _Edit(msgspec.Struct):
    tables: Tables


class _Run(_Edit):
    shown: int = 0


class _Save(_Edit):
    stamp: str | None


class _Check(_Edit):
    check: Tables


class _Click(_Edit):
    at: tuple[_Pixels, _Pixels]
    reach: _Pixels


class _Scale(_Edit):
    unit: str
    pixel_size: float = 1.0
    known: dict[str, float] = {}


_Request = TypeVar("_Request", bound=_Edit)


class _Unlogged(WSGIRequestHandler):
    def log_request(self, *_: object, **__: object) -> None:
        """Keep the terminal clear, and the secret out of logs."""


@contextmanager
def serving(bench: Workbench, port: int = 0) -> Iterator[str]:
    """Serve the page on a thread, and give its address. Port 0 is any that is free."""
    secret = secrets.token_urlsafe(24)
    # Bound here, since Werkzeug would end the process if the port were taken.
    with socket.create_server((_LOOPBACK, port)) as listener:
        app = _application(bench, secret)
        server = make_server(
            _LOOPBACK, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno()
        )
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{secret}/"
        finally:
            server.shutdown()


def _application(bench: Workbench, secret: str) -> Flask:
    app = Flask(__package__, static_url_path=f"/{secret}/static")
    app.config.update(TRUSTED_HOSTS=[_LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=_MAX_REQUEST_BYTES)

    @app.before_request
    def admit() -> None:
        has_secret = secrets.compare_digest(request.path.split("/")[1].encode(), secret.encode())
        if not has_secret or request.origin not in (None, f"http://{request.host}"):
            abort(403, "Open the whole address that `leastwise edit` printed.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.path.endswith(".js") and response.status_code == 200:
            response.mimetype = "text/javascript"  # The registry of Windows may say otherwise.
        return response

    @app.errorhandler(ValueError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> Response:
        # The page has only one recipe, so its path would be noise.
        path = bench.recipe._path
        problem = str(error).removeprefix(f"{path}: ").replace(f"{path} ", "The recipe ")
        problem = problem.removeprefix(f"{path}, ")
        status = 409 if isinstance(error, ChangedOnDiskError) else 422
        return _json({"problem": problem.encode(errors="replace").decode()}, status)

    @app.get(f"/{secret}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"/{secret}/recipe")
    def recipe() -> Response:
        bench.refresh()
        return _json(_views.opening(bench))

    @app.get(f"/{secret}/<any(picture, thumbnail):kind>/<int:index>")
    def picture(kind: str, index: int) -> Response:
        pixels = bench.pictures[_picture_index(bench, index)].pixels
        return Response(_views.png(pixels, is_thumbnail=kind == "thumbnail"), mimetype="image/png")

    @app.post(f"/{secret}/run")
    def run() -> Response:
        asked = _asked(_Run)
        return _json(_views.results(*bench.run(asked.tables), _picture_index(bench, asked.shown)))

    @app.post(f"/{secret}/trace")
    def trace() -> Response:
        asked = _asked(_Click)
        return _json(_tracing.trace(bench.pictures[0].pixels, complex(*asked.at), asked.reach))

    @app.post(f"/{secret}/from-master")
    def from_master() -> Response:
        asked = _asked(_Check)
        master = bench.pictures[0].pixels
        return _json(_edits.from_master(bench.edited(asked.tables), master, asked.check))

    @app.post(f"/{secret}/scale")
    def scale() -> Response:
        asked = _asked(_Scale)
        edited, size = bench.edited(asked.tables), asked.pixel_size
        if asked.known:
            size = float(
                f"{edited.calibrate(bench.pictures[0].pixels, asked.known).pixel_size:.7g}"
            )
        return _json(_edits.rescaled(edited, asked.unit, size))

    @app.post(f"/{secret}/save")
    def save() -> Response:
        asked = _asked(_Save)
        bench.save(asked.tables, asked.stamp)
        return _json({"stamp": bench.stamp})

    return app


def _picture_index(bench: Workbench, index: int) -> int:
    return index if index in range(len(bench.pictures)) else abort(404)


def _asked(kind: type[_Request]) -> _Request:
    asked = msgspec.json.decode(request.get_data(), type=kind)
    asked.tables = _with_infinities(asked.tables)
    return asked


def _with_infinities(value: Any) -> Any:
    """JSON has no infinity and TOML has no null, so one travels as the other."""
    if isinstance(value, dict):
        return {key: _with_infinities(entry) for key, entry in value.items()}
    return math.inf if value is None else value


def _json(value: object, status: int = 200) -> Response:
    return Response(to_json(value), status, mimetype="application/json")
