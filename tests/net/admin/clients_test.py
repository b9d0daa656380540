"""The admin endpoint of an example server, as promtool, a browser and plain requests see it."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from tests.support.browser import Browser
from tests.support.servers import PATIENCE, Server, wait_until

MARKUP = "<img src=x onerror=alert(1)>"


def get(port, path, headers=None):
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    with contextlib.closing(link):
        link.request("GET", path, headers=headers or {})
        return link.getresponse().read()


def admin_port(server):
    return int(server.expect(r"^admin on 127\.0\.0\.1:(\d+)$")[1])


class ShopTest(unittest.TestCase):
    def setUp(self):
        self.shop = self.enterContext(Server(os.environ["SHOP"], "--loops=2", "--admin_port=0"))
        self.admin = admin_port(self.shop)

    def buy(self, item, headers=None):
        return get(self.shop.port, "/buy?item=" + quote(item), headers)

    def test_promtool_accepts_the_metrics(self):
        for item in [b"pen", b"pen", b'"}\\\n', b"\xff\xc3"]:
            self.assertEqual(self.buy(item), b"OK")
        text = get(self.admin, "/metrics")
        check = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
        self.assertEqual((check.returncode, check.stdout + check.stderr), (0, b""))

        names = re.findall(rb"^# TYPE (\w+)", text, re.MULTILINE)
        own = [name for name in names if not name.startswith(b"pinwheel_")]
        self.assertEqual(own, [b"shop_orders_total", b"shop_picking_seconds", b"shop_stock"])
        self.assertIn(b'\nshop_orders_total{item="pen"} 2\n', text)
        self.assertIn(b"\nshop_picking_seconds_count 4\n", text)
        for name in [b"busy_seconds", b"timers_fired", b"timer_lateness_seconds"]:
            positive = rb'pinwheel_%s_total{loop="0"} [0.]*[1-9]' % name
            wait_until(lambda p=positive: re.search(p, get(self.admin, "/metrics")), name)

    def test_a_recording_follows_a_request_across_loops(self):
        trace = "4bf92f3577b34da6a3ce929d0e0e4736"

        def record():
            with ThreadPoolExecutor() as pool:
                recording = pool.submit(get, self.admin, "/trace?seconds=1")
                while not recording.done():
                    self.buy("pen", {"traceparent": f"00-{trace}-00f067aa0ba902b7-01"})
                    time.sleep(0.01)
            self.events = json.loads(recording.result())["traceEvents"]
            return any(event["ph"] == "f" for event in self.events)

        wait_until(record, "a recording has an arrow")
        turns = [e for e in self.events if e["ph"] == "X" and e["name"] == "Reserve"]
        self.assertEqual({turn["args"]["trace"] for turn in turns}, {trace})
        places = {(turn["args"]["actor"].split()[0], turn["tid"]) for turn in turns}
        self.assertEqual({actor for actor, _ in places}, {"Warehouse", "Shelf"})
        self.assertEqual(len({thread for _, thread in places}), 2)

    def test_the_page_is_live_and_shows_names_as_text(self):
        browser = self.enterContext(Browser(width=1200, height=860))
        browser.visit(f"http://127.0.0.1:{self.admin}/")

        def wait_for_text(part, pattern):
            script = f"return document.getElementById('{part}').innerText"
            wait_until(lambda: re.search(pattern, browser.run(script)), f"{part} has {pattern}")

        wait_for_text("failures", "No actor has failed")
        self.buy(MARKUP)
        wait_for_text("failures", re.escape(f"no such item: {MARKUP}") + " in Reserve")
        wait_for_text("tree", r"<b>toys</b> Shelf\s+loop 0\s+books Shelf\s+1 restart, loop 1")
        wait_for_text("mailboxes", r"checkout Checkout\s+0\s+12")
        wait_for_text("waits", r'a reply from Gateway "bank" <1\.\d+> in Pay')
        wait_for_text("loops", r"Loop 1[\s\S]*Load \d+%[\s\S]*Messages/s [1-9]")
        browser.wait_for("""const plots = [...document.querySelectorAll('#loops polyline')];
            return plots.length == 4 && plots.every(plot => plot.points.length >= 2)""")
        parent_of_bank = """return [...document.querySelectorAll('#tree bdi')]
            .find(name => name.innerText == 'bank').closest('ul').previousSibling.innerText"""
        self.assertRegex(browser.run(parent_of_bank), "^checkout")
        self.assertEqual(browser.run("return document.querySelectorAll('img, #tree b').length"), 0)
        fetched = browser.run("return performance.getEntriesByType('resource').map(r => r.name)")
        self.assertEqual({url.split("/")[2] for url in fetched}, {f"127.0.0.1:{self.admin}"})
        outputs = os.environ["TEST_UNDECLARED_OUTPUTS_DIR"]
        Path(outputs, "admin.png").write_bytes(browser.screenshot())

        self.shop.stop()
        wait_for_text("alerts", "The service does not answer")


class FlagTest(unittest.TestCase):
    def test_it_is_off_unless_asked_for(self):
        with Server(os.environ["ECHO"]) as server:
            server.process.terminate()
            self.assertNotIn(b"admin", server.process.stdout.read())

    def test_a_port_in_use_ends_the_server_with_a_message(self):
        with Server(os.environ["ECHO"]) as server:
            command = [os.environ["ECHO"], "--port=0", f"--admin_port={server.port}"]
            second = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
            self.assertEqual((second.returncode, second.stdout), (1, ""))
            self.assertIn(f"127.0.0.1:{server.port}", second.stderr)

    def test_an_idle_server_with_an_admin_endpoint_makes_no_wakeups(self):
        with Server(os.environ["ECHO"], "--loops=2", "--admin_port=0") as server:
            self.assertIn(b'"unresponsive_loops":[]', get(admin_port(server), "/actors"))

            def rests():
                before = server.wakeups()
                time.sleep(1.5)
                return server.wakeups() == before

            wait_until(rests, "no thread wakes")


if __name__ == "__main__":
    unittest.main()
