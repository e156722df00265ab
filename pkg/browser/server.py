"""A static file server on loopback."""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

# Windows takes types from its registry, where these are often wrong, and browsers insist on them.
MEDIA_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}


@contextmanager
def serve(
    site: Path,
    files: Mapping[str, Path] = {},
    endpoints: Mapping[str, Callable[[bytes], bytes]] = {},
    isolated: bool = True,
) -> Iterator[str]:
    """Serve `site`, and yield its URL, which ends in a slash.

    `files` maps names at the top of the site to files or folders elsewhere, and may change meanwhile. `endpoints` maps
    names to functions that answer a POST. The URL holds a secret, which keeps out other pages and other local users.
    An `isolated` page gets precise timers and WebAssembly threads.
    """
    prefix = f"/{secrets.token_urlsafe(16)}/"

    class Handler(SimpleHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        extensions_map = MEDIA_TYPES

        def parse_request(self) -> bool:
            if not super().parse_request():
                return False
            if not self.path.startswith(prefix):
                self.send_error(HTTPStatus.NOT_FOUND)
                return False
            return True

        def translate_path(self, path: str) -> str:
            inside = urlsplit(path).path.removeprefix(prefix)
            top, _, rest = inside.partition("/")
            root, inside = (files[unquote(top)], rest) if unquote(top) in files else (site, inside)
            self.directory = str(root)
            return super().translate_path(inside)

        def do_POST(self) -> None:
            if not (endpoint := endpoints.get(self.path.removeprefix(prefix))):
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            body = endpoint(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def end_headers(self) -> None:
            if isolated:
                self.send_header("Cross-Origin-Opener-Policy", "same-origin")
                self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

        def handle(self) -> None:
            with suppress(ConnectionError):  # A browser that closes drops its open requests.
                super().handle()

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()
