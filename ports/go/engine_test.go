package main

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
)

func ferry(t *testing.T) *story {
	t.Helper()
	text, err := os.ReadFile("../../golden/stories/ferry.json")
	if err != nil {
		t.Fatal(err)
	}
	return load(t, string(text))
}

func load(t *testing.T, text string) *story {
	t.Helper()
	s, err := parseStory(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDraw10000(t *testing.T) {
	generator := minstd{1}
	for range 9999 {
		generator.draw()
	}
	expect(t, generator.draw(), 399268537)
}

func TestPlay(t *testing.T) {
	var results []struct {
		Canonical string
		Digest    uint32
		Steps     []json.RawMessage
		Error     struct{ Code string }
	}
	text := appendResults(nil, ferry(t), []run{
		{[]string{"search"}, []uint32{0, 4, 9}},
		{[]string{"pay"}, []uint32{0}},
	}, true)
	expect(t, json.Unmarshal(text, &results), nil)
	expect(t, results[0].Canonical, "e_home|Yan=5,mu=100|paid||dock>dock>deck>e_home")
	expect(t, results[0].Digest, uint32(1035359414))
	expect(t, string(results[0].Steps[1]),
		`{"at":"dock","vars":{"aff.Yan":5,"aff.mu":100,"item.coin":2},"offered":["pay","jump"]}`)
	expect(t, results[1].Error.Code, "choice_unavailable")
	expect(t, results[1].Canonical, "dock|Yan=5,mu=95|||dock")
}

func TestEscaping(t *testing.T) {
	const text = "a\"b\\c\n\x00穆\u2028"
	var decoded string
	expect(t, json.Unmarshal(appendString(nil, text), &decoded), nil)
	expect(t, decoded, text)
}

func TestSample(t *testing.T) {
	for name, want := range map[string][]string{
		"random": {"jump swim", "search pay swim", "jump swim"},
		"greedy": {"search pay sail", "search pay swim", "search pay sail"},
		"cover":  {"jump swim", "search pay sail", "jump swim"},
	} {
		paths, err := sample(ferry(t), name, 3, 200, &minstd{20261016})
		expect(t, err, nil)
		var got []string
		for _, path := range paths {
			got = append(got, strings.Join(path, " "))
		}
		expect(t, got, want)
	}
}

func TestExtraMembersAndNumberSpellings(t *testing.T) {
	s := load(t, `{"meta": {"start": "a", "START": "b"}, "extra": 1e999,
		"state": {"vars": {"v": 1e999}, "flags": [], "items": []},
		"characters": [{"id": "v", "affinity": {"init": 50E-1}}, {"id": "w", "affinity": "x"}],
		"dialogue": [{"id": "a", "Ending": "no", "choices": null}]}`)
	expect(t, newState(s).canonical(), "a|v=5|||a")
	expect(t, s.start.ending, "")
}

func TestProtocol(t *testing.T) {
	input := `{"id":1,"op":"other","texts":1}` + "\r\n" +
		`{"id":2,"ID":3,"op":"digest","texts":["","b"],"pad":"` + strings.Repeat("x", 1<<20) + `"}`
	var output strings.Builder
	expect(t, serve(strings.NewReader(input), &output), nil)
	expect(t, output.String(), `{"error":{"code":"unknown_op","message":"no op \"other\""},"id":1}
{"digests":[2166136261,3876335077],"id":2}
`)
}

func TestRequestSpellings(t *testing.T) {
	const line = `{ "x" : ["]\\\"}", {"id": 9}], "\u0069d" : 1 , "runs" : [ {} ,
		{ "Picks": [7], "picks" : [ 0 , 2147483647 ] , "choices" : ["a,]"] } ] }`
	got, err := parseRequest([]byte(line))
	expect(t, err, nil)
	expect(t, got, &request{id: 1, runs: []run{{}, {[]string{"a,]"}, []uint32{0, 2147483647}}}})
	for end := 1; end < len(line); end++ {
		if _, err := parseRequest([]byte(line[:end])); err == nil {
			t.Errorf("accepted %q", line[:end])
		}
	}
}
