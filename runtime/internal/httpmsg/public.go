package httpmsg

import "unsafe"

// Users must see real types in package http1, which imports this one, so Response,
// Field, Part, Error and FieldError are declared in both. Go will not convert the structs, whose
// fields have types of different names. The casts below do so with no copy, and are
// safe because their constraints admit only a type with the very same layout.

// PublicField describes http1.Field.
type PublicField interface{ ~struct{ Name, Value string } }

// PublicResponse describes http1.Response.
type PublicResponse[F PublicField, P ~uint8] interface {
	~struct {
		Status      int
		ContentType string
		Header      []F
		Body        []byte
		Part        P
	}
}

// PublicFieldError describes http1.FieldError.
type PublicFieldError interface {
	~struct{ Name, Message string }
}

// PublicError describes http1.Error.
type PublicError[F PublicField, B PublicFieldError] interface {
	~struct {
		Status  int
		Message string
		Header  []F
		Fields  []B
	}
}

// CastResponse returns r as a pointer to the other declaration of Response.
func CastResponse[To PublicResponse[TF, TP], From PublicResponse[FF, FP], TF, FF PublicField, TP, FP ~uint8](r *From) *To {
	return (*To)(unsafe.Pointer(r))
}

// CastError returns e as a pointer to the other declaration of Error.
func CastError[To PublicError[TF, TB], From PublicError[FF, FB], TF, FF PublicField, TB, FB PublicFieldError](e *From) *To {
	return (*To)(unsafe.Pointer(e))
}
