package kube

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/karpentermcp/karpenter-mcp/internal/dump"
	"github.com/karpentermcp/karpenter-mcp/internal/textfile"
)

// maxFileBytes limits the text of one file, after decompression.
const maxFileBytes = 1 << 30

const dumpCommand = "save the cluster with `karpenter-mcp snapshot -o cluster.json.gz`, or with " +
	"`kubectl get nodepools,nodeclaims,ec2nodeclasses,nodes,pods,events,pdb,daemonsets,deployments,leases -A -o yaml` (name your provider's class)"

//go:embed demo/*.gz
var demoFiles embed.FS

// input is one file of a snapshot.
type input struct {
	name     string
	open     func() (io.ReadCloser, error)
	optional bool // found in a folder, which may hold other things
}

func demoInput(name string) input {
	return input{name: name, open: func() (io.ReadCloser, error) {
		file, err := demoFiles.Open("demo/" + name + ".gz")
		if err != nil {
			return nil, err
		}
		return readText(file)
	}}
}

func fileInput(path string) input {
	if path == "-" {
		return input{name: "standard input", open: func() (io.ReadCloser, error) { return readText(io.NopCloser(os.Stdin)) }}
	}
	return input{name: path, open: func() (io.ReadCloser, error) { return textfile.Open(path, maxFileBytes) }}
}

// readText decodes a stream as a file would be, and closes it if it cannot.
func readText(stream io.ReadCloser) (io.ReadCloser, error) {
	text, err := textfile.Read(stream, maxFileBytes)
	if err != nil {
		_ = stream.Close()
		return nil, err
	}
	return readCloser{text, stream.Close}, nil
}

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }

func inputsOf(options Options) ([]input, error) {
	if options.Demo {
		return []input{demoInput("cluster.yaml")}, nil
	}
	var inputs []input
	for _, path := range options.Snapshots {
		info, err := os.Stat(path)
		switch {
		case path == "-", err == nil && !info.IsDir():
			inputs = append(inputs, fileInput(path))
		case err != nil:
			return nil, fmt.Errorf("cannot read the snapshot %s: %w; give --snapshot a file, a folder or -", path, errors.Unwrap(err))
		default:
			found, err := folderInputs(path)
			if err != nil {
				return nil, fmt.Errorf("cannot read the snapshot: %w", err)
			}
			inputs = append(inputs, found...)
		}
	}
	return inputs, nil
}

func folderInputs(folder string) (inputs []input, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != "." && strings.HasPrefix(file.Name(), ".")
		if hidden && file.IsDir() {
			return fs.SkipDir
		}
		extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
		if !hidden && !file.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
			found := fileInput(filepath.Join(folder, path))
			found.optional = true
			inputs = append(inputs, found)
		}
		return nil
	})
	if err == nil && len(inputs) == 0 {
		err = fmt.Errorf("%s has no .yaml, .yml or .json file, gzipped or not", folder)
	}
	return inputs, err
}

// fileContext is the context that a snapshot of ours was taken from, if its first lines say so.
func fileContext(options Options) string {
	if options.Demo {
		return string(OriginDemo)
	}
	name := string(OriginSnapshot)
	if info, err := os.Stat(options.Snapshots[0]); err != nil || !info.Mode().IsRegular() {
		return name // a pipe can be read only once
	}
	text, err := fileInput(options.Snapshots[0]).open()
	if err != nil {
		return name
	}
	defer text.Close()
	_ = dump.Split(text, func(first dump.Piece) error {
		if data, err := first.JSON(); err == nil && identify(data).Kind == snapshotKind {
			if header, err := parseHeader(data); err == nil && header.Context != "" {
				name = header.Context
			}
		}
		return io.EOF
	})
	return name
}
