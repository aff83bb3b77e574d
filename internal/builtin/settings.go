package builtin

import "github.com/loopgen/loopgen/internal/stagerule"

// A SettingCheck returns what is wrong with one text of a with:, or nil. The key is in
// snake case, and on tells whether a boolean beside it is true.
type SettingCheck func(key, text string, on func(key string) bool) error

func checkCORS(key, text string, on func(string) bool) error {
	return stagerule.CheckCORS(key, text, on("credentials"))
}

// only applies check to one key.
func only(checked string, check func(string) error) SettingCheck {
	return func(key, text string, _ func(string) bool) error {
		if key != checked {
			return nil
		}
		return check(text)
	}
}
