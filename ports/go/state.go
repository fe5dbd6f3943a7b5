package main

import "errors"

// The text of each refusal is its code.
var (
	errStoryEnded    = errors.New("story_ended")
	errUnknownChoice = errors.New("unknown_choice")
	errUnavailable   = errors.New("choice_unavailable")
)

type state struct {
	story  *story
	at     *node
	values []int // by slot
	path   []*node
}

func newState(story *story) *state {
	s := &state{story: story}
	s.restart()
	return s
}

// restart returns to the initial state, and keeps the memory for the next run.
func (s *state) restart() {
	s.at = s.story.start
	s.values = append(s.values[:0], s.story.initial...)
	s.path = append(s.path[:0], s.at)
}

// appendOffered appends the choices on offer, in file order.
func (s *state) appendOffered(offered []*choice) []*choice {
	for _, c := range s.at.choices {
		if c.when(s.values) {
			offered = append(offered, c)
		}
	}
	return offered
}

// find gives the offered choice with that id, or the refusal.
func (s *state) find(id string) (*choice, error) {
	if s.at.ending != "" {
		return nil, errStoryEnded
	}
	for _, c := range s.at.choices {
		if c.id == id {
			if !c.when(s.values) {
				return nil, errUnavailable
			}
			return c, nil
		}
	}
	return nil, errUnknownChoice
}

// take applies an offered choice.
func (s *state) take(c *choice) {
	for _, e := range c.effects {
		if e.add {
			s.values[e.slot] = min(max(s.values[e.slot]+e.n, 0), 100)
		} else {
			s.values[e.slot] = e.n
		}
	}
	s.at = c.target
	s.path = append(s.path, c.target)
}
