package samovar

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"samovar/internal/abi"
)

// Context is what the run tells a step about itself.
type Context struct {
	// BatchBytes is about how large a batch is.
	BatchBytes int `json:"batch_bytes"`
	// Memory is the bytes that this copy may hold before it spills to [Scratch].
	Memory int64 `json:"memory"`
	// Timezone is the run's zone.
	Timezone string `json:"timezone"`
	// Started is when the run started, in microseconds since 1970.
	Started int64 `json:"started"`
	// Copy is this copy's number from 0, and Copies the most that there will be.
	Copy   int `json:"copy"`
	Copies int `json:"copies"`
}

// Plan takes a step's fields, and then its rows. Every input field reaches a
// transform's output unless it is dropped or replaced, at no cost to the step.
type Plan struct {
	// Fields are those of the step's input.
	Fields  []Field
	Context Context

	reads    []uint32
	inputs   []loader
	slots    []slot
	output   output
	mistakes []error
}

// slot is an output field. It has a builder unless it is carried.
type slot struct {
	abi.OutputField
	builder *builder
}

func newPlan(setup abi.Setup) (*Plan, error) {
	plan := &Plan{}
	for i, given := range setup.Inputs["main"] {
		field := Field{Name: given.Name, Kind: Kind(given.Kind)}
		if err := json.Unmarshal([]byte(given.Meta), &field); err != nil {
			return nil, err
		}
		plan.Fields = append(plan.Fields, field)
		plan.slots = append(plan.slots, slot{OutputField: abi.OutputField{Field: given, From: i}})
	}
	return plan, json.Unmarshal([]byte(setup.Context), &plan.Context)
}

// Read asks for an input field, whose name the config gives at a JSON pointer.
// An unknown field, or one of another type, is a config error there, which is
// reported when the constructor returns.
func Read[T any](plan *Plan, as Type[T], name, pointer string) *Input[T] {
	input := &Input[T]{Field: Field{Name: name}, decode: as.decode}
	if index := plan.find(name, pointer); index >= 0 {
		input.Field = plan.Fields[index]
		if !as.dynamic && input.Field.Kind != as.kind {
			plan.mistake(pointer, "the field `%s` is of type %s, not %s", name, input.Field.Kind, as.kind)
		}
		plan.reads, plan.inputs = append(plan.reads, uint32(index)), append(plan.inputs, input)
	}
	return input
}

// Add gives the output a field, in the place of one of that name or else at the end.
func Add[T any](plan *Plan, as Type[T], name string) *Output[T] {
	return AddField(plan, as, Field{Name: name})
}

// AddField is [Add] for a field with a format, length, precision or zone. Its
// Kind is taken from the type, unless that is [Any].
func AddField[T any](plan *Plan, as Type[T], field Field) *Output[T] {
	if !as.dynamic {
		field.Kind = as.kind
	}
	added := &Output[T]{builder: builder{field: field, output: &plan.output}, encode: as.encode}
	added.reset()
	produced := slot{abi.OutputField{Field: field.lower(), From: -1}, &added.builder}
	if index := slices.IndexFunc(plan.slots, func(s slot) bool { return strings.EqualFold(s.Name, field.Name) }); index >= 0 {
		if plan.slots[index].builder != nil {
			plan.mistake("", "the step adds the field `%s` twice", field.Name)
		}
		plan.slots[index] = produced
	} else {
		plan.slots = append(plan.slots, produced)
	}
	return added
}

// Drop leaves an input field, named by the config at a JSON pointer, out of the output.
func (p *Plan) Drop(name, pointer string) {
	if index := p.find(name, pointer); index >= 0 {
		p.slots = slices.DeleteFunc(p.slots, func(s slot) bool { return s.From == index })
	}
}

func (p *Plan) find(name, pointer string) int {
	names := make([]string, len(p.Fields))
	for i, field := range p.Fields {
		if strings.EqualFold(field.Name, name) {
			return i
		}
		names[i] = fmt.Sprintf("`%s`", field.Name)
	}
	p.mistake(pointer, "there is no field `%s`; the input has [%s]", name, strings.Join(names, ", "))
	return -1
}

func (p *Plan) mistake(pointer, format string, args ...any) {
	p.mistakes = append(p.mistakes, ConfigError(pointer, format, args...))
}

// finish readies the output, and states the fields for the host.
func (p *Plan) finish(carries bool) abi.Plan {
	planned := abi.Plan{Reads: p.reads}
	p.output = output{batchBytes: p.Context.BatchBytes, continued: -1}
	for _, s := range p.slots {
		if s.builder != nil {
			p.output.builders = append(p.output.builders, s.builder)
		}
		if s.builder != nil || carries {
			planned.Fields = append(planned.Fields, s.OutputField)
		}
	}
	return planned
}
