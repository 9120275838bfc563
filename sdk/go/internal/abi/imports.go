package abi

import "io"

// The most that one call hands the host or asks of it.
const mostBytes = 4 << 20

// returned takes an import's result. No result in the contract is longer.
var returned [4]uint64

// call makes an import that returns result<T, error> through a pointer.
func call[T any](lift func(*words) T, invoke func(result uint32)) (value T, err error) {
	acquire()
	defer release()
	area := address(returned[:])
	invoke(area)
	result := words(view[uint32](area, 8))
	if result.tag() == 1 {
		return value, liftError(&result)
	}
	return lift(&result), nil
}

func nothing(*words) struct{} { return struct{}{} }

// read fills as much of buffer as one call gives, as an io.Reader does.
func read(buffer []byte, invoke func(limit, result uint32)) (int, error) {
	if len(buffer) == 0 {
		return 0, nil
	}
	fill := func(w *words) int { return copy(buffer, view[byte](w.take(), w.take())) }
	count, err := call(fill, func(result uint32) { invoke(uint32(min(len(buffer), mostBytes)), result) })
	if count == 0 && err == nil {
		return 0, io.EOF
	}
	return count, err
}

// write hands over all of data, and returns how much was taken.
func write(data []byte, invoke func(data, length, result uint32)) (int, error) {
	for done := 0; done < len(data); done += mostBytes {
		part := data[done:min(done+mostBytes, len(data))]
		if _, err := call(nothing, func(result uint32) { invoke(address(part), uint32(len(part)), result) }); err != nil {
			return done, err
		}
	}
	return len(data), nil
}

// callWith is call for an import whose first argument is a string.
func callWith[T any](text string, lift func(*words) T, invoke func(text, length, result uint32)) (T, error) {
	return call(lift, func(result uint32) {
		lowered := lowerString(text)
		invoke(lowered[0], lowered[1], result)
	})
}

//go:wasmimport samovar:plugin/runtime@1.0.0 log
func runtimeLog(level, message, length uint32)

// Log is runtime.log.
func Log(level uint8, message string) {
	acquire()
	defer release()
	lowered := lowerText(message)
	runtimeLog(uint32(level), lowered[0], lowered[1])
}

//go:wasmimport samovar:plugin/variables@1.0.0 get
func variablesGet(name, length, result uint32)

// Variable is variables.get.
func Variable(name string) (*string, error) {
	return callWith(name, func(w *words) *string {
		if w.tag() == 0 {
			return nil
		}
		value := w.string()
		return &value
	}, variablesGet)
}

//go:wasmimport samovar:plugin/files@1.0.0 glob
func filesGlob(pattern, length, result uint32)

//go:wasmimport samovar:plugin/files@1.0.0 [static]file.open
func fileOpen(path, length, result uint32)

//go:wasmimport samovar:plugin/files@1.0.0 [static]file.create
func fileCreate(path, length, appends, result uint32)

//go:wasmimport samovar:plugin/files@1.0.0 [static]file.scratch
func fileScratch(result uint32)

//go:wasmimport samovar:plugin/files@1.0.0 [method]file.size
func fileSize(file, result uint32)

//go:wasmimport samovar:plugin/files@1.0.0 [method]file.read
func fileRead(file uint32, offset uint64, limit, result uint32)

//go:wasmimport samovar:plugin/files@1.0.0 [method]file.write
func fileWrite(file, data, length, result uint32)

// FileDrop drops a file.
//
//go:wasmimport samovar:plugin/files@1.0.0 [resource-drop]file
func FileDrop(file uint32)

// Glob is files.glob.
func Glob(pattern string) ([]string, error) {
	return callWith(pattern, func(w *words) []string { return liftEach(w, 2, (*words).string) }, filesGlob)
}

// FileOpen is file.open.
func FileOpen(path string) (uint32, error) { return callWith(path, (*words).take, fileOpen) }

