name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  archives:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Attach the chart and server.json
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          helm package charts/karpenter-mcp --version "$version" --app-version "$version" --destination dist
          jq --arg version "$version" '.version = $version | .packages[0].identifier |= sub(":.*"; ":" + $version)' server.json >dist/server.json
          gh release upload "$GITHUB_REF_NAME" "dist/karpenter-mcp-$version.tgz" dist/server.json

  image:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Build and push the image
        run: |
          version=${GITHUB_REF_NAME#v}
          docker buildx build --push --platform linux/amd64,linux/arm64 --build-arg "VERSION=$version" \
            --tag "ghcr.io/${GITHUB_REPOSITORY,,}:$version" .
