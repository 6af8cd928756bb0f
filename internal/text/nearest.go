package text

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest returns the few known names that look most like one that was not found.
func Nearest(name string, known []string) []string {
	const most, longest = 3, 80
	type candidate struct {
		name     string
		distance int
	}
	name = strings.ToLower(name[:min(len(name), longest)])
	row := make([]int, len(name)+1)
	var best []candidate
	for _, other := range known {
		next := candidate{name: other}
		if lower := strings.ToLower(other); !strings.Contains(lower, name) {
			next.distance = editDistance(name, lower, row)
		}
		at, found := slices.BinarySearchFunc(best, next, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.name, b.name))
		})
		if at < most && !found {
			best = slices.Insert(best, at, next)
			best = best[:min(len(best), most)]
		}
	}
	names := make([]string, len(best))
	for i, c := range best {
		names[i] = c.name
	}
	return names
}

// editDistance is Levenshtein's, over bytes, in a row of len(a)+1 that the caller lends.
func editDistance(a, b string, row []int) int {
	for i := range row {
		row[i] = i
	}
	for j := range len(b) {
		diagonal := row[0]
		row[0] = j + 1
		for i := range len(a) {
			if a[i] != b[j] {
				diagonal = 1 + min(diagonal, row[i], row[i+1])
			}
			diagonal, row[i+1] = row[i+1], diagonal
		}
	}
	return row[len(a)]
}
