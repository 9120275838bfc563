package abi

import "strings"

// Field is the contract's field.
type Field struct {
	Name string
	Kind uint8
	Meta string
}

func liftField(w *words) Field { return Field{w.string(), w.tag(), w.string()} }

// Layout says which of a column's buffers hold its values.
type Layout uint8

// The cases of the contract's values.
const (
	Ints Layout = iota
	Floats
	Bits
	Spans
)

// Column is the contract's column. Validity is nil where there are no nulls.
type Column struct {
	Layout   Layout
	Ints     []int64
	Floats   []float64
	Offsets  []uint32
	Data     []byte
	Validity []byte
}

func liftColumn(w *words) Column {
	column := Column{Layout: Layout(w.tag())}
	values, validity := (*w)[:4], (*w)[4:]
	switch column.Layout {
	case Ints:
		column.Ints = liftList[int64](&values)
	case Floats:
		column.Floats = liftList[float64](&values)
	case Bits:
		column.Data = liftList[byte](&values)
	case Spans:
		column.Offsets, column.Data = liftList[uint32](&values), liftList[byte](&values)
	}
	if validity.tag() == 1 {
		column.Validity = liftList[byte](&validity)
	}
	return column
}

func (c Column) lower() words {
	values := make(words, 4)
	switch c.Layout {
	case Ints:
		copy(values, lowerList(c.Ints))
	case Floats:
		copy(values, lowerList(c.Floats))
	case Bits:
		copy(values, lowerList(c.Data))
	case Spans:
		values = join(lowerList(c.Offsets), lowerList(c.Data))
	}
	return join(words{uint32(c.Layout)}, values, lowerOption(c.Validity))
}

// Batch is the contract's batch.
type Batch struct {
	Rows    int
	Columns []Column
}

func liftBatch(w *words) Batch { return Batch{int(w.take()), liftEach(w, 8, liftColumn)} }

func (b Batch) lower() words { return join(words{uint32(b.Rows)}, lowerEach(b.Columns, Column.lower)) }

// Fault is the contract's fault.
type Fault uint8

// The cases of the contract's fault.
const (
	FaultConfig Fault = iota
	FaultRow
	FaultRetry
	FaultFatal
)

// Error is the contract's error.
type Error struct {
	Fault Fault
	// Code is a stable word for programs to match.
	Code string
	// At is a JSON pointer into the config, or the name of a row's field.
	At      string
	Message string
}

func (e *Error) Error() string { return e.Message }

func liftError(w *words) *Error { return &Error{Fault(w.tag()), w.string(), w.string(), w.string()} }

func (e *Error) lower() words {
	return join(words{uint32(e.Fault)}, lowerText(e.Code), lowerText(e.At), lowerText(e.Message))
}

// lowerText is for messages, which may quote bytes that are not text.
func lowerText(text string) words { return lowerString(strings.ToValidUTF8(text, "\uFFFD")) }

// Reject is the contract's reject. A negative Row makes the source its culprit.
type Reject struct {
	Row       int
	File, Raw string
	Line      uint64
	Error     *Error
}

func (r Reject) lower() words {
	culprit := words{0, 0, uint32(r.Row), 0, 0, 0, 0, 0}
	if r.Row < 0 {
		culprit = join(words{1, 0}, lowerText(r.File), words{uint32(r.Line), uint32(r.Line >> 32)}, lowerText(r.Raw))
	}
	return join(culprit, r.Error.lower(), words{0})
}

// Setup is the contract's setup, with the fields of each input by port.
type Setup struct {
	StepType, Config, Context string
	Inputs                    map[string][]Field
}

func liftSetup(w *words) Setup {
	setup := Setup{StepType: w.string(), Config: w.string(), Inputs: map[string][]Field{}}
	for _, input := range liftEach(w, 4, func(w *words) words { return *w }) {
		port := input.string()
		setup.Inputs[port] = liftEach(&input, 5, liftField)
	}
	setup.Context = w.string()
	return setup
}

// OutputField is the contract's output-field. From is negative if it is produced.
type OutputField struct {
	Field
	From int
}

func (f OutputField) lower() words {
	origin := words{flag(f.From < 0), uint32(f.From)}
	return join(lowerString(f.Name), words{uint32(f.Kind)}, lowerString(f.Meta), origin)
}

// Plan is the contract's plan, for a step whose ports are all called main.
type Plan struct {
	HasInput, HasOutput          bool
	Reads                        []uint32
	Fields                       []OutputField
	Stateless, HoldsRows, Blocks bool
}

func (p Plan) lower() words {
	input := join(lowerString("main"), lowerList(p.Reads), words{flag(p.Stateless), 0, 0})
	output := join(lowerString("main"), lowerEach(p.Fields, OutputField.lower))
	ports := words{address(input), flag(p.HasInput), address(output), flag(p.HasOutput)}
	noStage, noMemo := make(words, 5), make(words, 2)
	return join(ports, words{flag(p.HoldsRows) | flag(p.Blocks)<<8}, noStage, noMemo, lowerString("{}"))
}
