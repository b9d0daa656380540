"""What the kv example costs when it is idle, or when its clients overdo it."""

import resource
import time

from tests.examples.kv.server_test import MIB, KvTestCase, bulk, command
from tests.support.servers import PATIENCE, wait_until


class ResourceTest(KvTestCase):
    def test_an_idle_server_makes_no_wakeups(self):
        self.expect(self.server.connect(), b"SET a 1 EX 1000\r\n", b"+OK\r\n")

        def stays_asleep():
            before = self.server.wakeups(), self.server.cpu_seconds()
            time.sleep(1.5)
            return before == (self.server.wakeups(), self.server.cpu_seconds())

        wait_until(stays_asleep, "no thread runs for 1.5 s")

    def expect_to_cost_little(self, flood):
        """`flood` asks for 2 GB, and its client reads nothing."""
        other = self.server.connect()
        self.expect(other, command("MSET", "s", b"s" * 1000, "l", b"l" * MIB), b"+OK\r\n")
        before = self.server.resident_bytes()
        greedy = self.server.connect()
        greedy.setblocking(False)
        rest, refusals = memoryview(flood), 0
        while refusals < 100:
            try:
                sent = greedy.send(rest)
            except BlockingIOError:
                sent = 0
            rest, refusals = rest[sent:], 0 if sent else refusals + 1
            # This needs every loop.
            self.expect(other, b"DBSIZE\r\n", b":2\r\n")
        greedy.settimeout(PATIENCE)
        self.assertIn(greedy.recv(1), [b"$", b"*"])
        growth = self.server.resident_bytes(peak=True) - before
        print(f"the peak has grown by {growth / MIB:.0f} MiB")
        self.assertLess(growth, 64 * MIB)

    def test_unread_replies_of_a_long_value_cost_little(self):
        self.expect_to_cost_little(b"GET l\r\n" * 2000)

    def test_unread_replies_of_a_short_value_cost_little(self):
        self.expect_to_cost_little(command("GET", "s") * 2_000_000)

    def test_unread_replies_of_the_widest_mgets_cost_little(self):
        self.expect_to_cost_little((b"*1000001\r\n" + bulk("MGET") + bulk("s") * 1_000_000) * 2)

    def test_at_the_descriptor_limit_it_neither_spins_nor_stays_deaf(self):
        self.ping(first := self.server.connect())
        self.server.limit_descriptors(self.server.descriptors() + 5)
        clients = [self.server.connect() for _ in range(20)]
        wait_until(lambda: "Too many open files" in self.server.errors(), "it runs out")
        # A loop that spins never goes to sleep.
        before = self.server.wakeups()
        wait_until(lambda: self.server.wakeups() > before + 10, "it sleeps between attempts")
        self.ping(first)
        for client in clients:
            self.ping(client)
            client.close()

    def test_an_idle_connection_costs_under_a_kibibyte(self):
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        count = min(10_000, hard - 200)

        def add_clients(number):
            for _ in range(number):
                self.expect(self.server.connect(), b"GET a\r\n", b"$-1\r\n")

        add_clients(100)
        before = self.server.resident_bytes()
        add_clients(count)
        each = (self.server.resident_bytes() - before) / count
        print(f"{each:.0f} resident bytes for each of {count} connections")
        self.assertLess(each, 1024)
