package samovar

import (
	"fmt"
	"io/fs"

	"samovar/internal/abi"
)

// Level is how much a line of the log matters.
type Level uint8

// The levels of the log.
const (
	LevelDebug Level = iota
	LevelInfo
	LevelWarn
	LevelError
)

// Logf writes a line to the run's log.
func Logf(level Level, format string, args ...any) {
	abi.Log(uint8(level), fmt.Sprintf(format, args...))
}

// Variable returns one of the run's variables that the step was granted, and whether it is set.
func Variable(name string) (value string, ok bool, err error) {
	found, err := abi.Variable(name)
	if found == nil {
		return "", false, err
	}
	return *found, true, nil
}

// Glob returns the readable files that a pattern names, sorted. Naming none is an error.
func Glob(pattern ReadPath) ([]ReadPath, error) {
	names, err := abi.Glob(string(pattern))
	paths := make([]ReadPath, len(names))
	for i, name := range names {
		paths[i] = ReadPath(name)
	}
	return paths, err
}

// handle names something that the host holds open. Zero is closed.
type handle uint32

func (h *handle) close(drop func(uint32)) error {
	if *h == 0 {
		return fs.ErrClosed
	}
	drop(uint32(*h))
	*h = 0
	return nil
}

func (h handle) transfer(call func(uint32, []byte) (int, error), data []byte) (int, error) {
	if h == 0 {
		return 0, fs.ErrClosed
	}
	return call(uint32(h), data)
}

// File is a granted file, or scratch space. Reads follow a cursor, and writes
// add to the end. Each is a call to the host, so use bufio for small ones.
type File struct {
	handle handle
	cursor int64
}

func newFile(opened uint32, err error) (*File, error) {
	if err != nil {
		return nil, err
	}
	return &File{handle: handle(opened)}, nil
}

// Open opens a file to read. The path - is standard input.
func Open(path ReadPath) (*File, error) { return newFile(abi.FileOpen(string(path))) }

// Create makes a file that takes the place of path when the run succeeds.
func Create(path WritePath) (*File, error) { return newFile(abi.FileCreate(string(path), false)) }

// Append is [Create] for a file that starts with what path holds.
func Append(path WritePath) (*File, error) { return newFile(abi.FileCreate(string(path), true)) }

// Scratch makes a file to write and read back, which vanishes when closed.
func Scratch() (*File, error) { return newFile(abi.FileScratch()) }

// Size returns the file's length, or false for a pipe or a closed file.
func (f *File) Size() (int64, bool) {
	if f.handle == 0 {
		return 0, false
	}
	size, known := abi.FileSize(uint32(f.handle))
	return int64(size), known
}

// Read implements io.Reader.
func (f *File) Read(buffer []byte) (int, error) {
	count, err := f.readOnce(buffer, f.cursor)
	f.cursor += int64(count)
	return count, err
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(buffer []byte, offset int64) (done int, err error) {
	for done < len(buffer) && err == nil {
		var count int
		count, err = f.readOnce(buffer[done:], offset+int64(done))
		done += count
	}
	return done, err
}

func (f *File) readOnce(buffer []byte, offset int64) (int, error) {
	read := func(file uint32, buffer []byte) (int, error) { return abi.FileRead(file, uint64(offset), buffer) }
	return f.handle.transfer(read, buffer)
}

// Write implements io.Writer.
func (f *File) Write(data []byte) (int, error) { return f.handle.transfer(abi.FileWrite, data) }

// Close implements io.Closer. A file that is left open is closed when the step ends.
func (f *File) Close() error { return f.handle.close(abi.FileDrop) }

// Socket is a TCP connection to a granted host.
type Socket struct{ handle handle }

// Dial connects to a granted host.
func Dial(host string, port uint16) (*Socket, error) { return dial(host, port, false) }

// DialTLS is [Dial] with TLS. The host's certificate is verified.
func DialTLS(host string, port uint16) (*Socket, error) { return dial(host, port, true) }

func dial(host string, port uint16, tls bool) (*Socket, error) {
	opened, err := abi.SocketConnect(host, port, tls)
	if err != nil {
		return nil, err
	}
	return &Socket{handle(opened)}, nil
}

// Read implements io.Reader.
func (s *Socket) Read(buffer []byte) (int, error) { return s.handle.transfer(abi.SocketRead, buffer) }

// Write implements io.Writer.
func (s *Socket) Write(data []byte) (int, error) { return s.handle.transfer(abi.SocketWrite, data) }

// Close implements io.Closer.
func (s *Socket) Close() error { return s.handle.close(abi.SocketDrop) }
