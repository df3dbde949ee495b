package mcp_test

import (
	"context"
	"fmt"

	"github.com/skillmoor/skillmoor/mcp"
)

func ExampleServer_Answer() {
	server := mcp.New(".", false, "1.0.0")
	fmt.Printf("%s", server.Answer(context.Background(), []byte(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`)))
	// Output: {"jsonrpc":"2.0","id":1,"result":{}}
}
