"""The chat example's page, in headless Chromium."""

import os
import unittest

from tests.support.browser import Browser
from tests.support.servers import Server

MESSAGES = "[...document.querySelectorAll('li')].map(item => item.textContent)"


class ChatPageTest(unittest.TestCase):
    def test_what_is_typed_comes_back_and_stays_text(self):
        server = self.enterContext(Server(os.environ["CHAT"]))
        browser = self.enterContext(Browser())
        browser.visit(f"http://127.0.0.1:{server.port}/#<i>tea & café/")
        browser.wait_for("return !document.getElementById('send').disabled")

        texts = ["grüße", "<img src=data:, onerror=document.title='markup'>"]
        for text in texts:
            browser.type("#text", text + "\n")
        browser.wait_for(f"return {MESSAGES}.length == 2")
        self.assertEqual(browser.run(f"return {MESSAGES}"), texts)
        self.assertEqual(browser.run("return document.querySelectorAll('img, i').length"), 0)
        heading = browser.run("return document.querySelector('h1').textContent")
        self.assertEqual(heading, "#<i>tea & café/")

        server.stop()
        browser.wait_for("return document.getElementById('send').disabled")
