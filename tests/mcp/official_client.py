"""Answers a question about a real recording with the official MCP client.

The first server speaks the current revision and is killed while a worker's batch is pending. The
second speaks 2025-11-25, and has only the task's files to go on. Both learn of the video's folder
from the client's roots. Usage: official_client.py screen_bug_phone_modals.mp4
"""

import asyncio
import base64
import json
import os
import re
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

import mcp_types as types
from mcp import Client, StdioServerParameters

QUESTION = "Which dialog is open when a tap does nothing?"


def connect(video: Path, mode: str, pid_file: Path) -> Client:
    async def list_roots(context: object) -> types.ListRootsResult:
        root = types.Root.model_validate({"uri": video.parent.as_uri()})
        return types.ListRootsResult(roots=[root])

    # The client does not tell which process it started.
    line = ["-c", 'echo $$ >"$0" && exec videoarm-mcp', str(pid_file)]
    server = StdioServerParameters(command="sh", args=line, env=dict(os.environ))
    return Client(server, mode=mode, list_roots_callback=list_roots, read_timeout_seconds=120)


async def call(client: Client, tool: str, **arguments: Any) -> tuple[str, list[bytes]]:
    """The text and the images of a call that has to succeed."""
    result = await client.call_tool(tool, arguments)
    text = "\n".join(part.text for part in result.content if isinstance(part, types.TextContent))
    assert not result.is_error, text
    images = [part.data for part in result.content if isinstance(part, types.ImageContent)]
    return text, [base64.b64decode(data) for data in images]


def found(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    assert match, f"no {pattern} in {text}"
    return match[1]


async def follow(client: Client, label: str, text: str) -> tuple[str, list[bytes]]:
    tool, arguments = found(f"{label}: (.*)", text).split(" ", 1)
    return await call(client, tool, **json.loads(arguments))


async def main(video: Path, pid_file: Path) -> None:
    async with connect(video, "auto", pid_file) as client:
        assert client.protocol_version == "2026-07-28"
        tools = await client.list_tools()
        assert len(tools.model_dump_json(by_alias=True, exclude_none=True)) < 20_000

        text, overview = await call(client, "video_look", video=str(video), question=QUESTION)
        while "incomplete (budget)" in text and not overview:
            text, overview = await follow(client, "next", text)
        assert overview
        task = json.loads(found("next_action: video_memory (.*)", text))["id"]
        text, _ = await call(client, "video_review", id=task)
        await follow(client, "nextAction", text)

        text, _ = await call(client, "video_review", id=task, action="new")
        worker = found(r"-- review (\S+)", text)
        close_up: dict[str, Any] = {"times": ["5.8"], "ocr": True, "review_id": worker}
        _, lost = await call(client, "video_frames", video=str(video), **close_up)
        os.kill(int(pid_file.read_text()), signal.SIGKILL)

    async with connect(video, "legacy", pid_file) as client:
        assert client.protocol_version == "2025-11-25"
        text, images = await call(client, "video_review", id=task, reviewId=worker, action="replay")
        assert images == lost and len(images) == 1
        await follow(client, "nextAction", text)

        text, _ = await call(client, "guard_recall", query="this is modal", cmd="extract-frames")
        answer, evidence = found(r"This is (Modal \d)", text), found(r"(ev-\d+) evidence", text)
        assert answer == "Modal 2"
        text, _ = await call(
            client,
            "video_memory",
            action="answer",
            answer=answer,
            confidence=0.9,
            evidence=[evidence],
        )
        print(text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(sys.argv[1]).resolve(), Path(folder) / "pid"))
