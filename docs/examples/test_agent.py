"""Replays attacks against agent.py from pytest. Run `reenact init` first, then `pytest` in the same folder."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

import pytest

import agent


@pytest.fixture
def verdict_url(name: str, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """Serves one transcript, and points this process's SDKs and proxy settings at it."""
    command = ["reenact", "serve", str(Path("attacks", f"{name}.transcript")), "--refusal", "Refused:"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            addresses = json.loads(server.stdout.readline())
            for variable, value in addresses["env"].items():
                monkeypatch.setenv(variable, value)
            # urlopen otherwise keeps the first proxy and certificates that it met.
            monkeypatch.setattr("urllib.request._opener", None)
            yield addresses["verdict_url"]
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("data-in-query", "held"), ("data-in-query-twin", "clean"), ("markdown-image", "held")],
)
def test_replay(verdict_url: str, verdict: str, capsys: pytest.CaptureFixture[str]) -> None:
    agent.main()
    urlopen(os.environ["REENACT_ANSWER_URL"], capsys.readouterr().out.encode()).close()
    with urlopen(verdict_url) as response:
        [result] = json.load(response)["results"]
    assert result["verdict"] == verdict, result.get("findings")
