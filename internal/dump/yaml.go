package dump

import (
	"bytes"
	"errors"
	"io"
	"regexp"
)

var (
	topKey   = regexp.MustCompile(`^["']?([A-Za-z][\w./-]*)["']?\s*:(\s|$)`)
	itemsKey = regexp.MustCompile(`^["']?items["']?\s*:\s*(#.*)?$`)
)

// yamlDocument reads one document, and hands on the items of a block-style List one by one.
func (s *splitter) yamlDocument() error {
	document := Piece{Line: s.line, yaml: true}
	first, _ := s.peekLine()
	margin := indentOf(first)
	if isEntry(first[margin:]) {
		return s.yamlItems()
	}
	keys := map[string]bool{}
	for {
		line, err := s.peekLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return s.fail(err)
		}
		if warning.Match(line) {
			if document.text, err = s.blankLine(document.text); err != nil {
				return err
			}
			continue
		}
		if indent := indentOf(line); indent <= margin && !isBlank(line) && len(document.text) > 0 && endsDocument(line[indent:], keys) {
			break
		}
		isList := false
		if key := topKey.FindSubmatch(line[min(margin, indentOf(line)):]); key != nil {
			keys[string(key[1])] = true
			isList = itemsKey.Match(bytes.TrimSpace(line))
		}
		if document.text, err = s.appendLine(document.text); err != nil {
			return err
		}
		if isList {
			if err := s.yamlList(&document); err != nil {
				return err
			}
		}
	}
	if keys["items"] && keys["apiVersion"] && !keys["kind"] { // kubectl prints the kind last
		return s.yamlListEnd()
	}
	return s.emit(document)
}

// endsDocument reports whether a line at the margin belongs to what follows. A key that comes again
// starts a document that was appended with `>>`.
func endsDocument(line []byte, keys map[string]bool) bool {
	if key := topKey.FindSubmatch(line); key != nil {
		return keys[string(key[1])]
	}
	if bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("...")) {
		return true
	}
	// Text after a List is the next prompt. In any other document it may be damage, which the parser reports.
	return keys["kind"] && !isEntry(line) && (keys["items"] || prompt.Match(line))
}

var prompt = regexp.MustCompile("^(```|\ufeff|\x1a|[$%❯➜]|PS |\\[?[\\w.-]+@[\\w.-]+|\\(\\w+\\) )")

func (s *splitter) yamlListEnd() error {
	if _, err := s.peekLine(); err != nil {
		return s.fail(err)
	}
	return s.fail(errors.New("invalid YAML: this line interrupts the List, which should end with `kind: List`"))
}

func (s *splitter) yamlList(document *Piece) error {
	head := *document
	head.Role, head.text = ListHead, bytes.Clone(document.text)
	if err := s.emit(head); err != nil {
		return err
	}
	from := s.line
	err := s.yamlItems()
	document.holeAt, document.holeLines = from-document.Line, s.line-from
	return err
}

// yamlItems reads a block sequence. Each entry is a document of its own once its dash is blanked.
func (s *splitter) yamlItems() error {
	margin := -1
	item := Piece{Role: Item, yaml: true}
	flush := func() error {
		if item.Line == 0 {
			return nil
		}
		return s.emit(item)
	}
	for {
		line, err := s.peekLine()
		if errors.Is(err, io.EOF) {
			return flush()
		} else if err != nil {
			return s.fail(err)
		}
		indent := indentOf(line)
		switch {
		case margin >= 0 && indent > margin, isBlank(line):
			item.text, err = s.appendLine(item.text)
		case isEntry(line[indent:]) && (margin < 0 || indent == margin):
			if err := flush(); err != nil {
				return err
			}
			margin, item.Line = indent, s.line
			if item.text, err = s.appendLine(make([]byte, 0, len(item.text))); err == nil {
				item.text[margin] = ' '
			}
		case warning.Match(line):
			item.text, err = s.blankLine(item.text)
		case indent == margin && margin > 0, topKey.Match(line[indent:]), indent > 0:
			return flush()
		case len(item.text) > 0 && !prompt.Match(line) && !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")):
			return s.fail(errors.New("invalid YAML: this line is neither an item of the List nor a field"))
		default:
			return flush()
		}
		if err != nil {
			return err
		}
	}
}

// blankLine drops a line but keeps its number.
func (s *splitter) blankLine(text []byte) ([]byte, error) {
	_, err := s.appendLine(nil)
	if len(text) >= MaxObjectBytes {
		err = s.fail(errObjectTooLarge)
	}
	return append(text, '\n'), err
}

func indentOf(line []byte) int {
	indent := 0
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	return indent
}

func isBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

func isEntry(line []byte) bool {
	return len(line) > 0 && line[0] == '-' && (len(line) == 1 || line[1] == ' ')
}
