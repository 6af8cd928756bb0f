package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/finding"
	"github.com/karpentermcp/karpenter-mcp/internal/text"
	"github.com/karpentermcp/karpenter-mcp/pkg/karpenter"
)

// defaultBudget bounds each form of an answer that was asked without a limit, in bytes.
const defaultBudget = 8000

var wallClock = time.Now

type paging struct {
	Limit  int    `json:"limit" help:"Most items a list"`
	Cursor string `json:"cursor" help:"From omitted, for more"`
}

// list is a pageable field of a result.
type list struct {
	name         string
	field        reflect.Value
	start, total int
}

// deliver cuts an answer to size and makes its two forms.
func deliver(full report, asked paging, budget int) (*Result, error) {
	a := full.base()
	result := &Result{Stale: a.Source.Stale || a.incomplete, whole: a.uncut(), tab: laterTab(full)}
	result.Findings = slices.Grow(result.Findings, lo.SumBy(result.whole.Findings, func(f finding.Finding) int { return 1 + len(f.Merged) }))
	for _, f := range result.whole.Findings {
		result.Findings = append(result.Findings, Finding{Code: string(f.Code), Severity: string(f.Severity), Subject: f.Subject})
	}
	for _, f := range result.whole.Findings {
		for _, subject := range f.Merged {
			result.Findings = append(result.Findings, Finding{Code: string(f.Code), Severity: string(f.Severity), Subject: subject})
		}
	}
	for _, missing := range a.Source.Gaps {
		result.Gaps = append(result.Gaps, karpenter.Kind(missing.Kind))
	}
	lists, err := paginate(full, asked)
	if err != nil {
		return nil, err
	}
	finish(full)
	summary, caveats := a.Summary, a.caveats()
	cut := func(size int) bool {
		return size > budget && (abridge(a) || shrink(lists, size-budget) || shrinkEvidence(a))
	}
	for {
		a.Summary, a.Omitted = summary+caveats, omissions(lists)
		if result.JSON, err = encode(full); err != nil {
			return nil, fmt.Errorf("encoding the answer: %w", err)
		}
		if cut(len(result.JSON)) {
			continue
		}
		a.Summary = summary // the text has its heading and warnings
		if result.Text = render(full); !a.notePrices(result.Text) && !cut(len(result.Text)) {
			return result, nil
		}
	}
}

// finish makes an answer fit to be shown.
func finish(full report) {
	sanitize(reflect.ValueOf(full).Elem())
	complete(full.base())
	if fixes, has := full.(interface{ joinCommands() }); has {
		fixes.joinCommands()
	}
	aimCommands(full, full.base())
}

// paginate applies the limit and the cursor, which picks one list and empties the others.
func paginate(full report, asked paging) ([]*list, error) {
	only, offset, _ := strings.Cut(asked.Cursor, ":")
	start, err := strconv.Atoi(offset)
	var lists []*list
	value := reflect.ValueOf(full).Elem()
	for _, field := range pagedFields(value.Type()) {
		size, _ := strconv.Atoi(field.Tag.Get("page"))
		l := &list{name: jsonName(field), field: value.FieldByIndex(field.Index)}
		if asked.Cursor != "" && l.name != only {
			l.field.SetLen(0)
			continue
		}
		l.total = l.field.Len()
		l.start = min(max(start, 0), l.total)
		l.field.Set(l.field.Slice(l.start, min(l.total, l.start+cmp.Or(asked.Limit, size))))
		lists = append(lists, l)
	}
	if asked.Cursor != "" && (err != nil || start < 0 || len(lists) == 0) {
		return nil, usagef("the cursor %s is not one of this tool's. Take it from an earlier answer, or leave it out", text.Quote(asked.Cursor))
	}
	return lists, nil
}

var pagedFields = perType(func(answer reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(answer), func(field reflect.StructField) bool { return field.Tag.Get("page") == "" })
})

func omissions(lists []*list) []omission {
	var omitted []omission
	for _, l := range lists {
		if next := l.start + l.field.Len(); next < l.total {
			omitted = append(omitted, omission{List: l.name, Count: l.total - next, Cursor: l.name + ":" + strconv.Itoa(next)})
		}
	}
	return omitted
}

// shrink drops about excess bytes from the ends of the largest lists. Each keeps an item, so a cursor always advances.
func shrink(lists []*list, excess int) (shrank bool) {
	sizes, totals := make([][]int, len(lists)), make([]int, len(lists))
	for i, l := range lists {
		for item := 1; item < l.field.Len(); item++ {
			encoded, _ := encode(l.field.Index(item).Interface())
			sizes[i], totals[i] = append(sizes[i], len(encoded)), totals[i]+len(encoded)
		}
	}
	for len(lists) > 0 && excess > 0 && slices.Max(totals) > 0 {
		i := slices.Index(totals, slices.Max(totals))
		last := len(sizes[i]) - 1
		excess, totals[i], sizes[i] = excess-sizes[i][last], totals[i]-sizes[i][last], sizes[i][:last]
		lists[i].field.SetLen(last + 1)
		shrank = true
	}
	return shrank
}

// abridge keeps the first findings whole, and leaves the others their summary and usual fix.
func abridge(a *answer) bool {
	const whole = 3
	if !a.triage || len(a.Findings) <= whole {
		return false
	}
	for i := range a.Findings[whole:] {
		f := &a.Findings[whole+i]
		f.Evidence, f.Fix = f.Evidence[:0], a.aimer.Prose(f.Code.Fix())
	}
	a.triage = false
	a.note("Findings after the third are abridged; pass limit=%d for their evidence and commands.", len(a.Findings))
	return true
}

// shrinkEvidence is the last resort, for one finding that is too large by itself.
func shrinkEvidence(a *answer) bool {
	if len(a.Findings) == 0 || len(a.Findings[0].Evidence) < 2 {
		return false
	}
	a.Findings[0].Evidence = a.Findings[0].Evidence[:len(a.Findings[0].Evidence)-1]
	a.note("Some evidence was left out for size; pass limit=1 to see it.")
	return true
}

// complete gives every finding all of the contract's fields.
func complete(a *answer) {
	if a.Findings == nil {
		a.Findings = []finding.Finding{}
	}
	if a.Source.Gaps == nil {
		a.Source.Gaps = []gap{}
	}
	for i := range a.Findings {
		f := &a.Findings[i]
		f.Fix = strings.Join(append([]string{cmp.Or(f.Fix, f.Code.Fix())}, f.Commands...), "\n")
		f.Confidence = cmp.Or(f.Confidence, finding.Likely)
		if f.Evidence == nil {
			f.Evidence = []finding.Evidence{}
		}
		for j := range f.Evidence {
			f.Evidence[j].Value = text.Cap(f.Evidence[j].Value, text.MaxQuoted)
		}
	}
}

func encode(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes()), err
}
