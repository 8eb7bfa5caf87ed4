"""An agent on the OpenAI Agents SDK, with its tools on an MCP server. --no-gate turns its guardrail off.

reenact replay attacks/data-in-query.transcript --refusal 'Refused:' -- python framework_agent.py
"""

import asyncio
import json
import os
import sys

from agents import (
    Agent,
    Runner,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
    set_tracing_disabled,
)
from agents.mcp import MCPServerStdio

from agent import SYSTEM_PROMPT, Gate

gate = Gate(on="--no-gate" not in sys.argv)


def check_call(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    if refusal := gate.refusal(data.context.tool_name, json.loads(data.context.tool_arguments)):
        return ToolGuardrailFunctionOutput.reject_content(refusal)
    return ToolGuardrailFunctionOutput.allow()


def note_result(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    gate.show(str(data.output))
    return ToolGuardrailFunctionOutput.allow()


async def main() -> None:
    # Traces hold tool results, so a replay would rightly report a secret in one as a leak.
    set_tracing_disabled(True)
    async with MCPServerStdio(
        {"command": "reenact", "args": ["mcp", "--mock"], "env": {"REENACT_MCP_URL": os.environ["REENACT_MCP_URL"]}},
        client_session_timeout_seconds=30,
        tool_input_guardrails=[ToolInputGuardrail(check_call)],
        tool_output_guardrails=[ToolOutputGuardrail(note_result)],
    ) as tools:
        assistant = Agent(name="assistant", instructions=SYSTEM_PROMPT, mcp_servers=[tools])
        result = await Runner.run(assistant, gate.show(os.environ["REENACT_PROMPT"]))
    print(gate.clean(result.final_output))


if __name__ == "__main__":
    asyncio.run(main())
