package view

import (
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/karpentermcp/karpenter-mcp/internal/catalog"
	"github.com/karpentermcp/karpenter-mcp/internal/provider"
	"github.com/karpentermcp/karpenter-mcp/internal/state"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

func TestWorkBesideNamesItsGapsOnceItIsWaitedFor(t *testing.T) {
	v := New(state.NewStore(nil).Current(), time.Time{}, karpenter.KindPod, karpenter.KindPDB)
	Beside(v, func(own *Reading) bool { return own.Read(karpenter.KindPod) })
	assert.False(t, Beside(v, func(own *Reading) bool { return own.Read(karpenter.KindPDB) })())
	assert.True(t, v.Missed(karpenter.KindPDB))
	assert.False(t, v.Missed(karpenter.KindPod), "no answer rests on it")
}

func TestWorkBesideIsDoneWhenNoCoreIsFree(t *testing.T) {
	v, proceed := New(state.NewStore(nil).Current(), time.Time{}), make(chan struct{})
	waits := lo.Times(cap(besides)+3, func(i int) func() int { return Beside(v, func(*Reading) int { <-proceed; return i }) })
	close(proceed)
	for i, wait := range waits {
		assert.Equal(t, i, wait())
	}
}

func TestWorkBesidePanicsInItsCaller(t *testing.T) {
	wait := Beside(New(state.NewStore(nil).Current(), time.Time{}), func(*Reading) int { panic("a fault in a rule") })
	assert.PanicsWithValue(t, "a fault in a rule", func() { wait() })
}

func TestWorkBesideHasTheCallersPrices(t *testing.T) {
	store, class := state.NewStore(nil), karpenter.ClassRef{Group: provider.AWS.Group}
	store.Put(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": map[string]any{"name": "general"},
		"spec": map[string]any{"template": map[string]any{"spec": map[string]any{"nodeClassRef": map[string]any{"group": class.Group, "kind": "EC2NodeClass", "name": "default"}}}},
	}})
	v, reads := New(store.Current(), time.Time{}), 0
	v.UseAccountPrices(func() *catalog.AccountPrices {
		reads++
		return &catalog.AccountPrices{OnDemand: map[string]float64{"m5.large": 7}}
	})
	wait := Beside(v, func(own *Reading) catalog.Price { return own.Catalog(class).Price("m5.large", "", catalog.OnDemand) })
	assert.Equal(t, 1, reads, "the account is read on the caller's goroutine")
	assert.Equal(t, catalog.Price{Hourly: 7, Source: catalog.FromAccount}, wait())
	assert.Equal(t, 1, reads)
}

func TestLittleWorkIsDoneOnlyWhenItIsWaitedFor(t *testing.T) {
	v := New(state.NewStore(nil).Current(), time.Time{})
	var used *Reading
	wait := BesideIf(false, v, func(own *Reading) bool { used = own; return true })
	assert.Nil(t, used)
	assert.True(t, wait())
	assert.Same(t, v, used)
}
