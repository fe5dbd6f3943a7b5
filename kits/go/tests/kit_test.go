package twinstep

// What is particular to Go. The kit suite tests the rest. Expected bytes follow MessagePack's spec.

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
)

func panicOf(action func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	action()
	return
}

func TestPacking(t *testing.T) {
	type metres float32
	for _, each := range []struct {
		value any
		want  string
	}{
		{map[string]int{"c": 3, "a": 1, "d": 4, "b": 2}, "84a16101a16202a16303a16404"},
		{map[int]bool{-1: true, 7: false}, "82a22d31c3a137c2"},
		{struct {
			a int
			B int    `twinstep:"b"`
			f func() `twinstep:"-"`
		}{1, 2, nil}, "82a16101a16202"},
		{struct{ n *big.Int }{big.NewInt(-129)}, "81a16ed1ff7f"},
		{[]any{(*int)(nil), []string(nil), map[string]int(nil)}, "93c09080"},
		{[]metres{1}, "d6090000803f"},
		{[2]uint8{1, 200}, "9201ccc8"},
	} {
		for range 20 {
			if got := hex.EncodeToString(must(new(packer).pack(each.value))); got != each.want {
				t.Fatalf("%v: got %s, want %s", each.value, got, each.want)
			}
		}
	}
}

func TestAnErrorNamesTheVariable(t *testing.T) {
	type node struct{ next *node }
	ring := &node{}
	ring.next = ring
	var itself any
	itself = &itself
	for want, vars := range map[string]any{
		"vars.a[1] has the type chan int": message{"a": []any{1, make(chan int)}},
		"vars.a is not UTF-8":             message{"a": "\xff"},
		"vars.a has keys of the type":     message{"a": map[float64]int{1: 1}},
		".next contains itself":           ring,
		"vars.a contains itself":          message{"a": itself},
		"must be a struct or a map":       []int{1},
		"two fields named a": struct {
			a int
			b int `twinstep:"a"`
		}{},
	} {
		if got := panicOf(func() { new(packer).packVars(vars) }); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCalls(t *testing.T) {
	game := calls{functions: map[string]any{
		"split": func(a, b int8) (int8, int8, error) { return a / b, a % b, nil },
		"count": func(first string, rest ...int) int { return len(rest) },
	}}
	for call, want := range map[string]string{
		`["split",[7,2]]`:     "map[result:[3 1]]",
		`["split",[7,0]]`:     "map[threw:true]",
		`["count",["a",1,2]]`: "map[result:2]",
		`["split",[300,1]]`:   "cannot read the input 300",
		`["split",[7]]`:       "split takes 2 arguments, not 1",
		`["other",[]]`:        "no function is named other",
	} {
		game.Reset(1)
		got := panicOf(func() { game.Choose(parseInput[[2]json.RawMessage](call)) })
		if got += fmt.Sprint(game.outcome); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", call, got, want)
		}
	}
}

type mistypedSaves struct{ calls }

func (*mistypedSaves) Save() int   { return 0 }
func (*mistypedSaves) Restore(int) {}

type halfSaves struct{ calls }

func (*halfSaves) Save() any { return 0 }

func TestHalfOfSavingIsRefused(t *testing.T) {
	got := panicOf(func() { newDriver(&halfSaves{}, parseInput[[2]json.RawMessage]) })
	if !strings.Contains(got, "Restore(any)") {
		t.Error(got)
	}
}

type shared struct{ Tick int }

type order struct {
	shared
	FireRate int
	Range    int `json:"max_range,omitempty"`
	Skipped  int `json:"-"`
	hidden   int
	Aim      [2]float32
	Target   *int
	Slots    map[int]shared
	Queue    []order
	Wide     big.Int
}

func TestAnInputArrivesWhole(t *testing.T) {
	got := parseInput[order](`{"tick":1,"firerate":2,"max_range":3,"aim":[1.0000000596046448,-0.0],
		"target":null,"slots":{"7":{"Tick":4}},"queue":[{"target":5}],"wide":18446744073709551615}`)
	text := fmt.Sprint(got.Tick, got.FireRate, got.Range, got.Slots, *got.Queue[0].Target, &got.Wide)
	if text != "1 2 3 map[7:{4}] 5 18446744073709551615" {
		t.Error(text)
	}
	// The first is 1 + 2^-24, a tie that rounds to the even 1, though its digits are above it.
	if got.Aim[0] != 1 || math.Float32bits(got.Aim[1]) != 1<<31 {
		t.Error(got.Aim)
	}
}

func TestAnInputThatWouldLoseAPartIsRefused(t *testing.T) {
	for input, want := range map[string]string{
		`{"fire_rate":1}`:            "no exported field for input.fire_rate",
		`{"hidden":1}`:               "no exported field for input.hidden",
		`{"skipped":1}`:              "no exported field for input.skipped",
		`{"queue":[{"range":1}]}`:    "no exported field for input.queue[0].range",
		`{"slots":{"1":{"x":1}}}`:    "no exported field for input.slots.1.x",
		`{"aim":[1,2,3]}`:            "input.aim has 3 elements",
		`{"aim":[1]}`:                "input.aim has 1 elements",
		`{"tick":null}`:              "input.tick is null",
		`{"tick":1,"TICK":2}`:        "input.TICK and input.tick go to one place",
		`{"slots":{"1":{},"01":{}}}`: "input.slots.01 and input.slots.1 go to one place",
		`{"aim":[1e300,0]}`:          "cannot read the input",
	} {
		if got := panicOf(func() { parseInput[order](input) }); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
}

func TestMistypedSavesAreRefused(t *testing.T) {
	got := panicOf(func() { newDriver(&mistypedSaves{}, parseInput[[2]json.RawMessage]) })
	if !strings.Contains(got, "Save() any") {
		t.Error(got)
	}
}

func TestAStringOfAnyBytesSurvivesExport(t *testing.T) {
	if got := decode[exported](encode(export("\xff\x00"))).value(); got != "\xff\x00" {
		t.Errorf("got %q", got)
	}
}

func TestAMarkNeverPanics(t *testing.T) {
	recorder.on.Store(true)
	defer recorder.on.Store(false)
	Mark("channel", make(chan int))
	if got := string(recorder.drain()[0].Value); !strings.HasSuffix(got, "chan int") {
		t.Errorf("got %q", got)
	}
}
