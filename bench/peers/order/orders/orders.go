// Package orders is the service of the order suite, which every contestant calls.
package orders

import "context"

// An Order is the body of a request.
type Order struct {
	ID       int64    `json:"id"`
	Customer Customer `json:"customer"`
	Currency string   `json:"currency"`
	Note     string   `json:"note"`
	Express  bool     `json:"express"`
	WeightKg float64  `json:"weight_kg"`
	Items    []Item   `json:"items"`
	Tags     []string `json:"tags"`
}

// A Customer is part of an Order.
type Customer struct {
	ID    int64  `json:"id"`
	Name  string `json:"name"`
	Email string `json:"email"`
}

// An Item is a line of an Order.
type Item struct {
	SKU        string `json:"sku"`
	Title      string `json:"title"`
	Quantity   int    `json:"quantity"`
	PriceCents int64  `json:"price_cents"`
}

// Priced is the body of a response.
type Priced struct {
	Order
	TotalCents int64 `json:"total_cents"`
}

// Price adds up the items.
func Price(o Order) Priced {
	p := Priced{Order: o}
	for _, item := range o.Items {
		p.TotalCents += int64(item.Quantity) * item.PriceCents
	}
	return p
}

// API is the service as typed routes.
type API struct{}

// OnLoop has no context.
func (API) OnLoop(o Order) (Priced, error) { return Price(o), nil }

// Blocking has one, and so runs on the pool.
func (API) Blocking(_ context.Context, o Order) (Priced, error) { return Price(o), nil }
