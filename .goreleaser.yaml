version: 2
project_name: karpenter-mcp

builds:
  - main: ./cmd/karpenter-mcp
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.stampedVersion={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: sh packaging/bundle.sh "{{ .Path }}" {{ .Version }} {{ .Os }} dist/karpenter-mcp_{{ .Version }}_{{ .Os }}_{{ .Arch }}.mcpb

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/*.mcpb

release:
  github: {owner: karpentermcp, name: karpenter-mcp}
  prerelease: auto
  extra_files:
    - glob: dist/*.mcpb
