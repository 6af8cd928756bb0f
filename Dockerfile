FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY pkg pkg
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.stampedVersion=$VERSION" -o karpenter-mcp ./cmd/karpenter-mcp

FROM gcr.io/distroless/static-debian12:nonroot
LABEL io.modelcontextprotocol.server.name="io.github.karpentermcp/karpenter-mcp" \
      org.opencontainers.image.source="https://github.com/karpentermcp/karpenter-mcp" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /src/karpenter-mcp /karpenter-mcp
USER 65532:65532
ENTRYPOINT ["/karpenter-mcp"]
