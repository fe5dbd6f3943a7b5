package main

import "fmt"

// A request has the members of every op.
type request struct {
	id, seed              int64
	op, program, strategy string
	count, maxSteps       int
	steps                 bool
	texts                 []string
	runs                  []run
}

type run struct {
	choices []string
	picks   []uint32
}

func parseRequest(line []byte) (*request, error) {
	q := &request{}
	members := map[string]any{
		"id": &q.id, "op": &q.op, "texts": &q.texts, "seed": &q.seed, "count": &q.count,
		"program": &q.program, "steps": &q.steps, "strategy": &q.strategy, "max_steps": &q.maxSteps,
	}
	r := &reader{rest: line}
	r.members(func(key string) {
		if key == "runs" {
			r.each('[', ']', func() { q.runs = append(q.runs, r.run()) })
		} else if member, known := members[key]; known {
			r.decode(member)
		} else {
			r.value()
		}
	})
	return q, r.err
}

func (r *reader) run() (run run) {
	r.members(func(key string) {
		switch key {
		case "choices":
			r.decode(&run.choices)
		case "picks":
			run.picks = r.picks()
		default:
			r.value()
		}
	})
	return run
}

// picks finds the runs of digits in a list, since the harness spells integers plainly.
func (r *reader) picks() []uint32 {
	text := r.value()
	picks := make([]uint32, 0, 32)
	pick, inNumber := uint32(0), false
	for _, b := range text {
		switch {
		case '0' <= b && b <= '9':
			pick, inNumber = pick*10+uint32(b-'0'), true
		case b != '[' && b != ']' && b != ',' && b > ' ':
			r.err = fmt.Errorf("picks %.80s are not plain integers from 0 up", text)
			return nil
		case inNumber:
			picks = append(picks, pick)
			pick, inNumber = 0, false
		}
	}
	return picks
}
