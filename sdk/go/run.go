package samovar

import (
	"errors"
	"io"

	"samovar/internal/abi"
)

const mostRejects = 1024

// step runs any role a row at a time, for as long as the host has nothing to take.
type step struct {
	Transform
	next  func() error
	flush func(last bool) error

	plan  *Plan
	emits bool
	// carries says that each row emitted or rejected stems from the row in hand.
	carries   bool
	row, rows int
	rejects   []abi.Reject
	ended     bool
}

func (s *step) Push(batch *abi.Batch) *abi.Error {
	if batch == nil {
		s.ended = true
		return report(guard(s.end))
	}
	s.row, s.rows = 0, batch.Rows
	s.plan.output.pushedRows = batch.Rows
	for i, input := range s.plan.inputs {
		input.load(&batch.Columns[i], batch.Rows)
	}
	return nil
}

func (s *step) end() error {
	if s.End == nil {
		return nil
	}
	if err := s.End(); err != nil {
		return err
	}
	if s.carries && s.plan.output.hasRows() {
		return errors.New("the step emitted rows from End, but does not set HoldsRows")
	}
	return nil
}

func (s *step) Pull() (event abi.Event, _ *abi.Error) {
	if err := guard(s.work); err != nil {
		return event, report(err)
	}
	output := &s.plan.output
	if !s.emits && output.hasRows() {
		return event, report(errors.New("a writer cannot emit rows"))
	}
	if len(s.rejects) > 0 {
		event.Rejects, s.rejects = s.rejects, nil
		return event, nil
	}
	if !output.hasRows() {
		return abi.Event{End: s.ended}, nil
	}
	return output.take(), nil
}

func (s *step) work() error {
	output := &s.plan.output
	for len(output.sealed) == 0 && len(s.rejects) < mostRejects {
		var err error
		switch {
		case s.row < s.rows:
			if s.carries {
				output.continued = s.row
			}
			err = s.Row(Row{s.row})
			s.row++
		case s.next != nil && !s.ended:
			if err = s.next(); err == io.EOF {
				s.ended, err = true, nil
			}
		default:
			return nil
		}
		if output.staged {
			output.unstage()
		}
		if err != nil {
			if err = s.reject(err); err != nil {
				return err
			}
		}
	}
	return nil
}

// reject keeps a row's error for the error hop, and passes any other on.
func (s *step) reject(err error) error {
	reject := abi.Reject{Row: s.plan.output.continued, Error: report(err)}
	if reject.Error.Fault != FaultRow {
		return err
	}
	if source := (*sourceError)(nil); errors.As(err, &source) {
		reject.File, reject.Line, reject.Raw = source.file, uint64(source.line), source.raw
	}
	s.rejects = append(s.rejects, reject)
	return nil
}

func (s *step) Flush(last bool) *abi.Error {
	if s.flush == nil {
		return nil
	}
	return report(guard(func() error { return s.flush(last) }))
}
