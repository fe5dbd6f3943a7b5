package main

import (
	"encoding/json"
	"errors"
	"fmt"
)

type reply map[string]any

func failure(code, message string) reply {
	return reply{"error": map[string]string{"code": code, "message": message}}
}

// An engine answers requests, and holds the loaded story between them.
type engine struct{ story *story }

// appendAnswer appends the reply to a request's line.
func (e *engine) appendAnswer(out, line []byte) []byte {
	var answer reply
	r, err := parseRequest(line)
	if err == nil && r.op == "play" && e.story != nil {
		out = fmt.Appendf(out, `{"id":%d,"runs":`, r.id)
		return append(appendResults(out, e.story, r.runs, r.steps), '}')
	}
	if err == nil {
		answer, err = e.handle(r)
	}
	if err != nil {
		answer = failure("bad_request", err.Error())
	}
	answer["id"] = r.id
	text, _ := json.Marshal(answer) // strings, integers and lists of them cannot fail
	return append(out, text...)
}

// handle answers every op but play.
func (e *engine) handle(r *request) (reply, error) {
	if (r.op == "play" || r.op == "sample") && e.story == nil {
		return nil, errors.New("no story is loaded")
	}
	switch r.op {
	case "hello":
		return reply{
			"protocol": 1, "name": "go", "version": "0.1.0", "family": "story/1",
			"ops": []string{"digest", "prng", "load", "play", "sample"},
		}, nil
	case "digest":
		digests := make([]uint32, len(r.texts))
		for i, text := range r.texts {
			digests[i] = digest(text)
		}
		return reply{"digests": digests}, nil
	case "prng":
		generator, err := newMinstd(r.seed)
		if err != nil {
			return nil, err
		}
		draws := []int{}
		for range r.count {
			draws = append(draws, generator.draw())
		}
		return reply{"draws": draws}, nil
	case "load":
		var err error
		if e.story, err = parseStory(r.program); err != nil {
			return failure("invalid_story", err.Error()), nil
		}
		return reply{}, nil
	case "sample":
		generator, err := newMinstd(r.seed)
		if err != nil {
			return nil, err
		}
		paths, err := sample(e.story, r.strategy, r.count, r.maxSteps, generator)
		return reply{"runs": paths, "next_seed": generator.state}, err
	}
	return failure("unknown_op", fmt.Sprintf("no op %q", r.op)), nil
}
