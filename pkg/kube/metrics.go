package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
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
