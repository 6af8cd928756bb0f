#!/bin/sh
# Packs a built binary as a Claude Desktop bundle. It needs Node.js.
# The manifest starts it through /bin/sh, since a host may unpack it without its executable bit.
set -eu
[ $# -eq 4 ] || { echo "usage: $0 BINARY VERSION GOOS OUTPUT.mcpb" >&2; exit 2; }
binary=$1 version=$2 platform=$3 output=$4 program=karpenter-mcp
if [ "$platform" = windows ]; then
  platform=win32 program=karpenter-mcp.exe
fi

here=$(dirname "$0")
bundle=$(mktemp -d)
trap 'rm -rf "$bundle"' EXIT
mkdir "$bundle/server"
cp "$binary" "$bundle/server/$program"
cp "$here/../LICENSE" "$bundle"
sed -e "s|\"0.0.0\"|\"$version\"|" -e "s|\[\"darwin\"\]|[\"$platform\"]|" -e "/entry_point/s|karpenter-mcp|$program|" \
  "$here/manifest.json" >"$bundle/manifest.json"
# With V8's background threads, Node can hang as it exits: https://github.com/nodejs/node/issues/54918
npx --yes --package @anthropic-ai/mcpb@2.1.2 -- sh -c 'exec node --single-threaded "$(command -v mcpb)" pack "$@"' sh "$bundle" "$output"
