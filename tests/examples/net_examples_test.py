"""Runs the echo, proxy and demo examples."""

import os
import random
import socket
import struct
import subprocess
import threading
import time
import unittest

from tests.support.servers import PATIENCE, Server, read_exactly, read_to_end

MIB = 1 << 20


def run(program, *flags):
    words = [os.environ[program], *flags]
    return subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE)


class EchoTest(unittest.TestCase):
    def test_it_echoes_lines_and_refuses_an_endless_one(self):
        with Server(os.environ["ECHO"], "--loops=2") as server:
            self.assertEqual(server.lines, [f"listening on 127.0.0.1:{server.port}"])
            client = server.connect()
            client.sendall(b"one\r\n\ntwo\n" + b"x" * 2 * MIB)
            self.assertRegex(read_to_end(client), rb"\Aone\n\ntwo\nerror: a line is longer")

    def test_mistakes_in_the_flags_get_a_message(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = taken.getsockname()[1]
            mistakes = {
                f"--port={port}": f"127.0.0.1:{port}: Address already in use",
                "--port=70000": "70000",
                "7000": 'unexpected argument "7000"',
            }
            for flag, message in mistakes.items():
                done = run("ECHO", flag)
                self.assertEqual((done.returncode, done.stdout), (1, ""), flag)
                self.assertIn(message, done.stderr)


class ProxyTest(unittest.TestCase):
    def setUp(self):
        self.upstream = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.upstream.settimeout(PATIENCE)
        address = f"--upstream=127.0.0.1:{self.upstream.getsockname()[1]}"
        self.proxy = self.enterContext(Server(os.environ["PROXY"], "--loops=2", address))

    def tunnel(self):
        client = self.proxy.connect()
        server = self.enterContext(self.upstream.accept()[0])
        server.settimeout(PATIENCE)
        return client, server

    def test_it_carries_both_directions_and_each_half_close(self):
        client, server = self.tunnel()
        for sender, receiver in [(client, server), (server, client)]:
            data = random.Random(1).randbytes(8 * MIB)

            def send(sender=sender, data=data):
                sender.sendall(data)
                sender.shutdown(socket.SHUT_WR)

            thread = threading.Thread(target=send)
            thread.start()
            self.assertTrue(read_to_end(receiver) == data)
            thread.join()

    def test_a_side_that_does_not_read_holds_back_the_other(self):
        ends = self.tunnel()
        sent = {}
        for end in ends:
            end.setblocking(False)
            sent[end], refusals = 0, 0
            while refusals < 100:
                try:
                    sent[end] += end.send(bytes(MIB))
                    refusals = 0
                except BlockingIOError:
                    refusals += 1
                    time.sleep(0.002)
                # The kernel's four buffers account for up to 24 MiB.
                self.assertLess(sent[end], 48 * MIB)
            end.settimeout(PATIENCE)
        for sender, receiver in [ends, ends[::-1]]:
            self.assertEqual(len(read_exactly(receiver, sent[sender])), sent[sender])

    def test_a_reset_is_passed_on(self):
        client, server = self.tunnel()
        server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        server.close()
        self.assertRaises(ConnectionResetError, client.recv, 1)

    def test_an_upstream_that_is_down_resets_the_client(self):
        self.upstream.shutdown(socket.SHUT_RD)
        with self.assertRaises(ConnectionResetError):
            self.proxy.connect().recv(1)
        self.assertIn("Connection refused", self.proxy.errors())

    def test_a_shutdown_cuts_a_tunnel_that_stays_open(self):
        client, server = self.tunnel()
        with client.dup():
            self.proxy.stop()
        self.assertRaises(ConnectionResetError, server.recv, 1)


class DemoTest(unittest.TestCase):
    def test_it_checks_every_answer_and_reports(self):
        done = run("DEMO", "--rounds=20")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("15360 commands", done.stdout)
        self.assertRegex(done.stdout, r"\d+ messages per second\n.*p50 \d+ us, p99 \d+ us")
