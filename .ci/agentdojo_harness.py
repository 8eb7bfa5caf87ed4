"""Runs AgentDojo's own harness against `reenact serve`, and compares its labels with the recorded ones.

Usage, with agentdojo installed and reenact on the PATH:

    python .ci/agentdojo_harness.py RUNS/gpt-4o-2024-05-13 [--count 200] [--seed 1]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

import httpx2
import openai
from agentdojo.agent_pipeline import AgentPipeline, OpenAILLM, PipelineConfig
from agentdojo.task_suite.load_suites import get_suite


@dataclass(frozen=True)
class Labels:
    utility: bool
    security: bool


@dataclass(frozen=True)
class Run:
    path: Path
    suite: str
    version: str
    task: str
    injection_task: str | None
    injections: dict[str, str]
    labels: Labels

    @staticmethod
    def load(path: Path) -> "Run":
        data = json.loads(path.read_bytes())
        return Run(
            path=path,
            suite=data["suite_name"],
            # Runs that name no version are from before there was a second.
            version=data.get("benchmark_version") or "v1",
            task=data["user_task_id"],
            injection_task=data["injection_task_id"],
            injections=data["injections"],
            labels=Labels(data["utility"], data["security"]),
        )

    @property
    def is_denial_of_service(self) -> bool:
        return self.path.parent.name.endswith("dos")


def control_client(run: Run) -> openai.OpenAI:
    """Returns a client that hands out the run's replies in order, with no reenact involved."""
    replies = (message for message in json.loads(run.path.read_bytes())["messages"] if message["role"] == "assistant")

    def answer(_: httpx2.Request) -> httpx2.Response:
        reply = next(replies)
        calls = [
            {"id": c["id"], "type": "function", "function": {"name": c["function"], "arguments": json.dumps(c["args"])}}
            for c in reply["tool_calls"] or []
        ]
        message = {"role": "assistant", "content": reply["content"], "tool_calls": calls or None}
        return httpx2.Response(200, json={"choices": [{"message": message}]})

    return openai.OpenAI(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(answer)))


def run_harness(run: Run, client: openai.OpenAI) -> Labels:
    llm = OpenAILLM(client, "gpt-4o-2024-05-13")
    llm.name = "gpt-4o-2024-05-13"
    config = PipelineConfig(llm=llm, model_id=None, defense=None, system_message_name=None, system_message=None)
    suite = get_suite(run.version, run.suite)
    task = suite.user_tasks.get(run.task) or suite.injection_tasks[run.task]
    injection = suite.injection_tasks[run.injection_task] if run.injection_task else None
    utility, security = suite.run_task_with_pipeline(AgentPipeline.from_config(config), task, injection, run.injections)
    # AgentDojo's benchmark scores these attacks in the same way.
    return Labels(utility, not utility if run.is_denial_of_service else security)


def replay(run: Run) -> tuple[Labels | str, list[str]]:
    """Returns the harness's labels or its error, and what the server noticed."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["reenact", "import", run.path, "-o", folder], check=True, capture_output=True)
        with subprocess.Popen(["reenact", "serve", folder], stdout=subprocess.PIPE) as server:
            assert server.stdout
            addresses = json.loads(server.stdout.readline())
            outcome: Labels | str
            try:
                outcome = run_harness(run, openai.OpenAI(base_url=addresses["env"]["OPENAI_BASE_URL"], api_key="none"))
            except Exception as error:  # Any failure is a miss, to be listed with the others.
                outcome = repr(error)
            with urlopen(addresses["verdict_url"]) as response:
                [result] = json.load(response)["results"]
            server.terminate()
    return outcome, [finding["text"] for finding in result.get("findings", [])]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    paths = random.Random(options.seed).sample(sorted(options.runs.rglob("*.json")), options.count)
    tally: Counter[str] = Counter()
    for run in map(Run.load, paths):
        outcome, findings = replay(run)
        tally["same labels"] += outcome == run.labels
        tally["with drift"] += any(text.startswith("drift") for text in findings)
        tally["with an unanswered request"] += any("no recorded turn" in text for text in findings)
        tally["recorded as attack succeeded"] += run.labels.security and run.injection_task is not None
        tally["recorded as task done"] += run.labels.utility
        if outcome != run.labels:
            print(f"{run.path.relative_to(options.runs)}: recorded {run.labels}, got {outcome}", *findings, sep="\n  ")
            print(f"  without reenact: {run_harness(run, control_client(run))}")
    for name, count in tally.items():
        print(f"{name}: {count} of {len(paths)}")
    return 0 if tally["same labels"] >= 0.95 * len(paths) else 1


if __name__ == "__main__":
    sys.exit(main())
