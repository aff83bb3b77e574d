package json

import (
	"os"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

func start(t *testing.T) *Server {
	testkit.NoLeaks(t)
	s, err := New(Config{Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

func orderText(t testing.TB) []byte {
	text, err := os.ReadFile("testdata/order.json")
	testkit.Must(t, err)
	return text
}

func TestAMessageOutlivesItsFrame(t *testing.T) {
	const first, second = `{"tree":{"by_name":{"a\"é":{}}}}`, `{"tree":{"by_name":{"xxxxxx":{}}}}`
	c := testkit.Dial(t, start(t).ZooAddr())
	c.Send("\uFEFF" + first + "\n \n")
	c.Expect("{}\n")
	c.Send(second + "\n")
	c.Expect(first + "\n")
	c.Send("null\n{}\n")
	c.Expect(second + "\n{}\n")
}

func TestTheHalvesAndTheirErrors(t *testing.T) {
	s := start(t)
	for frame, want := range map[string]string{
		string(orderText(t)):                   "21985",
		`{"items":[{},{"colour":"red"}]}`:      `["items[1].colour",23,"is an unknown field"]`,
		`{"items":[{},{},{"price_cents":""}]}`: `["items[2].price_cents",31,"must be an integer, not a string"]`,
		`{} {}`:                                `["",3,"expected nothing after the value, found '{'"]`,
	} {
		c := testkit.Dial(t, s.StrictAddr())
		c.Send(frame + "\n")
		c.Expect(want + "\n")
	}
	c := testkit.Dial(t, s.StrictAddr())
	c.Send("null\n")
	if got := c.Rest(); !strings.Contains(got, "the message is null") {
		t.Errorf("null gave %q", got)
	}
}

func TestAFailedWriteSendsNothing(t *testing.T) {
	c := testkit.Dial(t, start(t).EmbeddedAddr())
	c.Send("[2,4]\n[2,0]\n[8]\n")
	c.Expect("[0.5,0.25]\nnull\n[0.125]\n")
}

func TestAStagesOwnMethodsAreCalled(t *testing.T) {
	c := testkit.Dial(t, start(t).OverriddenAddr())
	c.Send("2,4\n")
	c.Expect("[0.5,0.25]!\n")
}
