package twinstep

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// thrownLabel is the label of the mark that says what a function threw.
const thrownLabel = "twinstep.thrown"

// ServeFunctions serves plain functions, by the names that the program declares, until the input
// ends. The engine's Family is ignored. A function counts as having thrown if it panics, or if its
// last result is an error that is not nil. Several other results are reported as a list.
func ServeFunctions(functions map[string]any, engine Engine) {
	var names []string
	for name, function := range functions {
		if reflect.ValueOf(function).Kind() != reflect.Func {
			panic(fmt.Sprintf("twinstep: %s is not a function", name))
		}
		names = append(names, name)
	}
	slices.Sort(names)
	engine.Family = "functions/1"
	driver := newDriver(&calls{functions: functions}, parseInput[[2]json.RawMessage])
	hello := greeting(engine, driver, "inputs")
	hello["inputs"], hello["functions"] = message{}, names
	serve(driver, hello)
}

// calls is a game in which each step is one call.
type calls struct {
	functions map[string]any
	outcome   message
}

func (c *calls) Load(string) error    { return nil }
func (c *calls) Reset(int)            { c.outcome = nil }
func (c *calls) Observe() Observation { return Observation{Vars: c.outcome} }

// Choose panics if the arguments do not fit, as that is no outcome of the function.
func (c *calls) Choose(call [2]json.RawMessage) {
	name, given := parseInput[string](string(call[0])), parseInput[[]json.RawMessage](string(call[1]))
	if c.functions[name] == nil {
		panic("no function is named " + name)
	}
	function := reflect.ValueOf(c.functions[name])
	kind := function.Type()
	fixed := kind.NumIn()
	if kind.IsVariadic() {
		fixed--
	}
	if len(given) < fixed || len(given) > fixed && !kind.IsVariadic() {
		panic(fmt.Sprintf("%s takes %d arguments, not %d", name, fixed, len(given)))
	}
	arguments := make([]reflect.Value, len(given))
	for index, text := range given {
		parameter := kind.In(min(index, fixed))
		if index >= fixed {
			parameter = parameter.Elem()
		}
		argument := reflect.New(parameter)
		readInput(string(text), argument.Interface())
		arguments[index] = argument.Elem()
	}
	c.outcome = outcomeOf(function, arguments)
}

func outcomeOf(function reflect.Value, arguments []reflect.Value) (outcome message) {
	outcome = message{"threw": true}
	defer func() {
		if cause := recover(); cause != nil {
			Mark(thrownLabel, fmt.Sprint("panic: ", cause))
		}
	}()
	var results []any
	for index, result := range function.Call(arguments) {
		if index < function.Type().NumOut()-1 || result.Type() != reflect.TypeFor[error]() {
			results = append(results, result.Interface())
		} else if !result.IsNil() {
			Mark(thrownLabel, fmt.Sprint(result.Interface()))
			return outcome
		}
	}
	switch len(results) {
	case 0:
		return message{"result": nil}
	case 1:
		return message{"result": results[0]}
	}
	return message{"result": results}
}
