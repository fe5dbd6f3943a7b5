// The game of spec/kit-game.md.
package main

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"os"
	"strconv"
	"strings"

	"twinstep"
)

var (
	offered      = strings.Fields("add marks flood print throw values bytes deep wait end")
	negativeZero = math.Copysign(0, -1)
	values       = map[string]any{
		"null":   nil,
		"true":   true,
		"false":  false,
		"floats": []any{1.0, negativeZero, math.Inf(1), math.Inf(-1), math.NaN()},
		"single": float32(0.1),
		"wide": []*big.Int{
			new(big.Int).Lsh(big.NewInt(1), 64),
			new(big.Int).Sub(big.NewInt(math.MinInt64), big.NewInt(1)),
		},
		"int8":    []int8{math.MinInt8, 1, math.MaxInt8},
		"uint8":   []uint8{0, 1, math.MaxUint8},
		"int16":   []int16{math.MinInt16, 1, math.MaxInt16},
		"uint16":  []uint16{0, 1, math.MaxUint16},
		"int32":   []int32{math.MinInt32, 1, math.MaxInt32},
		"uint32":  []uint32{0, 1, math.MaxUint32},
		"int64":   []int64{math.MinInt64, 1, math.MaxInt64},
		"uint64":  []uint64{0, 1, math.MaxUint64},
		"float32": []float32{0.1, float32(negativeZero)},
		"float64": []float64{0.1, negativeZero},
	}
)

type state struct {
	program, at        string
	seed, total, looks int
	input              any
	wideSeed           uint64
}

func (s *state) Load(program string) error {
	if program == "refuse" {
		panic("refused")
	}
	s.program = program
	return nil
}

func (s *state) Reset(seed int) { *s = state{program: s.program, at: "start", seed: seed} }

func (s *state) ResetUint64(seed uint64) {
	s.Reset(0)
	s.wideSeed = seed
}

func (s *state) Observe() twinstep.Observation {
	s.looks++
	vars := map[string]any{"program": s.program, "seed": s.seed, "total": s.total, "looks": s.looks}
	if s.wideSeed != 0 {
		vars["seed"] = s.wideSeed
	}
	seen := twinstep.Observation{At: s.at, Vars: vars, Offered: offered}
	switch s.at {
	case "marks":
		twinstep.Mark("observe", s.looks)
	case "wait":
		seen.Offered = nil
	case "add":
		seen.Output = []string{s.program}
	case "end":
		seen.Ending = "done"
	case "input":
		vars["shown"] = s.input
	case "values":
		vars["shown"] = values
	case "bytes":
		bytes := make([]byte, s.seed-1)
		for index := range bytes {
			bytes[index] = byte(index)
		}
		vars["shown"] = bytes
	case "deep":
		vars["shown"] = 0
		for range s.seed {
			vars["shown"] = []any{vars["shown"]}
		}
	}
	return seen
}

func (s *state) restoreFrom(text, prefix string) {
	total, err := strconv.Atoi(strings.TrimPrefix(text, prefix))
	if err != nil {
		panic(err)
	}
	s.total, s.at = total, "restored"
}

type listed struct{ state }

func (g *listed) Choose(choice string) {
	g.at = choice
	switch choice {
	case "add":
		g.total += twinstep.Mark("add", 1)
	case "marks":
		twinstep.Mark("first", g.total)
		twinstep.Mark("second", []float64{0.5, 1.5})
	case "flood":
		for index := range 10_001 {
			twinstep.Mark("flood", index)
		}
	case "print":
		fmt.Println("a stray line")
	case "throw":
		panic(g.program)
	}
}

func (g *listed) Save() any         { return fmt.Sprint("é", g.total) }
func (g *listed) Restore(saved any) { g.restoreFrom(saved.(string), "é") }

type buttons struct{ state }

func (g *buttons) Choose(mask int) {
	g.total, g.at = g.total+mask, "add"
	if mask == 0 {
		g.at = "end"
	}
}

func (g *buttons) Save() any         { return fmt.Append([]byte{255}, g.total) }
func (g *buttons) Restore(saved any) { g.restoreFrom(string(saved.([]byte)), "\xff") }

type inputs struct{ state }

func (g *inputs) Choose(input any)  { g.total, g.at, g.input = g.total+1, "input", input }
func (g *inputs) Save() any         { return &g.total }
func (g *inputs) Restore(saved any) { g.total, g.at = *saved.(*int), "restored" }

func main() {
	engine := twinstep.Engine{Name: "go", Family: "kit/1", Version: "1"}
	switch os.Getenv("TWINSTEP_KIT_GAME") {
	case "functions":
		twinstep.ServeFunctions(map[string]any{
			"subtract": func(a, b int64) (int64, error) { return a - b, nil },
			"echo":     func(value any) any { return value },
			"nothing":  func() {},
			"throw":    func() { panic("thrown") },
			"refuse":   func() error { return errors.New("refused") },
		}, engine)
	case "buttons":
		twinstep.ServeButtons(&buttons{}, engine, strings.Split("abcdefghijklmnop", "")...)
	case "inputs":
		twinstep.ServeInputs(&inputs{}, engine, `{"title": "anything"}`)
	default:
		twinstep.ServeGame(&listed{}, engine)
	}
}
