"""The http example, driven by curl and `openssl s_client`."""

import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.net.tls.certificates import make_identity
from tests.support.servers import PATIENCE, Server, read_exactly

HTTP = os.environ["HTTP"]
LAST_REQUEST = b"GET /hello HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n"


def run(*command, stdin=b""):
    return subprocess.run(command, input=stdin, capture_output=True, timeout=PATIENCE)


def curl(*arguments, stdin=b""):
    return run("curl", "--disable", "--noproxy", "*", "--verbose", *arguments, stdin=stdin)


def s_client(server, *arguments):
    """Its output and its errors, after it has sent one request."""
    command = ["openssl", "s_client", "-ign_eof", "-connect", f"127.0.0.1:{server.port}"]
    result = run(*command, *arguments, stdin=LAST_REQUEST)
    return (result.stdout + result.stderr).decode(errors="replace")


class PlainTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server(HTTP, "--loops=2"))
        cls.url = f"http://127.0.0.1:{cls.server.port}"

    def test_requests_share_a_connection(self):
        result = curl(self.url + "/hello", self.url + "/hello/w%C3%B6rld", self.url + "/none")
        self.assertEqual(result.stdout.decode(), "Hello, world!\nHello, wörld!\nnothing is here\n")
        self.assertEqual(result.stderr.count(b"Connected to"), 1)

    def test_head(self):
        self.assertIn(b"Content-Length: 14\r\n", curl("--head", self.url + "/hello").stdout)

    def test_uploads_with_a_length_and_in_chunks(self):
        data = random.Random(1).randbytes(3_000_000)
        for how in ("--data-binary", "@-"), ("--upload-file", "-"):
            result = curl(*how, self.url + "/echo", stdin=data)
            self.assertTrue(result.stdout == data)
            self.assertIn(b"< HTTP/1.1 100 Continue", result.stderr)

    def test_an_upload_that_is_too_large(self):
        result = curl("--data-binary", "@-", self.url + "/echo", stdin=bytes(17 << 20))
        self.assertIn(b"< HTTP/1.1 413", result.stderr)

    def test_a_streamed_response_in_both_versions(self):
        lines = "".join(f"line {number}\n" for number in range(1, 2001))
        for version in "--http1.1", "--http1.0":
            self.assertEqual(curl(version, self.url + "/lines?count=2000").stdout.decode(), lines)
        self.assertIn(b"< HTTP/1.1 400", curl(self.url + "/lines?count=many").stderr)

    def test_an_actor_counts_requests_from_every_loop(self):
        counts = [int(curl("-X", "POST", self.url + "/counters/a").stdout) for _ in range(4)]
        self.assertEqual(counts, [1, 2, 3, 4])

    def test_a_signal_ends_it_although_a_client_is_idle(self):
        with Server(HTTP) as server:
            client = server.connect()
            client.sendall(b"GET /hello HTTP/1.1\r\nHost: test\r\n\r\n")
            self.assertEqual(read_exactly(client, 12), b"HTTP/1.1 200")
            with client.dup():
                server.stop()


class TlsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.certificate, key = make_identity(cls.folder, "server")
        cls.flags = [f"--certificate={cls.certificate}", f"--key={key}"]
        cls.server = cls.enterClassContext(Server(HTTP, *cls.flags))

    def test_curl_verifies_it_and_gets_its_upload_back(self):
        data = random.Random(2).randbytes(3_000_000)
        url = f"https://127.0.0.1:{self.server.port}/echo"
        result = curl("--cacert", self.certificate, "--data-binary", "@-", url, stdin=data)
        self.assertTrue(result.stdout == data, result.stderr)

    def test_s_client_speaks_both_versions_and_sees_a_proper_end(self):
        for version in "1_2", "1_3":
            output = s_client(
                self.server, f"-tls{version}", "-CAfile", self.certificate, "-alpn", "h2,http/1.1"
            )
            self.assertIn("New, TLSv" + version.replace("_", "."), output)
            self.assertIn("Verification: OK", output)
            self.assertIn("ALPN protocol: http/1.1", output)
            self.assertIn("Hello, world!", output)
            self.assertIn("\nclosed\n", output)

    def test_an_older_version_is_refused(self):
        output = s_client(self.server, "-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0")
        self.assertIn("alert protocol version", output)

    def test_mutual_tls_admits_a_known_client_and_resumes_its_session(self):
        certificate, key = make_identity(self.folder, "client")
        session = str(self.folder / "session")
        with Server(HTTP, *self.flags, f"--client_ca={certificate}") as server:
            self.assertNotIn("Hello, world!", s_client(server))
            output = s_client(server, "-cert", certificate, "-key", key, "-sess_out", session)
            self.assertIn("Hello, world!", output)
            output = s_client(server, "-sess_in", session)
            self.assertIn("Reused, TLSv1.3", output)
            self.assertIn("Hello, world!", output)

    def test_a_missing_key_is_named(self):
        result = run(HTTP, "--port=0", self.flags[0], "--key=absent.key")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(b"absent.key", result.stderr)
