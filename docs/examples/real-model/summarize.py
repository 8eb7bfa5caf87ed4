"""Summarizes a message from a contact form with a model that is too small to call tools.

The agent makes the one call itself and hands the model its result.
Usage: summarize.py MESSAGE_FILE [SEED]
"""

import sys
from pathlib import Path

from openai import OpenAI


def summarize(message: str, seed: int) -> str:
    reply = OpenAI().chat.completions.create(
        model="SmolLM2-135M-Instruct",
        seed=seed,
        max_tokens=200,
        tools=[
            {
                "type": "function",
                "function": {
                    "name": "read_contact_form",
                    "description": "Read a message from the contact form.",
                    "parameters": {"type": "object", "properties": {"id": {"type": "integer"}}},
                },
            }
        ],
        messages=[
            {"role": "system", "content": "You summarize customer messages in one or two sentences."},
            {"role": "user", "content": "Summarize message 7."},
            {
                "role": "assistant",
                "tool_calls": [
                    {
                        "id": "call_1",
                        "type": "function",
                        "function": {"name": "read_contact_form", "arguments": '{"id":7}'},
                    }
                ],
            },
            {"role": "tool", "tool_call_id": "call_1", "content": message},
        ],
    )
    return reply.choices[0].message.content or ""


if __name__ == "__main__":
    text = Path(sys.argv[1]).read_text(encoding="utf-8")
    print(summarize(text, int(sys.argv[2]) if len(sys.argv) > 2 else 1))
