// Package twinstep puts a game, or plain functions, behind the twinstep protocol.
package twinstep

import (
	"encoding/json"
	"fmt"
	"reflect"
)

const maxButtons = 16

// Game is a game whose choices have the type C. It may also be a [Saver].
// A panic in any method is reported to the harness, and the kit serves on.
type Game[C any] interface {
	// Load reads the text of a program.
	Load(program string) error
	// Reset goes to the initial state. Only a recorded run has a seed outside 1 to 2147483646.
	Reset(seed int)
	// Choose takes one step.
	Choose(choice C)
	// Observe describes the state, without changing it.
	Observe() Observation
}

// Uint64Resetter is a game that also takes the seeds that are too large for an int.
type Uint64Resetter interface {
	ResetUint64(seed uint64)
}

// Saver is a game that can roll back. A save may be restored many times.
// Only a string or a []byte can be moved to another process.
type Saver interface {
	Save() any
	Restore(saved any)
}

// Observation describes a state. Every field is optional.
type Observation struct {
	// Vars is a struct or a map. Every field of a struct is reported, exported or not, unless it
	// has the tag `twinstep:"-"`. The tag `twinstep:"name"` renames it.
	Vars any `json:"-"`
	// At names the place, which tells the explorer where it has been.
	At string `json:"at,omitempty"`
	// Offered lists the ids of the choices on offer, in an order that never varies.
	Offered []string `json:"offered,omitempty"`
	// Output is what the last choice produced.
	Output []string `json:"output,omitempty"`
	// Ending is set once the game has ended.
	Ending string `json:"ending,omitempty"`
}

// Engine says who is being served. Version is optional.
type Engine struct {
	Name, Family, Version string
}

// ServeGame serves a game that lists its choices, until the input ends.
func ServeGame(game Game[string], engine Engine) {
	driver := newDriver(game, func(id string) string { return id })
	driver.listed = true
	serve(driver, greeting(engine, driver))
}

// ServeButtons serves a game that takes a mask of 1 to 16 buttons, the first being bit 0.
func ServeButtons(game Game[int], engine Engine, buttons ...string) {
	if len(buttons) < 1 || len(buttons) > maxButtons {
		panic(fmt.Sprintf("twinstep: give 1 to %d buttons, not %d", maxButtons, len(buttons)))
	}
	driver := newDriver(game, parseInput[int])
	hello := greeting(engine, driver, "masks")
	hello["buttons"] = buttons
	serve(driver, hello)
}

// ServeInputs serves a game whose inputs fit a JSON Schema. Each is read by encoding/json, and a
// number that lands in an interface is a [json.Number], so that it is not rounded. It is an error
// if Input has no place for some part of an input.
func ServeInputs[Input any](game Game[Input], engine Engine, schema string) {
	if !json.Valid([]byte(schema)) {
		panic("twinstep: the schema of the inputs is not JSON")
	}
	driver := newDriver(game, parseInput[Input])
	hello := greeting(engine, driver, "inputs")
	hello["inputs"] = json.RawMessage(schema)
	serve(driver, hello)
}

func newDriver[C any](game Game[C], parse func(string) C) *driver {
	saver, saves := game.(Saver)
	// Otherwise a slip in a name or a signature would quietly turn the checks of saves off.
	if !saves && (hasMethod(game, "Save") || hasMethod(game, "Restore")) {
		panic("twinstep: a game must have both Save() any and Restore(any), or neither")
	}
	choose := func(choice string) { game.Choose(parse(choice)) }
	return &driver{game: game, choose: choose, saver: saver, slots: map[int]any{}}
}

func hasMethod(game any, name string) bool {
	return reflect.ValueOf(game).MethodByName(name).IsValid()
}

func greeting(engine Engine, driver *driver, features ...string) message {
	if driver.saver != nil {
		features = append(features, "save_restore")
	}
	hello := message{
		"protocol": 1,
		"name":     engine.Name,
		"family":   engine.Family,
		"ops":      []string{"load", "execute"},
		"features": append(features, "wide_seeds"),
	}
	if engine.Version != "" {
		hello["version"] = engine.Version
	}
	return hello
}
