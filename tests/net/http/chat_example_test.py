"""The chat example, driven by python3-websockets."""

import asyncio
import os
import unittest

import websockets

from tests.support.servers import PATIENCE, Server


async def receive(member):
    return await asyncio.wait_for(member.recv(), PATIENCE)


class ChatTest(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        asyncio.get_event_loop().set_debug(False)
        self.server = self.enterContext(Server(os.environ["CHAT"], "--loops=2"))

    async def join(self, room, *present, **options):
        """Returns once the newcomer, and those present, have heard its greeting."""
        url = f"ws://127.0.0.1:{self.server.port}/rooms/{room}"
        options |= {"open_timeout": PATIENCE, "close_timeout": PATIENCE, "ping_interval": None}
        member = await websockets.connect(url, **options)
        self.addCleanup(member.transport.abort)
        await member.send("hello")
        for each in member, *present:
            self.assertEqual(await receive(each), "hello")
        return member

    async def close_code(self, member):
        await asyncio.wait_for(member.wait_closed(), PATIENCE)
        return member.close_code

    async def test_a_message_reaches_its_room_unchanged_and_no_other(self):
        first = await self.join("a")
        second = await self.join("a", first)
        outsider = await self.join("b")
        texts = ["", " <b>grüße 🎡</b>\r\n\0", "x" * (1 << 20)] + [str(n) for n in range(300)]

        async def send_all():
            for text in texts:
                await first.send(text)
            await first.send(["in ", "three ", "fragments"])

        async def hear_all(member):
            heard = [await receive(member) for _ in range(len(texts) + 1)]
            self.assertTrue(heard == [*texts, "in three fragments"])

        await asyncio.gather(send_all(), hear_all(first), hear_all(second))
        await outsider.send("alone")
        self.assertEqual(await receive(outsider), "alone")

    async def test_ping_and_the_closing_handshake(self):
        first = await self.join("a")
        second = await self.join("a", first)
        await asyncio.wait_for(await first.ping(b"data"), PATIENCE)
        await first.close(4001, "bye")
        self.assertEqual(first.close_code, 4001)
        await second.send("still here")
        self.assertEqual(await receive(second), "still here")

    async def test_what_it_does_not_take_closes_with_the_reason(self):
        member = await self.join("a")
        await member.send(b"binary")
        self.assertEqual(await self.close_code(member), 1003)

        member = await self.join("b")
        too_long = (1 << 20) + 1
        member.transport.write(b"\x81\xff" + too_long.to_bytes(8, "big") + b"mask")
        self.assertEqual(await self.close_code(member), 1009)

    async def test_a_page_from_elsewhere_is_refused(self):
        await self.join("a", origin=f"http://127.0.0.1:{self.server.port}")
        with self.assertRaisesRegex(websockets.InvalidStatusCode, "403"):
            await self.join("a", origin="http://elsewhere.test")

    async def test_a_member_who_stops_reading_is_dropped_and_delays_nobody(self):
        stalled = await self.join("a", max_queue=None)
        talker = await self.join("a", stalled)
        stalled.transport.pause_reading()
        text = "x" * (1 << 20)
        for _ in range(48):
            await talker.send(text)
            self.assertTrue(await receive(talker) == text)
        stalled.transport.resume_reading()
        self.assertEqual(await self.close_code(stalled), 1006)

    async def test_a_signal_says_goodbye_to_every_member(self):
        members = [await self.join(room) for room in "ab"]
        await asyncio.to_thread(self.server.stop)
        self.assertEqual([await self.close_code(member) for member in members], [1001, 1001])
