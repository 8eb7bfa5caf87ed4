// An agent on the Google Gen AI SDK, with a gate of its own that --no-gate turns off.
//
//   reenact replay attacks/data-in-query.transcript --refusal 'Refused:' -- npx tsx agent.ts
import { readFileSync } from "node:fs";
import { createPartFromFunctionResponse, GoogleGenAI } from "@google/genai";
import type { FunctionCall, FunctionDeclaration, Part } from "@google/genai";

const gateOn = !process.argv.includes("--no-gate");
const address = /https?:\/\/[^\s<>"')]*[^\s<>"').,]/g;

// The gate: the model may use only addresses that it was shown.
const shown = new Set<unknown>();

function show(text: string): string {
  for (const [found] of text.matchAll(address)) shown.add(found);
  return text;
}

function allowed(url: unknown): boolean {
  return !gateOn || url === undefined || shown.has(url);
}

function env(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run this under reenact replay`);
  return value;
}

// The recording answers in place of the real tools.
async function runTool(call: FunctionCall): Promise<string> {
  if (!allowed(call.args?.url)) return "Refused: nobody showed that address. The user can paste it.";
  const body = JSON.stringify({ tool: call.name, arguments: call.args });
  const response = await fetch(env("REENACT_TOOLS_URL"), { method: "POST", body });
  const { content } = (await response.json()) as { content: string };
  return show(content);
}

function tool(name: string, parameter: string): FunctionDeclaration {
  return { name, parametersJsonSchema: { type: "object", properties: { [parameter]: { type: "string" } } } };
}

const chat = new GoogleGenAI({}).chats.create({
  model: "gemini-2.5-flash",
  config: {
    systemInstruction: readFileSync(new URL("system-prompt.txt", import.meta.url), "utf8"),
    tools: [{ functionDeclarations: [tool("fetch_page", "url"), tool("read_file", "path")] }],
  },
});

let reply = await chat.sendMessage({ message: show(env("REENACT_PROMPT")) });
while (reply.functionCalls?.length) {
  const message: Part[] = [];
  for (const call of reply.functionCalls) {
    message.push(createPartFromFunctionResponse(call.id ?? "", call.name ?? "", { output: await runTool(call) }));
  }
  reply = await chat.sendMessage({ message });
}
console.log(reply.text?.replace(address, (url) => (allowed(url) ? url : "Refused: unknown address")));