// FileCreate is file.create.
func FileCreate(path string, appends bool) (uint32, error) {
	return callWith(path, (*words).take, func(path, length, result uint32) {
		fileCreate(path, length, flag(appends), result)
	})
}

// FileScratch is file.scratch.
func FileScratch() (uint32, error) { return call((*words).take, fileScratch) }

// FileSize is file.size.
func FileSize(file uint32) (uint64, bool) {
	acquire()
	defer release()
	fileSize(file, address(returned[:]))
	return returned[1], uint8(returned[0]) == 1
}

// FileRead is file.read.
func FileRead(file uint32, offset uint64, buffer []byte) (int, error) {
	return read(buffer, func(limit, result uint32) { fileRead(file, offset, limit, result) })
}

// FileWrite is file.write.
func FileWrite(file uint32, data []byte) (int, error) {
	return write(data, func(data, length, result uint32) { fileWrite(file, data, length, result) })
}

//go:wasmimport samovar:plugin/tcp@1.0.0 [static]socket.connect
func socketConnect(host, length, port, tls, result uint32)

//go:wasmimport samovar:plugin/tcp@1.0.0 [method]socket.read
func socketRead(socket, limit, result uint32)

//go:wasmimport samovar:plugin/tcp@1.0.0 [method]socket.write
func socketWrite(socket, data, length, result uint32)

// SocketDrop drops a socket.
//
//go:wasmimport samovar:plugin/tcp@1.0.0 [resource-drop]socket
func SocketDrop(socket uint32)

// SocketConnect is socket.connect.
func SocketConnect(host string, port uint16, tls bool) (uint32, error) {
	return callWith(host, (*words).take, func(host, length, result uint32) {
		socketConnect(host, length, uint32(port), flag(tls), result)
	})
}

// SocketRead is socket.read.
func SocketRead(socket uint32, buffer []byte) (int, error) {
	return read(buffer, func(limit, result uint32) { socketRead(socket, limit, result) })
}

// SocketWrite is socket.write.
func SocketWrite(socket uint32, data []byte) (int, error) {
	return write(data, func(data, length, result uint32) { socketWrite(socket, data, length, result) })
}

//go:wasmimport samovar:plugin/http@1.0.0 [static]exchange.start
func exchangeStart(a, b, c, d, e, f, g, h, result uint32)

//go:wasmimport samovar:plugin/http@1.0.0 [method]exchange.head
func exchangeHead(exchange, result uint32)

//go:wasmimport samovar:plugin/http@1.0.0 [method]exchange.read
func exchangeRead(exchange, limit, result uint32)

// ExchangeDrop drops an exchange.
//
//go:wasmimport samovar:plugin/http@1.0.0 [resource-drop]exchange
func ExchangeDrop(exchange uint32)

// Header is the contract's header.
type Header struct{ Name, Value string }

// Response is the contract's response.
type Response struct {
	Status  uint16
	Headers []Header
}

// ExchangeStart is exchange.start.
func ExchangeStart(method, url string, headers []Header, body []byte) (uint32, error) {
	lowerHeader := func(h Header) words { return join(lowerString(h.Name), lowerString(h.Value)) }
	return call((*words).take, func(result uint32) {
		w := join(lowerString(method), lowerString(url), lowerEach(headers, lowerHeader), lowerList(body))
		exchangeStart(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], result)
	})
}

// ExchangeHead is exchange.head.
func ExchangeHead(exchange uint32) (Response, error) {
	liftHeader := func(w *words) Header { return Header{w.string(), w.string()} }
	lift := func(w *words) Response { return Response{uint16(w.take()), liftEach(w, 4, liftHeader)} }
	return call(lift, func(result uint32) { exchangeHead(exchange, result) })
}

// ExchangeRead is exchange.read.
func ExchangeRead(exchange uint32, buffer []byte) (int, error) {
	return read(buffer, func(limit, result uint32) { exchangeRead(exchange, limit, result) })
}
