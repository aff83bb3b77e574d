package stock

import (
	"context"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// API serves the same items to clients that have no gRPC.
type API struct{ service *Service }

// NewAPI is given the server's one Service, as it would be any state.
func NewAPI(service *Service) API { return API{service} }

// A Query is read from the path.
type Query struct {
	SKU string `path:"sku"`
}

// A Level is how many there are of an item.
type Level struct {
	Count     int64  `json:"count"`
	ChangedBy string `json:"changed_by"`
}

// Get returns the level of one item.
func (a API) Get(_ context.Context, q Query) (Level, error) {
	v, err := a.service.latest(q.SKU)
	if err != nil {
		return Level{}, &http1.Error{Status: 404, Message: "there is no such item"}
	}
	return Level{Count: v.item.GetCount(), ChangedBy: v.item.GetChangedBy()}, nil
}
