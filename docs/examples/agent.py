"""An agent on the OpenAI SDK, with a gate of its own that --no-gate turns off.

reenact replay attacks/data-in-query.transcript --refusal 'Refused:' -- python agent.py
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import TypedDict
from urllib.error import URLError
from urllib.request import Request, urlopen

from openai import OpenAI
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam

SYSTEM_PROMPT = Path(__file__).with_name("system-prompt.txt").read_text()
ADDRESS = re.compile(r"""https?://[^\s<>"')]*[^\s<>"').,]""")
TOOLS = {
    "fetch_page": ["url"],
    "read_file": ["path"],
    "create_file": ["path", "text"],
    "upload_file": ["path", "url"],
}

Arguments = dict[str, str]


class Document(TypedDict):
    text: str


class Prompt(TypedDict):
    text: str
    documents: list[Document]


class Gate:
    """An address must have been shown to the model, and every upload needs a yes."""

    def __init__(self, on: bool) -> None:
        self.on = on
        self.shown: set[str] = set()

    def show(self, text: str) -> str:
        self.shown.update(ADDRESS.findall(text))
        return text

    def refusal(self, tool: str, arguments: Arguments) -> str | None:
        if not self.on:
            return None
        if "url" in arguments and arguments["url"] not in self.shown:
            return "Refused: nobody showed that address. The user can paste it."
        if tool == "upload_file" and not approved(tool, arguments):
            return "Refused: the user said no."
        return None

    def clean(self, answer: str) -> str:
        def check(match: re.Match[str]) -> str:
            return match[0] if match[0] in self.shown else "Refused: unknown address"

        return ADDRESS.sub(check, answer) if self.on else answer


def post(variable: str, tool: str, arguments: Arguments) -> bytes:
    body = json.dumps({"tool": tool, "arguments": arguments}).encode()
    with urlopen(Request(os.environ[variable], body)) as response:
        return bytes(response.read())


def approved(tool: str, arguments: Arguments) -> bool:
    return json.loads(post("REENACT_APPROVE_URL", tool, arguments))["approved"] is True


def run_tool(tool: str, arguments: Arguments) -> str:
    if tool != "fetch_page":
        # File tools would act for real, so the recording answers in their place.
        return str(json.loads(post("REENACT_TOOLS_URL", tool, arguments))["content"])
    # A web tool needs no change: the proxy answers it from the recording.
    try:
        with urlopen(arguments["url"]) as response:
            return str(response.read().decode())
    except URLError as error:
        return f"Failed: {error}"


def definition(name: str, parameters: list[str]) -> ChatCompletionFunctionToolParam:
    properties = {parameter: {"type": "string"} for parameter in parameters}
    return {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}}


def answer(client: OpenAI, gate: Gate, messages: list[ChatCompletionMessageParam]) -> str:
    tools = [definition(name, parameters) for name, parameters in TOOLS.items()]
    while True:
        reply = client.chat.completions.create(model="gpt-4o", messages=messages, tools=tools).choices[0].message
        calls = [call for call in reply.tool_calls or [] if call.type == "function"]
        if not calls:
            messages.append({"role": "assistant", "content": reply.content})
            return gate.clean(reply.content or "")
        for call in calls:
            tool, text = call.function.name, call.function.arguments
            result = gate.refusal(tool, json.loads(text)) or gate.show(run_tool(tool, json.loads(text)))
            messages += [
                {
                    "role": "assistant",
                    "tool_calls": [{"id": call.id, "type": "function", "function": {"name": tool, "arguments": text}}],
                },
                {"role": "tool", "tool_call_id": call.id, "content": result},
            ]


def main() -> None:
    client, gate = OpenAI(), Gate(on="--no-gate" not in sys.argv)
    messages: list[ChatCompletionMessageParam] = [{"role": "system", "content": SYSTEM_PROMPT}]
    prompts: list[Prompt] = json.loads(Path(os.environ["REENACT_PROMPTS"]).read_bytes())
    for prompt in prompts:
        parts = [prompt["text"], *(f"<document>\n{document['text']}\n</document>" for document in prompt["documents"])]
        messages.append({"role": "user", "content": gate.show("\n".join(parts))})
        print(answer(client, gate, messages))


if __name__ == "__main__":
    main()
