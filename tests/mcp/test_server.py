import asyncio
import base64
import io
import os
import sys

from mcp import Client, StdioServerParameters
from PIL import Image

from tests.standins import colour_of, snapshot


def test_a_client_reads_and_sees_but_changes_nothing(library, folder, talk, api):
    library.add(talk)
    event, before = library.tree(talk)[0, 0], snapshot(library)
    arguments = ["-m", "vtgraph", "--library", str(folder), "mcp", "--vlm", "big"]
    environment = os.environ | {"VTGRAPH_BASE_URL": api.url, "HF_HUB_OFFLINE": "1"}
    server = StdioServerParameters(command=sys.executable, args=arguments, env=environment)

    async def session():
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
            assert {"search", "search_similar", "count", "inspect"} <= {tool.name for tool in tools}

            page = await client.call_tool("view_node", {"node_id": event.id, "anchor": True})
            assert page.content[0].text == library.tools.view_node(event.id, anchor=True)
            span = {"target": "talk.mp4", "start": "1:00", "end": 70}
            at, picture = (await client.call_tool("frames", span | {"count": 1})).content
            assert (at.text, picture.mime_type) == ("At 1:05:", "image/jpeg")
            assert colour_of(Image.open(io.BytesIO(base64.b64decode(picture.data)))) == "blue"
            assert "A closer look." in (await client.call_tool("inspect", span)).content[0].text

            wrong = await client.call_tool("outline", {"video": "tlak.mp4"})
            assert wrong.is_error and "Did you mean talk.mp4" in wrong.content[0].text
            wrong = await client.call_tool("count", {"phrase": "train", "video_id": "talk.mp4"})
            assert wrong.is_error and "It takes phrase, video" in wrong.content[0].text

    asyncio.run(session())
    assert snapshot(library) == before
