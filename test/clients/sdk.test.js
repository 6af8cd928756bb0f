import assert from "node:assert/strict";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { assertAnswer, assertPrompt, assertResource, connect, offers, start, transports } from "./server.js";

const handshakeVersions = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const versions = [...handshakeVersions, "2026-07-28"];
const ajv = new Ajv({ strict: true, allErrors: true });

for (const transport of transports) {
  test(transport, async (t) => {
    const server = await start(t, transport);
    for (const version of versions) {
      await t.test(version, async (t) => {
        const options = handshakeVersions.includes(version)
          ? { supportedProtocolVersions: [version] }
          : { versionNegotiation: { mode: { pin: version } } };
        const client = await connect(t, server, options);
        assert.equal(client.getNegotiatedProtocolVersion(), version);

        const { tools, prompts, uris } = await offers(client);
        for (const tool of tools) {
          assert(ajv.validate(tool.inputSchema, tool.given), `${tool.name}: ${ajv.errorsText()}`);
          const result = await client.callTool({ name: tool.name, arguments: tool.given });
          assertAnswer(tool, result);
          assert(ajv.validate(tool.outputSchema, result.structuredContent), `${tool.name}: ${ajv.errorsText()}`);
        }
        for (const prompt of prompts) assertPrompt(prompt, await client.getPrompt({ name: prompt.name, arguments: prompt.given }));
        for (const uri of uris) assertResource(uri, await client.readResource({ uri }));
      });
    }
  });
}

test("answers with findings follow their schemas", async (t) => {
  const client = await connect(t, { transport: "stdio", env: { KARPENTER_MCP_DEMO: "true" } });
  let findings = 0;
  for (const tool of (await client.listTools()).tools) {
    const { isError, structuredContent } = await client.callTool({ name: tool.name, arguments: {} });
    if (isError) continue; // it needs a name
    assert(ajv.validate(tool.outputSchema, structuredContent), `${tool.name}: ${ajv.errorsText()}`);
    findings += structuredContent.findings.length;
  }
  assert(findings > 0);
});

test("input schemas suit strict clients", async (t) => {
  const client = await connect(t, await start(t, "stdio"));
  for (const { name, inputSchema } of (await client.listTools()).tools) {
    assert.equal(inputSchema.type, "object", name);
    assert.doesNotMatch(JSON.stringify(inputSchema), /"(\$ref|\$defs|oneOf|anyOf|allOf)":/, name);
    for (const property of Object.values(inputSchema.properties)) assert.equal(typeof property.type, "string", name);
  }
});

test("arguments work as models send them", async (t) => {
  const client = await connect(t, await start(t, "http"));
  const ask = (given) => client.callTool({ name: "list_nodeclaims", arguments: given });
  const exact = await ask({ nodepool: "general", capacity_type: "spot", limit: 1 });
  assert(!exact.isError);
  assert.notDeepEqual(await ask({}), exact);
  assert.deepEqual(await ask({ nodepool: "nodepool/general", capacity_type: "Spot", limit: "1", zone: null, state: "" }), exact);
});
