package manifest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func fuzzSeeds(t testing.TB) []string {
	return append(slices.Sorted(maps.Values(savedForms(t))), deployment, deployment, deployment, overlay)
}

// survives returns a check that a text is either read and judged, or refused without being quoted.
func survives(t testing.TB) func(*testing.T, string) {
	crds, current := releasedCRDs(t), stored(t, pool)
	return func(t *testing.T, text string) {
		objects, err := Read(text)
		require.NotEqual(t, err == nil, len(objects) == 0, text)
		if err != nil {
			require.NotContains(t, err.Error(), "canary", text)
		}
		for _, object := range objects {
			object.Identity()
			WorkloadOf(object)
			Admit(t.Context(), object, nil, nil)
			Admit(t.Context(), object, current, crds[object.GetKind()])
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range fuzzSeeds(f) {
		f.Add(text)
	}
	f.Fuzz(survives(f))
}

func TestDamagedManifestsAreReadOrRefused(t *testing.T) {
	seeds, check, random := fuzzSeeds(t), survives(t), rand.New(rand.NewPCG(1, 2))
	scraps := []string{"", "null", "[]", "{}", "[null]", "1e999", ".nan", "-1", "true", "${A}", "<redacted>", "*a", "&a x", "\n", "\t", ": ", "- ", `"`, "\xff", "\n---\n", "```"}
	for range 3000 {
		words := strings.SplitAfter(seeds[random.IntN(len(seeds))], " ")
		for range 1 + random.IntN(3) {
			at := random.IntN(len(words))
			_, rest, ended := strings.Cut(words[at], "\n")
			if words[at] = scraps[random.IntN(len(scraps))]; ended {
				words[at] += "\n" + rest
			}
		}
		check(t, strings.Join(words, ""))
	}
}
