package samovar

import "samovar/internal/abi"

// Output is a field that the step produces. See [Add].
type Output[T any] struct {
	builder
	encode encoder[T]
}

// Set gives the field its value in the next row to be emitted. A field that is
// not set is null. A value that the field cannot hold makes [Plan.Emit] fail.
func (out *Output[T]) Set(value T) {
	if out.set {
		out.unstage()
	}
	out.set, out.output.staged = true, true
	out.err = out.encode(&out.builder, value)
}

// Emit emits a row of the values set since the last one, beside the carried
// fields of the row in hand. If a value does not fit its field it emits nothing,
// and returns an error that rejects the row.
func (p *Plan) Emit() error {
	o := &p.output
	for _, b := range o.builders {
		if err := b.err; err != nil {
			o.unstage()
			return err
		}
	}
	size := 4 * o.rows
	for _, b := range o.builders {
		if !b.set {
			b.pushNull()
		}
		b.set = false
		size += len(b.Data) + 4*len(b.Offsets) + 8*(len(b.Ints)+len(b.Floats))
	}
	if o.continued >= 0 {
		o.continues = append(o.continues, uint32(o.continued))
	}
	o.rows++
	o.staged = false
	if size >= o.batchBytes {
		o.seal()
	}
	return nil
}

// output gathers emitted rows into batches, and holds them until the host pulls.
type output struct {
	builders   []*builder
	batchBytes int
	rows       int
	// staged says that values have been set since the last row was emitted.
	staged bool
	// continued is the input row that an emitted row continues, or negative.
	continued  int
	continues  []uint32
	pushedRows int
	sealed     []abi.Event
}

func (o *output) unstage() {
	for _, b := range o.builders {
		b.unstage()
	}
	o.staged = false
}

func (o *output) hasRows() bool { return o.rows > 0 || len(o.sealed) > 0 }

func (o *output) take() (event abi.Event) {
	if len(o.sealed) == 0 {
		o.seal()
	}
	event, o.sealed[0], o.sealed = o.sealed[0], event, o.sealed[1:]
	return event
}

func (o *output) seal() {
	o.unstage()
	event := abi.Event{Batch: abi.Batch{Rows: o.rows}}
	for _, b := range o.builders {
		event.Batch.Columns = append(event.Batch.Columns, b.finish())
	}
	if o.isOneForOne() {
		o.continues = o.continues[:0]
	} else {
		event.Continues, o.continues = o.continues, nil
	}
	o.sealed, o.rows = append(o.sealed, event), 0
}

// isOneForOne spares the host from gathering the carried columns.
func (o *output) isOneForOne() bool {
	for i, row := range o.continues {
		if int(row) != i {
			return false
		}
	}
	return len(o.continues) == o.pushedRows
}

// builder is a column of the rows emitted so far, and of the next one if set.
type builder struct {
	abi.Column
	field  Field
	output *output
	nulls  []int
	set    bool
	err    error
}

var layouts = [...]abi.Layout{
	KindString: abi.Spans, KindNumber: abi.Floats, KindInteger: abi.Ints, KindBigNumber: abi.Spans,
	KindDate: abi.Ints, KindTimestamp: abi.Ints, KindBoolean: abi.Bits, KindBinary: abi.Spans,
}

// reset starts a column with room for a little more than the last one held.
func (b *builder) reset() {
	b.nulls = b.nulls[:0]
	b.Column = abi.Column{
		Layout: layouts[b.field.Kind],
		Ints:   successor(b.Ints), Floats: successor(b.Floats), Offsets: successor(b.Offsets), Data: successor(b.Data),
	}
	if b.Layout == abi.Spans {
		b.Offsets = append(b.Offsets, 0)
	}
}

func successor[T any](full []T) []T { return make([]T, 0, len(full)+len(full)/16) }

func pushSpan[T string | []byte](b *builder, value T) {
	b.Data = append(b.Data, value...)
	b.Offsets = append(b.Offsets, uint32(len(b.Data)))
}

func (b *builder) pushNull() {
	b.nulls = append(b.nulls, b.output.rows)
	switch b.Layout {
	case abi.Ints:
		b.Ints = append(b.Ints, 0)
	case abi.Floats:
		b.Floats = append(b.Floats, 0)
	case abi.Bits:
		b.Data = append(b.Data, 0)
	case abi.Spans:
		pushSpan(b, "")
	}
}

// unstage forgets the value of the row that has not been emitted.
func (b *builder) unstage() {
	rows := b.output.rows
	switch b.Layout {
	case abi.Ints:
		b.Ints = b.Ints[:rows]
	case abi.Floats:
		b.Floats = b.Floats[:rows]
	case abi.Bits:
		b.Data = b.Data[:rows]
	case abi.Spans:
		b.Offsets, b.Data = b.Offsets[:rows+1], b.Data[:b.Offsets[rows]]
	}
	b.set, b.err = false, nil
}

func (b *builder) finish() abi.Column {
	column, bytes := b.Column, (b.output.rows+7)/8
	if b.Layout == abi.Bits {
		// Booleans are built a byte each.
		column.Data = make([]byte, bytes)
		for row, value := range b.Data {
			column.Data[row>>3] |= value << (row & 7)
		}
	}
	if len(b.nulls) > 0 {
		column.Validity = make([]byte, bytes)
		for i := range column.Validity {
			column.Validity[i] = 0xff
		}
		for _, row := range b.nulls {
			column.Validity[row>>3] &^= 1 << (row & 7)
		}
	}
	b.reset()
	return column
}
