package dump

import (
	"bytes"
	"errors"
	"slices"
)

// jsonDocument reads one object or array, and hands on the items of a List one by one. It only
// finds where values end: Piece.JSON checks them.
func (s *splitter) jsonDocument() error {
	if _, err := s.appendSpace(nil); err != nil {
		return err
	}
	if s.next() == '[' {
		return s.jsonItems()
	}
	document := Piece{Line: s.line}
	document.text = s.appendByte(nil)
	var name []byte // the last string, which before a colon is a field's name
	for {
		var err error
		if document.text, err = s.appendSpace(document.text); err != nil {
			return err
		}
		switch c := s.next(); {
		case c == '}':
			document.text = s.appendByte(document.text)
			return s.emit(document)
		case c == '[' && string(name) == `"items"`:
			err = s.jsonList(&document)
		case c == '"':
			from := len(document.text)
			if document.text, err = s.appendValue(document.text); err == nil {
				name = document.text[from:]
			}
		case c == '{' || c == '[':
			document.text, err = s.appendValue(document.text)
		default:
			document.text = s.appendByte(document.text)
		}
		if err != nil {
			return err
		}
	}
}

func (s *splitter) jsonList(document *Piece) error {
	document.text = append(document.text, "null"...)
	if err := s.emit(Piece{Role: ListHead, Line: document.Line, text: slices.Concat(document.text, []byte("}"))}); err != nil {
		return err
	}
	from := s.line
	err := s.jsonItems()
	document.holeAt, document.holeLines = from-document.Line+1, s.line-from
	return err
}

func (s *splitter) jsonItems() error {
	s.appendByte(nil)
	for size, between := 0, []byte(nil); ; {
		var err error
		if between, err = s.appendSpace(between); err != nil {
			return err
		}
		switch s.next() {
		case ']':
			s.appendByte(nil)
			return nil
		case ',':
			between = s.appendByte(between)
		case '{':
			item := Piece{Role: Item, Line: s.line}
			if item.text, err = s.appendValue(make([]byte, 0, size)); err == nil {
				size, between, err = len(item.text), between[:0], s.emit(item)
			}
		default:
			err = s.fail(errors.New("invalid JSON: expected an object in the list"))
		}
		if err != nil {
			return err
		}
	}
}

// next returns the byte that appendSpace stopped at.
func (s *splitter) next() byte {
	head, _ := s.input.Peek(1)
	return head[0]
}

func (s *splitter) appendByte(text []byte) []byte {
	c, _ := s.input.ReadByte()
	if c == '\n' {
		s.line++
	}
	return append(text, c)
}

func (s *splitter) appendSpace(text []byte) ([]byte, error) {
	for len(text) <= MaxObjectBytes {
		head, err := s.input.Peek(1)
		if err != nil {
			return nil, s.fail(err)
		}
		if c := head[0]; c != ' ' && c != '\n' && c != '\t' {
			return text, nil
		}
		text = s.appendByte(text)
	}
	return nil, s.fail(errObjectTooLarge)
}

// appendValue moves a string, object or array to the end of text.
func (s *splitter) appendValue(text []byte) ([]byte, error) {
	var extent extent
	for len(text) <= MaxObjectBytes {
		if _, err := s.input.Peek(1); err != nil {
			return nil, s.fail(err)
		}
		part, _ := s.input.Peek(s.input.Buffered())
		n, state := extent.scan(part)
		text = append(text, part[:n]...)
		s.line += bytes.Count(part[:n], newline)
		_, _ = s.input.Discard(n)
		switch state {
		case valueEnded:
			return text, nil
		case stringBroken:
			return nil, s.fail(errors.New("invalid JSON: a string is not closed"))
		case valueGoesOn:
		}
	}
	return nil, s.fail(errObjectTooLarge)
}

type scanState int

const (
	valueGoesOn scanState = iota
	valueEnded
	stringBroken
)

// extent follows strings and nesting across buffers.
type extent struct {
	depth             int
	inString, escaped bool
}

func (e *extent) scan(part []byte) (int, scanState) {
	for i, c := range part {
		switch {
		case e.inString && c == '\n':
			return i, stringBroken
		case e.escaped:
			e.escaped = false
			continue
		case c == '"':
			e.inString = !e.inString
		case e.inString:
			e.escaped = c == '\\'
		case c == '{' || c == '[':
			e.depth++
		case c == '}' || c == ']':
			e.depth--
		}
		if e.depth == 0 && !e.inString {
			return i + 1, valueEnded
		}
	}
	return len(part), valueGoesOn
}
