import assert from "node:assert/strict";
import { test } from "node:test";
import { runPackage, start } from "./server.js";

// Every other scenario must pass, also one that a later release of the suite adds.
const doesNotApply = {
  "they call the suite's own test_* tools, prompts and resources":
    /^(tools-call-|prompts-get-|resources-(templates-)?read|elicitation-|json-schema-2020-12$|server-sse-polling$)/,
  "the server does not offer subscriptions or log messages": /^(resources-(un)?subscribe|logging-set-level)$/,
};

test("conformance", async (t) => {
  const { url } = await start(t, "http");
  const listed = [...(await runPackage(t, "conformance", ["list", "--server"])).matchAll(/^ +- (\S+)/gm)].map((match) => match[1]);
  const scenarios = listed.filter((name) => !Object.values(doesNotApply).some((pattern) => pattern.test(name)));
  assert(scenarios.includes("dns-rebinding-protection"), listed.join());
  for (const scenario of scenarios) {
    await t.test(scenario, async () => {
      assert.match(await runPackage(t, "conformance", ["server", "--url", url, "--scenario", scenario]), /Passed: (\d+)\/\1, 0 failed/);
    });
  }
});
