package exchange

// A Translator says in gRPC's terms what a call is answered by anything but its method.
type Translator interface{}
