package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A story has every name resolved to an index, so that play never looks a name up.
type story struct {
	start              *node
	initial            []int // by slot
	vars, flags, items namespace
}

type node struct {
	id      string
	ending  string
	choices []*choice // none if the node has an ending
}

type choice struct {
	id      string
	target  *node
	when    condition
	effects []effect // in the order in which they apply
}

// An effect assigns n to a slot, or adds n and clamps.
type effect struct {
	slot, n int
	add     bool
}

// A namespace maps the names of the variables, flags or items to slots in a state's values.
type namespace struct {
	slots  map[string]int
	sorted []entry
}

type entry struct {
	name string
	slot int
}

// parseStory loads a valid story. It is not a validator, and accepts some invalid ones.
func parseStory(text string) (*story, error) {
	// Maps, because encoding/json would match "When" to a struct's "when" field.
	var file map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // an ignored member may hold 1e999, which no float64 can
	if err := decoder.Decode(&file); err != nil {
		return nil, err
	}
	s := &story{}
	if err := s.parseVariables(file); err != nil {
		return nil, err
	}
	if err := s.parseNodes(file); err != nil {
		return nil, err
	}
	for _, space := range []namespace{s.vars, s.flags, s.items} {
		slices.SortFunc(space.sorted, func(a, b entry) int {
			return strings.Compare(a.name, b.name)
		})
	}
	return s, nil
}

// slot gives the name's slot, which begins at 0 if the name is new.
func (s *story) slot(space *namespace, name string) int {
	slot, known := space.slots[name]
	if !known {
		if space.slots == nil {
			space.slots = map[string]int{}
		}
		slot = len(s.initial)
		s.initial = append(s.initial, 0)
		space.slots[name] = slot
		space.sorted = append(space.sorted, entry{name, slot})
	}
	return slot
}

func (s *story) parseVariables(file map[string]any) error {
	affinities := map[string]any{}
	for _, value := range asArray(file["characters"]) {
		character := asObject(value)
		affinities[asString(character["id"])] = character["affinity"]
	}
	for _, name := range nameList(asObject(file["state"])["vars"]) {
		n, err := parseNumber(asObject(affinities[name])["init"])
		if err != nil {
			return fmt.Errorf("affinity.init of %q: %w", name, err)
		}
		slot := s.slot(&s.vars, name)
		s.initial[slot] = n
	}
	return nil
}

func (s *story) parseNodes(file map[string]any) error {
	dialogue := asArray(file["dialogue"])
	nodes := map[string]*node{}
	for _, value := range dialogue {
		source := asObject(value)
		id := asString(source["id"])
		nodes[id] = &node{id: id, ending: asString(source["ending"])}
	}
	for _, value := range dialogue {
		source := asObject(value)
		n := nodes[asString(source["id"])]
		if n.ending != "" {
			continue
		}
		for i, value := range asArray(source["choices"]) {
			c, err := s.parseChoice(asObject(value), nodes)
			if err != nil {
				return fmt.Errorf("node %q, choices[%d]: %w", n.id, i, err)
			}
			n.choices = append(n.choices, c)
		}
	}
	start := asString(asObject(file["meta"])["start"])
	if s.start = nodes[start]; s.start == nil {
		return fmt.Errorf("meta.start %q names no node", start)
	}
	return nil
}

func (s *story) parseChoice(source map[string]any, nodes map[string]*node) (*choice, error) {
	target := asString(source["goto"])
	c := &choice{id: asString(source["id"]), target: nodes[target], when: always}
	if c.target == nil {
		return nil, fmt.Errorf("goto %q names no node", target)
	}
	var err error
	if source["when"] != nil {
		if c.when, err = s.parseCondition(source["when"]); err != nil {
			return nil, err
		}
	}
	c.effects, err = s.parseEffects(asObject(source["effects"]))
	return c, err
}

func (s *story) parseEffects(source map[string]any) ([]effect, error) {
	var effects []effect
	for _, kind := range []struct {
		key   string
		space *namespace
	}{{"set", &s.flags}, {"add", &s.vars}, {"grant", &s.items}} {
		// The map's random order is harmless: each of its names has a slot of its own.
		for name, value := range asObject(source[kind.key]) {
			n, err := parseNumber(value)
			if err != nil {
				return nil, fmt.Errorf("%s of %q: %w", kind.key, name, err)
			}
			effects = append(effects, effect{s.slot(kind.space, name), n, kind.key == "add"})
		}
	}
	for _, name := range nameList(source["revoke"]) {
		effects = append(effects, effect{slot: s.slot(&s.items, name)})
	}
	return effects, nil
}
