import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAnswer, assertPrompt, assertResource, binary, connect, offers, runPackage, start, transports } from "./server.js";

const pairs = (values) => Object.entries(values).map(([name, value]) => `${name}=${value}`);

for (const transport of transports) {
  test(transport, { concurrency: 2 }, async (t) => {
    const server = await start(t, transport);
    const target = server.url ? [server.url] : [binary, ...pairs(server.env).flatMap((pair) => ["-e", pair])];
    const inspect = async (method, ...args) =>
      JSON.parse(await runPackage(t, "mcp-inspector", ["--cli", ...target, "--connect-timeout", "0", "--method", method, ...args]));
    const { tools, prompts, uris } = await offers(await connect(t, server));

    await Promise.all([
      t.test("portable schemas", async () => assert.equal((await inspect("tools/list", "--strict")).tools.length, tools.length)),
      t.test("the newest protocol", async () => assert.equal((await inspect("tools/list", "--protocol-era", "modern")).tools.length, tools.length)),
      ...tools.map((tool) =>
        t.test(tool.name, async () =>
          assertAnswer(tool, await inspect("tools/call", "--tool-name", tool.name, "--tool-args-json", JSON.stringify(tool.given))),
        ),
      ),
      ...prompts.map((prompt) =>
        t.test(prompt.name, async () => {
          const given = pairs(prompt.given).flatMap((pair) => ["--prompt-args", pair]);
          assertPrompt(prompt, await inspect("prompts/get", "--prompt-name", prompt.name, ...given));
        }),
      ),
      ...uris.map((uri) => t.test(uri, async () => assertResource(uri, await inspect("resources/read", "--uri", uri)))),
    ]);
  });
}
