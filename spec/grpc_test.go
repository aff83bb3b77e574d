package spec

import (
	"fmt"
	"testing"
)

func TestGRPC(t *testing.T) {
	var got []string
	for _, g := range parse(t, readFile(t, "testdata/grpc.yaml")).GRPC() {
		host, service := g.Prefix()
		got = append(got, fmt.Sprintf("line %d: %d policies, under %q %q, health %t, reflection %t, %d bytes",
			g.Pos.Line, len(g.Policy.Chain()), host, service, g.Health.IsValid(), g.Reflection.IsValid(), g.MaxMessage))
		for _, s := range g.Services {
			text := fmt.Sprintf("%s of %s scope, %d settings", s.Type.Name, s.Scope, len(s.With))
			if s.Ready != nil {
				text += fmt.Sprintf(", ready %t, close %t", *s.Ready, *s.Close)
			}
			got = append(got, text)
		}
	}
	checkSame(t, got, []string{
		`line 9: 1 policies, under "" "", health false, reflection false, 4194304 bytes`,
		"Orders of server scope, 0 settings",
		"Stock of server scope, 1 settings, ready false, close true",
		`line 12: 2 policies, under "api.example.com" "shop.v1.Admin", health false, reflection false, 4194304 bytes`,
		"Admin of server scope, 0 settings",
		`line 17: 0 policies, under "" "", health true, reflection false, 1048576 bytes`,
		"Carts of server scope, 1 settings, ready true, close false",
	})
}
