// Package samovar is for writing Samovar steps in Go.
//
// A plugin is a main package that calls [RegisterTransform], [RegisterReader]
// or [RegisterWriter] from an init function, once for each step type. Each
// takes a constructor, which is given the step's config as a struct, states on
// a [Plan] the fields that the step will [Read] and [Add], and returns the
// functions that handle rows.
//
// The constructor runs once to plan a run and again for each copy of the step,
// each time in a sandbox of its own. It may read, but writing waits for Start.
package samovar

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"samovar/internal/abi"
)

// Transform is a step between others.
type Transform struct {
	// Start, if set, is called before the first row.
	Start func() error
	// Row handles one row, and calls [Plan.Emit] for each row that comes of it.
	// An error from [Reject] sends the row down the error hop; any other ends the run.
	Row func(Row) error
	// End, if set, is called after the last row. It may emit if HoldsRows is set.
	End func() error
	// Stateless says that nothing is kept between rows, so that a copy can run on every core.
	Stateless bool
	// HoldsRows lets End emit. No input field is then carried: the output is what the step adds.
	HoldsRows bool
}

// Reader is a source of rows.
type Reader struct {
	// Start, if set, is called before the first row.
	Start func() error
	// Next calls [Plan.Emit] for the next row or rows, or returns [io.EOF].
	// After an error from [Reject] it is called again.
	Next func() error
}

// Writer is a sink of rows.
type Writer struct {
	// Start, if set, is called before the first row: the place to create files.
	Start func() error
	// Row writes one row, or returns an error from [Reject].
	Row func(Row) error
	// Flush, if set, hands over all that is buffered: at a checkpoint, and after the last row.
	Flush func(last bool) error
}

// RegisterTransform adds a transform to the plugin. The name is lower-case words
// joined by hyphens, and doc is Markdown whose first paragraph is a summary.
func RegisterTransform[Config any](name, doc string, build func(Config, *Plan) (Transform, error)) {
	register(name, doc, "transform", build, func(t Transform) *step { return &step{Transform: t} })
}

// RegisterReader adds a reader to the plugin, as [RegisterTransform] does a transform.
func RegisterReader[Config any](name, doc string, build func(Config, *Plan) (Reader, error)) {
	register(name, doc, "reader", build, func(r Reader) *step {
		return &step{Transform: Transform{Start: r.Start}, next: r.Next}
	})
}

// RegisterWriter adds a writer to the plugin, as [RegisterTransform] does a transform.
func RegisterWriter[Config any](name, doc string, build func(Config, *Plan) (Writer, error)) {
	register(name, doc, "writer", build, func(w Writer) *step {
		return &step{Transform: Transform{Start: w.Start, Row: w.Row}, flush: w.Flush}
	})
}

type stepType struct {
	name, doc, role string
	config          reflect.Type
	build           func(config string, plan *Plan) (*step, error)
}

func (t stepType) hasInput() bool  { return t.role != "reader" }
func (t stepType) hasOutput() bool { return t.role != "writer" }

type pack []stepType

var registered pack

func init() { abi.Served = &registered }

func register[Config, S any](name, doc, role string, build func(Config, *Plan) (S, error), adapt func(S) *step) {
	fromJSON := func(text string, plan *Plan) (*step, error) {
		var config Config
		if err := decodeConfig([]byte(text), reflect.ValueOf(&config).Elem(), ""); err != nil {
			return nil, err
		}
		built, err := build(config, plan)
		return adapt(built), err
	}
	registered = append(registered, stepType{name, doc, role, reflect.TypeFor[Config](), fromJSON})
}

func (p *pack) Describe() string {
	ports := map[bool][]object{true: {{{"name", "main"}}}, false: {}}
	steps := []object{}
	for _, t := range *p {
		steps = append(steps, object{
			{"name", t.name}, {"role", t.role},
			{"inputs", ports[t.hasInput()]}, {"outputs", ports[t.hasOutput()]},
			{"config", append(schemaOf(t.config, nil), member{"description", t.doc})},
		})
	}
	description, err := json.Marshal(object{{"steps", steps}})
	if err != nil {
		panic(err)
	}
	return string(description)
}

func (p *pack) Prepare(setup abi.Setup) (abi.Plan, []*abi.Error) {
	_, plan, err := p.construct(setup)
	return plan, reports(err)
}

func (p *pack) Init(setup abi.Setup) (abi.Step, *abi.Error) {
	built, _, err := p.construct(setup)
	if err == nil && built.Start != nil {
		err = guard(built.Start)
	}
	return built, report(err)
}

func (p *pack) construct(setup abi.Setup) (built *step, planned abi.Plan, err error) {
	for _, t := range *p {
		if t.name != setup.StepType {
			continue
		}
		plan, err := newPlan(setup)
		if err != nil {
			return nil, planned, err
		}
		err = guard(func() (err error) {
			built, err = t.build(setup.Config, plan)
			return err
		})
		if err = errors.Join(append(plan.mistakes, err)...); err != nil {
			return nil, planned, err
		}
		if built.Row == nil && built.next == nil {
			return nil, planned, fmt.Errorf("the %s `%s` has no function for its rows", t.role, t.name)
		}
		built.plan, built.emits, built.carries = plan, t.hasOutput(), t.hasInput() && !built.HoldsRows
		planned = plan.finish(built.carries)
		planned.HasInput, planned.HasOutput = t.hasInput(), t.hasOutput()
		planned.Stateless, planned.HoldsRows = built.Stateless, built.HoldsRows
		planned.Blocks = built.HoldsRows && built.End != nil
		return built, planned, nil
	}
	return nil, planned, fmt.Errorf("this plugin has no step type `%s`", setup.StepType)
}
