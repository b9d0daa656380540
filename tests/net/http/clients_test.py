"""Pinwheel's HTTP client against nginx, and its WebSocket client against python3-websockets."""

import asyncio
import io
import os
import random
import socket
import ssl
import subprocess
import tempfile
import unittest
from pathlib import Path

import websockets

from tests.net.tls.certificates import make_identity
from tests.support.servers import PATIENCE

# nginx takes over the listening sockets that its variable NGINX names. Only root heeds "user".
NGINX = """
daemon off; user root; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path temp; fastcgi_temp_path temp; proxy_temp_path temp;
  scgi_temp_path temp; uwsgi_temp_path temp;
  server {{
    listen 127.0.0.1:{plain};
    listen 127.0.0.1:{secure} ssl;
    ssl_certificate {certificate}; ssl_certificate_key {key};
    ssl_protocols TLSv1.2 TLSv1.3;
    root .;
    location = /count {{ return 200 "$connection_requests"; }}
    location = /last {{ keepalive_timeout 0; return 200 "bye"; }}
    location = /chunked {{ alias data; ssi on; ssi_types *; }}
    location = /unframed {{ alias data; ssi on; ssi_types *; chunked_transfer_encoding off; }}
    location = /length {{ return 200 "$content_length"; }}
    location = /upload {{ proxy_pass http://127.0.0.1:{plain}/length; }}
  }}
}}
"""


def fetch(authority, *requests):
    """A (status, body) or the text of an error for each (method, URL, body)."""
    arguments = [part for request in requests for part in request]
    command = [os.environ["FETCH"], authority, *arguments]
    output = io.BytesIO(subprocess.check_output(command, timeout=PATIENCE))
    results = []
    while line := output.readline().decode():
        status, rest = line.split(" ", 1)
        results.append(rest if status == "error" else (int(status), output.read(int(rest))))
    return results


class ClientsTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.certificate, self.key = make_identity(self.folder, "server")

    def start_nginx(self):
        sockets = [self.enterContext(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
        plain, secure = (each.getsockname()[1] for each in sockets)
        for each in sockets:
            each.setblocking(False)
        (self.folder / "nginx.conf").write_text(
            NGINX.format(plain=plain, secure=secure, certificate=self.certificate, key=self.key)
        )
        descriptors = [each.fileno() for each in sockets]
        nginx = subprocess.Popen(
            ["/usr/sbin/nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"],
            env={"NGINX": "".join(f"{descriptor};" for descriptor in descriptors)},
            pass_fds=descriptors,
        )
        self.enterContext(nginx)
        self.addCleanup(nginx.terminate)
        return f"http://127.0.0.1:{plain}", f"https://localhost:{secure}"

    def test_http_and_https_against_nginx(self):
        data = random.Random(1).randbytes(500_000).hex().encode()
        (self.folder / "data").write_bytes(data)
        plain, secure = self.start_nginx()
        cases = [
            ("GET", "/data", "", data),
            ("HEAD", "/data", "", b""),
            ("GET", "/chunked", "", data),
            ("POST", "/upload", "x" * 100_000, b"100000"),
            ("STREAM", "/upload", "x" * 100_000, b"100000"),
            ("GET", "/count", "", b"6"),
            ("GET", "/last", "", b"bye"),
            ("GET", "/count", "", b"1"),
            ("GET", "/unframed", "", data),
        ]
        for server in plain, secure:
            requests = [(method, server + path, body) for method, path, body, _ in cases]
            results = fetch(self.certificate, *requests)
            for (method, path, _, body), result in zip(cases, results, strict=True):
                self.assertTrue(result == (200, body), f"{method} {server}{path}: {result!s:.200}")

        stranger, _ = make_identity(self.folder, "stranger")
        self.assertIn("verify failed", fetch(stranger, ("GET", secure + "/count", ""))[0])

    def test_websocket_against_python(self):
        closes = asyncio.Queue()

        async def reply_in_fragments(client):
            text = await client.recv()
            await (await client.ping())
            await client.send([text[:3], text[3:], "!"])
            await client.wait_closed()
            closes.put_nowait((client.close_code, client.close_reason))

        async def converse(scheme, context):
            async with websockets.serve(reply_in_fragments, "127.0.0.1", 0, ssl=context) as server:
                url = f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
                text = "grüße " * 12_000
                results = await asyncio.to_thread(fetch, self.certificate, ("WS", url, text))
                self.assertTrue(results == [(4000, (text + "!").encode())], f"{results!s:.200}")
                self.assertEqual(await asyncio.wait_for(closes.get(), PATIENCE), (4000, "done"))

        async def converse_both_ways():
            await converse("ws", None)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate, self.key)
            await converse("wss", context)

        asyncio.run(converse_both_ways())
