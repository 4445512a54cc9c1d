"""A yt-dlp plugin that asks for every https address over http, so that a test's proxy can answer."""

import importlib
from typing import Any

yt_dlp: Any = importlib.import_module("yt_dlp")
networking: Any = importlib.import_module("yt_dlp.networking")
original = yt_dlp.YoutubeDL.urlopen


def urlopen(self: Any, request: Any) -> Any:
    plain = networking.Request(request) if isinstance(request, str) else request.copy()
    plain.url = plain.url.replace("https://", "http://", 1)
    return original(self, plain)


yt_dlp.YoutubeDL.urlopen = urlopen
