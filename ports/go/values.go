package main

import (
	"encoding/json"
	"fmt"
)

// These three read an absent or null member as empty.

func asObject(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

func asArray(value any) []any {
	array, _ := value.([]any)
	return array
}

func asString(value any) string {
	text, _ := value.(string)
	return text
}

// nameList reads an array of names, or an object whose keys are names.
func nameList(value any) []string {
	var names []string
	for name := range asObject(value) {
		names = append(names, name)
	}
	for _, name := range asArray(value) {
		names = append(names, asString(name))
	}
	return names
}

// parseNumber reads a whole number in any spelling, or a boolean as 1 or 0.
func parseNumber(value any) (int, error) {
	switch value := value.(type) {
	case json.Number:
		n, err := value.Float64()
		return int(n), err
	case bool:
		if value {
			return 1, nil
		}
		return 0, nil
	}
	return 0, fmt.Errorf("%v is not a number", value)
}
