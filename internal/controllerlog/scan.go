package controllerlog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"github.com/tidwall/gjson"
)

// maxLine is how much of a line is read. The rest of a longer one is skipped.
const maxLine = 256 << 10

// errForeign reports text in which no line is in a format of Karpenter's.
var errForeign = errors.New("no line is in Karpenter's JSON or console format. Save the log with `kubectl logs`")

// scan streams a log's entries to emit.
func scan(ctx context.Context, stream string, log io.Reader, emit func(Entry)) error {
	p := &parser{emit: emit}
	p.from(stream)
	defer p.flush()
	lines := bufio.NewReaderSize(log, maxLine)
	head, _ := lines.Peek(64) // an error comes again with the first read
	if document.Match(head) {
		lines = bufio.NewReaderSize(p.document(ctx, lines, head), maxLine)
	}
	for ctx.Err() == nil {
		line, err := lines.ReadSlice('\n')
		// Half a line of a stream that broke is read again next time.
		if err == nil || errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
			p.line(string(bytes.TrimRight(line, "\r\n")), 0)
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

var (
	// document is the start of JSON that is not an entry a line: jq's output, or an export from CloudWatch.
	document = regexp.MustCompile(`^\s*(?:\[\s*[{\[]|\{\s*\n|\{\s*"(?:events|results)")`)
	wrapper  = regexp.MustCompile(`^\s*\{\s*"(?:events|results)"`)
)

// document reads JSON values for as long as there are any, and returns the rest.
func (p *parser) document(ctx context.Context, log io.Reader, head []byte) io.Reader {
	opening := 0
	if wrapper.Match(head) {
		opening = 3 // a brace, the name and a bracket
	} else if bytes.TrimSpace(head)[0] == '[' {
		opening = 1
	}
	decoder := json.NewDecoder(log)
	for range opening {
		_, _ = decoder.Token() // an error comes again with the first value
	}
	for ctx.Err() == nil && decoder.More() {
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		if value[0] == '[' { // a row of a Logs Insights query
			p.line(gjson.GetBytes(value, `#(field=="@message").value`).Str, 1)
		} else {
			p.object(string(value), 0)
		}
	}
	p.continued = true // What is left of the document is no entry.
	return io.MultiReader(decoder.Buffered(), log)
}
