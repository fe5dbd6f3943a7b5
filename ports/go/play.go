package main

import (
	"fmt"
	"strconv"
)

type run struct {
	Choices []string `json:"choices"`
	Picks   picks    `json:"picks"`
}

type result struct {
	Choices   []string `json:"choices"`
	Ending    string   `json:"ending"`
	Canonical string   `json:"canonical"`
	Digest    uint32   `json:"digest"`
	Steps     []step   `json:"steps"`
	Error     *failure `json:"error,omitempty"`
}

type step struct {
	At      string   `json:"at"`
	Vars    stepVars `json:"vars"`
	Offered []string `json:"offered"`
}

// play gives the result of each run, with every step or with the last alone.
func play(story *story, runs []run, everyStep bool) []result {
	results := make([]result, len(runs))
	s := newState(story)
	var offered []*choice
	var taken []string
	for i, run := range runs {
		r := &results[i]
		s.restart()
		taken = taken[:0]
		take := func(c *choice) {
			if everyStep {
				r.Steps = append(r.Steps, snapshot(s))
			}
			s.take(c)
			taken = append(taken, c.id)
		}
		for _, id := range run.Choices {
			c, err := s.find(id)
			if err != nil {
				r.Error = &failure{Code: err.Error()}
				break
			}
			take(c)
		}
		for _, pick := range run.Picks {
			if offered = s.appendOffered(offered[:0]); r.Error != nil || len(offered) == 0 {
				break
			}
			take(offered[pick%uint32(len(offered))])
		}
		r.Choices = append([]string{}, taken...) // a nil slice would be written as null
		r.Ending = s.at.ending
		r.Canonical = s.canonical()
		r.Digest = digest(r.Canonical)
		r.Steps = append(r.Steps, snapshot(s))
	}
	return results
}

func snapshot(s *state) step {
	offered := s.appendOffered(make([]*choice, 0, 8))
	ids := make([]string, len(offered))
	for i, c := range offered {
		ids[i] = c.id
	}
	return step{s.at.id, stepVars{s.story, append([]int{}, s.values...)}, ids}
}

// stepVars writes its own JSON, which is several times faster than filling and encoding a map.
type stepVars struct {
	story  *story
	values []int
}

func (v stepVars) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 256), '{')
	write := func(prefix string, space namespace, zeroToo bool) {
		for _, e := range space.sorted {
			if n := v.values[e.slot]; n != 0 || zeroToo {
				if len(text) > 1 {
					text = append(text, ',')
				}
				text = append(append(text, '"'), prefix...)
				for _, b := range []byte(e.name) {
					if b == '"' || b == '\\' { // a name holds nothing else that JSON escapes
						text = append(text, '\\')
					}
					text = append(text, b)
				}
				text = strconv.AppendInt(append(text, '"', ':'), int64(n), 10)
			}
		}
	}
	write("aff.", v.story.vars, true)
	write("flag.", v.story.flags, false)
	write("item.", v.story.items, false)
	return append(text, '}'), nil
}

// picks reads its own JSON, which is several times faster than reflection on each element.
type picks []uint32

// UnmarshalJSON is given valid JSON, so it only has to find the runs of digits.
func (p *picks) UnmarshalJSON(text []byte) error {
	*p = make(picks, 0, 32)
	pick, inNumber := uint32(0), false
	for _, b := range text {
		switch {
		case '0' <= b && b <= '9':
			pick, inNumber = pick*10+uint32(b-'0'), true
		case b != '[' && b != ']' && b != ',' && b > ' ':
			return fmt.Errorf("picks %.80s are not plain integers from 0 up", text)
		case inNumber:
			*p = append(*p, pick)
			pick, inNumber = 0, false
		}
	}
	return nil
}
