package contract

import (
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var spacing = regexp.MustCompile(`\s+`)

// TestExportedAPI lists the declarations of pkg/, one a line.
func TestExportedAPI(t *testing.T) {
	paths, err := filepath.Glob("../../pkg/*/*.go")
	require.NoError(t, err)
	var lines []string
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		ast.FileExports(file)
		for _, declaration := range file.Decls {
			for _, line := range declared(declaration) {
				lines = append(lines, file.Name.Name+": "+line)
			}
		}
	}
	slices.Sort(lines)
	requireFile(t, "testdata/api.txt", strings.Join(lines, "\n")+"\n")
}

func source(node ast.Node) string {
	var printed strings.Builder
	_ = printer.Fprint(&printed, token.NewFileSet(), node)
	return spacing.ReplaceAllString(printed.String(), " ")
}

func declared(declaration ast.Decl) (lines []string) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		if d.Body = nil; d.Recv == nil || ast.IsExported(strings.TrimPrefix(source(d.Recv.List[0].Type), "*")) {
			return []string{source(d)}
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch spec := spec.(type) {
			case *ast.ValueSpec:
				lines = append(lines, d.Tok.String()+" "+source(spec))
			case *ast.TypeSpec:
				lines = append(lines, members(spec)...)
			}
		}
	}
	return lines
}

func members(spec *ast.TypeSpec) []string {
	var fields *ast.FieldList
	prefix := "type " + spec.Name.Name
	switch t := spec.Type.(type) {
	case *ast.StructType:
		fields, prefix = t.Fields, prefix+" struct"
	case *ast.InterfaceType:
		fields, prefix = t.Methods, prefix+" interface"
	default:
		return []string{"type " + source(spec)}
	}
	lines := []string{prefix}
	for _, field := range fields.List {
		if len(field.Names) == 0 {
			lines = append(lines, prefix+", embedded "+source(field.Type))
		}
		for _, name := range field.Names {
			lines = append(lines, prefix+", "+name.Name+" "+source(field.Type))
		}
	}
	return lines
}
