package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// A request has the members of every op.
type request struct {
	id, seed              int64
	op, program, strategy string
	count, maxSteps       int
	steps                 bool
	texts                 []string
	runs                  []run
}

type reply map[string]any

type failure struct {
	Code    string `json:"code"`
	Message string `json:"message,omitempty"`
}

// An engine answers requests, and holds the loaded story between them.
type engine struct{ story *story }

func (e *engine) answer(line []byte) reply {
	var answer reply
	request, err := parseRequest(line)
	if err == nil {
		answer, err = e.handle(request)
	}
	if err != nil {
		answer = reply{"error": failure{"bad_request", err.Error()}}
	}
	answer["id"] = request.id
	return answer
}

// parseRequest matches keys itself, because encoding/json would take an unknown "ID" for "id".
func parseRequest(line []byte) (*request, error) {
	r := &request{}
	members := map[json.Token]any{
		"id": &r.id, "op": &r.op, "texts": &r.texts, "seed": &r.seed, "count": &r.count,
		"program": &r.program, "steps": &r.steps, "runs": &r.runs,
		"strategy": &r.strategy, "max_steps": &r.maxSteps,
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return r, errors.New("the request is not a JSON object")
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return r, err
		}
		member, known := members[key]
		if !known {
			member = new(json.RawMessage)
		}
		// A member of another type is an unknown member, of an op that has no use for ours.
		var otherType *json.UnmarshalTypeError
		if err := decoder.Decode(member); err != nil && !errors.As(err, &otherType) {
			return r, fmt.Errorf("%s: %w", key, err)
		}
	}
	return r, nil
}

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
			return reply{"error": failure{"invalid_story", err.Error()}}, nil
		}
		return reply{}, nil
	case "play":
		return reply{"runs": play(e.story, r.runs, r.steps)}, nil
	case "sample":
		generator, err := newMinstd(r.seed)
		if err != nil {
			return nil, err
		}
		paths, err := sample(e.story, r.strategy, r.count, r.maxSteps, generator)
		return reply{"runs": paths, "next_seed": generator.state}, err
	}
	return reply{"error": failure{"unknown_op", fmt.Sprintf("no op %q", r.op)}}, nil
}
