package serve

import (
	"bufio"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// lastAnswers is how long the end of input waits for calls in progress, which is as long as connecting may take.
const lastAnswers = 10 * time.Second

// openRequests holds back the end of input until the questions before it are answered, since mcp-go
// would cancel them. A script that pipes its requests in ends its input at once.
// It also drops the answer to a cancelled question, which mcp-go sends and the protocol does not want.
type openRequests struct {
	out   io.Writer
	mutex sync.Mutex
	// wanted has the questions that are not answered yet, and is false for a cancelled one.
	wanted   map[requestID]bool
	answered chan struct{}
}

var questions = []string{"tools/call", "resources/read", "prompts/get", "completion/complete"}

// followedInput notes each line as mcp-go reads it.
type followedInput struct {
	ctx   context.Context
	open  *openRequests
	lines *bufio.Reader
	// rest is what is left of the last line, and err what came after it.
	rest []byte
	err  error
}

func (in *followedInput) Read(p []byte) (int, error) {
	if len(in.rest) == 0 && in.err == nil {
		in.rest, in.err = in.lines.ReadBytes('\n')
		if in.open.note(in.rest); len(in.rest) > 0 && in.err != nil {
			in.rest = append(in.rest, '\n') // or mcp-go would wait for the end of input to read it
		}
	}
	if len(in.rest) == 0 {
		in.open.await(in.ctx)
		return 0, in.err
	}
	n := copy(p, in.rest)
	in.rest = in.rest[n:]
	return n, nil
}

func (o *openRequests) note(line []byte) {
	switch method := gjson.GetBytes(line, "method").Str; {
	case slices.Contains(questions, method):
		if id := gjson.GetBytes(line, "id"); (id.Type == gjson.String || id.Type == gjson.Number) && gjson.ValidBytes(line) {
			o.mutex.Lock()
			defer o.mutex.Unlock()
			o.wanted[keyOf(id)] = true
		}
	case method == "notifications/cancelled":
		o.mutex.Lock()
		defer o.mutex.Unlock()
		if key := keyOf(gjson.GetBytes(line, "params.requestId")); o.wanted[key] {
			o.wanted[key] = false
		}
	}
}

// Write takes one whole message, as mcp-go writes them.
func (o *openRequests) Write(message []byte) (int, error) {
	key := keyOf(gjson.GetBytes(message, "id"))
	defer o.settle(key)
	if o.cancelled(key) {
		return len(message), nil
	}
	return o.out.Write(message)
}

// requestID tells 1 from "1".
type requestID struct {
	kind  gjson.Type
	value string
}

func keyOf(id gjson.Result) requestID { return requestID{id.Type, id.String()} }

func (o *openRequests) cancelled(key requestID) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	wanted, open := o.wanted[key]
	return open && !wanted
}

func (o *openRequests) settle(key requestID) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	delete(o.wanted, key)
	select {
	case o.answered <- struct{}{}:
	default:
	}
}

func (o *openRequests) await(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lastAnswers)
	defer cancel()
	for o.any() && ctx.Err() == nil {
		select {
		case <-o.answered:
		case <-ctx.Done():
		}
	}
}

func (o *openRequests) any() bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return len(o.wanted) > 0
}
