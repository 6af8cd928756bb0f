package catalog

import (
	"compress/gzip"
	"embed"
	"encoding/csv"
	"slices"
	"strconv"
	"sync"

	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/internal/provider"
)

//go:generate go run -C generate . ../data

//go:embed data/*.gz
var files embed.FS

// absent is a cell whose label or device the type is known not to have. An empty cell is unknown.
const absent = "-"

// table is one cloud's embedded types.
type table struct {
	cloud provider.Cloud
	// homeRegion lends its prices to a region that has none.
	homeRegion string
	// date is when the provider made its list of types.
	date    string
	columns []string
	rows    [][]string // sorted by name
	byName  map[string]int
	prices  sync.Map // region to *priceList
}

var tables = map[provider.Cloud]func() *table{
	provider.CloudAWS:   sync.OnceValue(func() *table { return readTable(provider.CloudAWS, "us-east-1") }),
	provider.CloudAzure: sync.OnceValue(func() *table { return readTable(provider.CloudAzure, "eastus") }),
}

func tableOf(cloud provider.Cloud) *table {
	if read := tables[cloud]; read != nil {
		return read()
	}
	return &table{}
}

func readTable(cloud provider.Cloud, homeRegion string) *table {
	rows := readRows(cloud, "types")
	t := &table{cloud: cloud, homeRegion: homeRegion, date: rows[0][0], columns: rows[0], rows: rows[1:], byName: make(map[string]int, len(rows))}
	for at, row := range t.rows {
		t.byName[row[0]] = at
	}
	return t
}

// readRows panics only on a broken build, since the files are embedded.
func readRows(cloud provider.Cloud, part string) [][]string {
	file := lo.Must(files.Open("data/" + string(cloud) + "-" + part + ".tsv.gz"))
	reader := csv.NewReader(lo.Must(gzip.NewReader(file)))
	reader.Comma = '\t'
	return lo.Must(reader.ReadAll())
}

// cell is empty for a row or column that the table lacks.
func (t *table) cell(row int, column string) string {
	at := slices.Index(t.columns, column)
	if row < 0 || at < 0 {
		return ""
	}
	return t.rows[row][at]
}

// number is [Unknown] for an empty cell.
func (t *table) number(row int, column string) int64 {
	number, err := strconv.ParseInt(t.cell(row, column), 10, 64)
	if err != nil {
		return Unknown
	}
	return number
}

// find returns the row of a type, or -1.
func (t *table) find(name string) int {
	row, found := t.byName[name]
	if !found {
		return -1
	}
	return row
}

// priceList is a region's on-demand prices.
type priceList struct {
	date string
	// hourly is by row, with 0 for none.
	hourly []float64
	// ratio is the median of its prices over the home region's.
	ratio float64
}

// pricesIn is nil for a region that is not listed.
func (t *table) pricesIn(region string) *priceList {
	if known, found := t.prices.Load(region); found || t.cloud == "" || region == "" {
		list, _ := known.(*priceList)
		return list
	}
	var list *priceList
	if row, listed := lo.Find(readRows(t.cloud, "prices"), func(row []string) bool { return row[0] == region }); listed {
		list = &priceList{date: row[1], ratio: 1}
		for _, cell := range row[2:] {
			price, _ := strconv.ParseFloat(cell, 64)
			list.hourly = append(list.hourly, price)
		}
		if region != t.homeRegion {
			list.ratio = medianRatio(list.hourly, t.pricesIn(t.homeRegion).hourly)
		}
	}
	t.prices.Store(region, list)
	return list
}

func medianRatio(prices, others []float64) float64 {
	ratios := []float64{1}
	for row, price := range prices {
		if price > 0 && others[row] > 0 {
			ratios = append(ratios, price/others[row])
		}
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}
