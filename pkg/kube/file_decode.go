package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/karpentermcp/karpenter-mcp/internal/dump"
	"github.com/karpentermcp/karpenter-mcp/internal/redact"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// entry is one decoded piece of a file. With no field set but line, it is not a Kubernetes object.
type entry struct {
	line      int
	kind      schema.GroupKind
	object    object // redacted
	finished  object // a pod that has ended, which only replaces an earlier copy
	happened  time.Time
	namespace string // also of an object that is not kept
	malformed error
	name      string // of a malformed object
	header    *snapshotHeader
}

type decodeJob struct {
	piece dump.Piece
	// The items of a PodList, as the API server sends it, don't state their kind.
	itemKind schema.GroupVersionKind
	entries  []entry
	err      error
	done     chan struct{}
}

// decodeFile decodes on every core, and calls use in the file's order.
func decodeFile(ctx context.Context, text io.Reader, use func(entry)) error {
	workers := min(runtime.GOMAXPROCS(0), 8)
	todo, inOrder := make(chan *decodeJob, 4*workers), make(chan *decodeJob, 4*workers)
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		go func() {
			for job := range todo {
				job.run()
			}
		}()
	}
	var splitErr error
	group.Go(func() error {
		defer close(todo)
		defer close(inOrder)
		var itemKind schema.GroupVersionKind
		splitErr = dump.Split(text, func(piece dump.Piece) (err error) {
			if piece.Role == dump.ListHead {
				itemKind, err = itemKindOf(piece)
				return err
			}
			job := &decodeJob{piece: piece, itemKind: itemKind, done: make(chan struct{})}
			if piece.Role == dump.Document {
				itemKind, job.itemKind = schema.GroupVersionKind{}, schema.GroupVersionKind{}
			}
			select {
			case inOrder <- job:
				todo <- job
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		return nil // a fault further up the file comes first
	})
	group.Go(func() error {
		for job := range inOrder {
			if <-job.done; job.err != nil {
				return job.err
			}
			for _, e := range job.entries {
				use(e)
			}
		}
		return splitErr
	})
	return group.Wait()
}

// itemKindOf also refuses a snapshot of a newer format before any of its items is read.
func itemKindOf(head dump.Piece) (schema.GroupVersionKind, error) {
	data, err := head.JSON()
	if err != nil {
		return schema.GroupVersionKind{}, err
	}
	list := identify(data)
	if list.Kind == snapshotKind {
		if _, err := parseHeader(data); err != nil {
			return schema.GroupVersionKind{}, &dump.Error{Line: head.Line, Err: err}
		}
	}
	kind, _ := strings.CutSuffix(list.Kind, "List")
	return schema.FromAPIVersionAndKind(list.APIVersion, kind), nil
}

func (j *decodeJob) run() {
	defer close(j.done)
	if grows, _ := j.piece.AliasedBytes(); grows > dump.MaxObjectBytes {
		j.err = &dump.Error{Line: j.piece.Line, Err: errors.New("its YAML aliases expand past the limit on one object")}
		return
	}
	var data []byte
	if data, j.err = j.piece.JSON(); j.err == nil {
		j.decode(data, j.itemKind)
	}
}

// leadingType matches where kubectl and the API server put the type, which saves a pass over the object.
var leadingType = regexp.MustCompile(`^\{\s*(?:"apiVersion":\s*"([\w./-]+)",\s*"kind":\s*"(\w+)"|"kind":\s*"(\w+)",\s*"apiVersion":\s*"([\w./-]+)")`)

func typeOf(data []byte) metav1.TypeMeta {
	if m := leadingType.FindSubmatch(data[:min(len(data), 160)]); m != nil {
		return metav1.TypeMeta{APIVersion: string(m[1]) + string(m[4]), Kind: string(m[2]) + string(m[3])}
	}
	return identify(data).TypeMeta
}

func (j *decodeJob) decode(data []byte, fallback schema.GroupVersionKind) {
	stated := typeOf(data)
	kind := stated.GroupVersionKind()
	if kind.Kind == "" {
		kind = fallback
	}
	e := entry{line: j.piece.Line, kind: kind.GroupKind()}
	switch {
	case kind.Kind == snapshotKind:
		var err error
		if e.header, err = parseHeader(data); err != nil {
			j.err = &dump.Error{Line: e.line, Err: err}
		}
		j.decodeItems(data, kind)
	case strings.HasSuffix(kind.Kind, "List") && bytes.Contains(data, []byte(`"items"`)):
		j.decodeItems(data, kind)
	case kind.Kind != "" && !bytes.Equal(data, []byte("null")):
		if e.object, e.malformed = decodeJSON(kind, data); e.malformed != nil {
			id := identify(data).Metadata
			e.name = qualifiedName(id.Namespace, id.Name)
			break
		}
		e.kind, e.happened = e.object.GetObjectKind().GroupVersionKind().GroupKind(), newestIn(e.object)
		if e.namespace = e.object.GetNamespace(); !relevant(e.object) {
			if pod, ok := e.object.(*corev1.Pod); ok {
				e.finished = pod
			}
			e.object = nil
		} else if e.kind != crdKind && (karpenter.KindOf(e.kind) != "" || mayHoldClasses(e.kind.Group)) {
			redact.Object(e.object)
		}
	}
	j.entries = append(j.entries, e)
}

// decodeItems reads a List that could not be streamed: one within another, or in YAML's flow style.
func (j *decodeJob) decodeItems(data []byte, list schema.GroupVersionKind) {
	var nested struct {
		Items []json.RawMessage `json:"items"`
	}
	_ = json.Unmarshal(data, &nested)
	for _, item := range nested.Items {
		j.decode(item, list.GroupVersion().WithKind(strings.TrimSuffix(list.Kind, "List")))
	}
}
