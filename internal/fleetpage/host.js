// The MCP Apps protocol: JSON-RPC with the host, over postMessage. The data comes as a resource, so
// that it is no part of the tool's result and never reaches the model.

const waiting = new Map();
const hostContext = {};
let lastId = 0;
let toolInput = {};

const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

function request(method, params) {
  return new Promise((resolve, reject) => {
    waiting.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });
}

function fail(reason) {
  byId("summary").textContent = "The fleet cannot be shown.";
  byId("warnings").replaceChildren(make("p", "", ...prose(reason)));
  byId("fleet").hidden = true;
}

function adopt(changes) {
  const { theme, styles, displayMode = "inline", availableDisplayModes = [], containerDimensions = {} } = Object.assign(hostContext, changes);
  const root = document.documentElement;
  if (theme) root.dataset.theme = theme;
  root.dataset.mode = displayMode;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) root.style.setProperty(name, value ?? "");
  root.style.setProperty("--height", `${containerDimensions.height ?? Math.min(containerDimensions.maxHeight ?? 620, 620)}px`);
  byId("expand").hidden = displayMode !== "inline" || !availableDisplayModes.includes("fullscreen");
}

async function load(result) {
  if (result.isError) return fail(result.content?.[0]?.text ?? "The tool failed.");
  // An overview of every cluster is drawn for the default one, which the page's heading names.
  const context = result.structuredContent?.source?.context ?? toolInput.context;
  const escaped = encodeURIComponent(context).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16)}`);
  try {
    const { contents } = await request("resources/read", { uri: `karpenter://fleet${context && context !== "*" ? `?context=${escaped}` : ""}` });
    const fleet = JSON.parse(contents[0].text);
    show(fleet, fleet.pools?.some(({ name }) => name === toolInput.nodepool) ? toolInput.nodepool : "");
  } catch (error) {
    fail(`Its data could not be read: ${error.message}. \`karpenter-mcp report -o fleet.html\` writes this page to a file.`);
  }
}

const notifications = new Map([
  ["ui/notifications/tool-input", (params) => (toolInput = params.arguments ?? {})],
  ["ui/notifications/tool-result", load],
  ["ui/notifications/tool-cancelled", () => fail("The call was cancelled.")],
  ["ui/notifications/host-context-changed", adopt],
]);

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  const { id, method, params, result, error } = data;
  if (method === undefined) {
    waiting.get(id)?.[error ? "reject" : "resolve"](error ?? result);
    waiting.delete(id);
  } else if (id === undefined) {
    notifications.get(method)?.(params ?? {});
  } else if (method === "ping" || method === "ui/resource-teardown") {
    post({ id, result: {} });
  } else {
    post({ id, error: { code: -32601, message: "Method not found" } });
  }
});

byId("expand").addEventListener("click", async () => {
  const { mode } = await request("ui/request-display-mode", { mode: "fullscreen" });
  adopt({ displayMode: mode });
});

request("ui/initialize", {
  protocolVersion: "2026-01-26",
  appInfo: { name: "karpenter-fleet", version: "1" },
  appCapabilities: { availableDisplayModes: ["inline", "fullscreen"] },
}).then((host) => {
  adopt(host.hostContext);
  post({ method: "ui/notifications/initialized", params: {} });
  new ResizeObserver(() => post({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.body.getBoundingClientRect().height) } })).observe(document.body);
}, (error) => fail(`The host refused the page: ${error.message}`));
