package dump

import (
	"bytes"
	"cmp"
	"math"

	yamlv2 "go.yaml.in/yaml/v2"
	yamlnodes "go.yaml.in/yaml/v3"
)

// AliasedBytes is about how much the piece grows when its YAML aliases are written out, which
// it finds without doing so. Ask before [Piece.JSON] where the text may be hostile.
func (p Piece) AliasedBytes() (int, error) {
	if !p.yaml || !bytes.ContainsRune(p.text, '&') || !bytes.ContainsRune(p.text, '*') {
		return 0, nil
	}
	var root yamlnodes.Node
	if err := yamlnodes.Unmarshal(p.text, &root); err != nil {
		// Version 2 names the line of the fault, and version 3 that of the block around it.
		return 0, p.yamlError(cmp.Or(yamlv2.Unmarshal(p.text, &struct{}{}), err))
	}
	return max(expandedSize(&root, map[*yamlnodes.Node]int{})-len(p.text), 0), nil
}

func expandedSize(node *yamlnodes.Node, anchored map[*yamlnodes.Node]int) int {
	const endless = math.MaxInt32 / 2
	if node.Alias != nil {
		return anchored[node.Alias]
	}
	if node.Anchor != "" {
		anchored[node] = endless // for an alias inside its own anchor
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), endless)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}
