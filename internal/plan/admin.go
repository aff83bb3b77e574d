package plan

// The names that admin adds to the generated API.
const (
	AdminAddr       = "AdminAddr" // of Config, and a method of Server
	MetricsRegistry = "MetricsRegistry"
)

// checkAdmin refuses a listener whose address would have the endpoints' name.
func (b *builder) checkAdmin() {
	if name, taken := b.api[AdminAddr]; taken && b.plan.Spec.Admin != nil {
		b.errs.Errorf(name.Pos, "the address of listener %q would be %s in Go, which is that of the admin endpoints", name.Value, AdminAddr).
			Hintf("rename the listener")
	}
}

func (b *builder) adminHas(field string) bool {
	return b.plan.Spec.Admin != nil && (field == AdminAddr || field == MetricsRegistry)
}
