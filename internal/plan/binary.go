package plan

import (
	"go/types"

	"github.com/loopgen/loopgen/internal/gotype"
)

// checkAppender refuses a message of which the binary stage would write only an
// embedded part, because it prefers AppendBinary.
func (b *builder) checkAppender(w *Writer) {
	onWrite, _, _ := types.LookupFieldOrMethod(w.Handler.Type, true, nil, "OnWrite")
	if f, ok := onWrite.(*types.Func); !ok || !gotype.Is(gotype.Named(f.Signature().Recv().Type()), gotype.Codec, "BinaryEncoder") {
		return
	}
	_, marshalPath, _ := types.LookupFieldOrMethod(w.Type, true, nil, "MarshalBinary")
	appender, appendPath, _ := types.LookupFieldOrMethod(w.Type, true, nil, "AppendBinary")
	if appender != nil && len(appendPath) > len(marshalPath) {
		b.errs.Errorf(w.Handler.pos(), "%s would be written by the AppendBinary of a type that it embeds, and not by its MarshalBinary", gotype.String(w.Type)).
			Hintf("give it an AppendBinary of its own, or give the embedded field a name")
	}
}
