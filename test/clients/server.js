// What the suites share: the server on each transport, and a question for everything that it offers.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { Client, SSEClientTransport, StreamableHTTPClientTransport, UriTemplate } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

export const transports = ["stdio", "http", "sse"];
export const binary = process.env.SERVER_BINARY;
assert(binary, "run these through `go test ./test/clients`, or set SERVER_BINARY");

export const here = (path) => join(import.meta.dirname, path);
const recording = here("../../testdata/clusters/healthy");
const toolArguments = JSON.parse(readFileSync(here("../e2e/testdata/arguments.json")));

export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "clients-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs the command of an installed package, with a home and a working folder of its own. */
export async function runPackage(t, command, args) {
  const home = temporaryFolder(t);
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home, NO_COLOR: "1" }, maxBuffer: 1 << 26 };
  // With V8's background threads, Node can hang as it exits: https://github.com/nodejs/node/issues/54918
  const line = ["--single-threaded", here(`node_modules/.bin/${command}`), ...args];
  const { stdout } = await promisify(execFile)(process.execPath, line, options).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout;
}

/** Starts the server until the test ends. On stdio, each client starts it from env. */
export async function start(t, transport) {
  const log = { level: "INFO", time: "2020-01-01T00:00:00Z", logger: "controller", message: "launched nodeclaim" };
  const logs = join(temporaryFolder(t), "controller.log");
  writeFileSync(logs, JSON.stringify(log));
  const env = {
    KARPENTER_MCP_SNAPSHOT: join(recording, "cluster.yaml.gz"),
    KARPENTER_MCP_METRICS: join(recording, "metrics.txt.gz"),
    KARPENTER_MCP_LOGS: logs,
  };
  if (transport === "stdio") return { transport, env };

  const flags = ["--transport", transport, "--listen", "127.0.0.1:0", "--log-format", "json"];
  const child = spawn(binary, flags, { env, stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => child.kill());
  const [line] = await once(createInterface({ input: child.stderr }), "line");
  return { transport, url: JSON.parse(line).url };
}

export async function connect(t, { transport, url, env, command = binary, args }, options) {
  const client = new Client({ name: "clients", version: "1" }, options);
  t.after(() => client.close());
  await client.connect(
    transport === "stdio" ? new StdioClientTransport({ command, args, env })
    : transport === "sse" ? new SSEClientTransport(new URL(url))
    : new StreamableHTTPClientTransport(new URL(url)),
  );
  return client;
}

/** Lists every tool, prompt and resource with arguments that work. Completion fills in those of prompts and templates. */
export async function offers(client) {
  async function completed(ref, names) {
    const values = {};
    for (const name of names) {
      const { completion } = await client.complete({ ref, argument: { name, value: "" }, context: { arguments: values } });
      values[name] = completion.values[0] ?? "general";
    }
    return values;
  }
  const tools = (await client.listTools()).tools.map((tool) => ({ ...tool, given: toolArguments[tool.name] ?? {} }));
  const prompts = (await client.listPrompts()).prompts;
  for (const prompt of prompts) {
    const required = (prompt.arguments ?? []).filter((argument) => argument.required).map((argument) => argument.name);
    prompt.given = await completed({ type: "ref/prompt", name: prompt.name }, required);
  }
  const uris = (await client.listResources()).resources.map((resource) => resource.uri);
  for (const { uriTemplate } of (await client.listResourceTemplates()).resourceTemplates) {
    const template = new UriTemplate(uriTemplate);
    uris.push(template.expand(await completed({ type: "ref/resource", uri: uriTemplate }, template.variableNames)));
  }
  assert(tools.length > 0 && prompts.length > 0 && uris.length > 0, "the server offers tools, prompts and resources");
  return { tools, prompts, uris };
}

export function assertAnswer(tool, result) {
  assert(!result.isError, `${tool.name}: ${result.content[0].text}`);
  assert.match(result.content[0].text, /snapshot/, tool.name);
  assert.equal(result.structuredContent.source.origin, "snapshot", tool.name);
}

export function assertPrompt(prompt, result) {
  assert.match(result.messages[0].content.text, /\w/, prompt.name);
}

export function assertResource(uri, result) {
  assert.equal(result.contents[0].uri, uri);
  assert.match(result.contents[0].text, /\w/, uri);
}
