package samovar

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"slices"
	"testing"
)

type target struct {
	Address netip.Addr `json:"address"`
	Weight  uint8      `json:"weight" default:"1" maximum:"9"`
}

type testConfig struct {
	Path    ReadPath          `doc:"A file."`
	Mode    string            `json:"mode" default:"fast" enum:"fast,safe"`
	Limit   *int64            `json:"limit"`
	Targets []target          `json:"targets,omitempty"`
	Named   map[string]target `json:"named,omitempty"`
	Hidden  bool              `json:"-"`
}

func TestSchemaFollowsTheStruct(t *testing.T) {
	const item = `{"type":"object","properties":{"address":{"type":"string"},` +
		`"weight":{"type":"integer","default":1,"maximum":9}},"required":["address"],"additionalProperties":false}`
	const want = `{"type":"object","properties":{"path":{"type":"string","x-grant":"read","description":"A file."},` +
		`"mode":{"type":"string","default":"fast","enum":["fast","safe"]},"limit":{"type":"integer"},` +
		`"targets":{"type":"array","items":` + item + `},"named":{"type":"object","additionalProperties":` + item +
		`}},"required":["path"],"additionalProperties":false}`
	got, err := json.Marshal(schemaOf(reflect.TypeFor[testConfig](), nil))
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func decoded(text string) (config testConfig, err error) {
	err = decodeConfig([]byte(text), reflect.ValueOf(&config).Elem(), "")
	return config, err
}

func TestDefaultsReachNestedStructs(t *testing.T) {
	got, err := decoded(`{"path": "a", "limit": 9007199254740993, "targets": [{"address": "::1"}]}`)
	limit := int64(9007199254740993)
	want := testConfig{Path: "a", Mode: "fast", Limit: &limit, Targets: []target{{netip.IPv6Loopback(), 1}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEachMistakePointsIntoTheConfig(t *testing.T) {
	_, err := decoded(`{"targets": [{"address": "x"}], "named": {"a/b": {"weight": -1}}}`)
	var pointers []string
	for _, report := range reports(err) {
		pointers = append(pointers, report.At)
	}
	if !slices.Equal(pointers, []string{"/targets/0/address", "/named/a~1b/weight"}) {
		t.Errorf("got %q", pointers)
	}
}
