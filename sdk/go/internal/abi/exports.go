package abi

// Pack is what the SDK serves the contract's exports from.
type Pack interface {
	Describe() string
	Prepare(Setup) (Plan, []*Error)
	Init(Setup) (Step, *Error)
}

// Step is a running reader, writer or transform.
type Step interface {
	// Push gives it a batch to work on, or with nil ends its input.
	Push(*Batch) *Error
	// Pull works until there is something to hand over.
	Pull() (Event, *Error)
	Flush(last bool) *Error
}

// Event is rows, rejects, or with neither a wish for input unless End is set.
type Event struct {
	Batch     Batch
	Continues []uint32
	Rejects   []Reject
	End       bool
}

// Served is set by the SDK before the host's first call.
var Served Pack

// Each copy of a step has an instance to itself, so resources need no table.
var step Step

// result lowers a result<T, error> as an export's return value.
func result(err *Error, ok ...words) uint32 {
	if err != nil {
		return address(join(words{1}, err.lower()))
	}
	return address(join(words{0}, join(ok...)))
}

func unsupported(what string) uint32 {
	return result(&Error{Fault: FaultFatal, Code: "failed", Message: "this step cannot " + what})
}

// hostHasTurn is false until the first export returns.
var hostHasTurn bool

// serve runs the SDK's part of an export, which may call imports. The exchange
// that begins as its result is lowered lasts until the next export has lifted
// its arguments.
func serve(work func()) {
	if hostHasTurn {
		release()
	}
	work()
	acquire()
	hostHasTurn = true
}

func start(flat words, newResource func(uint32) uint32) uint32 {
	setup := liftSetup(&flat)
	var err *Error
	if serve(func() { step, err = Served.Init(setup) }); err != nil {
		return result(err)
	}
	return result(nil, words{newResource(0)})
}

func push(batch *Batch) (err *Error) {
	serve(func() { err = step.Push(batch) })
	return err
}

func pull() (event Event, err *Error) {
	serve(func() { event, err = step.Pull() })
	return event, err
}

//go:wasmexport samovar:plugin/pack@1.0.0#describe
func describe() uint32 {
	var description string
	serve(func() { description = Served.Describe() })
	return address(lowerString(description))
}

//go:wasmexport samovar:plugin/pack@1.0.0#prepare
func prepare(a, b, c, d, e, f, g, h uint32) uint32 {
	setup := liftSetup(&words{a, b, c, d, e, f, g, h})
	var plan Plan
	var errors []*Error
	if serve(func() { plan, errors = Served.Prepare(setup) }); len(errors) > 0 {
		return address(join(words{1}, lowerEach(errors, (*Error).lower)))
	}
	return result(nil, plan.lower())
}

//go:wasmimport [export]samovar:plugin/data-connector@1.0.0 [resource-new]reader
func newReader(representation uint32) uint32

//go:wasmexport samovar:plugin/data-connector@1.0.0#[static]reader.init
func readerInit(a, b, c, d, e, f, g, h, _, _, resumes, _, _ uint32) uint32 {
	if resumes == 1 {
		return unsupported("resume from a position")
	}
	return start(words{a, b, c, d, e, f, g, h}, newReader)
}

//go:wasmexport samovar:plugin/data-connector@1.0.0#[method]reader.next-split
func readerNextSplit(_ uint32) uint32 {
	const whole = 0
	return result(nil, words{whole})
}

//go:wasmexport samovar:plugin/data-connector@1.0.0#[method]reader.open-split
func readerOpenSplit(_, _, _ uint32) uint32 { return unsupported("split its input") }

//go:wasmexport samovar:plugin/data-connector@1.0.0#[method]reader.committed
func readerCommitted(_, _, _ uint32) uint32 { return unsupported("commit a position") }

//go:wasmexport samovar:plugin/data-connector@1.0.0#[method]reader.read
func readerRead(_ uint32) uint32 {
	const rows, rejects, end = 0, 1, 4
	switch event, err := pull(); {
	case event.Batch.Rows > 0:
		return result(err, words{rows}, event.Batch.lower())
	case len(event.Rejects) > 0:
		return result(err, words{rejects}, lowerEach(event.Rejects, Reject.lower))
	default:
		return result(err, words{end})
	}
}

//go:wasmimport [export]samovar:plugin/data-connector@1.0.0 [resource-new]writer
func newWriter(representation uint32) uint32

//go:wasmexport samovar:plugin/data-connector@1.0.0#[static]writer.init
func writerInit(a, b, c, d, e, f, g, h, _, _ uint32) uint32 {
	return start(words{a, b, c, d, e, f, g, h}, newWriter)
}

//go:wasmexport samovar:plugin/data-connector@1.0.0#[method]writer.write
func writerWrite(_, rows, columns, count uint32) uint32 {
	batch := liftBatch(&words{rows, columns, count})
	var rejects []Reject
	err := push(&batch)
	for err == nil {
		var event Event
		if event, err = pull(); len(event.Rejects) == 0 {
			break
		}
		rejects = append(rejects, event.Rejects...)
	}
	return result(err, lowerEach(rejects, Reject.lower))
}

//go:wasmexport samovar:plugin/data-connector@1.0.0#[method]writer.flush
func writerFlush(_, last uint32) uint32 {
	var err *Error
	serve(func() { err = step.Flush(last == 1) })
	return result(err)
}

//go:wasmimport [export]samovar:plugin/step@1.0.0 [resource-new]transform
func newTransform(representation uint32) uint32

//go:wasmexport samovar:plugin/step@1.0.0#[static]transform.init
func transformInit(a, b, c, d, e, f, g, h, _, _, restores, _, _ uint32) uint32 {
	if restores == 1 {
		return unsupported("resume from a snapshot")
	}
	return start(words{a, b, c, d, e, f, g, h}, newTransform)
}

//go:wasmexport samovar:plugin/step@1.0.0#[method]transform.push
func transformPush(_, _, some, rows, columns, count uint32, _ uint64, _, _, _ uint32) uint32 {
	if some == 0 {
		return result(push(nil))
	}
	batch := liftBatch(&words{rows, columns, count})
	return result(push(&batch))
}

//go:wasmexport samovar:plugin/step@1.0.0#[method]transform.pull
func transformPull(_ uint32) uint32 {
	const rows, rejects, wants, end = 0, 1, 2, 4
	const port = 0
	switch event, err := pull(); {
	case event.Batch.Rows > 0:
		return result(err, words{rows, port}, event.Batch.lower(), lowerOption(event.Continues))
	case len(event.Rejects) > 0:
		return result(err, words{rejects}, lowerEach(event.Rejects, Reject.lower))
	case event.End:
		return result(err, words{end})
	default:
		return result(err, words{wants}, lowerList(words{port}))
	}
}

//go:wasmexport samovar:plugin/step@1.0.0#[method]transform.snapshot
func transformSnapshot(_ uint32) uint32 { return result(nil, lowerOption[byte](nil)) }
