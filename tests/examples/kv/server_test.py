"""Drives the kv example with raw sockets, with Redis's tools, and beside Redis itself."""

import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import unittest

from tests.support.servers import PATIENCE, Server, read_exactly, read_to_end, wait_until

KV = os.environ["KV"]
MIB = 1 << 20


def bulk(word):
    word = word if isinstance(word, bytes) else str(word).encode()
    return b"$%d\r\n%s\r\n" % (len(word), word)


def command(*words):
    return b"*%d\r\n" % len(words) + b"".join(map(bulk, words))


def exchange(client, requests):
    """Sends everything, half-closes, and only then reads."""
    client.sendall(requests)
    client.shutdown(socket.SHUT_WR)
    return read_to_end(client)


class KvTestCase(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(Server(KV, "--loops=3"))

    def expect(self, client, request, reply):
        client.sendall(request)
        self.assertTrue(read_exactly(client, len(reply)) == reply, request[:100])

    def ping(self, client):
        self.expect(client, b"PING\r\n", b"+PONG\r\n")


class ProtocolTest(KvTestCase):
    def test_100000_commands_and_a_half_close_get_every_reply_in_order(self):
        value = b"v" * 300
        requests, replies = [command("SET", "value", value)], [b"+OK\r\n"]
        for i in range(50_000):
            requests += [b"INCR n%d\r\n" % (i % 100), b"GET value\r\n"]
            replies += [b":%d\r\n" % (i // 100 + 1), bulk(value)]
        self.assertTrue(exchange(self.server.connect(), b"".join(requests)) == b"".join(replies))

    def test_values_are_binary_safe_up_to_the_limit(self):
        value = bytes(range(256)) * (32 * MIB // 256)
        client = self.server.connect()
        self.expect(client, command("SET", b"\0\r\n", value), b"+OK\r\n")
        self.expect(client, command("GET", b"\0\r\n") * 3, bulk(value) * 3)

    def test_an_mget_of_many_keys_keeps_their_order(self):
        keys = range(5000)
        requests = command("MSET", *(n for key in keys for n in (key, -key)))
        requests += command("MGET", *keys) + b"SET 4999 later\r\n" + command("MGET", *keys[:-1])
        values = [bulk(-key) for key in keys]
        replies = b"+OK\r\n*5000\r\n%s+OK\r\n*4999\r\n%s" % (
            b"".join(values),
            b"".join(values[:-1]),
        )
        self.assertTrue(exchange(self.server.connect(), requests) == replies)

    def test_keys_expire_without_being_read(self):
        client = self.server.connect()
        self.expect(client, b"SET late 1 EX 1000\nSET soon 1 PX 20\n", b"+OK\r\n" * 2)
        wait_until(lambda: exchange(self.server.connect(), b"DBSIZE\n") == b":1\r\n", "it is gone")

    def test_a_broken_frame_loses_only_its_connection(self):
        other = self.server.connect()
        for broken in [b"*1\r\n$x\r\n", b'GET "a\r\n', b"POST / HTTP/1.1\r\n", b"x" * 2 * MIB]:
            client = self.server.connect()
            client.sendall(b"SET a 1\r\n" + broken + b"\r\nSET a 2\r\n")
            self.assertRegex(read_to_end(client), rb"\A\+OK\r\n-ERR Protocol error: [^\r]*\r\n\Z")
            self.expect(other, b"GET a\r\n", bulk(1))

    def test_quit_answers_and_then_closes(self):
        client = self.server.connect()
        client.sendall(b"INCR a\r\nquit\r\nINCR a\r\n")
        self.assertEqual(read_to_end(client), b":1\r\n+OK\r\n")

    def test_a_signal_closes_connections_in_good_order(self):
        client = self.server.connect()
        self.ping(client)
        with client.dup() as survivor:
            self.server.stop(signal.SIGINT)
            self.assertEqual(read_to_end(survivor), b"")


class RedisToolsTest(KvTestCase):
    def run_tool(self, tool, *arguments, stdin=b""):
        words = [tool, "-h", "127.0.0.1", "-p", str(self.server.port), *arguments]
        done = subprocess.run(words, input=stdin, capture_output=True, timeout=PATIENCE, check=True)
        return done.stdout.decode()

    def test_redis_cli(self):
        self.assertEqual(self.run_tool("redis-cli", "set", "a", "two words"), "OK\n")
        self.assertEqual(self.run_tool("redis-cli", stdin=b"get a\nincr n\n"), "two words\n1\n")
        piped = self.run_tool("redis-cli", "--pipe", stdin=command("INCR", "n") * 1000)
        self.assertIn("errors: 0, replies: 1000", piped)

    def test_redis_benchmark(self):
        tests = "ping_inline,ping_mbulk,set,get,incr,mset"
        report = self.run_tool("redis-benchmark", "-t", tests, "-n", "1600", "-P", "16", "--csv")
        self.assertEqual(len(report.splitlines()), 7, report)
        self.assertGreaterEqual(
            int(self.run_tool("redis-cli", "get", "counter:__rand_int__")), 1600
        )

    def start_redis(self):
        path = self.enterContext(tempfile.TemporaryDirectory(dir="/tmp")) + "/redis"
        # Debian's redis-server is a link to this file of redis-tools, plus a system service.
        redis = subprocess.Popen(
            ["redis-server", "--port", "0", "--unixsocket", path, "--save", ""],
            executable=shutil.which("redis-server") or "redis-check-rdb",
            stdout=subprocess.DEVNULL,
        )
        self.addCleanup(redis.wait)
        self.addCleanup(redis.kill)
        client = self.enterContext(socket.socket(socket.AF_UNIX))
        wait_until(lambda: client.connect_ex(path) == 0, "Redis listens")
        client.settimeout(PATIENCE)
        return client

    def test_replies_equal_those_of_redis(self):
        rng = random.Random(1)
        numbers = ["0", "-7", "-0", "01", "+1", "1.5", " 1", "", "x", 2**63 - 1, -(2**63), 2**63]
        choices = {
            "k": [*"abcdefgh", ""],
            "v": [*numbers, "41", "v" * 2000, "two\r\nlines"],
            "n": [*numbers, "100000000"],
            "o": ["EX", "px", "ex", "other"],
        }
        shapes = ["ping", "ping v", "echo v", "get k", "set k v", "set k v", "set k v o n"]
        shapes += ["set k v o n o n", "set k v o", "del k k", "exists k k k", "incr k", "dbsize"]
        shapes += ["incrby k n", "mget k k k", "mset k v k v", "expire k n", "ttl k", "nope v"]
        requests = [b"\r\n*0\r\n*-1\r\n", b'SET \'a b\' "c\\x41\\n"\n  get   "a b"\r\n']
        for _ in range(5000):
            name, *kinds = rng.choice(shapes).split()
            words = [rng.choice(choices[kind]) for kind in kinds]
            words = rng.choice([words] * 20 + [words[:-1], [*words, "extra"]])
            requests.append(command(rng.choice([name, name.upper(), name.title()]), *words))
        requests = b"".join(requests) + b"QUIT\r\n"

        def replies(client):
            client.sendall(requests)
            for line in read_to_end(client).split(b"\r\n"):
                # Errors are worded differently, and a time to live runs down.
                near = [
                    t for t in (10**5, 10**8) if line[1:].isdigit() and 0 <= t - int(line[1:]) < 999
                ]
                yield b"-ERR" if line.startswith(b"-ERR") else near or line

        ours, theirs = list(replies(self.server.connect())), list(replies(self.start_redis()))
        for index, pair in enumerate(zip(ours, theirs, strict=False)):
            self.assertEqual(*pair, f"line {index}, after {theirs[max(index - 5, 0) : index]}")
        self.assertEqual(len(ours), len(theirs))
