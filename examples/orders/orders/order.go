package orders

import (
	"errors"
	"strings"
	"time"
)

// A Draft is an order that has not been placed.
type Draft struct {
	// Currency is the currency of all the prices.
	Currency string `json:"currency" loopgen:"oneof=EUR GBP USD,default=EUR"`
	// Note is a message for the courier.
	Note  string `json:"note,omitempty" loopgen:"max=500"`
	Items []Item `json:"items" loopgen:"required,min=1,max=100"`
}

// An Item is one line of an order.
type Item struct {
	SKU        string `json:"sku" loopgen:"required,min=1,max=64"`
	Quantity   int64  `json:"quantity" loopgen:"min=1,max=1000,default=1"`
	PriceCents int64  `json:"price_cents" loopgen:"required,min=0,max=100000000"`
}

// Validate is for what the tags cannot say, and runs once they hold.
func (d Draft) Validate() error {
	seen, text := map[string]bool{}, d.Note
	for _, item := range d.Items {
		if seen[item.SKU] {
			return errors.New("each sku may be listed once")
		}
		seen[item.SKU], text = true, text+item.SKU
	}
	if strings.ContainsRune(text, 0) { // which PostgreSQL cannot store
		return errors.New("no text may have a NUL character")
	}
	return nil
}

func (d Draft) total() (cents int64) {
	for _, item := range d.Items {
		cents += item.Quantity * item.PriceCents
	}
	return cents
}

// An Order has been placed.
type Order struct {
	ID       int64  `json:"id"`
	Customer string `json:"customer"`
	Draft
	TotalCents int64     `json:"total_cents"`
	Created    time.Time `json:"created"`
}
