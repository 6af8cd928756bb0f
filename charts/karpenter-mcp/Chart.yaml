apiVersion: v2
name: karpenter-mcp
description: A read-only MCP server that explains what Karpenter is doing in a cluster, and why
type: application
version: 0.1.0
appVersion: 0.1.0
home: https://github.com/karpentermcp/karpenter-mcp
keywords: [karpenter, mcp]
