// Package abi speaks the component model's canonical ABI for wit/plugin.wit.
// It holds all of the SDK's unsafe code, and no pointer to the host's buffers
// leaves it.
//
// Every record in the contract is laid out in 32-bit words, so a value is
// lowered by joining words and lifted by taking them in turn.
package abi

import (
	"slices"
	"sync"
	"unsafe"
)

// The host puts arguments and results in memory that it gets from realloc,
// during which no import may be called. Go's collector reads the clock, which
// is an import, so realloc stays clear of the Go heap: it bumps through an
// arena taken straight from linear memory, and values are copied out of there.
var arena struct{ start, next, end uint64 }

//go:linkname sbrk runtime.sbrk
func sbrk(bytes uintptr) unsafe.Pointer

// The WASI adapter takes its stack and state while the runtime starts, and
// keeps them, so that part of the arena is never used again.
func init() { arena.start, arena.next, arena.end = 0, 0, 0 }

// The host never resizes: both sides' strings are UTF-8.
//
//go:wasmexport cabi_realloc
//go:nosplit
func realloc(_, _, align, size uint32) uint32 {
	at := (arena.next + uint64(align) - 1) &^ (uint64(align) - 1)
	if at == 0 || at+uint64(size) > arena.end {
		bytes := max(uint64(size), 2*(arena.end-arena.start), 64<<10)
		if at = uint64(uintptr(sbrk(uintptr(bytes)))); at == 0 {
			panic("out of memory")
		}
		arena.start, arena.end = at, at+bytes
	}
	arena.next = at + uint64(size)
	return uint32(at)
}

// lent keeps what the host has been pointed to on the heap, where it neither
// moves nor is collected.
var lent []unsafe.Pointer

// turn guards the arena and lent, since any allocation may switch goroutines.
var turn sync.Mutex

// acquire starts an exchange with the host.
func acquire() { turn.Lock() }

// release ends it: all that the host sent has been lifted, and it has read all
// that was lowered.
func release() {
	arena.next = arena.start
	clear(lent)
	lent = lent[:0]
	turn.Unlock()
}

// words is a lowered value.
type words []uint32

func join(parts ...words) words { return slices.Concat(parts...) }

func address[T any](items []T) uint32 {
	if len(items) == 0 {
		return 0
	}
	pointer := unsafe.Pointer(&items[0])
	lent = append(lent, pointer)
	return uint32(uintptr(pointer))
}

func lowerList[T byte | uint32 | int64 | float64](items []T) words {
	return words{address(items), uint32(len(items))}
}

func lowerString(text string) words {
	return lowerList(unsafe.Slice(unsafe.StringData(text), len(text)))
}

func lowerOption[T byte | uint32](items []T) words {
	return join(words{flag(items != nil)}, lowerList(items))
}

func lowerEach[T any](items []T, lower func(T) words) words {
	var all words
	for _, item := range items {
		all = append(all, lower(item)...)
	}
	return words{address(all), uint32(len(items))}
}

func flag(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

func view[T any](address, count uint32) []T {
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Add(nil, address)), count)
}

// take removes the first word.
func (w *words) take() uint32 {
	word := (*w)[0]
	*w = (*w)[1:]
	return word
}

// tag takes a one-byte discriminant, whose padding may hold anything.
func (w *words) tag() uint8 { return uint8(w.take()) }

func (w *words) string() string { return string(view[byte](w.take(), w.take())) }

func liftList[T byte | uint32 | int64 | float64](w *words) []T {
	return slices.Clone(view[T](w.take(), w.take()))
}

// liftEach takes a list of records that are each size words long.
func liftEach[T any](w *words, size uint32, lift func(*words) T) []T {
	address, count := w.take(), w.take()
	items := make([]T, count)
	for i := range count {
		record := words(view[uint32](address+4*size*i, size))
		items[i] = lift(&record)
	}
	return items
}

// Text is Data as a string, without a copy. Data must not change afterwards.
func (c *Column) Text() string { return unsafe.String(unsafe.SliceData(c.Data), len(c.Data)) }
