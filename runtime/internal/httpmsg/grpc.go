package httpmsg

import "strconv"

// GRPCType is the content type of gRPC, without the name of a codec.
const GRPCType = "application/grpc"

// IsGRPC reports whether a content type is gRPC's. That of gRPC-Web is not.
func IsGRPC[S string | []byte](contentType S) bool {
	const n = len(GRPCType)
	return len(contentType) >= n && string(contentType[:n]) == GRPCType &&
		(len(contentType) == n || contentType[n] == '+' || contentType[n] == ';')
}

// A Code is the status of a gRPC call. It is declared again here so that what logs and counts
// calls does not link gRPC.
type Code uint8

// The codes that the shared code has to tell apart.
const (
	CodeOK                Code = 0
	CodeCanceled          Code = 1
	CodeUnknown           Code = 2
	CodeDeadlineExceeded  Code = 4
	CodeResourceExhausted Code = 8
	CodeUnimplemented     Code = 12
	CodeInternal          Code = 13
	CodeUnavailable       Code = 14
	CodeDataLoss          Code = 15
)

var codeNames = [...]string{
	"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS",
	"PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE",
	"UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
}

func (c Code) String() string { return codeNames[c] }

// CodeIn returns the grpc-status among fields. One that is missing or undefined is unknown.
func CodeIn(fields []Field) Code {
	for _, f := range fields {
		if !EqualFold(f.Name, "grpc-status") {
			continue
		}
		if n, err := strconv.Atoi(f.Value); err == nil && n >= 0 && n < len(codeNames) {
			return Code(n)
		}
	}
	return CodeUnknown
}
