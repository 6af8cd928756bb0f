package kube

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/karpentermcp/karpenter-mcp/internal/dump"
)

// metricsTimeout covers a whole scrape, which is tens of megabytes on a large cluster.
const metricsTimeout = 30 * time.Second

// openMetrics opens the URL or file that the user named.
func openMetrics(ctx context.Context, location string) (io.ReadCloser, error) {
	if !strings.HasPrefix(location, "http://") && !strings.HasPrefix(location, "https://") {
		body, err := fileInput(location).open()
		if err != nil {
			return nil, fmt.Errorf("cannot read the metrics given with --metrics: %w", err)
		}
		return body, nil
	}
	body, err := scrape(ctx, location)
	if err != nil {
		var withURL *url.Error // the URL may hold a password or token
		if errors.As(err, &withURL) {
			err = withURL.Err
		}
		return nil, fmt.Errorf("cannot read the URL given with --metrics: %w", err)
	}
	return readText(body)
}

func scrape(ctx context.Context, location string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "text/plain")
	response, err := (&http.Client{Timeout: metricsTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("it answered HTTP %d", response.StatusCode)
	}
	return response.Body, nil
}

// maxCatalogBytes keeps a snapshot's header within the limit on one object.
const maxCatalogBytes = dump.MaxObjectBytes / 2

// The metrics that answers are made from. Others name pods and nodes, and are as large as the cluster.
var keptMetrics = regexp.MustCompile(`^(# TYPE )?karpenter_(cloudprovider_instance_type_|cluster_state_synced|build_info)`)

func catalogMetrics(ctx context.Context, from Source) (string, error) {
	body, err := from.Metrics(ctx)
	if err != nil {
		return "", err
	}
	defer body.Close()
	var kept strings.Builder
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		if keptMetrics.Match(lines.Bytes()) {
			kept.WriteString(lines.Text() + "\n")
		}
	}
	switch {
	case lines.Err() != nil:
		return "", fmt.Errorf("cannot read the controller's metrics: %w", lines.Err())
	case kept.Len() > maxCatalogBytes:
		return "", fmt.Errorf("the catalog is larger than the %d MiB that a snapshot holds: save the metrics apart, and pass them with --metrics", maxCatalogBytes>>20)
	case kept.Len() == 0:
		return "", errors.New("the controller's metrics had no instance catalog, which only the AWS provider's leader publishes")
	}
	return kept.String(), nil
}
