package main

import "strconv"

// canonical gives the state's canonical string.
func (s *state) canonical() string {
	text := make([]byte, 0, 512) // most strings fit, and then this stays on the stack
	text = append(append(text, s.at.id...), '|')
	for i, v := range s.story.vars.sorted {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(text, v.name...), '=')
		text = strconv.AppendInt(text, int64(s.values[v.slot]), 10)
	}
	text = append(text, '|')
	text = append(s.appendNonZero(text, s.story.flags), '|')
	text = append(s.appendNonZero(text, s.story.items), '|')
	for i, n := range s.path {
		if i > 0 {
			text = append(text, '>')
		}
		text = append(text, n.id...)
	}
	return string(text)
}

func (s *state) appendNonZero(text []byte, space namespace) []byte {
	start := len(text)
	for _, e := range space.sorted {
		if s.values[e.slot] != 0 {
			if len(text) > start {
				text = append(text, ',')
			}
			text = append(text, e.name...)
		}
	}
	return text
}
