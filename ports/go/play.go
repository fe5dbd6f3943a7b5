package main

import (
	"fmt"
	"strconv"
)

// Results are written as JSON while they are played. Building structs for encoding/json
// would cost twice as much as the play itself.

// A player plays one run after another, and reuses its buffers.
type player struct {
	*state
	everyStep      bool
	offered, taken []*choice
}

// appendResults appends the list of each run's result, with every step or with the last alone.
func appendResults(out []byte, story *story, runs []run, everyStep bool) []byte {
	p := player{state: newState(story), everyStep: everyStep}
	out = append(out, '[')
	for _, run := range runs {
		out = p.appendResult(comma(out), run)
	}
	return append(out, ']')
}

func (p *player) appendResult(out []byte, run run) []byte {
	p.restart()
	p.taken = p.taken[:0]
	out, refusal := p.walk(append(out, `{"steps":[`...), run)
	out = p.appendStep(out)
	out = appendIDs(append(out, `],"choices":`...), p.taken)
	out = appendString(append(out, `,"ending":`...), p.at.ending)
	canonical := p.canonical()
	out = appendString(append(out, `,"canonical":`...), canonical)
	out = strconv.AppendUint(append(out, `,"digest":`...), uint64(digest(canonical)), 10)
	if refusal != nil {
		out = fmt.Appendf(out, `,"error":{"code":"%s"}`, refusal)
	}
	return append(out, '}')
}

// walk takes a run's choices and then its picks, and appends the steps before the last.
func (p *player) walk(out []byte, run run) ([]byte, error) {
	advance := func(c *choice) {
		if p.everyStep {
			out = p.appendStep(out)
		}
		p.take(c)
		p.taken = append(p.taken, c)
	}
	for _, id := range run.choices {
		c, refusal := p.find(id)
		if refusal != nil {
			return out, refusal
		}
		advance(c)
	}
	for _, pick := range run.picks {
		if p.offered = p.appendOffered(p.offered[:0]); len(p.offered) == 0 {
			break
		}
		advance(p.offered[pick%uint32(len(p.offered))])
	}
	return out, nil
}

func (p *player) appendStep(out []byte) []byte {
	out = appendString(append(comma(out), `{"at":`...), p.at.id)
	out = append(out, `,"vars":{`...)
	out = p.appendVars(out, "aff.", p.story.vars, true)
	out = p.appendVars(out, "flag.", p.story.flags, false)
	out = p.appendVars(out, "item.", p.story.items, false)
	p.offered = p.appendOffered(p.offered[:0])
	return append(appendIDs(append(out, `},"offered":`...), p.offered), '}')
}

func (p *player) appendVars(out []byte, prefix string, space namespace, zeroToo bool) []byte {
	for _, e := range space.sorted {
		if n := p.values[e.slot]; n != 0 || zeroToo {
			out = appendString(comma(out), prefix+e.name)
			out = strconv.AppendInt(append(out, ':'), int64(n), 10)
		}
	}
	return out
}

func appendIDs(out []byte, choices []*choice) []byte {
	out = append(out, '[')
	for _, c := range choices {
		out = appendString(comma(out), c.id)
	}
	return append(out, ']')
}

// comma appends a comma, unless a list or an object has only just begun.
func comma(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}

// appendString appends a JSON string. strconv.Quote would write escapes that JSON lacks.
func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		if b := text[i]; b < ' ' || b == '"' || b == '\\' {
			out = fmt.Appendf(append(out, text[start:i]...), `\u%04x`, b)
			start = i + 1
		}
	}
	return append(append(out, text[start:]...), '"')
}
