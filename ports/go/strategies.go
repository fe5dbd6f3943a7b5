package main

import (
	"cmp"
	"fmt"
	"slices"
)

type edge struct{ from, to *node }

// A sampler holds what the paths of one sample share.
type sampler struct {
	state     *state
	generator *minstd
	walked    map[edge]bool
}

// A strategy chooses among one or more offered choices. It may overwrite the slice.
type strategy func(s *sampler, offered []*choice) *choice

var strategies = map[string]strategy{
	"deterministic": (*sampler).first,
	"random":        (*sampler).random,
	"greedy":        (*sampler).greedy,
	"cover":         (*sampler).cover,
}

// sample gives the choice ids of each of count paths.
func sample(story *story, name string, count, maxSteps int, g *minstd) ([][]string, error) {
	choose, known := strategies[name]
	if !known {
		return nil, fmt.Errorf("%q is not a strategy", name)
	}
	s := &sampler{newState(story), g, map[edge]bool{}}
	paths := [][]string{}
	var offered []*choice
	for range count {
		s.state.restart()
		ids := []string{}
		for range maxSteps {
			if offered = s.state.appendOffered(offered[:0]); len(offered) == 0 {
				break
			}
			c := choose(s, offered)
			s.state.take(c)
			ids = append(ids, c.id)
		}
		paths = append(paths, ids)
	}
	return paths, nil
}

func (s *sampler) first(offered []*choice) *choice {
	return offered[0]
}

func (s *sampler) random(offered []*choice) *choice {
	return offered[s.generator.draw()%len(offered)]
}

func (s *sampler) greedy(offered []*choice) *choice {
	byGain := func(a, b *choice) int { return cmp.Compare(gain(a), gain(b)) }
	best := gain(slices.MaxFunc(offered, byGain))
	return s.random(slices.DeleteFunc(offered, func(c *choice) bool { return gain(c) < best }))
}

func (s *sampler) cover(offered []*choice) *choice {
	walked := func(c *choice) bool { return s.walked[edge{s.state.at, c.target}] }
	if fresh := slices.DeleteFunc(slices.Clone(offered), walked); len(fresh) > 0 {
		offered = fresh
	}
	c := s.random(offered)
	s.walked[edge{s.state.at, c.target}] = true
	return c
}

func gain(c *choice) (sum int64) {
	for _, e := range c.effects {
		if e.add {
			sum += int64(e.n)
		}
	}
	return sum
}
