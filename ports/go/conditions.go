package main

import "fmt"

// A condition is judged on a state's values.
type condition func(values []int) bool

func always([]int) bool { return true }

func (s *story) parseCondition(value any) (condition, error) {
	form := asArray(value)
	if len(form) > 0 {
		switch kind := asString(form[0]); {
		case kind == "flag" && len(form) == 3:
			return compare(s.slot(&s.flags, asString(form[1])), "==", form[2])
		case kind == "item" && len(form) == 3:
			return compare(s.slot(&s.items, asString(form[1])), "==", form[2])
		case kind == "aff" && len(form) == 4:
			return compare(s.slot(&s.vars, asString(form[1])), asString(form[2]), form[3])
		case kind == "not" && len(form) == 2:
			a, err := s.parseCondition(form[1])
			return func(values []int) bool { return !a(values) }, err
		case (kind == "and" || kind == "or") && len(form) == 3:
			a, err := s.parseCondition(form[1])
			if err != nil {
				return nil, err
			}
			b, err := s.parseCondition(form[2])
			if kind == "and" {
				return func(values []int) bool { return a(values) && b(values) }, err
			}
			return func(values []int) bool { return a(values) || b(values) }, err
		}
	}
	return nil, fmt.Errorf("%v is not a condition", value)
}

func compare(slot int, op string, operand any) (condition, error) {
	n, err := parseNumber(operand)
	switch op {
	case ">=":
		return func(values []int) bool { return values[slot] >= n }, err
	case "<":
		return func(values []int) bool { return values[slot] < n }, err
	case "==":
		return func(values []int) bool { return values[slot] == n }, err
	case "!=":
		return func(values []int) bool { return values[slot] != n }, err
	}
	return nil, fmt.Errorf("%q is not a comparator", op)
}
