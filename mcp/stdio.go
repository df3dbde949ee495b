package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	protocol "github.com/mark3labs/mcp-go/mcp"
)

// ServeStdio answers one message on each line of in, in order, until in ends or ctx is done.
//
// mcp-go's own loop is not used, since it reads lines of any length, and drops the requests
// still in hand when the input ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	ended := make(chan error, 1)
	go func() { ended <- s.serveLines(ctx, bufio.NewReaderSize(in, 64<<10), out) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (s *Server) serveLines(ctx context.Context, in *bufio.Reader, out io.Writer) error {
	for {
		line, readErr := readLine(in)
		var response []byte
		if len(line) > maxMessage {
			response = encode(tooLarge(idAtStartOf(line)))
		} else if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			response = s.Answer(ctx, line)
		}
		if response != nil {
			if _, err := out.Write(response); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

// readLine keeps only the start of a line that is past the limit.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for more := true; more; {
		var piece []byte
		if piece, more, err = in.ReadLine(); len(line) <= maxMessage {
			line = append(line, piece...)
		}
	}
	return line, err
}

// idAtStartOf returns the id of a request that is cut off, if it comes early enough. A
// client would otherwise wait for its answer for ever.
func idAtStartOf(message []byte) (id protocol.RequestId) {
	decoder := json.NewDecoder(bytes.NewReader(message))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var key json.Token
		if key, err = decoder.Token(); key == "id" {
			_ = decoder.Decode(&id)
			break
		}
		err = errors.Join(err, decoder.Decode(new(json.RawMessage)))
	}
	return id
}
