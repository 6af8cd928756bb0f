package fleetpage

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/karpentermcp/karpenter-mcp/pkg/kube"
	"github.com/karpentermcp/karpenter-mcp/pkg/tools"
)

func toolbox(t *testing.T, source kube.Options) *tools.Toolbox {
	t.Helper()
	box := tools.New(tools.Options{Source: source})
	t.Cleanup(box.Close)
	return box
}

func report(t *testing.T, source kube.Options) tab {
	t.Helper()
	page, err := toolbox(t, source).Report(t.Context())
	require.NoError(t, err)
	return browse(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
}

func TestTheDemoReport(t *testing.T) {
	b := report(t, kube.Options{Demo: true})
	b.await(`document.querySelector("#pools .tile") !== null && document.querySelector(".finding") !== null`, "true")
	assert.Contains(t, b.run(`document.body.innerText`), "not a real cluster")
	assert.Equal(t, "0", b.run(`performance.getEntriesByType("resource").filter(r => !r.name.endsWith("favicon.ico")).length`))
	b.save("fleet")
	b.run(`document.querySelector(".tiles[tabindex]").dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}))`)
	b.await(`document.querySelector("#tip").hidden`, "false")
}

const markup = `</script><img src=x onerror="document.title='ran'">`

func largeCluster(t *testing.T) string {
	t.Helper()
	var objects strings.Builder
	for i := range 20 {
		fmt.Fprintf(&objects, `{"apiVersion":"karpenter.sh/v1","kind":"NodePool","metadata":{"name":"pool-%d"},"spec":{"disruption":{"budgets":[{"nodes":"10%%"},{"nodes":"0","schedule":"0 9 * * 1-5","duration":"8h"}]}}}`+"\n", i)
	}
	for i := range 5000 {
		condition := `{"type":"Initialized","status":"True"}`
		if i%500 == 7 {
			condition = fmt.Sprintf(`{"type":"Launched","status":"Unknown","reason":%q,"message":%[1]q}`, markup)
		} else if i%25 == 0 {
			condition += `,{"type":"Drifted","status":"True","reason":"AMIDrift"}`
		}
		fmt.Fprintf(&objects, `{"apiVersion":"karpenter.sh/v1","kind":"NodeClaim","metadata":{"name":"c-%d","labels":{"karpenter.sh/nodepool":"pool-%d"}},"status":{"providerID":"x://%[1]d","nodeName":"n-%[1]d","conditions":[%[3]s]}}
{"apiVersion":"v1","kind":"Node","metadata":{"name":"n-%[1]d","labels":{"karpenter.sh/initialized":"true"}},"spec":{"providerID":"x://%[1]d"},"status":{"allocatable":{"cpu":"8","memory":"32Gi"},"conditions":[{"type":"Ready","status":"True"}]}}
{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p-%[1]d","namespace":"apps"},"spec":{"nodeName":"n-%[1]d","containers":[{"name":"c","resources":{"requests":{"cpu":"%[4]d"}}}]}}
`, i, i/250, condition, 1+i%8)
	}
	file := filepath.Join(t.TempDir(), "cluster.json")
	require.NoError(t, os.WriteFile(file, []byte(objects.String()), 0o600))
	return file
}

func TestFiveThousandNodesWithMarkupInTheirText(t *testing.T) {
	b := report(t, kube.Options{Snapshots: []string{largeCluster(t)}})
	b.await(`document.querySelectorAll("#pools .tile").length`, "5000")
	assert.Contains(t, b.run(`document.querySelector("#findings").textContent`), markup)
	assert.Equal(t, "0 Karpenter fleet", b.run(`document.images.length + " " + document.title`))
	assert.Equal(t, "true", b.run(`document.documentElement.scrollWidth <= innerWidth && document.querySelector("#pools .tile").offsetWidth >= 12`))
	b.run(`document.documentElement.style.filter = "grayscale(1)"`)
	b.save("large-without-colour")
	b.run(`document.querySelector("[data-mark=failing]").click()`)
	b.await(`document.querySelectorAll("#pools .tile:not(.dim)").length`, "10")
}

func TestInsideAnMCPAppsHost(t *testing.T) {
	server, site := toolbox(t, kube.Options{Demo: true}).Server(), http.NewServeMux()
	site.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "testdata/host.html") })
	site.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode(server.HandleMessage(r.Context(), request))
	})
	b := browse(t, site)
	b.await(`inside("#pools .tile").length > 0 && view.height`, "600")
	assert.Equal(t, "ui/initialize,ui/notifications/initialized", b.run(`heard.slice(0, 2)`))
	assert.Equal(t, "dark", b.run(`getComputedStyle(inside("html")[0]).colorScheme`))
	b.save("app-dark")
	b.run(`send({method: "ui/notifications/host-context-changed", params: {theme: "light"}})`)
	b.await(`getComputedStyle(inside("html")[0]).colorScheme`, "light")
	b.run(`call("show_capacity", {nodepool: inside("h3")[0].firstChild.data})`)
	b.await(`inside(".pool:not([hidden])").length`, "1")
	b.run(`inside("#expand")[0].click()`)
	b.await(`inside("html")[0].dataset.mode`, "fullscreen")
	b.run(`call("show_capacity", {context: "nowhere"})`)
	b.await(`inside("#warnings")[0].textContent.includes("no context nowhere")`, "true")
	b.run(`send({id: "end", method: "ui/resource-teardown", params: {}})`)
	b.await(`heard.includes("end={}")`, "true")
}
