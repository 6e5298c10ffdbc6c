"""A TCP proxy on loopback, whose connections can be cut at a chosen moment."""

import asyncio
from contextlib import suppress


class Proxy:
    def __init__(self, target_port):
        self.target_port = target_port
        self._trap = None
        self._writers = set()

    async def start(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    def close(self):
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()

    async def catch(self, marker):
        """Holds back the next data from a client that has these bytes, and all that follows in both directions."""
        self._trap = (marker, caught := asyncio.get_running_loop().create_future())
        return await caught

    async def _serve(self, client_reader, client):
        with suppress(OSError):
            server_reader, server = await asyncio.open_connection("127.0.0.1", self.target_port)
            self._writers |= {client, server}
            passage = Passage(client, server)
            await asyncio.gather(
                self._pass_on(client_reader, server, passage), self._pass_on(server_reader, client, passage)
            )
            self._writers -= {client, server}
        client.close()

    async def _pass_on(self, reader, writer, passage):
        with suppress(OSError):
            while data := await reader.read(1 << 20):
                if writer is passage.server and self._trap and self._trap[0] in data:
                    (_, caught), self._trap, passage.held = self._trap, None, data
                    passage.is_open.clear()
                    caught.set_result(passage)
                    await passage.is_open.wait()
                    data = passage.held
                await passage.is_open.wait()
                if not writer.is_closing():
                    writer.write(data)
        await passage.is_open.wait()
        writer.close()


class Passage:
    def __init__(self, client, server):
        self.client, self.server = client, server
        self.held = b""
        self.is_open = asyncio.Event()
        self.is_open.set()

    def deliver(self, share=1.0):
        """Gives the server this much of what was held back. Its answer is held in turn."""
        size = round(len(self.held) * share)
        self.server.write(self.held[:size])
        self.held = self.held[size:]

    def cut(self):
        self.client.close()
        self.server.close()
        self.is_open.set()
