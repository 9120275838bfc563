package samovar

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"samovar/internal/abi"
)

// Error says what went wrong and whose fault it is. It has the fields Fault,
// Code (a stable word for programs to match), At (a JSON pointer into the
// config, or a field's name) and Message. Any other error is fatal.
type Error = abi.Error

// Whose fault an [Error] is.
const (
	FaultConfig = abi.FaultConfig // The pipeline's author can mend it.
	FaultRow    = abi.FaultRow    // One row is bad.
	FaultRetry  = abi.FaultRetry  // The same call may succeed later.
	FaultFatal  = abi.FaultFatal
)

// Reject is the error for a row whose named field is bad.
func Reject(field, format string, args ...any) error {
	return &Error{Fault: FaultRow, Code: "bad-value", At: field, Message: fmt.Sprintf(format, args...)}
}

// ConfigError is the error for a mistake at a JSON pointer, such as /ranges/2/name.
// Several may be returned at once with [errors.Join].
func ConfigError(pointer, format string, args ...any) error {
	return &Error{Fault: FaultConfig, Code: "bad-config", At: pointer, Message: fmt.Sprintf(format, args...)}
}

// WithSource tells the error hop where a reader's bad row came from. Lines
// count from 1. It returns nil for nil.
func WithSource(err error, file string, line int64, raw string) error {
	if err == nil {
		return nil
	}
	return &sourceError{err, file, raw, line}
}

type sourceError struct {
	error
	file, raw string
	line      int64
}

func (e *sourceError) Unwrap() error { return e.error }

func overflow(field, format string, args ...any) error {
	return &Error{Fault: FaultRow, Code: "overflow", At: field, Message: fmt.Sprintf(format, args...)}
}

// report is err for the host, with the fault of the [Error] that it wraps.
func report(err error) *Error {
	if err == nil {
		return nil
	}
	cause := &Error{Fault: FaultFatal, Code: "failed"}
	errors.As(err, &cause)
	return &Error{Fault: cause.Fault, Code: cause.Code, At: cause.At, Message: err.Error()}
}

// reports is [report] for each of the errors that err joins.
func reports(err error) (all []*Error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			all = append(all, reports(part)...)
		}
	} else if err != nil {
		all = append(all, report(err))
	}
	return all
}

// guard turns a panic in the author's code into an error that says where it was.
func guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Error{Fault: FaultFatal, Code: "panic", Message: fmt.Sprintf("panic: %v%s", cause, trace())}
		}
	}()
	return call()
}

// trace lists the calls under way, less those of the runtime and the SDK.
func trace() string {
	var text strings.Builder
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		isOurs := strings.HasPrefix(frame.File, "runtime/") || strings.HasPrefix(frame.File, "samovar@")
		if !isOurs && strings.HasSuffix(frame.File, ".go") {
			fmt.Fprintf(&text, "\n  at %s:%d", frame.File, frame.Line)
		}
	}
	return text.String()
}
