package kube

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"io"
	"runtime"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/karpentermcp/karpenter-mcp/internal/dump"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// decode returns, with an error, an object that has only what names it.
func (r resource) decode(data []byte, protobuf bool) (object, error) {
	if protobuf && r.empty != nil {
		return r.decodeProtobuf(data)
	}
	if r.role == karpenter.KindNodeClaim {
		data = withoutManagedFields(data)
	}
	decoded, err := decodeJSON(r.GroupVersionKind, data)
	if err != nil {
		id := identify(data).Metadata
		decoded = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name, ResourceVersion: id.ResourceVersion}}
	}
	return decoded, err
}

// batch carries items to a decoder, a few hundred at a time.
type batch struct {
	data []byte
	ends []int
}

// readList decodes a list on several cores as it arrives, and calls each from all of them.
func (r resource) readList(body *reply, each func(object, error)) (resourceVersion string, err error) {
	const batchBytes = 128 << 10
	workers := min(runtime.GOMAXPROCS(0), 4)
	full, free := make(chan *batch, workers+1), make(chan *batch, workers+1)
	for range workers {
		free <- &batch{}
	}
	var decoders sync.WaitGroup
	for range workers {
		decoders.Go(func() {
			for b := range full {
				start := 0
				for _, end := range b.ends {
					each(r.decode(b.data[start:end], body.protobuf))
					start = end
				}
				b.data, b.ends = b.data[:0], b.ends[:0]
				free <- b
			}
		})
	}
	split := splitJSONList
	if body.protobuf {
		split = splitProtobufList
	}
	filling := &batch{}
	resourceVersion, err = split(body, func(item []byte) {
		filling.data = append(filling.data, item...)
		if filling.ends = append(filling.ends, len(filling.data)); len(filling.data) >= batchBytes {
			full <- filling
			filling = <-free
		}
	})
	full <- filling
	close(full)
	decoders.Wait()
	if err == nil && resourceVersion == "" {
		err = errNotKubernetes
	}
	return resourceVersion, err
}

func splitJSONList(body io.Reader, each func(item []byte)) (resourceVersion string, err error) {
	err = dump.Split(body, func(piece dump.Piece) error {
		switch piece.Role {
		case dump.Item:
			each(piece.Text())
		case dump.Document:
			resourceVersion = identify(piece.Text()).Metadata.ResourceVersion
		case dump.ListHead:
		}
		return nil
	})
	return resourceVersion, err
}

// watchEvents returns a function that reads the next event. Its data lasts until the next call.
func watchEvents(body *reply) func() (change string, data []byte, err error) {
	if !body.protobuf {
		decoder := json.NewDecoder(body)
		return func() (string, []byte, error) {
			var event struct {
				Type   string          `json:"type"`
				Object json.RawMessage `json:"object"`
			}
			err := decoder.Decode(&event)
			return event.Type, event.Object, err
		}
	}
	stream := &fieldStream{reader: bufio.NewReaderSize(body, 16<<10)}
	return func() (string, []byte, error) {
		frame, err := stream.bytes(4)
		if err == nil {
			frame, err = stream.bytes(uint64(binary.BigEndian.Uint32(frame)))
		}
		if err != nil {
			return "", nil, err
		}
		// A WatchEvent is a type and a RawExtension, whose one field is the object in its envelope.
		change, _, _ := findField(frame, 1)
		extension, _, _ := findField(frame, 2)
		data, _, _ := findField(extension, 1)
		if string(change) != "ERROR" {
			data, err = unwrapProtobuf(data)
		}
		return string(change), data, err
	}
}
