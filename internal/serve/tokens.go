package serve

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const minTokenLength = 16

// tokenSet holds digests, so that the time that a lookup takes says nothing about a token.
type tokenSet map[[sha256.Size]byte]bool

func (s tokenSet) has(token string) bool { return s[sha256.Sum256([]byte(token))] }

// readTokens never quotes the file in an error.
func readTokens(path string) (tokenSet, error) {
	const advice = "make one with: openssl rand -hex 32"
	content, err := readSmallFile(path)
	if err != nil {
		return nil, fmt.Errorf("--token-file: %w", err)
	}
	tokens := tokenSet{}
	for i, line := range strings.Split(string(content), "\n") {
		token := strings.TrimSpace(line)
		switch {
		case token == "" || token[0] == '#':
		case len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
			return nil, fmt.Errorf("--token-file: %s line %d is not a token of %d or more ASCII characters with no space; %s", path, i+1, minTokenLength, advice)
		default:
			tokens[sha256.Sum256([]byte(token))] = true
		}
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("--token-file: %s has no token; %s", path, advice)
	}
	return tokens, nil
}
