package text

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

var hostile = []string{
	"\n# Heading", "# Heading", "[click](https://example.com)", "![x](//example.com/x.png)", `[click]\(//example.com)`, "<img src=x>", "<https://example.com>",
	"https://example.com", "www.example.com", "a\r\n|b|c|\n|-|-|", "`` [a](b) `", "` [a](b)", "\\` [a](b) `", "\u202egnp.exe\u2066", "\x1b[2J", "```\ncode", "'; rm -rf $HOME #", "$(id) `id`", "-rf", "",
}

// FuzzTextStaysText renders with a real Markdown parser.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range hostile {
		f.Add(seed)
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	f.Fuzz(func(t *testing.T, outside string) {
		for _, line := range []string{Inert("said " + Quote(outside) + "."), Inert("said " + Value(outside)), Inert(outside)} {
			require.False(t, strings.ContainsFunc(line, Invisible), "%q", line)
			var rendered bytes.Buffer
			require.NoError(t, markdown.Convert([]byte(line), &rendered))
			require.NotRegexp(t, `<(a href="[^m]|img|h\d|table|script)`, rendered.String(), "%q", line)
		}
	})
}

func TestShellGivesARealShellOneArgument(t *testing.T) {
	for _, outside := range hostile {
		printed, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+Shell(outside)).Output()
		require.NoError(t, err)
		assert.Equal(t, "["+Clean(outside)+"]", string(printed))
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, line := range []string{"aws:///us-east-1a/i-1 has cpu < 4", "userData: <redacted>", "run `kubectl patch -p '[{}](x)'`"} {
		assert.Equal(t, line, Inert(line))
	}
	assert.Len(t, Quote(strings.Repeat("é", 1000)), MaxQuoted+1)
}

func TestWords(t *testing.T) {
	for duration, want := range map[time.Duration]string{-time.Second: "0s", 90 * time.Second: "1m30s", 250 * time.Second: "4m", 200 * time.Minute: "3h20m", 720 * time.Hour: "30d"} {
		assert.Equal(t, want, Duration(duration))
	}
	assert.Equal(t, []string{"1 node", "2 node classes", "0 entries"}, []string{Count(1, "node"), Count(2, "node class"), Count(0, "entry")})
	assert.Equal(t, "a, b and 2 more", List([]string{"a", "b", "c", "d"}, 2))
	assert.Equal(t, []string{"512Mi", "6.7Gi"}, []string{Bytes(512 << 20), Bytes(6903 << 20)})
	assert.Equal(t, "general", Nearest("genral", []string{"batch", "general", "gpu", "observability"})[0])
}
